package metrics

import (
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
)

// metric says how to read one metric.
type metric struct {
	// name may end in one label that a series must have.
	name    evidence.Metric
	service string
	// slow is the length, in seconds, from which an observation of a histogram can hold up a request that is logged. It is 0 for a gauge.
	slow float64
	// label holds the subject.
	label   string
	subject evidence.SubjectType
}

var table = []metric{
	{name: evidence.SyncTime, service: attr.Etcd, slow: 0.1},
	{name: evidence.CommitTime, service: attr.Etcd, slow: 0.25},
	{name: evidence.PeerRoundTripTime, service: attr.Etcd, slow: 0.05, label: "To", subject: evidence.Member},
	{name: evidence.DatabaseBytes, service: attr.Etcd},
	{name: evidence.QuotaBytes, service: attr.Etcd},
	{name: evidence.Alarms, service: attr.Etcd, label: "alarm_type", subject: evidence.Text},
	{name: evidence.ProposalsCommitted, service: attr.Etcd},
	{name: evidence.ProposalsApplied, service: attr.Etcd},
	{name: evidence.IsLeader, service: attr.Etcd},
	{name: evidence.HasLeader, service: attr.Etcd},
	{name: evidence.WebhookTime, service: attr.APIServer, slow: 0.5, label: "name", subject: evidence.Webhook},
	{name: evidence.AdmissionTime, service: attr.APIServer, slow: 0.5, label: "name", subject: evidence.Text},
	{name: evidence.ConversionTime, service: attr.APIServer, slow: 0.25, label: "crd_name", subject: evidence.CustomResource},
	{name: evidence.QueueTime, service: attr.APIServer, slow: 0.2, label: "priority_level", subject: evidence.Text},
	{name: evidence.KMSTime, service: attr.APIServer, slow: 0.1, label: "provider_name", subject: evidence.Provider},
	{name: evidence.AuthenticationTime, service: attr.APIServer, slow: 0.25},
	{name: evidence.AuthorizationTime, service: attr.APIServer, slow: 0.25},
	{name: evidence.APIServiceDown, service: attr.APIServer, label: "name", subject: evidence.APIService},
	{name: evidence.SQLTime, service: attr.Kine, slow: 0.5},
}

// findMetric returns the metric that a line belongs to, or nil, and which part of a histogram the line is.
func findMetric(name, line string) (found *metric, part string) {
	for i := range table {
		family, required, _ := strings.Cut(strings.TrimSuffix(string(table[i].name), "}"), "{")
		part, isOfFamily := strings.CutPrefix(name, family)
		isPart := part == "" || part == bucketPart || part == sumPart
		if isOfFamily && isPart && strings.Contains(line, required) {
			return &table[i], part
		}
	}
	return nil, ""
}
