package emit

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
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
	if w.ValueSize < 0 {
		a.count(semconv.RequestSize, stats.RequestSize)
	} else if stats.RequestSize >= 0 {
		a.count(semconv.RequestSize, max(stats.RequestSize, w.ValueSize))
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
