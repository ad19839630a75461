package htmlreport

import (
	"time"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/command/document"
	"github.com/hindspan/hindspan/internal/explain"
	"github.com/hindspan/hindspan/semconv"
)

// The page keeps traces in this order, and within each tier the longer first.
const (
	// tierRest is divided by how many of the incident's have come before, so that one incident cannot fill the page.
	tierRest = iota << 56
	// tierWorstOfMinor and tierWorst hold one trace of each incident.
	tierWorstOfMinor
	tierWorst
	// tierSample holds an even sample of each finding's worst incident.
	tierSample
	tierCited
)

const (
	// sampledTraces is shared among the findings that are shown.
	sampledTraces = 300
	// errorBonus is how much longer a failure or an election counts as, in nanoseconds.
	errorBonus = 5e9
)

// wanted knows which traces the page cannot do without.
type wanted struct {
	cited     map[string]bool
	incidents []progress
}

// progress follows the traces of one incident.
type progress struct {
	explain.Named
	// stride is set for a finding's worst incident, of which every stride-th trace is taken.
	stride, seen int
	hasWorst     bool
}

func newWanted(r *diagnosis.Report) *wanted {
	w := &wanted{cited: map[string]bool{}, incidents: make([]progress, len(r.Incidents))}
	for n := range r.Incidents {
		w.incidents[n].Named = explain.Name(&r.Incidents[n])
	}
	shown := document.First(r.Findings, document.Verbose.FullFindings)
	for _, f := range shown {
		worst := &w.incidents[f.WorstIncident]
		worst.stride = worst.Traces*len(shown)/sampledTraces + 1
		for _, e := range worst.Evidence {
			w.cited[e.TraceID] = true
		}
	}
	for _, request := range r.Slowest {
		w.cited[request.TraceID] = true
	}
	return w
}

// rank must be asked once for each trace. incident is -1 if it belongs to none.
func (w *wanted) rank(root *spantree.Node, incident int) int64 {
	length := min(root.Duration(), int64(24*time.Hour)) + 1
	switch {
	case root.Bool(semconv.LongRunning):
		length = 1
	case root.Failed() || root.Str(semconv.StallType) == semconv.StallElection:
		length += errorBonus
	}
	tier := int64(tierRest)
	if incident >= 0 {
		p := &w.incidents[incident]
		if tier = p.tierOfNext(root); tier == tierRest {
			length = length/int64(p.seen) + 1
		}
	}
	if w.cited[root.TraceID().String()] {
		tier = tierCited
	}
	return tier + length
}

func (p *progress) tierOfNext(root *spantree.Node) int64 {
	p.seen++
	isWorst := !p.hasWorst && (root.Duration() >= int64(p.Worst) || p.seen == p.Traces)
	p.hasWorst = p.hasWorst || isWorst
	switch {
	case p.stride > 0 && (isWorst || (p.seen-1)%p.stride == 0):
		return tierSample
	case isWorst && p.ActionNeeded:
		return tierWorst
	case isWorst:
		return tierWorstOfMinor
	}
	return tierRest
}
