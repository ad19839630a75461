package explain

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// An incident's trace shows its longest stalls and requests, up to these numbers, and no trace of more than mostSpans.
const mostStalls, mostRequests, mostSpans = 20, 30, 200

// incidents marks the traces of each incident, and gathers the copies for its own.
type incidents struct {
	report  *diagnosis.Report
	repeats spantree.Repeats
	// open holds, by index, those of which some traces have come. isSent is set for those that are done with.
	open     map[int]*gathered
	isSent   []bool
	complete []int
}

type gathered struct {
	seen             int
	stalls, requests []copied
}

// copied is a trace in a message of its own.
type copied struct {
	duration int64
	traces   ptrace.Traces
}

func newIncidents(r *diagnosis.Report) *incidents {
	all := &incidents{report: r, open: map[int]*gathered{}, isSent: make([]bool, len(r.Incidents))}
	for n := range r.Incidents {
		all.isSent[n] = !r.Incidents[n].ActionNeeded
	}
	return all
}

// traceIDOf is the same whenever the same input is explained.
func traceIDOf(i *diagnosis.Incident) pcommon.TraceID {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d %d", i.Cluster, i.Cause, i.Culprit, i.Start.UnixNano(), i.End.UnixNano()))
	return pcommon.TraceID(sum[:])
}

func putDiagnosis(attributes pcommon.Map, i *diagnosis.Incident) {
	attributes.PutStr(semconv.Cause, string(i.Cause))
	attributes.PutStr(semconv.Incident, traceIDOf(i).String())
	if i.Culprit != "" {
		attributes.PutStr(semconv.Culprit, i.Culprit)
	}
}

func (all *incidents) add(root *spantree.Node) {
	n, belongs := all.report.IncidentOf(root.Cluster, root.TraceID())
	if !belongs {
		return
	}
	incident := &all.report.Incidents[n]
	if !all.isSent[n] && !all.repeats.Add(root) {
		all.gather(n, root) // first, so that a search by cause finds no copy
	}
	putDiagnosis(root.Attributes(), incident)
}

func (all *incidents) gather(n int, root *spantree.Node) {
	g, incident := all.open[n], &all.report.Incidents[n]
	if g == nil {
		g = &gathered{}
		all.open[n] = g
	}
	switch {
	case root.Kind == semconv.KindStall:
		g.stalls = keepLongest(g.stalls, mostStalls, root, incident)
	case root.CountsAsSlowTime():
		g.requests = keepLongest(g.requests, mostRequests, root, incident)
	}
	g.seen++
	if g.seen == incident.Traces {
		all.complete = append(all.complete, n)
	}
}

func keepLongest(kept []copied, most int, root *spantree.Node, incident *diagnosis.Incident) []copied {
	spans := 0
	root.Walk(func(*spantree.Node) { spans++ })
	if spans > mostSpans || len(kept) == most && root.Duration() <= kept[most-1].duration {
		return kept
	}
	kept = append(kept, copied{root.Duration(), copyInto(traceIDOf(incident), root)})
	slices.SortStableFunc(kept, func(a, b copied) int { return cmp.Compare(b.duration, a.duration) })
	return kept[:min(len(kept), most)]
}

func (all *incidents) sendComplete(ctx context.Context, send converter.Consumer) error {
	for _, n := range all.complete {
		if err := all.send(ctx, n, send); err != nil {
			return err
		}
	}
	all.complete = nil
	return nil
}

// sendRest sends the incidents that signals alone have shown.
func (all *incidents) sendRest(ctx context.Context, send converter.Consumer) error {
	for n := range all.isSent {
		if err := all.send(ctx, n, send); err != nil {
			return err
		}
	}
	return nil
}

func (all *incidents) send(ctx context.Context, n int, send converter.Consumer) error {
	if all.isSent[n] {
		return nil
	}
	g := cmp.Or(all.open[n], &gathered{})
	all.isSent[n] = true
	delete(all.open, n)
	return send(ctx, incidentTrace(&all.report.Incidents[n], slices.Concat(g.stalls, g.requests)))
}
