package emit

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/semconv"
)

func (e *emitter) etcd(s *layout.Span, out ptrace.Span) {
	a, w := &e.attributes, s.Storage
	object, _ := kube.ParseEtcdKey(w.Key, w.RangeEnd)
	out.SetName(withResource(w.Operation, &object))
	if w.Operation != kube.ReadRound && !w.Replica {
		out.SetKind(ptrace.SpanKindServer)
	}
	if w.Trace != nil {
		e.etcdTrace(w.Trace.Etcd)
	}
	a.str(semconv.EtcdKey, w.Key)
	a.str(semconv.EtcdRangeEnd, w.RangeEnd)
	a.flag(semconv.EtcdKeyInferred, w.KeyInferred)
	a.flag(semconv.EtcdReplica, w.Replica)
	a.object(&object)
	if w.RangeEnd != "" || w.Limit > 0 {
		a.count(semconv.Limit, w.Limit)
	}
	a.count(semconv.ResponseCount, w.Count)
	a.count(semconv.ResponseSize, w.Size)
	a.count(semconv.RequestSize, w.ValueSize)
	a.count(semconv.EtcdRevision, w.Revision)
	if w.Stats != nil {
		e.etcdStats(w.Stats, w)
	}
	if w.Warning != nil {
		a.int(semconv.EtcdApplyDuration, w.Warning.Duration)
		a.str(semconv.EtcdRequest, w.Warning.Etcd.Request)
		if expected := w.Warning.Etcd.Expected; expected != "100ms" {
			a.field("expected-duration", expected)
		}
	}
	for _, r := range [...]*record.Record{w.Warning, w.Stats} {
		if r != s.Record {
			e.merged(r)
		}
	}
}

func (e *emitter) etcdTrace(trace *record.Etcd) {
	a := &e.attributes
	a.str(semconv.LogID, trace.LogID)
	a.str(semconv.Operation, trace.Operation)
	for key, value := range etcdlog.Fields(trace.Detail) {
		switch key {
		case "key", "range_begin", "range_end", "response_count", "response_revision": // in the call
		case "read_only":
			a.typed(semconv.EtcdReadOnly, value)
		case "req_size":
			a.typed(semconv.RequestSize, value)
		default:
			a.field(key, value)
		}
	}
}

func (e *emitter) etcdStats(r *record.Record, w *layout.StorageCall) {
	a, stats := &e.attributes, r.Etcd
	a.str(attr.RPCSystem, "grpc")
	a.str(attr.RPCMethod, stats.Method)
	a.address(attr.PeerAddress, attr.PeerPort, stats.Remote)
	a.int(semconv.EtcdHandlerDuration, r.Duration)
	if w.Warning == nil {
		a.str(semconv.EtcdRequest, stats.Request)
	}
	if stats.RequestSize >= 0 {
		a.int(semconv.RequestSize, max(stats.RequestSize, w.ValueSize))
	}
	if stats.RequestCount > 0 {
		a.int(a.fieldKey("request count"), stats.RequestCount)
	}
	// For a range this counts every key in it, whatever the limit.
	if stats.ResponseCount > 0 && stats.ResponseCount != w.Count {
		a.int(a.fieldKey("response count"), stats.ResponseCount)
	}
}

func (e *emitter) etcdSteps(s *layout.Span, parent pcommon.SpanID) {
	a := &e.attributes
	for i, step := range layout.EtcdSteps(s) {
		out := e.begin(s.Record.Origin, layout.SpanID(s.Record, i+1), parent, step.Start, step.Start+step.Duration, layout.Step)
		out.SetName(clean(step.Name))
		e.siblings.Number(out)
		meaning, _ := kube.LookUpStep("", step.Name)
		a.str(semconv.Activity, meaning.Activity.In(""))
		a.flag(semconv.Estimated, step.Estimated)
		for key, value := range etcdlog.Fields(step.Fields) {
			switch key {
			case "key", "range_begin":
				a.str(semconv.EtcdKey, value)
			case "range_end":
				a.str(semconv.EtcdRangeEnd, value)
			case "req_size":
				a.typed(semconv.RequestSize, value)
			default:
				a.field(key, value)
			}
		}
		a.flush(out.Attributes())
	}
}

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

// sql describes one of kine's statements. Its keys are etcd's, since it stands in for etcd.
func (e *emitter) sql(s *layout.Span, out ptrace.Span) {
	a, sql := &e.attributes, s.Record.SQL
	object, _ := kube.ParseEtcdKey(sql.Key, sql.RangeEnd)
	out.SetName(withResource(sql.Verb, &object))
	if s.Storage.Operation != "" { // the rest is kine's own work, which nobody called
		out.SetKind(ptrace.SpanKindServer)
	}
	a.str(attr.DBOperation, sql.Verb)
	a.field("name", sql.Name)
	a.str(semconv.EtcdKey, sql.Key)
	a.str(semconv.EtcdRangeEnd, sql.RangeEnd)
	a.object(&object)
}
