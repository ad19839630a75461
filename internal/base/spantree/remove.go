package spantree

import "go.opentelemetry.io/collector/pdata/ptrace"

// RemoveIf removes the spans that pass a test, and the scopes and resources that then have none.
func RemoveIf(traces ptrace.Traces, test func(ptrace.Span) bool) {
	traces.ResourceSpans().RemoveIf(func(resource ptrace.ResourceSpans) bool {
		resource.ScopeSpans().RemoveIf(func(scope ptrace.ScopeSpans) bool {
			scope.Spans().RemoveIf(test)
			return scope.Spans().Len() == 0
		})
		return resource.ScopeSpans().Len() == 0
	})
}
