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
	// sorter holds the facts. The rest is what is kept of the input beside them.
	sorter  *scratch.Sorter
	buffer  []byte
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

// New returns an empty Analyzer.
func New(options Options) *Analyzer {
	return &Analyzer{
		sorter: scratch.NewSorter(scratch.DefaultBudget / 2), options: options, rates: rates{width: fact.Second, counts: map[int64]int{}},
		readings: map[string][]evidence.Signal{}, answers: map[string]*cluster.Answers{},
	}
}

// Close removes the temporary file, if there is one.
func (a *Analyzer) Close() error { return a.sorter.Close() }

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

// AddTraces takes whole traces, counts one that comes twice once, and leaves out what --explain added. It is a [converter.Consumer].
func (a *Analyzer) AddTraces(_ context.Context, traces ptrace.Traces) error {
	for _, root := range spantree.BuildOriginals(traces) {
		if a.repeats.Add(root) {
			continue
		}
		found := fact.OfTrace(root)
		a.totals.Traces++
		root.Walk(func(*spantree.Node) { a.totals.Spans++ })
		if len(found) > 0 && !found[0].Bystander {
			a.count(root, found)
			a.tables.add(root, found)
		}
		if err := a.keep(found); err != nil {
			return err
		}
	}
	return nil
}

func (a *Analyzer) count(root *spantree.Node, found []fact.Fact) {
	t := &a.totals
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
			a.start, a.end = min(cmp.Or(a.start, f.Start), f.Start), max(a.end, f.End)
		}
	}
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// AddSignals takes signals. It is a [converter.SignalConsumer].
func (a *Analyzer) AddSignals(_ context.Context, signals []evidence.Signal) error {
	for i := range signals {
		s := &signals[i]
		a.hasSignals = true
		var found []fact.Fact
		switch name := s.Source.Cluster; s.Kind {
		case evidence.Measured, evidence.Charted:
			a.readings[name] = append(a.readings[name], *s)
		case evidence.Counted:
			found = fact.OfCounts(s)
			a.countRequests(s, found)
		default:
			found = []fact.Fact{fact.OfSignal(s)}
		}
		if err := a.keep(found); err != nil {
			return err
		}
	}
	return nil
}

func (a *Analyzer) countRequests(s *evidence.Signal, found []fact.Fact) {
	if s.Source.Bystander {
		return
	}
	for i := range found {
		switch f := &found[i]; f.Kind {
		case fact.Traffic:
			a.totals.AllRequests += int(f.Times)
		case fact.Refusal:
			a.totals.Failed += int(f.Times)
		default:
		}
	}
	for i := range s.Calls.Calls {
		a.totals.Unanswered += count(s.Calls.Requests[s.Calls.Calls[i].Request].IsUnanswered)
	}
	a.rates.add(s.Calls)
	if a.answers[s.Source.Cluster] == nil {
		a.answers[s.Source.Cluster] = &cluster.Answers{}
	}
	a.answers[s.Source.Cluster].Add(s.Calls)
}
