package exporter

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// batchBytes is far below the 4 MiB at which gRPC servers stop.
const batchBytes = 1 << 20

type batch struct {
	spans  ptrace.Traces
	traces int
}

func eachSpan(traces ptrace.Traces, visit func(ptrace.ResourceSpans, ptrace.ScopeSpans, ptrace.Span)) {
	for _, r := range traces.ResourceSpans().All() {
		for _, scope := range r.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				visit(r, scope, span)
			}
		}
	}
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
	eachSpan(traces, func(_ ptrace.ResourceSpans, _ ptrace.ScopeSpans, span ptrace.Span) {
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
	for i, spans := range distribute(traces, len(batches), func(span ptrace.Span) int { return placeOf[span.TraceID()] }) {
		batches[i].spans = spans
	}
	return batches
}

// halve splits a batch that was refused as too large: between traces if it has several, else between spans.
func halve(traces ptrace.Traces) []ptrace.Traces {
	rank := map[pcommon.TraceID]int{}
	eachSpan(traces, func(_ ptrace.ResourceSpans, _ ptrace.ScopeSpans, span ptrace.Span) {
		if _, ok := rank[span.TraceID()]; !ok {
			rank[span.TraceID()] = len(rank)
		}
	})
	seen, total := -1, traces.SpanCount()
	return distribute(traces, 2, func(span ptrace.Span) int {
		if len(rank) > 1 {
			return 2 * rank[span.TraceID()] / len(rank)
		}
		seen++
		return 2 * seen / total
	})
}

// distribute moves each span, with a copy of its resource and scope, to the part that place names.
func distribute(traces ptrace.Traces, count int, place func(ptrace.Span) int) []ptrace.Traces {
	type tail struct{ from, to ptrace.ScopeSpans }
	parts, tails := make([]ptrace.Traces, count), make([]tail, count)
	for i := range parts {
		parts[i] = ptrace.NewTraces()
	}
	eachSpan(traces, func(r ptrace.ResourceSpans, scope ptrace.ScopeSpans, span ptrace.Span) {
		at := place(span)
		if tails[at].from != scope {
			copied := parts[at].ResourceSpans().AppendEmpty()
			copied.SetSchemaUrl(r.SchemaUrl())
			r.Resource().CopyTo(copied.Resource())
			tails[at] = tail{scope, copied.ScopeSpans().AppendEmpty()}
			tails[at].to.SetSchemaUrl(scope.SchemaUrl())
			scope.Scope().CopyTo(tails[at].to.Scope())
		}
		span.MoveTo(tails[at].to.Spans().AppendEmpty())
	})
	return parts
}
