package evidence

import (
	"strings"
	"time"
)

// Measured is one reading from a dump of Prometheus metrics. It holds totals since the
// process began, which is the signal's time if the dump gives it. Nothing says when the dump was taken.
const Measured Kind = "measured"

// Reading sums up one metric, over all its series that have the same subject.
type Reading struct {
	Metric Metric
	// Count is the number of observations of a histogram, or the value of a counter or a gauge.
	Count int64
	// Slow is how many of them took longer than Bound, and SlowTime the most that those can have taken together.
	Slow            int64
	Bound, SlowTime time.Duration
	// Total is the time of all the observations.
	Total time.Duration
}

// Metric is the name of a Prometheus metric.
type Metric string

// Name leaves out the labels that a metric's series must have.
func (m Metric) Name() string {
	name, _, _ := strings.Cut(string(m), "{")
	return name
}

// The histograms that are read.
const (
	MetricSyncTime          Metric = "etcd_disk_wal_fsync_duration_seconds"
	MetricCommitTime        Metric = "etcd_disk_backend_commit_duration_seconds"
	MetricPeerRoundTripTime Metric = "etcd_network_peer_round_trip_time_seconds"
	MetricWebhookTime       Metric = "apiserver_admission_webhook_admission_duration_seconds"
	MetricAdmissionTime     Metric = "apiserver_admission_controller_admission_duration_seconds"
	MetricConversionTime    Metric = "apiserver_crd_conversion_webhook_duration_seconds"
	MetricQueueTime         Metric = "apiserver_flowcontrol_request_wait_duration_seconds"
	MetricKMSTime           Metric = "apiserver_envelope_encryption_kms_operations_latency_seconds"
	MetricSQLTime           Metric = "kine_sql_time_seconds"
	// MetricAuthenticationTime and MetricAuthorizationTime are two series of one metric.
	MetricAuthenticationTime Metric = `apiserver_request_filter_duration_seconds{filter="authentication"}`
	MetricAuthorizationTime  Metric = `apiserver_request_filter_duration_seconds{filter="authorization"}`
)

// The gauges that are read.
const (
	MetricDatabaseBytes Metric = "etcd_mvcc_db_total_size_in_bytes"
	MetricQuotaBytes    Metric = "etcd_server_quota_backend_bytes"
	// MetricAlarms has the type of the alarm as its subject.
	MetricAlarms             Metric = "etcd_debugging_server_alarms"
	MetricProposalsCommitted Metric = "etcd_server_proposals_committed_total"
	MetricProposalsApplied   Metric = "etcd_server_proposals_applied_total"
	MetricIsLeader           Metric = "etcd_server_is_leader"
	MetricHasLeader          Metric = "etcd_server_has_leader"
	// MetricStoredObjects counts the objects of a resource. Kubernetes 1.34 renamed it to MetricResourceObjects.
	MetricStoredObjects   Metric = "apiserver_storage_objects"
	MetricResourceObjects Metric = "apiserver_resource_objects"
	// MetricObjectBytes is the mean size of a resource's objects, from 1.34.
	MetricObjectBytes Metric = "apiserver_resource_size_estimate_bytes"
	// MetricCreatedBytes adds up the bodies of the requests to create objects of a resource.
	MetricCreatedBytes Metric = `apiserver_request_body_size_bytes_sum{verb="create"}`
	// MetricQueueRefusals counts the 429s of a priority level.
	MetricQueueRefusals  Metric = "apiserver_flowcontrol_rejected_requests_total"
	MetricAPIServiceDown Metric = "aggregator_unavailable_apiservice"
	// MetricRunning comes from a runtime's table of containers, which has no date either. It is 1 if its subject, a program, has a running one.
	MetricRunning Metric = "running_containers"
)
