package diagnosis

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/incident"
	"github.com/hindspan/hindspan/internal/diagnosis/story"
)

// These bound what a Window keeps of one cluster beside its trouble, which the caller bounds through [Window.Forget].
const (
	// mostHistory is some hours of compactions, leaders and starts.
	mostHistory = 512
	// mostTraffic is in bytes: some minutes of 10,000 requests a second.
	mostTraffic = 8 << 20
)

// Window holds the recent facts of live logs in memory, and can judge them again and again.
// It uses the same detectors as an [Analyzer]. It is not safe for concurrent use.
type Window struct {
	options  Options
	clusters map[string]*recentFacts
}

// recentFacts is one cluster's part of a window.
type recentFacts struct {
	trouble []timedFact
	// history and traffic say what is usual, so they are kept for longer.
	history, traffic []timedFact
	trafficSize      int
	answers          cluster.Answers
	// counted holds each source's latest requests, which are not facts yet.
	counted map[evidence.Source]*counted
	// from is the time before which trouble has been forgotten.
	from int64
}

// counted gathers requests, which come line by line, into batches such as a file gives. A fact for each line would take far more room.
type counted struct {
	evidence.Signal
	indexOf    map[evidence.Request]int
	hasFailure bool
}

type timedFact struct {
	*fact.Fact
	// since is the start of its trace, so that a trace is kept or forgotten whole.
	since int64
}

// NewWindow returns an empty Window.
func NewWindow(options Options) *Window {
	return &Window{options: options, clusters: map[string]*recentFacts{}}
}

func (w *Window) of(name string) *recentFacts {
	if w.clusters[name] == nil {
		w.clusters[name] = &recentFacts{counted: map[evidence.Source]*counted{}}
	}
	return w.clusters[name]
}

// AddTraces takes whole traces. It is a [converter.Consumer].
func (w *Window) AddTraces(_ context.Context, traces ptrace.Traces) error {
	for _, root := range spantree.BuildOriginals(traces) {
		c := w.of(root.Cluster)
		c.trouble = appendTrace(c.trouble, root)
	}
	return nil
}

func appendTrace(to []timedFact, root *spantree.Node) []timedFact {
	found := fact.OfTrace(root)
	for i := range found {
		to = append(to, timedFact{&found[i], root.Start})
	}
	return to
}

// AddSignals takes signals. It is a [converter.SignalConsumer].
func (w *Window) AddSignals(_ context.Context, signals []evidence.Signal) error {
	for i := range signals {
		s := &signals[i]
		c := w.of(s.Source.Cluster)
		switch s.Kind {
		case evidence.Measured, evidence.Charted, evidence.Covered: // a snapshot has the coverage
		case evidence.Counted:
			c.count(s)
		default:
			f := fact.OfSignal(s)
			c.add(&f)
		}
	}
	return nil
}

func (c *recentFacts) count(s *evidence.Signal) {
	const longestBatch = 5 * time.Second
	c.answers.Add(s.Calls)
	batch := c.counted[s.Source]
	if batch == nil {
		batch = &counted{Signal: *s, indexOf: map[evidence.Request]int{}}
		batch.Calls, c.counted[s.Source] = new(evidence.Calls), batch
	}
	for _, call := range s.Calls.Calls {
		request := s.Calls.Requests[call.Request]
		if _, isKnown := batch.indexOf[request]; !isKnown {
			batch.indexOf[request], batch.Calls.Requests = len(batch.Calls.Requests), append(batch.Calls.Requests, request)
		}
		call.Request, batch.hasFailure = batch.indexOf[request], batch.hasFailure || request.IsFailure
		batch.Calls.Calls = append(batch.Calls.Calls, call)
	}
	batch.Start, batch.End = period.At(min(batch.Start.UnixNano(), s.Start.UnixNano())), period.At(max(batch.End.UnixNano(), s.End.UnixNano()))
	if batch.End.Sub(batch.Start) >= longestBatch {
		c.addCounted(batch)
	}
}

func (c *recentFacts) addCounted(batch *counted) {
	delete(c.counted, batch.Source)
	for _, f := range fact.OfCounts(&batch.Signal) {
		c.add(&f)
	}
}

