package emit

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/release"
	"github.com/hindspan/hindspan/semconv"
)

// resource is what makes the resources of two origins the same.
type resource struct {
	service, cluster, instance string
	labels                     record.Labels
	identity                   record.Identity
	extra                      *record.Field
}

// spans returns the list to which an origin's spans go.
func (e *emitter) spans(o *record.Origin) ptrace.SpanSlice {
	spans, ok := e.byOrigin[o]
	if ok {
		return spans
	}
	key := resource{service: o.Service, cluster: o.Cluster, instance: o.InstanceName, labels: o.Labels, identity: o.Identity}
	if len(o.Extra) > 0 {
		key.extra = &o.Extra[0]
	}
	spans, ok = e.byResource[key]
	if !ok {
		spans = e.newResource(o)
		e.byResource[key] = spans
	}
	e.byOrigin[o] = spans
	return spans
}

func (e *emitter) newResource(o *record.Origin) ptrace.SpanSlice {
	var a attributes
	a.str(attr.ServiceName, o.Service)
	a.str(attr.ServiceVersion, o.Version)
	a.str(attr.ServiceInstance, o.InstanceName)
	a.str(attr.Cluster, o.Cluster)
	a.str(attr.Node, o.Node)
	a.str(attr.Namespace, o.Namespace)
	a.str(attr.Pod, o.Pod)
	a.str(attr.Container, o.Container)
	a.str(attr.ContainerID, o.ContainerID)
	a.str(semconv.EtcdMemberName, o.Name)
	a.str(semconv.EtcdMemberID, o.MemberID)
	a.str(semconv.EtcdClusterID, o.ClusterID)
	a.flag(semconv.Bystander, o.Bystander)
	if o.Voters > 0 {
		a.int(semconv.EtcdVoters, int64(o.Voters))
	}
	for _, f := range o.Extra {
		a.str(f.Key, f.Value)
	}
	out := e.traces.ResourceSpans().AppendEmpty()
	out.SetSchemaUrl(attr.SchemaURL)
	a.flush(out.Resource().Attributes())
	scope := out.ScopeSpans().AppendEmpty()
	scope.Scope().SetName(release.Module)
	scope.Scope().SetVersion(release.Version())
	scope.SetSchemaUrl(attr.SchemaURL)
	return scope.Spans()
}
