package emit

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/semconv"
)

func (e *emitter) stall(s *layout.Span, out ptrace.Span) {
	a, notes, event := &e.attributes, s.Notes(), s.Record.Event
	out.SetName(kube.Stalls[notes.StallType].Name)
	a.str(semconv.StallType, notes.StallType)
	if notes.Lines > 1 {
		a.int(semconv.StallLines, int64(notes.Lines))
	}
	a.field("msg", event.Message)
	if notes.Merged != nil {
		a.field("outcome", notes.Merged.Event.Message)
	}
	if notes.StallType == semconv.StallUnreachable {
		a.address(attr.PeerAddress, attr.PeerPort, event.Subject.Name)
		a.str(attr.ErrorType, string(failure.Unreachable))
		out.Status().SetCode(ptrace.StatusCodeError)
		out.Status().SetMessage(quote(event.Message))
	}
	for _, f := range event.Fields {
		a.field(f.Key, f.Value)
	}
}

// stallEvent shows on a span a stall that it waited through. Backends show an event's name, and hide a link's attributes.
func (e *emitter) stallEvent(stall layout.WaitedStall, span ptrace.Span) {
	a, event := &e.attributes, span.Events().AppendEmpty()
	name := kube.Stalls[stall.Type].Name
	if stall.Member != "" {
		name += kube.OnMember + stall.Member
	}
	event.SetName(clean(name))
	event.SetTimestamp(within(span, stall.Start))
	a.str(semconv.Kind, semconv.KindStall)
	a.str(semconv.StallType, stall.Type)
	a.str(semconv.StallMember, stall.Member)
	a.int(semconv.StallDuration, stall.End-stall.Start)
	a.str(semconv.StallTraceID, pcommon.TraceID(stall.Trace).String())
	a.flush(event.Attributes())
}

// within returns the moment of a span that is nearest to a time.
func within(span ptrace.Span, t int64) pcommon.Timestamp {
	return min(max(pcommon.Timestamp(max(t, 0)), span.StartTimestamp()), span.EndTimestamp())
}
