package spantree

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Halve splits a message that is too large: between traces if it has several, else between spans.
func Halve(traces ptrace.Traces) []ptrace.Traces {
	rank := map[pcommon.TraceID]int{}
	Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		if _, ok := rank[span.TraceID()]; !ok {
			rank[span.TraceID()] = len(rank)
		}
	})
	seen, total := -1, traces.SpanCount()
	return Distribute(traces, 2, func(span ptrace.Span) int {
		if len(rank) > 1 {
			return 2 * rank[span.TraceID()] / len(rank)
		}
		seen++
		return 2 * seen / total
	})
}

// Distribute moves each span, with a copy of its resource and scope, to the part that place names.
func Distribute(traces ptrace.Traces, count int, place func(ptrace.Span) int) []ptrace.Traces {
	type tail struct{ from, to ptrace.ScopeSpans }
	parts, tails := make([]ptrace.Traces, count), make([]tail, count)
	for i := range parts {
		parts[i] = ptrace.NewTraces()
	}
	eachInScope(traces, func(r ptrace.ResourceSpans, scope ptrace.ScopeSpans, span ptrace.Span) {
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

func eachInScope(traces ptrace.Traces, visit func(ptrace.ResourceSpans, ptrace.ScopeSpans, ptrace.Span)) {
	for _, r := range traces.ResourceSpans().All() {
		for _, scope := range r.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				visit(r, scope, span)
			}
		}
	}
}
