package diagnosis

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/hindspan/hindspan/internal/diagnosis/incident"
)

// Report is the whole result. Its JSON form is documented in docs/report.md.
type Report struct {
	Verdict  Verdict   `json:"verdict"`
	Totals   Totals    `json:"totals"`
	Findings []Finding `json:"findings"`
	// Incidents lists at most the gravest 20,000, and the worst of each finding.
	// After the first 2,000, only those worst ones have Evidence and Events.
	Incidents []Incident `json:"incidents"`
	// Time shares out all slow time, so that none counts twice.
	Time      []Row     `json:"time"`
	Clients   []Row     `json:"clients"`
	Resources []Row     `json:"resources"`
	Keys      []Row     `json:"keys"`
	Webhooks  []Row     `json:"webhooks"`
	Slowest   []Request `json:"slowest"`
	// Rates counts all requests by time, if a log has them all.
	Rates []Rate `json:"rates"`
	// Members is empty unless several etcd members are in the input.
	Members []Member `json:"members"`
	// Unread holds the commonest of the control plane's warnings that were not understood.
	Unread []Warning `json:"unread"`
	Notes  []string  `json:"notes"`
	// Timeline tells the gravest incidents as one story. It is empty if nothing needs action.
	Timeline []Moment `json:"timeline"`
	// Coverage says which logs were judged, and for what time.
	Coverage []Coverage `json:"coverage"`
	// Routine words the starts, planned restarts and leader transfers that the logs show.
	Routine []string `json:"routine"`
	// Databases is empty unless a log gives the size of etcd's database at several times.
	Databases []Database `json:"databases"`
	// Down holds the times for which an instance is known not to have been running.
	Down []Downtime `json:"down"`
	// Charts holds the few series that the findings rest on.
	Charts []Chart `json:"-"`
	traces incident.Traces
}

// Verdict is the answer in a sentence or two.
type Verdict struct {
	Status Status `json:"status"`
	// ActionNeeded is set if Status is [Action].
	ActionNeeded bool `json:"action_needed"`
	// AtEnd is about the findings that need action.
	AtEnd AtEnd  `json:"at_end"`
	Text  string `json:"text"`
}

// AtEnd is what the end of the logs shows.
type AtEnd string

// The states.
const (
	// AtEndServing means that after the last trouble, the affected parts are seen to work.
	AtEndServing AtEnd = "serving"
	// AtEndTrouble means that the last evidence shows trouble. An alarm lasts until it is disarmed, and a crash until a run serves.
	AtEndTrouble AtEnd = "trouble"
	// AtEndUnknown means that the logs end without showing either.
	AtEndUnknown AtEnd = "unknown"
)

// Status is a verdict in one word.
type Status string

// The statuses.
const (
	// StatusAction means that something was slow or broken enough to matter.
	StatusAction Status = "action"
	// StatusInconclusive means that no such thing was found, but that the input could not have shown it, or was not all understood.
	StatusInconclusive Status = "inconclusive"
	// StatusOK means that the input could have shown trouble, and does not.
	StatusOK Status = "ok"
)

// Rate is the number of requests that ended in one stretch of time.
type Rate struct {
	Start    time.Time     `json:"start"`
	Duration time.Duration `json:"duration_ns"`
	Requests int           `json:"requests"`
}

// Member is one etcd member over the whole input.
type Member struct {
	Name    string `json:"name"`
	Cluster string `json:"cluster,omitempty"`
	// Role is leader, follower or both, or empty if nothing shows it.
	Role           string `json:"role"`
	SlowCalls      int    `json:"slow_calls"`
	SlowSyncs      int    `json:"slow_syncs"`
	LateHeartbeats int    `json:"late_heartbeats"`
	// PeerTrouble counts the lines in which it says that a peer is slow or gone.
	PeerTrouble   int   `json:"peer_trouble"`
	DatabaseBytes int64 `json:"database_bytes,omitempty"`
	QuotaBytes    int64 `json:"quota_bytes,omitempty"`
}

