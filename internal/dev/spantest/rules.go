package spantest

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// Faults lists the ways in which the spans break the rules.
func (s *Spans) Faults() (faults []string) {
	type id struct {
		cluster string
		trace   pcommon.TraceID
		span    pcommon.SpanID
	}
	spans, traces := map[id]bool{}, map[id]bool{}
	all := s.All()
	for _, n := range all {
		require := func(holds bool, what string) {
			if !holds {
				faults = append(faults, fmt.Sprintf("%q (%s:%d) %s", n.Name(), n.File(), n.Int(semconv.LogLine), what))
			}
		}
		require(!n.TraceID().IsEmpty() && !n.SpanID().IsEmpty(), "has a zero id")
		require(!spans[id{n.Cluster, n.TraceID(), n.SpanID()}], "repeats a span id")
		spans[id{n.Cluster, n.TraceID(), n.SpanID()}] = true
		if n.Parent == nil {
			require(n.ParentSpanID().IsEmpty(), "lacks its parent in the same message")
			require(!traces[id{cluster: n.Cluster, trace: n.TraceID()}], "is a second root of its trace")
			traces[id{cluster: n.Cluster, trace: n.TraceID()}] = true
		}
		checkTimes(n, require)
		checkContent(n, require)
	}
	for _, n := range all {
		for _, link := range n.Links().All() {
			if !spans[id{n.Cluster, link.TraceID(), link.SpanID()}] || attr.Str(link.Attributes(), semconv.LinkType) == "" {
				faults = append(faults, fmt.Sprintf("%q has a link with no target or no type", n.Name()))
			}
		}
	}
	return faults
}

func checkTimes(n *spantree.Node, require func(bool, string)) {
	require(n.EndTimestamp() >= n.StartTimestamp(), "ends before it starts")
	if p := n.Parent; p != nil {
		require(p.Start <= n.Start && n.End <= p.End, "lies outside "+p.Name())
	}
	for _, event := range n.Events().All() {
		require(n.StartTimestamp() <= event.Timestamp() && event.Timestamp() <= n.EndTimestamp(), "has an event outside it")
	}
	var latest, latestInSeries *spantree.Node // the children that end last, of all and of those that cannot run in parallel
	for _, child := range n.Children {
		parallel, rival := child.Trace().Role == kube.ValidatingWebhook, latest
		if parallel {
			rival = latestInSeries
		}
		if rival != nil && child.End > child.Start {
			require(rival.End <= child.Start, "counts the time of "+rival.Name()+" and "+child.Name()+" twice")
		}
		if latest == nil || child.End > latest.End {
			latest = child
		}
		if !parallel && (latestInSeries == nil || child.End > latestInSeries.End) {
			latestInSeries = child
		}
	}
}

func checkContent(n *spantree.Node, require func(bool, string)) {
	require(n.Service != "", "has no service")
	require(utf8.ValidString(n.Name()) && utf8.ValidString(n.Status().Message()), "has invalid UTF-8")
	for key, value := range n.Attributes().All() {
		require(utf8.ValidString(key) && utf8.ValidString(value.Str()), "has invalid UTF-8 in "+key)
		_, declared := attr.Declared[key]
		isLogged := strings.HasPrefix(key, semconv.FieldPrefix) || strings.HasPrefix(key, semconv.LatencyPrefix)
		require(declared || isLogged, "has the undeclared attribute "+key)
	}
	// Files of the first format have neither.
	if n.Root().Str(semconv.Activity) != "" {
		require(slices.Contains(attr.Declared[semconv.Activity].Words, n.Str(semconv.Activity)), "has no activity")
		if n.IsStorage() && n.Parent != nil && !n.Parent.IsStorage() {
			require(n.Parent.Span.Kind() == ptrace.SpanKindClient && n.Parent.Str(attr.PeerService) == n.Service, "has no client that names it")
		}
	}
	require(!strings.HasPrefix(n.File(), "/"), "holds an absolute path")
	switch n.Kind {
	case semconv.KindTrace, semconv.KindRequest, semconv.KindStall:
		require(n.Int(semconv.LogLine) > 0, "has no line")
		require(n.Parent == nil || n.Str(semconv.JoinEvidence) != "", "is joined without evidence")
		require(n.Kind != semconv.KindStall || n.Str(semconv.StallType) != "", "is a stall of no type")
	case semconv.KindNested:
		_, logged := n.Attributes().Get(semconv.LoggedDuration)
		require(n.Bool(semconv.Estimated) && logged, "does not mark its inferred end")
	case semconv.KindLayer:
		require(n.Parent != nil && n.Bool(semconv.Estimated), "is a layer of nothing, or does not mark its place as estimated")
	case semconv.KindStep:
		require(n.Parent != nil, "is a step of nothing")
	default:
		require(false, "has no kind")
	}
}
