package explain

import (
	"cmp"
	"context"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/spantree"
)

// incidents marks the traces of each incident, and gathers the copies for its own.
type incidents struct {
	report  *diagnosis.Report
	repeats spantree.Repeats
	// open holds, by index, those of which some traces have come. isSent is set for those that are done with.
	open     map[int]*gathered
	isSent   []bool
	complete []int
	// names holds, by index, each incident with its id.
	names []Named
}

type gathered struct {
	Sample
	seen int
}

func newIncidents(r *diagnosis.Report) *incidents {
	all := &incidents{report: r, open: map[int]*gathered{}, isSent: make([]bool, len(r.Incidents))}
	all.names = make([]Named, len(r.Incidents))
	for n := range r.Incidents {
		all.isSent[n], all.names[n] = !r.Incidents[n].ActionNeeded, Name(&r.Incidents[n])
	}
	return all
}

// explained is a message with its cause spans.
type explained struct {
	traces ptrace.Traces
	parts  []part
}

// part is a trace that belongs to an incident.
type part struct {
	root     *spantree.Node
	incident int
}

// addCauses is safe for concurrent use.
func (all *incidents) addCauses(traces ptrace.Traces) explained {
	m, causes := explained{traces: traces}, Causes{Into: traces}
	for _, root := range spantree.Build(traces) {
		if n, belongs := all.report.IncidentOf(root.Cluster, root.TraceID()); belongs {
			causes.Add(root, all.names[n])
			m.parts = append(m.parts, part{root, n})
		}
	}
	return m
}

// gather offers a trace to its incident's sample.
func (all *incidents) gather(p part) {
	n := p.incident
	if all.isSent[n] || all.repeats.Add(p.root) {
		return
	}
	if all.open[n] == nil {
		all.open[n] = &gathered{}
	}
	g := all.open[n]
	g.Offer(p.root)
	if g.seen++; g.seen == all.names[n].Traces {
		all.complete = append(all.complete, n)
	}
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

// sendRest sends the incidents that lack some of their traces or, unless onlyBegun, all of them.
func (all *incidents) sendRest(ctx context.Context, send converter.Consumer, onlyBegun bool) error {
	for n := range all.isSent {
		if onlyBegun && all.open[n] == nil {
			continue
		}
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
	return send(ctx, g.Trace(all.names[n]))
}
