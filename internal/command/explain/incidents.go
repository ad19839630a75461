package explain

import (
	"cmp"
	"context"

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

func (all *incidents) add(root *spantree.Node, causes *Causes) {
	n, belongs := all.report.IncidentOf(root.Cluster, root.TraceID())
	if !belongs {
		return
	}
	causes.Add(root, all.names[n])
	if all.isSent[n] || all.repeats.Add(root) {
		return
	}
	if all.open[n] == nil {
		all.open[n] = &gathered{}
	}
	g := all.open[n]
	g.Offer(root)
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
