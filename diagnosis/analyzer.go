// Package diagnosis says what made a control plane slow, or broke it.
//
// Spans and signals go into an [Analyzer], in any order and in bounded memory, and a [Report]
// comes out. Each trace and each signal is reduced to a few facts, which are sorted by time and cut
// into episodes. One detector for each cause offers hypotheses about an episode, and an arbiter
// decides which are causes and which only symptoms. The verdict is "ok" only if the input could
// have shown trouble and was all understood. A [Window] judges the last minutes of logs that have no end, in the same way.
package diagnosis

import (
	"cmp"
	"context"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/codec"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/parallel"
	"github.com/hindspan/hindspan/internal/base/scratch"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// Options adjusts a diagnosis. The zero value is ready to use.
type Options struct {
	// Filtered says that traces were dropped for their content, so that the absence of a span proves nothing.
	Filtered bool
}

// Analyzer gathers spans and signals. It is not safe for concurrent use. Close it when done.
type Analyzer struct {
	gathered
	sorter *scratch.Sorter
	buffer []byte
}

// gathered is what is kept of the input beside its facts.
type gathered struct {
	options Options
	repeats spantree.Repeats
	tables  tables
	totals  Totals
	rates   rates
	// start and end bound the slow work.
	start, end int64
	hasSignals bool
	// readings, which holds dumps and history, and answers are by cluster. Neither is cut into episodes.
	readings map[string][]evidence.Signal
	answers  map[string]*cluster.Answers
}

func newGathered(options Options) gathered {
	return gathered{options: options, readings: map[string][]evidence.Signal{}, answers: map[string]*cluster.Answers{}}
}

// New returns an empty Analyzer.
func New(options Options) *Analyzer {
	return &Analyzer{gathered: newGathered(options), sorter: scratch.NewSorter(scratch.DefaultBudget / 2)}
}

// Close removes the temporary file, if there is one.
func (a *Analyzer) Close() error { return a.sorter.Close() }

// AddTraces takes whole traces, counts one that comes twice once, and leaves out what --explain added. It is a [converter.Consumer].
func (a *Analyzer) AddTraces(_ context.Context, traces ptrace.Traces) error {
	return a.addTraces(traces, a.keep)
}

// AddSignals takes signals. It is a [converter.SignalConsumer].
func (a *Analyzer) AddSignals(_ context.Context, signals []evidence.Signal) error {
	return a.addSignals(signals, a.keep)
}

// Report judges what has been added. The conversion's summary gives the inventory and the notes on the input.
// It may be empty, but nothing is then excused as part of a start or a stop.
func (a *Analyzer) Report(summary converter.Summary) (*Report, error) {
	return a.report(&summary, a.eachFact)
}

func (a *Analyzer) keep(facts []fact.Fact) error {
	for i := range facts {
		c := codec.Writer(a.buffer[:0])
		facts[i].Code(&c)
		a.buffer = c.Bytes()
		if err := a.sorter.Add(0, facts[i].Start, a.buffer); err != nil {
			return err
		}
	}
	return nil
}

// eachFact visits the facts in order of start. Other cores merge and unpack them meanwhile.
func (a *Analyzer) eachFact(visit func(*fact.Fact)) error {
	const factsAtOnce = 256
	unpacking := parallel.Start(unpack, func(facts []*fact.Fact) error {
		for _, f := range facts {
			visit(f)
		}
		return nil
	})
	var some []string
	unchanged := func(_ int, t int64) int64 { return t }
	err := a.sorter.Merge(unchanged, func(_ int, packed []byte) error {
		some = append(some, string(packed))
		if len(some) < factsAtOnce {
			return nil
		}
		full := some
		some = make([]string, 0, factsAtOnce)
		return unpacking.Put(full)
	})
	return cmp.Or(err, unpacking.Put(some), unpacking.Close())
}

func unpack(packed []string) []*fact.Fact {
	facts := make([]*fact.Fact, len(packed))
	for i := range packed {
		c := codec.Reader(packed[i])
		facts[i] = new(fact.Fact)
		facts[i].Code(&c)
	}
	return facts
}

func (g *gathered) addTraces(traces ptrace.Traces, keep func([]fact.Fact) error) error {
	for _, root := range spantree.BuildOriginals(traces) {
		if g.repeats.Add(root) {
			continue
		}
		found := fact.OfTrace(root)
		g.totals.Traces++
		root.Walk(func(*spantree.Node) { g.totals.Spans++ })
		if len(found) > 0 && !found[0].Bystander {
			g.count(root, found)
			g.tables.add(root, found)
		}
		if err := keep(found); err != nil {
			return err
		}
	}
	return nil
}

func (g *gathered) count(root *spantree.Node, found []fact.Fact) {
	t := &g.totals
	for i := range found {
		f := &found[i]
		isSlow := f.Duration() >= kube.SlowCall
		switch {
		case f.Kind == fact.Call:
			t.EtcdCalls += count(isSlow || !f.Failed)
			t.FailedEtcdCalls += count(f.Failed)
		case f.Kind == fact.Stall:
			t.Stalls += count(isSlow || !fact.IsMaintenance(f))
		case fact.IsWholeRequest(f) && root.CountsAsSlowTime():
			t.Requests++
			t.Failed += count(f.Failed)
		}
		if isSlow || !fact.IsMaintenance(f) {
			g.start, g.end = min(cmp.Or(g.start, f.Start), f.Start), max(g.end, f.End)
		}
	}
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (g *gathered) addSignals(signals []evidence.Signal, keep func([]fact.Fact) error) error {
	for i := range signals {
		s := &signals[i]
		g.hasSignals = true
		var found []fact.Fact
		switch name := s.Source.Cluster; s.Kind {
		case evidence.Measured, evidence.Charted:
			g.readings[name] = append(g.readings[name], *s)
		case evidence.Counted:
			found = fact.OfCounts(s)
			g.countRequests(s, found)
		default:
			found = []fact.Fact{fact.OfSignal(s)}
		}
		if err := keep(found); err != nil {
			return err
		}
	}
	return nil
}

func (g *gathered) countRequests(s *evidence.Signal, found []fact.Fact) {
	if s.Source.Bystander {
		return
	}
	for i := range found {
		switch f := &found[i]; f.Kind {
		case fact.Traffic:
			g.totals.AllRequests += int(f.Times)
		case fact.Refusal:
			g.totals.Failed += int(f.Times)
		default:
		}
	}
	for i := range s.Calls.Calls {
		g.totals.Unanswered += count(s.Calls.Requests[s.Calls.Calls[i].Request].IsUnanswered)
	}
	g.rates.add(s.Calls)
	if g.answers[s.Source.Cluster] == nil {
		g.answers[s.Source.Cluster] = &cluster.Answers{}
	}
	g.answers[s.Source.Cluster].Add(s.Calls)
}
