package catalog

import (
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
)

// The metrics that package evidence does not name. Each is a PromQL selector, which both asks a server and filters a file.
const (
	LateHeartbeats evidence.Metric = "etcd_server_heartbeat_send_failures_total"
	LeaderChanges  evidence.Metric = "etcd_server_leader_changes_seen_total"
	PeerBytes      evidence.Metric = "etcd_network_peer_received_bytes_total"
	PeerFailures   evidence.Metric = "etcd_network_peer_sent_failures_total"
	MemberID       evidence.Metric = "etcd_server_id"

	// StorageTime and RequestTime leave out what is slow by design: lists, watches and streams.
	StorageTime evidence.Metric = `etcd_request_duration_seconds{operation=~"get|create|update|delete"}`
	RequestTime evidence.Metric = `apiserver_request_duration_seconds{verb=~"GET|POST|PUT|PATCH|APPLY|DELETE",resource=~".+",subresource=~"|status|scale|token"}`
	// Failures leaves out health checks, which have no resource, and whose 500 is an answer.
	Failures        evidence.Metric = `apiserver_request_total{code=~"5..",resource=~".+",subresource=~"|status|scale|token"}`
	Conflicts       evidence.Metric = `apiserver_request_total{code="409",verb=~"PUT|PATCH|APPLY"}`
	Creations       evidence.Metric = `apiserver_request_total{code="201",subresource=""}`
	WebhookFailures evidence.Metric = `apiserver_admission_webhook_rejection_count{error_type="calling_webhook_error"}`

	Up          evidence.Metric = "up"
	ScrapeTime  evidence.Metric = "scrape_duration_seconds"
	StartTime   evidence.Metric = "process_start_time_seconds"
	CPUTime     evidence.Metric = "process_cpu_seconds_total"
	Resident    evidence.Metric = "process_resident_memory_bytes"
	LiveHeap    evidence.Metric = "go_gc_heap_live_bytes"
	HeapLimit   evidence.Metric = "go_gc_gomemlimit_bytes"
	Collections evidence.Metric = "go_gc_duration_seconds_count"

	Throttling evidence.Metric = `container_cpu_cfs_throttled_periods_total{container=~"etcd|kube-apiserver"}`

	NodeAddress    evidence.Metric = "kube_node_info"
	NodeName       evidence.Metric = "node_uname_info"
	DiskWriteTime  evidence.Metric = `node_disk_write_time_seconds_total{device=~"(sd|vd|xvd|nvme|mmcblk).*"}`
	Steal          evidence.Metric = `node_cpu_seconds_total{mode="steal"}`
	CPUPressure    evidence.Metric = "node_pressure_cpu_waiting_seconds_total"
	IOPressure     evidence.Metric = "node_pressure_io_stalled_seconds_total"
	MemoryPressure evidence.Metric = "node_pressure_memory_stalled_seconds_total"
	MemoryKills    evidence.Metric = "node_vmstat_oom_kill"
)

// Who has a metric, if it is not one service's own.
const (
	AnyProcess = "process"
	Container  = "container"
	Host       = "host"
	// NodeList is kube-state-metrics.
	NodeList = "node-list"
)

// MetricRow says how to read one metric, and what to call it.
type MetricRow struct {
	Metric evidence.Metric
	// Of is a service, or one of the four above.
	Of   string
	Form Form
	// Per is the name of the counter that a Ratio is divided by.
	Per string
	// Label holds the subject.
	Label   string
	Subject evidence.SubjectType
	// InDumps is set if its totals are read from a dump of /metrics.
	InDumps bool
	// Slow is the seconds from which one observation can hold up a request that is logged. If it is set, a dump's buckets are read.
	Slow float64
	// Words and Unit are set if its history is read. {subject} stands for its subject.
	Words string
	Unit  Unit
}

// Form says what a metric's samples mean.
type Form uint8

// The forms.
const (
	Gauge Form = iota
	Counter
	// PerCPU is a counter with a series for each CPU, of which the mean is taken.
	PerCPU
	// Ratio is one counter over another. A Histogram is its sum over its count.
	Ratio
	Histogram
)

// Unit is that of a gauge, of a counter's rate, or of a ratio.
type Unit string

// The units.
const (
	Seconds   Unit = "seconds"
	Bytes     Unit = "bytes"
	Share     Unit = "share"
	PerSecond Unit = "per-second"
	Number    Unit = "number"
)

const (
	etcd, server = attr.Etcd, attr.APIServer
	text         = evidence.SubjectText
	resource     = evidence.SubjectResource
)

