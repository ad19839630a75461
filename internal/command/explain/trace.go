package explain

import (
	"crypto/sha256"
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

func newScope(traces ptrace.Traces) (pcommon.Map, ptrace.SpanSlice) {
	resource := traces.ResourceSpans().AppendEmpty()
	scope := resource.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(release.Module)
	scope.SetSchemaUrl(attr.SchemaURL)
	scope.Scope().SetVersion(release.Version())
	return resource.Resource().Attributes(), scope.Spans()
}

// copyInto returns a marked copy of a trace, whose root is a child of an incident's.
func copyInto(incident pcommon.TraceID, root *spantree.Node) ptrace.Traces {
	original := root.TraceID()
	newID := func(old pcommon.SpanID) pcommon.SpanID {
		sum := sha256.Sum256(slices.Concat(original[:], old[:]))
		return pcommon.SpanID(sum[:])
	}
	traces := ptrace.NewTraces()
	spansOf := map[pcommon.Map]ptrace.SpanSlice{}
	root.Walk(func(n *spantree.Node) {
		if _, isKnown := spansOf[n.Resource]; !isKnown {
			resource, spans := newScope(traces)
			n.Resource.CopyTo(resource)
			spansOf[n.Resource] = spans
		}
		span := spansOf[n.Resource].AppendEmpty()
		n.CopyTo(span)
		span.SetTraceID(incident)
		span.SetSpanID(newID(n.SpanID()))
		span.SetParentSpanID(newID(n.ParentSpanID()))
		span.Attributes().PutBool(semconv.Copy, true)
		span.Links().RemoveIf(func(ptrace.SpanLink) bool { return true })
		if n == root {
			span.SetParentSpanID(rootIDOf(incident))
			link := span.Links().AppendEmpty()
			link.SetTraceID(original)
			link.SetSpanID(n.SpanID())
			link.Attributes().PutStr(semconv.LinkType, semconv.LinkOriginal)
		}
	})
	return traces
}

// incidentTrace puts a root above the copies.
func incidentTrace(i *diagnosis.Incident, copies []copied) ptrace.Traces {
	traces := ptrace.NewTraces()
	resource, spans := newScope(traces)
	resource.PutStr(attr.ServiceName, attr.Hindspan)
	if i.Cluster != "" {
		resource.PutStr(attr.Cluster, i.Cluster)
	}
	root := spans.AppendEmpty()
	describe(root, i)
	cover := func(start, end pcommon.Timestamp) {
		root.SetStartTimestamp(min(root.StartTimestamp(), start))
		root.SetEndTimestamp(max(root.EndTimestamp(), end))
	}
	for _, event := range root.Events().All() {
		cover(event.Timestamp(), event.Timestamp())
	}
	for _, c := range copies {
		spantree.Each(c.traces, func(_ pcommon.Map, span ptrace.Span) { cover(span.StartTimestamp(), span.EndTimestamp()) })
		c.traces.ResourceSpans().MoveAndAppendTo(traces.ResourceSpans())
	}
	return traces
}

func describe(root ptrace.Span, i *diagnosis.Incident) {
	root.SetTraceID(traceIDOf(i))
	root.SetSpanID(rootIDOf(root.TraceID()))
	root.SetKind(ptrace.SpanKindInternal)
	root.SetName(i.Title)
	if i.Culprit != "" {
		root.SetName(i.Title + " (" + i.Culprit + ")")
	}
	root.SetStartTimestamp(pcommon.NewTimestampFromTime(i.Start))
	root.SetEndTimestamp(pcommon.NewTimestampFromTime(i.End.Add(time.Microsecond))) // Jaeger warns of a span with no length

	a := root.Attributes()
	a.PutStr(semconv.Kind, semconv.KindIncident)
	a.PutStr(semconv.Activity, semconv.ActivityUnknown)
	putDiagnosis(a, i)
	a.PutStr(semconv.VerdictSummary, root.Name()+": "+words.SlowWork(i.Requests, i.EtcdCalls, i.Worst)+". "+i.Summary)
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
		event.SetTimestamp(pcommon.NewTimestampFromTime(e.Time))
		event.Attributes().PutStr(attr.FilePath, e.File)
		event.Attributes().PutInt(semconv.LogLine, int64(e.Line))
	}
}
