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
	{name: evidence.MetricSyncTime, service: attr.Etcd, slow: 0.1},
	{name: evidence.MetricCommitTime, service: attr.Etcd, slow: 0.25},
	{name: evidence.MetricPeerRoundTripTime, service: attr.Etcd, slow: 0.05, label: "To", subject: evidence.SubjectMember},
	{name: evidence.MetricDatabaseBytes, service: attr.Etcd},
	{name: evidence.MetricQuotaBytes, service: attr.Etcd},
	{name: evidence.MetricAlarms, service: attr.Etcd, label: "alarm_type", subject: evidence.SubjectText},
	{name: evidence.MetricProposalsCommitted, service: attr.Etcd},
	{name: evidence.MetricProposalsApplied, service: attr.Etcd},
	{name: evidence.MetricIsLeader, service: attr.Etcd},
	{name: evidence.MetricHasLeader, service: attr.Etcd},
	{name: evidence.MetricWebhookTime, service: attr.APIServer, slow: 0.5, label: "name", subject: evidence.SubjectWebhook},
	{name: evidence.MetricAdmissionTime, service: attr.APIServer, slow: 0.5, label: "name", subject: evidence.SubjectText},
	{name: evidence.MetricConversionTime, service: attr.APIServer, slow: 0.25, label: "crd_name", subject: evidence.SubjectCustomResource},
	{name: evidence.MetricQueueTime, service: attr.APIServer, slow: 0.2, label: "priority_level", subject: evidence.SubjectText},
	{name: evidence.MetricKMSTime, service: attr.APIServer, slow: 0.1, label: "provider_name", subject: evidence.SubjectProvider},
	{name: evidence.MetricAuthenticationTime, service: attr.APIServer, slow: 0.25},
	{name: evidence.MetricAuthorizationTime, service: attr.APIServer, slow: 0.25},
	{name: evidence.MetricAPIServiceDown, service: attr.APIServer, label: "name", subject: evidence.SubjectAPIService},
	{name: evidence.MetricStoredObjects, service: attr.APIServer, label: "resource", subject: evidence.SubjectResource},
	{name: evidence.MetricResourceObjects, service: attr.APIServer, label: "resource", subject: evidence.SubjectResource},
	{name: evidence.MetricObjectBytes, service: attr.APIServer, label: "resource", subject: evidence.SubjectResource},
	{name: evidence.MetricCreatedBytes, service: attr.APIServer, label: "resource", subject: evidence.SubjectResource},
	{name: evidence.MetricQueueRefusals, service: attr.APIServer, label: "priority_level", subject: evidence.SubjectText},
	{name: evidence.MetricSQLTime, service: attr.Kine, slow: 0.5},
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
