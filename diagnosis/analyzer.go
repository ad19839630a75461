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
	// start and end bound all traces.
	start, end int64
	signals    int
}

// New returns an empty Analyzer.
func New(options Options) *Analyzer {
	return &Analyzer{options: options, sorter: extsort.New(extsort.DefaultBudget / 2)}
}

// Close removes the temporary file, if there is one.
func (a *Analyzer) Close() error { return a.sorter.Close() }

// AddTraces takes whole traces, and counts one that comes twice once. It is a [converter.Consumer].
func (a *Analyzer) AddTraces(_ context.Context, traces ptrace.Traces) error {
	for _, root := range spantree.Build(traces) {
		if a.repeats.Add(root) {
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
		f := factOfSignal(&signals[i])
		if err := a.keep(&f); err != nil {
			return err
		}
	}
	a.signals += len(signals)
	return nil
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
		case f.kind == stallFact:
			t.Stalls++
		case f.kind == requestFact && root.CountsAsSlowTime():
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
	clusters := map[string]*cluster{}
	err := a.eachFact(func(f *fact) {
		if clusters[f.cluster] == nil {
			clusters[f.cluster] = newCluster(f.cluster, a.options, &log)
		}
		clusters[f.cluster].usual.add(f)
	})
	if err == nil {
		err = a.eachFact(func(f *fact) { clusters[f.cluster].add(f) })
	}
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(clusters)) {
		clusters[name].finish()
	}
	r := &Report{Totals: a.totals}
	if a.totals.Traces > 0 {
		r.Totals.Start, r.Totals.End = at(a.start), at(a.end)
	}
	r.Incidents, r.Findings = log.finish()
	a.tables.fill(r)
	r.Notes = a.notes(&summary)
	r.Verdict = a.verdict(r, &summary)
	return r, nil
}