// Metrics has a row for each metric that is read.
var Metrics = []MetricRow{
	{Metric: evidence.MetricSyncTime, Of: etcd, Form: Histogram, InDumps: true, Slow: 0.03, Words: "fsync", Unit: Seconds},
	{Metric: evidence.MetricCommitTime, Of: etcd, Form: Histogram, InDumps: true, Slow: 0.25, Words: "the database's commit", Unit: Seconds},
	{Metric: evidence.MetricPeerRoundTripTime, Of: etcd, Form: Histogram, Label: "To", Subject: evidence.SubjectMember, InDumps: true, Slow: 0.05,
		Words: "the round trip to {subject}", Unit: Seconds},
	{Metric: evidence.MetricDatabaseBytes, Of: etcd, InDumps: true, Words: "the database's size", Unit: Bytes},
	{Metric: evidence.MetricQuotaBytes, Of: etcd, InDumps: true, Words: "the database's quota", Unit: Bytes},
	{Metric: evidence.MetricAlarms, Of: etcd, Label: "alarm_type", Subject: text, InDumps: true, Words: "the alarm {subject}", Unit: Number},
	{Metric: evidence.MetricProposalsCommitted, Of: etcd, InDumps: true},
	{Metric: evidence.MetricProposalsApplied, Of: etcd, InDumps: true},
	{Metric: evidence.MetricIsLeader, Of: etcd, InDumps: true},
	{Metric: evidence.MetricHasLeader, Of: etcd, InDumps: true, Words: "having a leader", Unit: Number},
	{Metric: LateHeartbeats, Of: etcd, Form: Counter, Words: "late heartbeats", Unit: PerSecond},
	{Metric: LeaderChanges, Of: etcd, Form: Counter, Words: "changes of leader", Unit: PerSecond},
	{Metric: PeerBytes, Of: etcd, Form: Counter, Words: "the bytes received from peers", Unit: PerSecond},
	{Metric: PeerFailures, Of: etcd, Form: Counter, Label: "To", Subject: evidence.SubjectMember, Words: "failed messages to {subject}", Unit: PerSecond},
	{Metric: MemberID, Of: etcd, Label: "server_id", Subject: evidence.SubjectMember, Words: "the id {subject}", Unit: Number},
	{Metric: evidence.MetricSQLTime, Of: attr.Kine, Form: Histogram, InDumps: true, Slow: 0.5, Words: "an SQL statement", Unit: Seconds},

	{Metric: StorageTime, Of: server, Form: Histogram, InDumps: true, Slow: 0.2, Words: "a call to storage", Unit: Seconds},
	{Metric: RequestTime, Of: server, Form: Histogram, InDumps: true, Words: "a request for one object", Unit: Seconds},
	{Metric: Failures, Of: server, Form: Counter, InDumps: true, Words: "answers of 5xx", Unit: PerSecond},
	{Metric: Conflicts, Of: server, Form: Counter, Label: "resource", Subject: resource, Words: "conflicts on {subject}", Unit: PerSecond},
	{Metric: Creations, Of: server, Form: Counter, Label: "resource", Subject: resource, Words: "creations of {subject}", Unit: PerSecond},
	{Metric: WebhookFailures, Of: server, Form: Counter, Label: "name", Subject: evidence.SubjectWebhook, InDumps: true,
		Words: "failed calls to {subject}", Unit: PerSecond},
	{Metric: evidence.MetricWebhookTime, Of: server, Form: Histogram, Label: "name", Subject: evidence.SubjectWebhook, InDumps: true, Slow: 0.5,
		Words: "a call to {subject}", Unit: Seconds},
	{Metric: evidence.MetricAdmissionTime, Of: server, Form: Histogram, Label: "name", Subject: text, InDumps: true, Slow: 0.5},
	{Metric: evidence.MetricConversionTime, Of: server, Form: Histogram, Label: "crd_name", Subject: evidence.SubjectCustomResource, InDumps: true, Slow: 0.25,
		Words: "a conversion of {subject}", Unit: Seconds},
	{Metric: evidence.MetricQueueTime, Of: server, Form: Histogram, Label: "priority_level", Subject: text, InDumps: true, Slow: 0.2,
		Words: "the wait in the queue {subject}", Unit: Seconds},
	{Metric: evidence.MetricQueueRefusals, Of: server, Form: Counter, Label: "priority_level", Subject: text, InDumps: true,
		Words: "refusals by the queue {subject}", Unit: PerSecond},
	{Metric: evidence.MetricKMSTime, Of: server, Form: Histogram, Label: "provider_name", Subject: evidence.SubjectProvider, InDumps: true, Slow: 0.1,
		Words: "a call to the KMS {subject}", Unit: Seconds},
	{Metric: evidence.MetricAuthenticationTime, Of: server, Form: Histogram, InDumps: true, Slow: 0.25, Words: "authentication", Unit: Seconds},
	{Metric: evidence.MetricAuthorizationTime, Of: server, Form: Histogram, InDumps: true, Slow: 0.25, Words: "authorization", Unit: Seconds},
	{Metric: evidence.MetricAPIServiceDown, Of: server, Label: "name", Subject: evidence.SubjectAPIService, InDumps: true, Words: "{subject} being down", Unit: Number},
	{Metric: evidence.MetricStoredObjects, Of: server, Label: "resource", Subject: resource, InDumps: true},
	{Metric: evidence.MetricResourceObjects, Of: server, Label: "resource", Subject: resource, InDumps: true},
	{Metric: evidence.MetricObjectBytes, Of: server, Label: "resource", Subject: resource, InDumps: true},
	{Metric: evidence.MetricCreatedBytes, Of: server, Label: "resource", Subject: resource, InDumps: true},

	{Metric: Up, Of: AnyProcess, Words: "answering scrapes", Unit: Number},
	{Metric: ScrapeTime, Of: AnyProcess, Words: "a scrape", Unit: Seconds},
	{Metric: StartTime, Of: AnyProcess, Words: "the time of the start", Unit: Number},
	{Metric: CPUTime, Of: AnyProcess, Form: Counter, Words: "the use of one CPU", Unit: Share},
	{Metric: Resident, Of: AnyProcess, Words: "resident memory", Unit: Bytes},
	{Metric: LiveHeap, Of: AnyProcess, Words: "the live heap", Unit: Bytes},
	{Metric: HeapLimit, Of: AnyProcess, Words: "GOMEMLIMIT", Unit: Bytes},
	{Metric: Collections, Of: AnyProcess, Form: Counter, Words: "garbage collections", Unit: PerSecond},

	{Metric: Throttling, Of: Container, Form: Ratio, Per: "container_cpu_cfs_periods_total", Words: "throttling by the CPU limit", Unit: Share},

	{Metric: NodeAddress, Of: NodeList, Label: "internal_ip", Subject: evidence.SubjectAddress, Words: "the address {subject}", Unit: Number},
	{Metric: NodeName, Of: Host, Label: "nodename", Subject: evidence.SubjectNode, Words: "the name {subject}", Unit: Number},
	{Metric: DiskWriteTime, Of: Host, Form: Ratio, Per: "node_disk_writes_completed_total", Label: "device", Subject: text,
		Words: "a write to the host's disk {subject}", Unit: Seconds},
	{Metric: Steal, Of: Host, Form: PerCPU, Words: "the host's stolen CPU time", Unit: Share},
	{Metric: CPUPressure, Of: Host, Form: Counter, Words: "the host's CPU pressure", Unit: Share},
	{Metric: IOPressure, Of: Host, Form: Counter, Words: "the host's I/O pressure", Unit: Share},
	{Metric: MemoryPressure, Of: Host, Form: Counter, Words: "the host's memory pressure", Unit: Share},
	{Metric: MemoryKills, Of: Host, Form: Counter, Words: "the kernel's kills for want of memory", Unit: PerSecond},
}

