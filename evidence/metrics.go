package evidence

import "time"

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
}

// Metric is the name of a Prometheus metric.
type Metric string

// The histograms that are read.
const (
	SyncTime          Metric = "etcd_disk_wal_fsync_duration_seconds"
	CommitTime        Metric = "etcd_disk_backend_commit_duration_seconds"
	PeerRoundTripTime Metric = "etcd_network_peer_round_trip_time_seconds"
	WebhookTime       Metric = "apiserver_admission_webhook_admission_duration_seconds"
	AdmissionTime     Metric = "apiserver_admission_controller_admission_duration_seconds"
	ConversionTime    Metric = "apiserver_crd_conversion_webhook_duration_seconds"
	QueueTime         Metric = "apiserver_flowcontrol_request_wait_duration_seconds"
	KMSTime           Metric = "apiserver_envelope_encryption_kms_operations_latency_seconds"
	SQLTime           Metric = "kine_sql_time_seconds"
	// AuthenticationTime and AuthorizationTime are two series of one metric.
	AuthenticationTime Metric = `apiserver_request_filter_duration_seconds{filter="authentication"}`
	AuthorizationTime  Metric = `apiserver_request_filter_duration_seconds{filter="authorization"}`
)

// The gauges that are read.
const (
	DatabaseBytes Metric = "etcd_mvcc_db_total_size_in_bytes"
	QuotaBytes    Metric = "etcd_server_quota_backend_bytes"
	// Alarms has the type of the alarm as its subject.
	Alarms             Metric = "etcd_debugging_server_alarms"
	ProposalsCommitted Metric = "etcd_server_proposals_committed_total"
	ProposalsApplied   Metric = "etcd_server_proposals_applied_total"
	IsLeader           Metric = "etcd_server_is_leader"
	HasLeader          Metric = "etcd_server_has_leader"
	APIServiceDown     Metric = "aggregator_unavailable_apiservice"
)
