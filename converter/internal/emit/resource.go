package emit

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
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

// unplacedKinds gives the signal that a failure becomes when no request with a span fits it.
var unplacedKinds = map[record.EventType]evidence.Kind{
	record.RequestTimeout: evidence.RequestTimedOut,
	record.WebhookFailed:  evidence.WebhookFailed,
}

// Signal converts an event that makes no span. The result shares no memory with the record, so a consumer may keep it.
func Signal(r *record.Record) evidence.Signal {
	o, event := r.Origin, r.Event
	s := evidence.Signal{
		Kind:    evidence.Kind(strings.Clone(string(event.Signal))),
		Start:   period.At(r.Start),
		End:     period.At(r.End()),
		Source:  source(o),
		File:    o.Path,
		Line:    r.Line,
		Subject: evidence.Subject{Type: evidence.SubjectType(strings.Clone(string(event.Subject.Type))), Name: strings.Clone(quote(event.Subject.Name))},
		Message: strings.Clone(quote(event.Message)),
		Count:   1,
		Amount:  event.Amount,
	}
	if s.Kind == "" {
		s.Kind = unplacedKinds[event.Type]
	}
	if s.Subject.Type == evidence.SubjectPath {
		s.Subject.Name, _, _ = strings.Cut(s.Subject.Name, "?") // the query may hold an exec's command
	}
	return s
}

func source(o *record.Origin) evidence.Source {
	return evidence.Source{Cluster: o.Cluster, Service: o.Service, Instance: o.InstanceName, Version: o.Version,
		Audit: o.Audit, Bystander: o.Bystander, Voters: o.Voters, MemberID: o.MemberID, ClusterID: o.ClusterID}
}

// Counted makes the signal for some requests, which lie in the time of a record.
func Counted(r *record.Record, calls *evidence.Calls) evidence.Signal {
	return evidence.Signal{
		Kind: evidence.Counted, Start: period.At(r.Start), End: period.At(r.End()),
		Source: source(r.Origin), File: r.Origin.Path, Line: r.Line, Count: len(calls.Calls), Calls: calls,
	}
}
