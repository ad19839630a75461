package diagnosis

import (
	"fmt"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
)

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
	// Unanswered counts those of Requests that never got an answer.
	Unanswered int `json:"unanswered"`
	// Abridged is set if the report had no room for its Evidence and its Events.
	Abridged bool `json:"abridged,omitempty"`
	// Title goes with its cause. Its finding has another if it joined a surer one.
	Title        string `json:"title"`
	ActionNeeded bool   `json:"action_needed"`
	// Traces counts the traces that belong to it, stalls included.
	Traces int     `json:"traces"`
	Events []Event `json:"events,omitempty"`
	// Finding is the index of its finding in Report.Findings.
	Finding int `json:"finding"`
	// Ongoing is set if nothing shows it to be over when the logs end.
	Ongoing bool `json:"ongoing"`
	// Undated is set if only a dump of metrics shows it. Start and End are then the end of the logs.
	Undated bool `json:"undated,omitempty"`
	// AllRequests counts the requests in its time, quick ones too, if a log has them all.
	AllRequests int `json:"all_requests,omitempty"`
	// Effects is what Damage words.
	Effects []Effect `json:"effects,omitempty"`
	// FailedClients and FailedResources say whose requests failed and on what, the commonest first.
	FailedClients   []Count `json:"failed_clients,omitempty"`
	FailedResources []Count `json:"failed_resources,omitempty"`
	// Stalls holds up to 64 of the stalls that show the cause, and Refused up to ten of the requests that failed without a trace.
	Stalls  []Stall   `json:"stalls,omitempty"`
	Refused []Request `json:"refused,omitempty"`

	// OpenUntil is how long more trouble would still be part of it. It is zero if the logs show that the trouble stands, as a raised alarm does.
	OpenUntil time.Time `json:"-"`

	// Witness is the process whose log showed it last, and WitnessFile that log.
	Witness     evidence.Source `json:"-"`
	WitnessFile string          `json:"-"`
	// IsCritical is set if the control plane was down, or requests failed widely.
	IsCritical bool `json:"-"`

	size words.Harm
}

// Evidence is a fact, and the record that shows it.
type Evidence struct {
	Text    string `json:"text"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	TraceID string `json:"trace_id,omitempty"`
}

// Event is a signal that belongs to an incident.
type Event struct {
	Time time.Time `json:"time"`
	Text string    `json:"text"`
	// Member is the etcd member that logged it, if one did.
	Member string `json:"member,omitempty"`
	// Server is the API server that logged it, if one with a name did.
	Server string `json:"server,omitempty"`
	Damage bool   `json:"damage,omitempty"`
	File   string `json:"file"`
	Line   int    `json:"line"`
}

// Finding is one trouble: the incidents with one cause and culprit, and the vaguer ones that they explain.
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
	Unanswered   int           `json:"unanswered"`
	Worst        time.Duration `json:"worst_ns"`
	ActionNeeded bool          `json:"action_needed"`
	// WorstIncident is the index in Report.Incidents of the worst one.
	WorstIncident int `json:"worst_incident"`
	// Confidence is the lowest of the incidents that show its cause.
	Confidence Confidence `json:"confidence"`
	// Signs adds up what showed the cause over all its incidents, such as "11 slow syncs, the longest 3.20 s". It may be empty.
	Signs string `json:"signs,omitempty"`
	// Ongoing is set if one of its incidents is.
	Ongoing bool  `json:"ongoing"`
	AtEnd   AtEnd `json:"at_end"`
	// Summary and Next are those of its worst incident, unless only several together show the cause.
	Summary string `json:"summary"`
	Next    string `json:"next"`
	// Recurs is a sentence, if it has a pattern in time.
	Recurs string `json:"recurs,omitempty"`
	// Joined counts its incidents that show only a vaguer cause by themselves.
	Joined int `json:"joined,omitempty"`
	// FlowControl is YAML that caps its culprit, if that is a client which may safely be capped.
	FlowControl string `json:"flow_control,omitempty"`
	// Victims counts its slow and failed requests by verb and resource, as "create pods".
	Victims []Count `json:"-"`
	// Sighted adds up the time of its incidents that only history shows.
	Sighted time.Duration `json:"-"`
	// isUnresolved is set if it is known to go on, as an alarm that is still raised does.
	isUnresolved bool
	size         words.Harm
}

// Name is the finding's title with its culprit.
func (f *Finding) Name() string { return name(f.Title, f.Culprit) }

// Size words the slow and failed work of all its incidents, or is empty.
func (f *Finding) Size() string { return f.size.String() }

// Size words the incident's slow and failed work, or is empty.
func (i *Incident) Size() string { return i.size.String() }

// atEnd words what the end of the logs shows of a finding that is not seen to be over.
func (f *Finding) atEnd() string {
	switch {
	case f.isUnresolved:
		return "is not over"
	case f.AtEnd == AtEndTrouble:
		return "is going on"
	}
	return "is not seen to be over"
}

// Name is the incident's title with its culprit.
func (i *Incident) Name() string { return name(i.Title, i.Culprit) }

func name(title, culprit string) string {
	if culprit == "" {
		return title
	}
	return title + " (" + culprit + ")"
}

// Effect is one piece of an incident's damage.
type Effect struct {
	Kind EffectKind `json:"kind"`
	// Count is how many requests it concerns, or how often it happened.
	Count int    `json:"count"`
	Text  string `json:"text"`
	// Time, File and Line are those of its first line. Harm to requests has none.
	Time time.Time `json:"time,omitzero"`
	File string    `json:"file,omitempty"`
	Line int       `json:"line,omitempty"`
}

// String words the effect with its time and its place.
func (e Effect) String() string {
	if e.Time.IsZero() {
		return e.Text
	}
	text := e.Text + " at " + e.Time.Format(time.TimeOnly)
	if e.Count > 1 {
		text += ", " + words.Count(e.Count, "time") + " in all"
	}
	return fmt.Sprintf("%s (%s:%d)", text, e.File, e.Line)
}

// EffectKind says what sort of damage an effect is. More will be added.
type EffectKind string

// The kinds of effect.
const (
	EffectFailedRequests = EffectKind(catalog.FailedRequests)
	EffectFailedCalls    = EffectKind(catalog.FailedCalls)
	// EffectLateRenewals is lease renewals that failed, or took long enough to lose a leader election.
	EffectLateRenewals = EffectKind(catalog.LateRenewals)
	EffectLostLease    = EffectKind(catalog.LostLease)
	EffectRestart      = EffectKind(catalog.Restart)
	// EffectExit is a process that exited, or was stopped or killed. EffectStuck is one that did not finish its start.
	EffectExit         = EffectKind(catalog.Exit)
	EffectStuck        = EffectKind(catalog.StuckStart)
	EffectFailedProbe  = EffectKind(catalog.FailedProbe)
	EffectNodeNotReady = EffectKind(catalog.NodeNotReady)
)

// Count is a number of requests that have a name in common.
type Count struct {
	Name     string `json:"name"`
	Requests int    `json:"requests"`
}

// Stall is a time for which a member was held up.
type Stall struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Name is that of its span.
	Name   string `json:"name"`
	Member string `json:"member,omitempty"`
}
