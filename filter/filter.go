// Package filter keeps the traces and signals that matter, between the converter and a diagnosis or an exporter.
//
// A trace is kept or dropped whole, so no span loses its parent. Dropping by content can remove the evidence for a
// cause, which is why a diagnosis must be told of it.
package filter

import (
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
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
	// Verbs holds Kubernetes verbs, such as list.
	Verbs []string
	// Clients holds parts of a user agent or a user name, or whole addresses.
	Clients []string
	// IDs holds the beginnings of trace ids or audit ids, with or without dashes.
	IDs []string
	// Errors keeps the traces in which something failed.
	Errors bool
}

// ByContent reports whether the filter looks at more than the time. A diagnosis must be told so, in its Options.Filtered.
func (f *Filter) ByContent() bool {
	return f.MinDuration > 0 || f.Errors || len(f.Services)+len(f.Resources)+len(f.Verbs)+len(f.Clients)+len(f.IDs) > 0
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
	spantree.RemoveIf(traces, func(span ptrace.Span) bool { return !kept[span.TraceID()] })
	return before - traces.SpanCount()
}

// Signals returns, in the same slice, what passes of the signals. The time applies to all of them but dumps, which have
// none. The other conditions apply to requests, and leave out those failures that do not show whose request it was.
func (f *Filter) Signals(signals []evidence.Signal) []evidence.Signal {
	if !f.isSet() {
		return signals
	}
	kept := signals[:0]
	for _, s := range signals {
		if s.Kind == evidence.Measured || f.overlaps(s.Start, s.End) && f.narrow(&s) {
			kept = append(kept, s)
		}
	}
	return kept
}

// narrow cuts a signal down to the part that passes, and reports whether any is left.
func (f *Filter) narrow(s *evidence.Signal) bool {
	switch s.Kind {
	case evidence.Covered, evidence.Counted:
		if s.Start.Before(f.Since) {
			s.Start = f.Since
		}
		if !f.Until.IsZero() && s.End.After(f.Until) {
			s.End = f.Until
		}
		return s.Calls == nil || f.narrowCalls(s)
	case evidence.Charted:
		return s.Within(f.Since, f.Until)
	case evidence.RequestTimedOut, evidence.RequestAbandoned:
		object, _ := kube.ParsePath(s.Subject.Name)
		return len(f.Verbs)+len(f.Clients)+len(f.IDs) == 0 && f.MinDuration == 0 && f.takesResource(object.Resource, object.Subresource)
	default:
		return true
	}
}

func (f *Filter) narrowCalls(s *evidence.Signal) bool {
	if len(f.IDs) > 0 || len(f.Services) > 0 && !slices.Contains(f.Services, s.Source.Service) {
		return false
	}
	passes := make([]bool, len(s.Calls.Requests))
	for i := range passes {
		r := &s.Calls.Requests[i]
		isFromClient := func(wanted string) bool { return isClient(wanted, r.Agent, r.User, r.Address) }
		isVerb := func(wanted string) bool { return strings.EqualFold(wanted, r.Verb) }
		passes[i] = (!f.Errors || r.IsFailure || r.IsUnanswered) && f.takesResource(r.Resource, r.Subresource) &&
			(len(f.Verbs) == 0 || slices.ContainsFunc(f.Verbs, isVerb)) &&
			(len(f.Clients) == 0 || slices.ContainsFunc(f.Clients, isFromClient))
	}
	s.Calls.Calls = slices.DeleteFunc(s.Calls.Calls, func(c evidence.Call) bool {
		return !passes[c.Request] || c.Duration < int64(f.MinDuration) || !f.overlaps(time.Unix(0, c.End-c.Duration), time.Unix(0, c.End))
	})
	s.Count = len(s.Calls.Calls)
	return s.Count > 0
}

func (f *Filter) takesResource(resource, subresource string) bool {
	return len(f.Resources) == 0 || slices.ContainsFunc(f.Resources, func(wanted string) bool { return isResource(wanted, resource, subresource) })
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
	if !hasAny(root, f.IDs, hasID) || !hasAny(root, f.Verbs, hasVerb) {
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

func hasVerb(n *spantree.Node, verb string) bool {
	return strings.EqualFold(verb, n.Str(semconv.K8sVerb))
}

func isAboutResource(n *spantree.Node, wanted string) bool {
	return isResource(wanted, n.Str(semconv.K8sResource), n.Str(semconv.K8sSubresource))
}

func isResource(wanted, resource, subresource string) bool {
	return resource != "" && (strings.EqualFold(wanted, resource) || strings.EqualFold(wanted, resource+"/"+subresource))
}

func isFromClient(n *spantree.Node, wanted string) bool {
	return isClient(wanted, n.Str(attr.UserAgent), n.Str(attr.UserName), n.Str(attr.ClientAddress))
}

func isClient(wanted, agent, user, address string) bool {
	return wanted == address || strings.Contains(strings.ToLower(agent+"\n"+user), strings.ToLower(wanted))
}

// hasID also looks at the audit id, since a request whose id was used before has a trace id of its own.
func hasID(n *spantree.Node, prefix string) bool {
	plain := func(id string) string { return strings.ToLower(strings.ReplaceAll(id, "-", "")) }
	return strings.HasPrefix(n.TraceID().String(), plain(prefix)) || strings.HasPrefix(plain(n.Str(semconv.AuditID)), plain(prefix))
}
