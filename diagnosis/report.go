package diagnosis

import (
	"slices"
	"time"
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
	traces []membership
}

// Verdict is the answer in a sentence or two.
type Verdict struct {
	Status Status `json:"status"`
	// ActionNeeded is set if Status is [Action].
	ActionNeeded bool   `json:"action_needed"`
	Text         string `json:"text"`
}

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

// Event is a signal that belongs to an incident.
type Event struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
	// Member is the etcd member that logged it, if one did.
	Member string `json:"member,omitempty"`
	Damage bool   `json:"damage,omitempty"`
	File   string `json:"file"`
	Line   int    `json:"line"`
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
	// Alarming is set if its words suggest slowness or failure, other than at a start or a stop.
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
	Failed          int `json:"failed"`
	EtcdCalls       int `json:"etcd_calls"`
	FailedEtcdCalls int `json:"failed_etcd_calls"`
	Stalls          int `json:"stalls"`
}

// Cause is the id of a reason for trouble. More will be added.
type Cause string

// Confidence is how far the evidence rules out other causes.
type Confidence string

// The degrees of confidence.
const (
	ConfidenceHigh   Confidence = "high"
	ConfidenceMedium Confidence = "medium"
	ConfidenceLow    Confidence = "low"
)

func (c Confidence) rank() int {
	return slices.Index([]Confidence{ConfidenceLow, ConfidenceMedium, ConfidenceHigh}, c)
}

// Incident is one period of trouble with one cause. Incidents with different causes may overlap.
type Incident struct {
	Start      time.Time  `json:"start"`
	End        time.Time  `json:"end"`
	Cluster    string     `json:"cluster,omitempty"`
	Cause      Cause      `json:"cause"`
	Culprit    string     `json:"culprit"`
	Confidence Confidence `json:"confidence"`
	Summary    string     `json:"summary"`
	// Scope says whether one etcd member was affected, or all.
	Scope string `json:"members,omitempty"`
	// Chain is what set the incident off and what followed, in order. ChainTimes has the time of each.
	Chain           []string      `json:"chain,omitempty"`
	ChainTimes      []time.Time   `json:"chain_times,omitempty"`
	Requests        int           `json:"requests"`
	EtcdCalls       int           `json:"etcd_calls"`
	Failed          int           `json:"failed"`
	FailedEtcdCalls int           `json:"failed_etcd_calls"`
	Worst           time.Duration `json:"worst_ns"`
	Evidence        []Evidence    `json:"evidence,omitempty"`
	Damage          []string      `json:"damage,omitempty"`
	Next            string        `json:"next"`
	// Title is that of its finding.
	Title        string `json:"title"`
	ActionNeeded bool   `json:"action_needed"`
	// Traces counts the traces that belong to it, stalls included.
	Traces int     `json:"traces"`
	Events []Event `json:"events,omitempty"`

	harm   harm
	signs  harmed
	chain  chain
	serial int32
}

// Evidence is a fact, and the record that shows it.
type Evidence struct {
	Text    string `json:"text"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	TraceID string `json:"trace_id,omitempty"`
}

// Finding is all the incidents with one cause and culprit.
type Finding struct {
	Cause     Cause     `json:"cause"`
	Title     string    `json:"title"`
	Culprit   string    `json:"culprit"`
	Cluster   string    `json:"cluster,omitempty"`
	Start     time.Time `json:"start"`
	End       time.Time `json:"end"`
	Incidents int       `json:"incidents"`
	// Every is the mean time between incidents, if there are three or more.
	Every        time.Duration `json:"every_ns,omitempty"`
	Requests     int           `json:"requests"`
	EtcdCalls    int           `json:"etcd_calls"`
	Failed       int           `json:"failed"`
	Worst        time.Duration `json:"worst_ns"`
	ActionNeeded bool          `json:"action_needed"`
	// WorstIncident is the index in Report.Incidents of the worst one.
	WorstIncident int `json:"worst_incident"`
	// Confidence is the lowest of its incidents'.
	Confidence Confidence `json:"confidence"`
	// Signs adds up what showed the cause over all its incidents, such as "11 slow syncs, the longest 3.20 s". It may be empty.
	Signs string `json:"signs,omitempty"`
	signs harmed
	// harmed is set if any of its incidents did damage.
	harmed bool
}

// Holds reports whether an incident is one of the finding's.
func (f *Finding) Holds(i *Incident) bool {
	return i.finding() == findingKey{f.Cluster, f.Culprit, f.Title, f.Cause}
}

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

func at(nanos int64) time.Time { return time.Unix(0, nanos).UTC() }