// RowOfMetric returns the row of a metric, or an empty one.
func RowOfMetric(metric evidence.Metric) *MetricRow {
	for n := range Metrics {
		if Metrics[n].Metric == metric {
			return &Metrics[n]
		}
	}
	return &MetricRow{}
}

// SeriesName is the name of one of the series that make up a metric, and which part of it that is.
type SeriesName struct {
	Name string
	Part Part
}

// Part is what one series adds to a metric.
type Part uint8

// The parts. A gauge or a counter has only a value.
const (
	Value Part = iota
	Divisor
	Bucket
)

// Series lists the series that are read of the metric, from history or else from a dump.
func (r *MetricRow) Series(inHistory bool) []SeriesName {
	name := r.Metric.Name()
	switch {
	case inHistory && r.Words == "", !inHistory && !r.InDumps:
		return nil
	case r.Form == Ratio:
		return []SeriesName{{name, Value}, {r.Per, Divisor}}
	case r.Form != Histogram:
		return []SeriesName{{name, Value}}
	// OpenShift's gather_etcd_more saves only the buckets. Those of the API server are too many to be worth their time.
	case inHistory && r.Of == etcd, !inHistory && r.Slow > 0:
		return []SeriesName{{name + "_sum", Value}, {name + "_count", Divisor}, {name + "_bucket", Bucket}}
	}
	return []SeriesName{{name + "_sum", Value}, {name + "_count", Divisor}}
}
