// Package filter keeps the traces and signals that matter, between the converter and a diagnosis or an exporter.
package filter

import (
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// Filter keeps or drops whole traces. A trace must meet every condition that is set, and any one value of a list.
type Filter struct {
	// Since and Until keep the traces that overlap that time.
	Since, Until time.Time
	// MinDuration is the least that the root must last.
	MinDuration time.Duration
	// Services holds values of service.name, and Resources names such as pods or pods/status.
	Services, Resources []string
	// Clients holds parts of a user agent or a user name, or whole addresses.
	Clients []string
	// IDs holds the beginnings of trace ids or audit ids, with or without dashes.
	IDs []string
	// Errors keeps the traces in which something failed.
	Errors bool
}

// ByContent reports whether the filter looks at more than the time. A diagnosis must be told so, in its Options.Filtered.
func (f *Filter) ByContent() bool {
	return f.MinDuration > 0 || f.Errors || len(f.Services)+len(f.Resources)+len(f.Clients)+len(f.IDs) > 0
}

// isSet reports whether the filter can drop anything.
func (f *Filter) isSet() bool { return f.ByContent() || !f.Since.IsZero() || !f.Until.IsZero() }

// Traces removes the traces that do not pass, and returns how many spans went with them.
// Links to them stay, since they show a diagnosis what a span waited for.
func (f *Filter) Traces(traces ptrace.Traces) (dropped int) {
	if !f.isSet() {
		return 0
	}
	kept := map[pcommon.TraceID]bool{}
	for _, root := range spantree.Build(traces) {
		if f.passes(root) {
			kept[root.TraceID()] = true
		}
	}
	before := traces.SpanCount()
	traces.ResourceSpans().RemoveIf(func(r ptrace.ResourceSpans) bool {
		r.ScopeSpans().RemoveIf(func(scope ptrace.ScopeSpans) bool {
			scope.Spans().RemoveIf(func(span ptrace.Span) bool { return !kept[span.TraceID()] })
			return scope.Spans().Len() == 0
		})
		return r.ScopeSpans().Len() == 0
	})
	return before - traces.SpanCount()
}

// Signals removes, in place, the signals that lie outside the time. The other conditions are about traces only.
func (f *Filter) Signals(signals []evidence.Signal) []evidence.Signal {
	return slices.DeleteFunc(signals, func(s evidence.Signal) bool {
		return s.Kind != evidence.Measured && !f.overlaps(s.Start, s.End) // a dump has no time
	})
}

func (f *Filter) overlaps(start, end time.Time) bool {
	tooEarly := !f.Since.IsZero() && end.Before(f.Since)
	tooLate := !f.Until.IsZero() && start.After(f.Until)
	return !tooEarly && !tooLate
}

func (f *Filter) passes(root *spantree.Node) bool {
	if root.Duration() < int64(f.MinDuration) || !f.overlaps(time.Unix(0, root.Start), time.Unix(0, root.End)) {
		return false
	}
	if f.Errors && !root.Has((*spantree.Node).Failed) {
		return false
	}
	if !hasAny(root, f.IDs, hasID) {
		return false
	}
	return hasAny(root, f.Services, isOfService) && hasAny(root, f.Resources, isAboutResource) && hasAny(root, f.Clients, isFromClient)
}

// hasAny reports whether some span fits one of the values, or there are none.
func hasAny(root *spantree.Node, values []string, fits func(*spantree.Node, string) bool) bool {
	return len(values) == 0 || slices.ContainsFunc(values, func(value string) bool {
		return root.Has(func(n *spantree.Node) bool { return fits(n, value) })
	})
}

func isOfService(n *spantree.Node, service string) bool { return n.Service == service }

func isAboutResource(n *spantree.Node, wanted string) bool {
	name := n.Str(semconv.K8sResource)
	return name != "" && (strings.EqualFold(wanted, name) || strings.EqualFold(wanted, name+"/"+n.Str(semconv.K8sSubresource)))
}

func isFromClient(n *spantree.Node, wanted string) bool {
	names := strings.ToLower(n.Str(attr.UserAgent) + "\n" + n.Str(attr.UserName))
	return wanted == n.Str(attr.ClientAddress) || strings.Contains(names, strings.ToLower(wanted))
}

// hasID also looks at the audit id, since a request whose id was used before has a trace id of its own.
func hasID(n *spantree.Node, prefix string) bool {
	plain := func(id string) string { return strings.ToLower(strings.ReplaceAll(id, "-", "")) }
	return strings.HasPrefix(n.TraceID().String(), plain(prefix)) || strings.HasPrefix(plain(n.Str(semconv.AuditID)), plain(prefix))
}