func (c *recentFacts) add(f *fact.Fact) {
	const sizeOfFact = 600
	timed := timedFact{f, f.Start}
	switch {
	case fact.IsUnread(f): // which makes no incident
	case fact.IsBackground(f):
		c.history = append(c.history[max(len(c.history)+1-mostHistory, 0):], timed)
	case f.Kind == fact.Traffic:
		c.traffic, c.trafficSize = append(c.traffic, timed), c.trafficSize+sizeOfFact+len(f.Packed)
		for c.trafficSize > mostTraffic || len(c.traffic) > 0 && c.traffic[0].End < c.from-cluster.LookBack {
			c.trafficSize -= sizeOfFact + len(c.traffic[0].Packed)
			c.traffic[0], c.traffic = timedFact{}, c.traffic[1:]
		}
	default:
		c.trouble = append(c.trouble, timed)
	}
}

// Len counts the facts about a cluster's trouble.
func (w *Window) Len(cluster string) int {
	c := w.of(cluster)
	for _, batch := range c.counted {
		if batch.hasFailure {
			c.addCounted(batch)
		}
	}
	return len(c.trouble)
}

// TimeOf returns when the nth of those begins, in order of time and from 0.
func (w *Window) TimeOf(cluster string, n int) time.Time {
	trouble := w.of(cluster).trouble
	slices.SortStableFunc(trouble, func(a, b timedFact) int { return cmp.Compare(a.since, b.since) })
	return period.At(trouble[n].since)
}

// Forget drops a cluster's trouble that began before a time.
func (w *Window) Forget(cluster string, before time.Time) {
	c := w.of(cluster)
	c.from = max(c.from, before.UnixNano())
	c.trouble = slices.DeleteFunc(c.trouble, func(f timedFact) bool { return f.since < before.UnixNano() })
}

// Recede says that none of a cluster's trouble after a time has been forgotten, although a wrong clock had made it seem so.
func (w *Window) Recede(cluster string, to time.Time) {
	w.of(cluster).from = min(w.of(cluster).from, to.UnixNano())
}

// Remove drops all that is known of a cluster.
func (w *Window) Remove(cluster string) { delete(w.clusters, cluster) }

// Judge finds the incidents in one cluster's trouble that began before a time, or in all of it if that is zero.
// The report has only Incidents and Findings, and answers [Report.IncidentOf].
func (w *Window) Judge(snapshot converter.Snapshot, before time.Time) (*Report, error) {
	c := w.of(snapshot.Cluster)
	for _, batch := range c.counted {
		c.addCounted(batch)
	}
	facts := slices.Clone(c.trouble)
	for _, root := range spantree.Build(snapshot.Held) {
		if root.Start >= c.from {
			facts = appendTrace(facts, root)
		}
	}
	if !before.IsZero() {
		facts = slices.DeleteFunc(facts, func(f timedFact) bool { return f.since >= before.UnixNano() })
	}
	r := &Report{}
	if len(facts) == 0 {
		return r, nil
	}
	facts = slices.Concat(facts, c.history, c.traffic, c.coverage(snapshot.Coverage))
	slices.SortStableFunc(facts, func(a, b timedFact) int { return cmp.Compare(a.Start, b.Start) })
	each := func(visit func(*fact.Fact)) error {
		for _, f := range facts {
			own := *f.Fact // judging may change it
			visit(&own)
		}
		return nil
	}
	result, err := incident.Judge(incident.Input{
		Each: each, Instances: snapshot.Inventory, Filtered: w.options.Filtered,
		Answers: map[string]*cluster.Answers{snapshot.Cluster: &c.answers},
	})
	if err != nil {
		return nil, err
	}
	r.traces = result.Traces
	r.addFindings(result, story.Tell(result))
	return r, nil
}

// coverage leaves out the time whose trouble has been forgotten, in which a log would seem to have been quiet.
func (c *recentFacts) coverage(signals []evidence.Signal) (all []timedFact) {
	for i := range signals {
		if f := fact.OfSignal(&signals[i]); f.End >= c.from {
			f.Start = max(f.Start, c.from)
			all = append(all, timedFact{&f, f.Start})
		}
	}
	return all
}