// Warning is a message that is not understood, by its first line.
type Warning struct {
	Text    string `json:"text"`
	Service string `json:"service"`
	Count   int    `json:"count"`
	// Alarming is set if a serving process logged it, and its words suggest trouble or it is an error that kept coming.
	Alarming bool   `json:"alarming"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}

// Totals counts what the report is based on.
type Totals struct {
	Start  time.Time `json:"start,omitzero"`
	End    time.Time `json:"end,omitzero"`
	Traces int       `json:"traces"`
	Spans  int       `json:"spans"`
	// Requests counts the slow ones. AllRequests is 0 without an audit log or request lines, or if Options.Filtered is set.
	Requests    int `json:"requests"`
	AllRequests int `json:"all_requests"`
	// Failed counts requests, quick ones too.
	Failed int `json:"failed"`
	// Unanswered counts the requests that have no answer in the log, although they had time for one.
	Unanswered      int `json:"unanswered"`
	EtcdCalls       int `json:"etcd_calls"`
	FailedEtcdCalls int `json:"failed_etcd_calls"`
	Stalls          int `json:"stalls"`
}

// Confidence is how far the evidence rules out other causes.
type Confidence string

// The degrees of confidence.
const (
	ConfidenceHigh   Confidence = "high"
	ConfidenceMedium Confidence = "medium"
	ConfidenceLow    Confidence = "low"
)

// Row is one line of a table.
type Row struct {
	Name    string        `json:"name"`
	Meaning string        `json:"meaning,omitempty"`
	Count   int           `json:"count"`
	Total   time.Duration `json:"total_ns"`
	Worst   time.Duration `json:"worst_ns"`
	// Share is the row's part of the whole table's time, from 0 to 1.
	Share float64 `json:"share"`
}

// Request is one slow request, or etcd call with no request.
type Request struct {
	Start    time.Time     `json:"start"`
	Duration time.Duration `json:"duration_ns"`
	Name     string        `json:"name"`
	Client   string        `json:"client,omitempty"`
	Object   string        `json:"object,omitempty"`
	Error    string        `json:"error,omitempty"`
	File     string        `json:"file"`
	Line     int           `json:"line"`
	TraceID  string        `json:"trace_id"`
}

// IncidentOf returns the index in Incidents of the one that a trace belongs to. A report that was read from JSON knows of none.
func (r *Report) IncidentOf(cluster string, trace pcommon.TraceID) (index int, belongs bool) {
	return r.traces.IncidentOf(cluster, trace.String())
}

// Coverage is the time for which one log of one instance has lines, within the time that was judged.
type Coverage struct {
	Cluster  string `json:"cluster,omitempty"`
	Service  string `json:"service"`
	Instance string `json:"instance"`
	Audit    bool   `json:"audit"`
	// Shows is what the log's silence rules out.
	Shows Shows     `json:"shows"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Covered is less than the time from Start to End if the log has gaps.
	Covered time.Duration `json:"covered_ns"`
	// Step is set if this is Prometheus' history and no log. It is the time between scrapes.
	Step time.Duration `json:"step_ns,omitempty"`
}

// Downtime is a time for which one instance was not running.
type Downtime struct {
	Cluster  string    `json:"cluster,omitempty"`
	Service  string    `json:"service"`
	Instance string    `json:"instance"`
	Start    time.Time `json:"start"`
	End      time.Time `json:"end"`
}

// Shows says what a log would have shown.
type Shows string

// What logs show.
const (
	ShowsAllRequests  Shows = "all requests"
	ShowsSlowRequests Shows = "slow requests"
	ShowsStorage      Shows = "storage"
	ShowsErrors       Shows = "errors"
	// These two are what history shows.
	ShowsLatency Shows = "mean latency"
	ShowsSyncs   Shows = "mean fsync"
)

// Database is the growth of one member's database, since it last shrank.
type Database struct {
	Cluster    string    `json:"cluster,omitempty"`
	Member     string    `json:"member"`
	Start      time.Time `json:"start"`
	End        time.Time `json:"end"`
	StartBytes int64     `json:"start_bytes"`
	EndBytes   int64     `json:"end_bytes"`
	QuotaBytes int64     `json:"quota_bytes,omitempty"`
	// FullAt is when it will reach the quota. It is zero unless the growth has been steady.
	FullAt time.Time `json:"full_at,omitzero"`
}
