// Package compare says what changed between two times or two inputs, as rates over the time that each really covers.
//
// Each side is diagnosed by itself, and the findings are then paired by cause and culprit. Trouble is called gone
// only if the later side has the logs that would have shown it. Otherwise the change is unknown.
package compare

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/command/top"
	"github.com/hindspan/hindspan/semconv"
)

// Side gathers one side of a comparison. Close it when done.
type Side struct {
	*diagnosis.Analyzer
	repeats                        spantree.Repeats
	activities, clients, resources bounded.Tally
	// logs holds the kinds of log that there are, and periods the times that any of them covers.
	logs    []string
	periods []period.Period
	// traffic fills the two tables of all requests.
	traffic          *top.Counter
	latency, senders *top.Table
	// requests counts all requests by verb and resource.
	requests bounded.Tally
}

// NewSide returns an empty Side.
func NewSide(options diagnosis.Options) *Side {
	s := &Side{Analyzer: diagnosis.New(options)}
	s.latency = &top.Table{Keys: []top.Key{top.Verb, top.Resource}, HasQuantiles: true}
	s.senders = &top.Table{Keys: []top.Key{top.Client}}
	s.traffic = top.NewCounter(s.latency, s.senders)
	return s
}

// AddTraces takes whole traces.
func (s *Side) AddTraces(ctx context.Context, traces ptrace.Traces) error {
	for _, root := range spantree.BuildOriginals(traces) {
		if !root.CountsAsSlowTime() || s.repeats.Add(root) {
			continue
		}
		s.clients.Add(root.Client(), 1, root.Duration())
		s.resources.Add(root.Str(semconv.K8sResource), 1, root.Duration())
		root.EachSelfTime(func(n *spantree.Node, self int64) { s.activities.Add(n.Activity(), 1, self) })
	}
	return s.Analyzer.AddTraces(ctx, traces)
}

// AddSignals takes signals.
func (s *Side) AddSignals(ctx context.Context, signals []evidence.Signal) error {
	for _, signal := range signals {
		log := kindOfLog(signal.Source)
		if signal.Kind == evidence.Counted && log != "" {
			s.countRequests(signal.Calls)
		}
		if signal.Kind == evidence.Charted {
			log = historyKinds[signal.Series.Metric]
		}
		if signal.Kind != evidence.Covered && signal.Kind != evidence.Charted || log == "" {
			continue
		}
		s.periods = append(s.periods, period.Of(signal.Start, signal.End))
		s.addLog(log)
	}
	return errors.Join(s.traffic.AddSignals(ctx, signals), s.Analyzer.AddSignals(ctx, signals))
}

func (s *Side) addLog(kind string) {
	if kind != "" && !slices.Contains(s.logs, kind) {
		s.logs = append(s.logs, kind)
	}
}

func (s *Side) countRequests(batch *evidence.Calls) {
	counts := make([]int64, len(batch.Requests))
	for i := range batch.Calls {
		counts[batch.Calls[i].Request]++
	}
	for i, count := range counts {
		s.requests.Add(kube.KindOfRequest(batch.Requests[i].Verb, batch.Requests[i].Resource), 1, count)
	}
}

// historyKinds names the series that can show that trouble is gone.
var historyKinds = map[evidence.Metric]string{
	evidence.MetricSyncTime: "etcd's history", catalog.StorageTime: "the API server's history", catalog.RequestTime: "the API server's history",
}

// kindOfLog is "" for a log that shows no slow work of the control plane.
func kindOfLog(source evidence.Source) string {
	switch {
	case source.Bystander:
	case source.Audit:
		return "audit"
	case slices.Contains([]string{attr.APIServer, attr.Etcd, attr.Kine}, source.Service):
		return source.Service
	}
	return ""
}

// Split shares one input between two sides, by when each thing began.
type Split struct {
	At            time.Time
	Before, After *Side
}

// AddTraces takes whole traces.
func (s *Split) AddTraces(ctx context.Context, traces ptrace.Traces) error {
	const early, late = 0, 1
	sideOf := map[pcommon.TraceID]int{}
	for _, root := range spantree.Build(traces) {
		if root.Start >= s.At.UnixNano() {
			sideOf[root.TraceID()] = late
		}
	}
	parts := spantree.Distribute(traces, 2, func(span ptrace.Span) int { return sideOf[span.TraceID()] })
	return errors.Join(s.Before.AddTraces(ctx, parts[early]), s.After.AddTraces(ctx, parts[late]))
}

// AddSignals cuts the time that a log or a series covers in two. Both sides get the dumps, which have no date.
func (s *Split) AddSignals(ctx context.Context, signals []evidence.Signal) error {
	var early, late []evidence.Signal
	for _, signal := range signals {
		switch {
		case signal.Kind == evidence.Measured:
			early, late = append(early, signal), append(late, signal)
		case signal.Kind == evidence.Charted:
			if before := signal; before.Within(time.Time{}, s.At) {
				early = append(early, before)
			}
			if signal.Within(s.At, time.Time{}) {
				late = append(late, signal)
			}
		case !signal.Start.Before(s.At):
			late = append(late, signal)
		case signal.Kind == evidence.Covered && signal.End.After(s.At):
			rest := signal
			signal.End, rest.Start = s.At, s.At
			early, late = append(early, signal), append(late, rest)
		case signal.Kind == evidence.Counted && signal.End.After(s.At):
			early, late = append(early, s.partOf(signal, true)), append(late, s.partOf(signal, false))
		default:
			early = append(early, signal)
		}
	}
	return errors.Join(s.Before.AddSignals(ctx, early), s.After.AddSignals(ctx, late))
}

// partOf returns the requests of a count that ended before the split, or those that did not.
func (s *Split) partOf(counted evidence.Signal, isEarly bool) evidence.Signal {
	isOther := func(call evidence.Call) bool { return call.End < s.At.UnixNano() != isEarly }
	counted.Calls = &evidence.Calls{Requests: counted.Calls.Requests, Calls: slices.DeleteFunc(slices.Clone(counted.Calls.Calls), isOther)}
	counted.Count = len(counted.Calls.Calls)
	return counted
}
