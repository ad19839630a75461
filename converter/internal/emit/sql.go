package emit

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/semconv"
)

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
