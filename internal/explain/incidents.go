package explain

import (
	"context"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// incidents marks the traces of each incident, and gathers the copies for its own.
type incidents struct {
	report  *diagnosis.Report
	repeats spantree.Repeats
	// list is in the report's order.
	list []gathered
	// summaries is by cluster.
	summaries map[string]*summary
}

// gathered is one incident, with a sample of those of its traces that have come.
type gathered struct {
	Named
	sample Sample
	seen   int
	// isDone is set once its trace has been sent, or if it gets none.
	isDone bool
}

func newIncidents(r *diagnosis.Report) *incidents {
	all := &incidents{report: r, list: make([]gathered, len(r.Incidents)), summaries: map[string]*summary{}}
	for n := range r.Incidents {
		all.list[n] = gathered{Named: Name(&r.Incidents[n]), isDone: !r.Incidents[n].ActionNeeded}
	}
	return all
}

// explained is a message with its cause spans.
type explained struct {
	traces ptrace.Traces
	parts  []part
}

// part is one trace, with its shares in the summary. incident is nil if it belongs to none.
type part struct {
	root     *spantree.Node
	shares   []fact.Share
	incident *gathered
}

// addCauses is safe for concurrent use.
func (all *incidents) addCauses(traces ptrace.Traces) explained {
	m, causes := explained{traces: traces}, Causes{Into: traces}
	for _, root := range spantree.Build(traces) {
		p := part{root: root}
		if fact.IsSlowTime(root) { // which must see the trace before its cause spans are added
			fact.EachNamedShare(root, func(s fact.Share) { p.shares = append(p.shares, s) })
		}
		if n, belongs := all.report.IncidentOf(root.Cluster, root.TraceID()); belongs {
			p.incident = &all.list[n]
			causes.Add(root, p.incident.Named)
		}
		m.parts = append(m.parts, p)
	}
	return m
}

// gather adds each trace to its cluster's summary, and offers it to its incident's sample. It returns the incidents that now have all their traces.
func (all *incidents) gather(parts []part) (complete []*gathered) {
	for _, p := range parts {
		if all.repeats.Add(p.root) {
			continue
		}
		all.sumUp(p)
		if g := p.incident; g != nil && !g.isDone {
			g.sample.Offer(p.root)
			if g.seen++; g.seen == g.Traces {
				complete = append(complete, g)
			}
		}
	}
	return complete
}

func (all *incidents) sumUp(p part) {
	if len(p.shares) == 0 {
		return
	}
	cluster := p.root.Cluster
	if all.summaries[cluster] == nil {
		all.summaries[cluster] = &summary{report: all.report, cluster: cluster}
	}
	all.summaries[cluster].add(p)
}

// pass sends a message, and then the trace of each incident that it completes.
func (all *incidents) pass(ctx context.Context, m explained, send converter.Consumer) error {
	complete := all.gather(m.parts)
	if err := send(ctx, m.traces); err != nil {
		return err
	}
	for _, g := range complete {
		g.isDone = true
		if err := send(ctx, g.sample.Trace(g.Named)); err != nil {
			return err
		}
	}
	return nil
}

// sendRest sends the incidents that lack some of their traces. Unless showsSome, it also sends those that lack all, and the summaries.
func (all *incidents) sendRest(ctx context.Context, send converter.Consumer, showsSome bool) error {
	for n := range all.list {
		g := &all.list[n]
		if g.isDone || showsSome && g.seen == 0 {
			continue
		}
		if err := send(ctx, g.sample.Trace(g.Named)); err != nil {
			return err
		}
	}
	if showsSome { // a summary would pass a part off as the whole
		return nil
	}
	for _, cluster := range slices.Sorted(maps.Keys(all.summaries)) {
		if err := send(ctx, all.summaries[cluster].trace()); err != nil {
			return err
		}
	}
	return nil
}
