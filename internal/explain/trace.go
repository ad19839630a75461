package explain

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/release"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/semconv"
)

func rootIDOf(incident pcommon.TraceID) pcommon.SpanID { return pcommon.SpanID(incident[:]) }

func newScope(traces ptrace.Traces) scope {
	resource := traces.ResourceSpans().AppendEmpty()
	spans := resource.ScopeSpans().AppendEmpty()
	spans.Scope().SetName(release.Module)
	spans.SetSchemaUrl(attr.SchemaURL)
	spans.Scope().SetVersion(release.Version())
	return scope{resource.Resource().Attributes(), spans.Spans()}
}

func newOwnScope(traces ptrace.Traces, service, cluster string) scope {
	s := newScope(traces)
	s.resource.PutStr(attr.ServiceName, service)
	if cluster != "" {
		s.resource.PutStr(attr.Cluster, cluster)
	}
	return s
}

func addLink(span ptrace.Span, linkType string, trace pcommon.TraceID, target pcommon.SpanID) {
	link := span.Links().AppendEmpty()
	link.SetTraceID(trace)
	link.SetSpanID(target)
	link.Attributes().PutStr(semconv.LinkType, linkType)
}

// Trace returns the incident's own trace, and empties the sample.
func (s *Sample) Trace(i Named) ptrace.Traces {
	traces := ptrace.NewTraces()
	root := newOwnScope(traces, attr.Hindspan, i.Cluster).spans.AppendEmpty()
	describe(root, i)
	var siblings spantree.Siblings
	s.moveInto(traces, root, &siblings)
	if len(i.Refused) > 0 {
		spans := newOwnScope(traces, attr.APIServer, i.Cluster).spans
		for n := range i.Refused {
			span := spans.AppendEmpty()
			describeRefused(span, root, n, &i.Refused[n])
			siblings.Number(span)
		}
	}
	return traces
}

// moveUnder makes a span a marked copy in an incident's trace.
func moveUnder(root ptrace.Span, resource pcommon.Map, span ptrace.Span) {
	original, originalID := span.TraceID(), span.SpanID()
	newID := func(old pcommon.SpanID) pcommon.SpanID {
		sum := sha256.Sum256(slices.Concat(original[:], old[:]))
		return pcommon.SpanID(sum[:])
	}
	a := span.Attributes()
	a.PutBool(semconv.Copy, true)
	for _, key := range [...]string{semconv.Cause, semconv.Culprit, semconv.Incident} {
		a.Remove(key) // so that a search by cause finds each request once
	}
	if attr.Str(a, semconv.Kind) == semconv.KindStall {
		span.SetName(stallName(span.Name(), attr.Str(resource, attr.ServiceInstance)))
	}
	span.Links().RemoveIf(func(ptrace.SpanLink) bool { return true })
	if span.ParentSpanID().IsEmpty() {
		span.SetParentSpanID(root.SpanID())
		addLink(span, semconv.LinkOriginal, original, originalID)
	} else {
		span.SetParentSpanID(newID(span.ParentSpanID()))
	}
	span.SetTraceID(root.TraceID())
	span.SetSpanID(newID(originalID))
	keepWithin(root, span)
}

// keepWithin cuts a span to the incident's time, such as a compaction that went on after the requests had recovered.
func keepWithin(root, span ptrace.Span) {
	start := min(max(span.StartTimestamp(), root.StartTimestamp()), root.EndTimestamp()-leastLength)
	end := min(max(span.EndTimestamp(), start+leastLength), root.EndTimestamp())
	span.SetStartTimestamp(start)
	span.SetEndTimestamp(end)
	for _, event := range span.Events().All() {
		event.SetTimestamp(min(max(event.Timestamp(), start), end))
	}
}

// leastLength is for a span that has none, of which Jaeger warns.
const leastLength = pcommon.Timestamp(time.Microsecond)

func describeRefused(span, root ptrace.Span, n int, r *diagnosis.Request) {
	sum := sha256.Sum256(fmt.Append(nil, root.TraceID(), n))
	span.SetTraceID(root.TraceID())
	span.SetSpanID(pcommon.SpanID(sum[:]))
	span.SetParentSpanID(root.SpanID())
	span.SetName(r.Name)
	span.SetKind(ptrace.SpanKindServer)
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(r.Start))
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(r.Start.Add(r.Duration)))
	span.Status().SetCode(ptrace.StatusCodeError)
	span.Status().SetMessage(r.Error)
	a := span.Attributes()
	a.PutStr(semconv.Kind, semconv.KindRequest)
	a.PutStr(semconv.Activity, semconv.ActivityUnknown)
	a.PutBool(semconv.Copy, true)
	a.PutStr(attr.FilePath, r.File)
	a.PutInt(semconv.LogLine, int64(r.Line))
	if r.Client != "" {
		a.PutStr(semconv.Client, r.Client)
	}
	keepWithin(root, span)
}

// Verdict words an incident in a sentence or two.
func Verdict(i *diagnosis.Incident) string {
	return strings.TrimSuffix(i.Name()+": "+i.Size(), ": ") + ". " + i.Summary
}

func describe(root ptrace.Span, i Named) {
	root.SetTraceID(i.TraceID)
	root.SetSpanID(rootIDOf(i.TraceID))
	root.SetKind(ptrace.SpanKindInternal)
	root.SetName(i.Name())
	root.SetStartTimestamp(pcommon.NewTimestampFromTime(i.Start))
	root.SetEndTimestamp(pcommon.NewTimestampFromTime(i.End) + leastLength)
	if i.Failed+i.Unanswered > 0 {
		root.Status().SetCode(ptrace.StatusCodeError)
		root.Status().SetMessage(words.Harm{Failed: i.Failed, Unanswered: i.Unanswered}.String())
	}
	a := root.Attributes()
	a.PutStr(semconv.About, Verdict(i.Incident))
	a.PutStr(semconv.Kind, semconv.KindIncident)
	a.PutStr(semconv.Activity, semconv.ActivityUnknown)
	i.describe(a)
	a.PutStr(semconv.VerdictSummary, Verdict(i.Incident))
	a.PutStr(semconv.VerdictConfidence, string(i.Confidence))
	a.PutStr(semconv.VerdictNext, i.Next)
	if len(i.Chain) > 0 {
		a.PutStr(semconv.VerdictChain, strings.Join(i.Chain, ", then "))
	}
	if len(i.Damage) > 0 {
		a.PutStr(semconv.VerdictDamage, strings.Join(i.Damage, "; "))
	}
	for _, e := range i.Events {
		event := root.Events().AppendEmpty()
		event.SetName(e.Text)
		if e.Time.After(i.End) { // it is drawn at the end, and says when it really was
			event.SetName(e.Text + ", at " + e.Time.Format(time.TimeOnly))
		}
		event.SetTimestamp(pcommon.NewTimestampFromTime(e.Time))
		event.Attributes().PutStr(attr.FilePath, e.File)
		event.Attributes().PutInt(semconv.LogLine, int64(e.Line))
	}
	keepWithin(root, root)
}
