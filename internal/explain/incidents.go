package explain

import (
	"cmp"
	"context"
	"maps"
	"slices"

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
	// summaries is by cluster.
	summaries map[string]*summary
}

type gathered struct {
	Sample
	seen int
}

func newIncidents(r *diagnosis.Report) *incidents {
	all := &incidents{report: r, open: map[int]*gathered{}, summaries: map[string]*summary{}, isSent: make([]bool, len(r.Incidents))}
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

// part is one trace. incident is -1 if it belongs to none.
type part struct {
	slowTime
	incident int
}

// addCauses is safe for concurrent use.
func (all *incidents) addCauses(traces ptrace.Traces) explained {
	m, causes := explained{traces: traces}, Causes{Into: traces}
	for _, root := range spantree.Build(traces) {
		p := part{slowTimeOf(root), -1}
		if n, belongs := all.report.IncidentOf(root.Cluster, root.TraceID()); belongs {
			causes.Add(root, all.names[n])
			p.incident = n
		}
		m.parts = append(m.parts, p)
	}
	return m
}

// gather adds a trace to its cluster's summary, and offers it to its incident's sample.
func (all *incidents) gather(p part) {
	if all.repeats.Add(p.root) {
		return
	}
	all.sumUp(p)
	n := p.incident
	if n < 0 || all.isSent[n] {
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

func (all *incidents) sumUp(p part) {
	if len(p.shares) == 0 {
		return
	}
	cluster, finding := p.root.Cluster, -1
	if all.summaries[cluster] == nil {
		all.summaries[cluster] = &summary{report: all.report, cluster: cluster}
	}
	if p.incident >= 0 {
		finding = all.names[p.incident].Finding
	}
	all.summaries[cluster].add(p.slowTime, finding)
}

func (all *incidents) sendSummaries(ctx context.Context, send converter.Consumer) error {
	for _, cluster := range slices.Sorted(maps.Keys(all.summaries)) {
		if err := send(ctx, all.summaries[cluster].trace()); err != nil {
			return err
		}
	}
	return nil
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
