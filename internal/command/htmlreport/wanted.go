package htmlreport

import (
	"math"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

const (
	// sampledTraces is shared among the findings that are shown.
	sampledTraces = 600
	// Cited traces are kept first, then the samples, then the rest by their length.
	citedRank, sampledRank = math.MaxInt64, math.MaxInt64 - 1
	// errorBonus is how much longer a failure or an election counts as, in nanoseconds.
	errorBonus = 5e9
)

// wanted knows which traces the page cannot do without.
type wanted struct {
	report *diagnosis.Report
	cited  map[string]bool
	// samples has one entry for each finding's worst incident, by its index.
	samples map[int]*sample
}

// sample takes every stride-th trace, which is fair to an incident's whole time.
type sample struct{ stride, seen int }

func newWanted(r *diagnosis.Report) *wanted {
	w := &wanted{report: r, cited: map[string]bool{}, samples: map[int]*sample{}}
	shown := r.Findings[:min(len(r.Findings), mostFindings)]
	for _, f := range shown {
		worst := &r.Incidents[f.WorstIncident]
		w.samples[f.WorstIncident] = &sample{stride: worst.Traces*len(shown)/sampledTraces + 1}
		for _, e := range worst.Evidence {
			w.cited[e.TraceID] = true
		}
	}
	return w
}

// rank must be asked once for each trace.
func (w *wanted) rank(root *spantree.Node) int64 {
	switch isSampled := w.isSampled(root); {
	case w.cited[root.TraceID().String()]:
		return citedRank
	case isSampled:
		return sampledRank
	case root.Bool(semconv.LongRunning):
		return 1
	case root.Failed() || root.Str(semconv.StallType) == semconv.StallElection:
		return root.Duration() + errorBonus
	}
	return root.Duration() + 1
}

func (w *wanted) isSampled(root *spantree.Node) bool {
	incident, belongs := w.report.IncidentOf(root.Cluster, root.TraceID())
	s := w.samples[incident]
	if !belongs || s == nil {
		return false
	}
	s.seen++
	return (s.seen-1)%s.stride == 0
}
