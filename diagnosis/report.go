package diagnosis

import (
	"slices"
	"time"
)

// Report is the whole result. Its JSON form is documented in docs/report.md.
type Report struct {
	Verdict   Verdict    `json:"verdict"`
	Totals    Totals     `json:"totals"`
	Findings  []Finding  `json:"findings"`
	Incidents []Incident `json:"incidents"`
	// Time shares out all slow time, so that none counts twice.
	Time      []Row     `json:"time"`
	Clients   []Row     `json:"clients"`
	Resources []Row     `json:"resources"`
	Keys      []Row     `json:"keys"`
	Webhooks  []Row     `json:"webhooks"`
	Slowest   []Request `json:"slowest"`
	Notes     []string  `json:"notes"`
}

// Verdict is the answer in a sentence or two.
type Verdict struct {
	ActionNeeded bool   `json:"action_needed"`
	Text         string `json:"text"`
}

// Totals counts what the report is based on.
type Totals struct {
	Start     time.Time `json:"start,omitzero"`
	End       time.Time `json:"end,omitzero"`
	Traces    int       `json:"traces"`
	Spans     int       `json:"spans"`
	Requests  int       `json:"requests"`
	Failed    int       `json:"failed"`
	EtcdCalls int       `json:"etcd_calls"`
	Stalls    int       `json:"stalls"`
}

// Cause is the id of a reason for trouble. More will be added.
type Cause string

// Confidence is how far the evidence rules out other causes.
type Confidence string

// The degrees of confidence.
const (
	High   Confidence = "high"
	Medium Confidence = "medium"
	Low    Confidence = "low"
)

func (c Confidence) rank() int { return slices.Index([]Confidence{Low, Medium, High}, c) }

// Incident is one period of trouble with one cause. Incidents with different causes may overlap.
type Incident struct {
	Start      time.Time  `json:"start"`
	End        time.Time  `json:"end"`
	Cluster    string     `json:"cluster,omitempty"`
	Cause      Cause      `json:"cause"`
	Culprit    string     `json:"culprit"`
	Confidence Confidence `json:"confidence"`
	Summary    string     `json:"summary"`
	// Members says whether one etcd member was affected, or all.
	Members string `json:"members,omitempty"`
	// Chain is what set the incident off and what followed, in order.
	Chain     []string   `json:"chain,omitempty"`
	Requests  int        `json:"requests"`
	EtcdCalls int        `json:"etcd_calls"`
	Failed    int        `json:"failed"`
	Worst     int64      `json:"worst_ns"`
	Evidence  []Evidence `json:"evidence,omitempty"`
	Damage    []string   `json:"damage,omitempty"`
	Next      string     `json:"next"`
	// serious is set when somebody should act.
	serious bool
	harm    harm
	// title is that of its finding.
	title string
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
	Every        int64 `json:"every_ns,omitempty"`
	Requests     int   `json:"requests"`
	EtcdCalls    int   `json:"etcd_calls"`
	Failed       int   `json:"failed"`
	Worst        int64 `json:"worst_ns"`
	ActionNeeded bool  `json:"action_needed"`
	// WorstIncident is the index in Report.Incidents of the worst one.
	WorstIncident int `json:"worst_incident"`
}

// Row is one line of a table.
type Row struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning,omitempty"`
	Count   int    `json:"count"`
	Total   int64  `json:"total_ns"`
	Worst   int64  `json:"worst_ns"`
	// Share is the row's part of the whole table's time, from 0 to 1.
	Share float64 `json:"share"`
}

// Request is one slow request, or etcd call with no request.
type Request struct {
	Start    time.Time `json:"start"`
	Duration int64     `json:"duration_ns"`
	Name     string    `json:"name"`
	Client   string    `json:"client,omitempty"`
	Object   string    `json:"object,omitempty"`
	Error    string    `json:"error,omitempty"`
	File     string    `json:"file"`
	Line     int       `json:"line"`
	TraceID  string    `json:"trace_id"`
}

func at(nanos int64) time.Time { return time.Unix(0, nanos).UTC() }
