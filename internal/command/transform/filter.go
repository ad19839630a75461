// Package transform changes spans between conversion and output: it filters and shifts them.
package transform

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// Filter keeps or drops whole traces. A trace must meet every condition that is set, and any one value of a list.
type Filter struct {
	// Since and Until keep the traces that overlap that time.
	Since, Until                 time.Time
	MinDuration                  time.Duration
	Services, Resources, Clients []string
	Errors                       bool
}

// ByContent reports whether the filter looks at more than the time of day.
func (f *Filter) ByContent() bool {
	return f.MinDuration > 0 || f.Errors || len(f.Services)+len(f.Resources)+len(f.Clients) > 0
}

// Apply removes the traces that do not pass, and returns how many spans went with them.
func (f *Filter) Apply(traces ptrace.Traces) (dropped int) {
	if !f.ByContent() && f.Since.IsZero() && f.Until.IsZero() {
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

func (f *Filter) passes(root *spantree.Node) bool {
	if root.Duration() < int64(f.MinDuration) || !f.Since.IsZero() && time.Unix(0, root.End).Before(f.Since) ||
		!f.Until.IsZero() && time.Unix(0, root.Start).After(f.Until) {
		return false
	}
	service, resource, client, failed := len(f.Services) == 0, len(f.Resources) == 0, len(f.Clients) == 0, !f.Errors
	root.Walk(func(n *spantree.Node) {
		service = service || slices.Contains(f.Services, n.Service)
		failed = failed || n.Failed()
		resource = resource || slices.ContainsFunc(f.Resources, func(wanted string) bool {
			name := n.Str(semconv.K8sResource)
			return name != "" && (strings.EqualFold(wanted, name) || strings.EqualFold(wanted, name+"/"+n.Str(semconv.K8sSubresource)))
		})
		client = client || slices.ContainsFunc(f.Clients, func(wanted string) bool {
			return wanted == n.Str(attr.ClientAddress) ||
				strings.Contains(strings.ToLower(n.Str(attr.UserAgent)+"\n"+n.Str(attr.UserName)), strings.ToLower(wanted))
		})
	})
	return service && resource && client && failed
}

// ParseTime reads the value of --since or --until: a time, in location if it has no zone, or a duration before now.
func ParseTime(text string, location *time.Location, now time.Time) (time.Time, error) {
	if ago, err := time.ParseDuration(text); err == nil {
		return now.Add(-ago.Abs()), nil
	}
	if count, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), location); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2026-03-04T10:00:00Z, or a duration such as 2h", text)
}

// ParseZone reads the value of --timezone: a name such as Europe/Paris, or an offset such as +05:30.
func ParseZone(text string) (*time.Location, error) {
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if t, err := time.ParseInLocation(layout, strings.TrimPrefix(text, "UTC"), time.UTC); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(text, offset), nil
		}
	}
	location, err := time.LoadLocation(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a zone such as Europe/Paris, or an offset such as +05:30", text)
	}
	return location, nil
}
