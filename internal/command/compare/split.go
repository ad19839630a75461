package compare

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/spantree"
)

// Split shares one input between two sides, by when each thing began.
type Split struct {
	At            time.Time
	Before, After *Side
}

// AddTraces takes whole traces.
func (s *Split) AddTraces(ctx context.Context, traces ptrace.Traces) error {
	isEarly := map[pcommon.TraceID]bool{}
	for _, root := range spantree.Build(traces) {
		isEarly[root.TraceID()] = root.Start < s.At.UnixNano()
	}
	late := ptrace.NewTraces()
	traces.CopyTo(late)
	removeIf(traces, func(span ptrace.Span) bool { return !isEarly[span.TraceID()] })
	removeIf(late, func(span ptrace.Span) bool { return isEarly[span.TraceID()] })
	return errors.Join(s.Before.AddTraces(ctx, traces), s.After.AddTraces(ctx, late))
}

func removeIf(traces ptrace.Traces, test func(ptrace.Span) bool) {
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			scope.Spans().RemoveIf(test)
		}
	}
}

// AddSignals cuts the time that a log covers in two. Both sides get the metrics, which have no date.
func (s *Split) AddSignals(ctx context.Context, signals []evidence.Signal) error {
	var early, late []evidence.Signal
	for _, signal := range signals {
		switch {
		case signal.Kind == evidence.Measured:
			early, late = append(early, signal), append(late, signal)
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
