// Package transform changes spans between conversion and output: it shifts them, gives them new ids, and mends their links after a filter.
//
// Each change is a function of the span alone, apart from the mending of links, which holds traces back until it
// knows whether their targets passed.
package transform

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// IsShifted reports whether a span has been moved already.
func IsShifted(span ptrace.Span) bool {
	_, ok := span.Attributes().Get(semconv.TrueStart)
	return ok
}

// Shift moves spans in time and keeps their true start. They get ids of their own,
// so that a backend does not mix them with another copy. A span is never shifted twice.
func Shift(traces ptrace.Traces, by int64) {
	move := func(t pcommon.Timestamp) pcommon.Timestamp { return pcommon.Timestamp(int64(t) + by) }
	spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		if IsShifted(span) {
			return
		}
		span.Attributes().PutInt(semconv.TrueStart, int64(span.StartTimestamp()))
		span.SetStartTimestamp(move(span.StartTimestamp()))
		span.SetEndTimestamp(move(span.EndTimestamp()))
		for _, event := range span.Events().All() {
			event.SetTimestamp(move(event.Timestamp()))
		}
		Salt(by).renew(span)
	})
}
