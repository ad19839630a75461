// Package transform changes spans between conversion and output: it shifts them, and mends their links after a filter.
package transform

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/attr"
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
	rehash := func(id []byte) []byte {
		sum := sha256.Sum256(binary.BigEndian.AppendUint64(id, uint64(by)))
		return sum[:]
	}
	traceID := func(id pcommon.TraceID) pcommon.TraceID { return pcommon.TraceID(rehash(id[:])) }
	spanID := func(id pcommon.SpanID) pcommon.SpanID {
		if id.IsEmpty() {
			return id
		}
		return pcommon.SpanID(rehash(id[:]))
	}
	renameTrace := func(attributes pcommon.Map, key string) {
		id, err := hex.DecodeString(attr.Str(attributes, key))
		if err == nil && len(id) == len(pcommon.TraceID{}) {
			attributes.PutStr(key, traceID(pcommon.TraceID(id)).String())
		}
	}
	spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		if IsShifted(span) {
			return
		}
		span.Attributes().PutInt(semconv.TrueStart, int64(span.StartTimestamp()))
		span.SetStartTimestamp(move(span.StartTimestamp()))
		span.SetEndTimestamp(move(span.EndTimestamp()))
		span.SetTraceID(traceID(span.TraceID()))
		span.SetSpanID(spanID(span.SpanID()))
		span.SetParentSpanID(spanID(span.ParentSpanID()))
		renameTrace(span.Attributes(), semconv.Incident)
		for _, event := range span.Events().All() {
			event.SetTimestamp(move(event.Timestamp()))
			renameTrace(event.Attributes(), semconv.StallTraceID)
		}
		for _, link := range span.Links().All() {
			link.SetTraceID(traceID(link.TraceID()))
			link.SetSpanID(spanID(link.SpanID()))
		}
	})
}
