// Package diagnosis says what made a control plane slow. Spans and signals go
// in, in any order and in bounded memory, and a [Report] comes out.
//
// Each trace and each signal is reduced to facts, which are sorted by time and
// cut into episodes. One detector for each cause offers hypotheses about an
// episode, and the arbiter decides which are causes and which only symptoms.
package diagnosis

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/codec"
	"github.com/hindspan/hindspan/internal/base/extsort"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// Options adjusts a diagnosis. The zero value is ready to use.
type Options struct {
	// Filtered says that traces were dropped for their content, so that the absence of a span proves nothing.
	Filtered bool
}

// Analyzer gathers spans and signals. It is not safe for concurrent use. Close it when done.
type Analyzer struct {
	options Options
	sorter  *extsort.Sorter
	buffer  []byte
	repeats spantree.Repeats
	tables  tables
	totals  Totals
	rates   rates
	// start and end bound all traces.
	start, end int64
	signals    int
	// measured holds each cluster's readings, which have no place in time.
	measured map[string][]evidence.Signal
}

// New returns an empty Analyzer.
func New(options Options) *Analyzer {
	return &Analyzer{options: options, sorter: extsort.New(extsort.DefaultBudget / 2), measured: map[string][]evidence.Signal{}}
}

// Close removes the temporary file, if there is one.
func (a *Analyzer) Close() error { return a.sorter.Close() }

// AddTraces takes whole traces, counts one that comes twice once, and leaves out those of incidents. It is a [converter.Consumer].
func (a *Analyzer) AddTraces(_ context.Context, traces ptrace.Traces) error {
	for _, root := range spantree.Build(traces) {
		if root.Kind == semconv.KindIncident || a.repeats.Add(root) {
			continue
		}
		found := factsOfTrace(root)
		a.count(root, found)
		a.tables.add(root, found)
		for i := range found {
			if err := a.keep(&found[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// AddSignals takes signals. It is a [converter.SignalConsumer].
func (a *Analyzer) AddSignals(_ context.Context, signals []evidence.Signal) error {
	for i := range signals {
		s := &signals[i]
		if s.Kind == evidence.Measured {
			a.measured[s.Source.Cluster] = append(a.measured[s.Source.Cluster], *s)
			continue
		}
		f := factOfSignal(s)
		a.countRequests(&f)
		if err := a.keep(&f); err != nil {
			return err
		}
	}
	a.signals += len(signals)
	return nil
}

func (a *Analyzer) countRequests(f *fact) {
	if f.signal == evidence.Served || f.signal == evidence.Refused {
		a.totals.AllRequests += int(f.times)
		a.rates.add(f.start, int(f.times))
	}
	if f.signal == evidence.Refused {
		a.totals.Failed += int(f.times)
	}
}

func (a *Analyzer) count(root *spantree.Node, found []fact) {
	t := &a.totals
	t.Traces++
	root.Walk(func(*spantree.Node) { t.Spans++ })
	a.start = min(cmp.Or(a.start, root.Start), root.Start)
	a.end = max(a.end, root.End)
	for i := range found {
		switch f := &found[i]; {
		case f.kind == callFact:
			t.EtcdCalls++
			if f.failed {
				t.FailedEtcdCalls++
			}
		case f.kind == stallFact:
			t.Stalls++
		case isWholeRequest(f) && root.CountsAsSlowTime():
			t.Requests++
			if f.failed {
				t.Failed++
			}
		}
	}
}

func (a *Analyzer) keep(f *fact) error {
	c := codec.Writer(a.buffer[:0])
	f.code(&c)
	a.buffer = c.Bytes()
	return a.sorter.Add(0, f.start, a.buffer)
}

// eachFact visits the facts in order of start.
func (a *Analyzer) eachFact(visit func(*fact)) error {
	unchanged := func(_ int, t int64) int64 { return t }
	return a.sorter.Merge(unchanged, func(_ int, packed []byte) error {
		var f fact
		c := codec.Reader(string(packed))
		f.code(&c)
		visit(&f)
		return nil
	})
}

// Report judges what has been added. The conversion's summary gives the notes on the input, and may be empty.
func (a *Analyzer) Report(summary converter.Summary) (*Report, error) {
	var log incidentLog
	clusters, err := a.judge(&log)
	if err != nil {
		return nil, err
	}
	r := &Report{Totals: a.totals, Members: []Member{}}
	if a.options.Filtered {
		r.Totals.AllRequests = 0 // what passed is no share of it
	}
	if a.totals.Traces > 0 {
		r.Totals.Start, r.Totals.End = at(a.start), at(a.end)
	}
	r.Incidents, r.Findings = log.finish()
	r.traces, r.Rates = log.indexTraces(r.Incidents), a.rates.all()
	a.tables.fill(r)
	for _, c := range clusters {
		r.Members = append(r.Members, c.usual.members.table(c.name)...)
		r.Unread = append(r.Unread, c.warnings.all()...)
	}
	r.Unread = commonest(r.Unread)
	input := input{Analyzer: a, summary: &summary, clusters: clusters, unlisted: log.unlisted}
	r.Notes = input.notes()
	r.Verdict = input.verdict(r)
	return r, nil
}

// judge goes over the facts twice: for each cluster's baseline, and then for its incidents. It returns the clusters by name.
func (a *Analyzer) judge(log *incidentLog) ([]*cluster, error) {
	clusters := map[string]*cluster{}
	named := func(name string) *cluster {
		if clusters[name] == nil {
			c := newCluster(name, a.options, log)
			clusters[c.name] = c
		}
		return clusters[name]
	}
	if err := a.eachFact(func(f *fact) { named(f.cluster).usual.add(f) }); err != nil {
		return nil, err
	}
	for name, signals := range a.measured {
		c := named(name)
		c.metrics = newMetrics(signals)
		c.usual.members.addGauges(c.metrics)
	}
	if err := a.eachFact(func(f *fact) { named(f.cluster).add(f) }); err != nil {
		return nil, err
	}
	sorted := slices.SortedFunc(maps.Values(clusters), func(a, b *cluster) int { return cmp.Compare(a.name, b.name) })
	for _, c := range sorted {
		c.finish()
	}
	return sorted, nil
}
