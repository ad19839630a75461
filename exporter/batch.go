package exporter

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/spantree"
)

// batchBytes is far below the 4 MiB at which gRPC servers stop.
const batchBytes = 1 << 20

type batch struct {
	spans  ptrace.Traces
	traces int
}

// cut divides traces into batches of at most mostBytes, and of mostTraces unless
// that is 0. A trace stays whole, because Tempo files its pieces apart.
func cut(traces ptrace.Traces, mostBytes, mostTraces int) []batch {
	const framing = 256 // an allowance for each span's share of its resource
	var sizer ptrace.ProtoMarshaler
	var order []pcommon.TraceID
	sizes := map[pcommon.TraceID]int{}
	if mostTraces == 0 && sizer.TracesSize(traces) <= mostBytes {
		if traces.SpanCount() == 0 {
			return nil
		}
		return []batch{{spans: traces}}
	}
	spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		if sizes[span.TraceID()] == 0 {
			order = append(order, span.TraceID())
		}
		sizes[span.TraceID()] += sizer.SpanSize(span) + framing
	})
	var batches []batch
	placeOf, size := make(map[pcommon.TraceID]int, len(order)), 0
	for _, id := range order {
		if n := len(batches); n == 0 || size+sizes[id] > mostBytes || batches[n-1].traces == mostTraces {
			batches, size = append(batches, batch{}), 0
		}
		batches[len(batches)-1].traces++
		placeOf[id], size = len(batches)-1, size+sizes[id]
	}
	for i, spans := range spantree.Distribute(traces, len(batches), func(span ptrace.Span) int { return placeOf[span.TraceID()] }) {
		batches[i].spans = spans
	}
	return batches
}
