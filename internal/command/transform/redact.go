package transform

import (
	"crypto/rand"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// Redactor replaces names with stand-ins. It works from a list of what may
// stay, so a field that it has never heard of is replaced too.
type Redactor struct{ key [32]byte }

// NewRedactor returns a Redactor with a fresh key, so that nobody can test guesses against its stand-ins.
func NewRedactor() *Redactor {
	r := &Redactor{}
	_, _ = rand.Read(r.key[:]) // never fails
	return r
}

// Apply redacts a message.
func (r *Redactor) Apply(traces ptrace.Traces) {
	spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		span.SetName(r.spanName(span))
		span.Status().SetMessage(r.failure(span.Status().Message()))
		r.attributes(span.Attributes())
		for _, event := range span.Events().All() {
			event.SetName(r.step(event.Name()))
			r.attributes(event.Attributes())
		}
		for _, link := range span.Links().All() {
			r.attributes(link.Attributes())
		}
	})
	for _, resource := range traces.ResourceSpans().All() {
		r.attributes(resource.Resource().Attributes())
	}
}

func (r *Redactor) spanName(span ptrace.Span) string {
	attributes := span.Attributes()
	switch attr.Str(attributes, semconv.Kind) {
	case semconv.KindStep:
		return r.step(span.Name())
	case semconv.KindStall, semconv.KindRequest: // made of our own words and a resource
		return span.Name()
	}
	operation := attr.Str(attributes, semconv.Operation)
	if webhook := attr.Str(attributes, semconv.WebhookName); webhook != "" {
		return r.operation(operation) + " " + r.name(webhook)
	}
	if base := kube.ParseTraceName(operation).Base; operation != "" && r.operation(operation) == base {
		return span.Name()
	}
	return r.text(span.Name())
}

func (r *Redactor) step(name string) string {
	if _, known := kube.LookUpStep("", name); known {
		return name
	}
	return r.text(name)
}

func (r *Redactor) operation(logged string) string {
	name := kube.ParseTraceName(logged)
	if name.Role != kube.Foreign || plainOperations[name.Base] {
		return name.Base
	}
	return r.text(logged)
}

var plainOperations = set("range", "put", "transaction", "compact", "linearizableReadLoop", "Reflector ListAndWatch",
	"Reflector WatchList", "DeltaFIFO Pop Process", "RealFIFO Pop Process", "Scheduling", "Calculate volume metrics")

func (r *Redactor) attributes(m pcommon.Map) {
	m.RemoveIf(func(key string, value pcommon.Value) bool {
		switch value.Type() {
		case pcommon.ValueTypeStr:
			value.SetStr(r.value(key, value.Str()))
		case pcommon.ValueTypeSlice:
			for _, element := range value.Slice().All() {
				element.SetStr(r.value(key, element.AsString()))
			}
		case pcommon.ValueTypeMap, pcommon.ValueTypeBytes:
			return true
		default:
		}
		// A logged field's name can itself hold a name, as an audit annotation's does.
		field, isField := strings.CutPrefix(key, semconv.FieldPrefix)
		return isField && strings.ContainsAny(field, "./") && !strings.HasPrefix(field, "authorization.k8s.io/")
	})
}

// harmless holds the keys whose values come from a fixed vocabulary or are random ids.
var harmless = set(semconv.Kind, semconv.LogID, semconv.K8sVerb, semconv.K8sScope, semconv.K8sAPIVersion, semconv.K8sResource,
	semconv.K8sSubresource, semconv.JoinEvidence, semconv.LinkType, semconv.StallType, semconv.EtcdMemberID, semconv.EtcdClusterID,
	attr.HTTPMethod, attr.ProtocolVersion, attr.RPCSystem, attr.RPCMethod, attr.ServiceVersion,
	semconv.FieldPrefix+"type", semconv.FieldPrefix+"operation", semconv.FieldPrefix+"resourceVersion", semconv.FieldPrefix+"took",
	semconv.FieldPrefix+"req_type", semconv.FieldPrefix+"verb", semconv.FieldPrefix+"authorization.k8s.io/decision")

// named holds the keys whose whole value is one name.
var named = set(semconv.K8sNamespace, semconv.K8sName, semconv.WebhookName, semconv.WebhookConfiguration, semconv.FailedWebhook,
	semconv.EtcdMemberName, attr.UserName, attr.ServiceInstance, attr.Cluster, attr.Node, attr.Namespace, attr.Pod,
	semconv.FieldPrefix+"name", semconv.FieldPrefix+"namespace")

func (r *Redactor) value(key, value string) string {
	switch {
	case harmless[key], key == semconv.AuditID && isUUID(value):
		return value
	case named[key]:
		return r.name(value)
	}
	switch key {
	case attr.ClientAddress, attr.PeerAddress:
		return r.standIn("addr-", value)
	case attr.ServiceName, attr.Container:
		return r.program(value)
	case attr.UserAgent:
		return r.userAgent(value)
	case attr.URLPath:
		return r.urlPath(value)
	case attr.FileName, attr.FilePath:
		return r.File(value)
	case semconv.LogMerged:
		at := max(strings.LastIndexByte(value, ':'), 0)
		return r.File(value[:at]) + value[at:]
	case semconv.K8sAPIGroup:
		return r.group(value)
	case semconv.StorageKey:
		return r.storageKey(value)
	case semconv.EtcdKey:
		return r.etcdKey(value)
	case semconv.EtcdRangeEnd:
		if start, ok := strings.CutSuffix(value, "0"); ok {
			return r.etcdKey(start) + "0"
		}
	case semconv.Operation:
		return r.operation(value)
	}
	return r.text(value)
}

// Summary redacts the names in a conversion's summary.
func (r *Redactor) Summary(s *converter.Summary) {
	for _, skipped := range s.Skipped {
		for _, example := range skipped.First {
			example.File = r.File(example.File)
		}
	}
	for i := range s.Notices {
		s.Notices[i].File = r.File(s.Notices[i].File)
	}
	for i := range s.Coverage {
		c := &s.Coverage[i]
		c.Cluster, c.Service, c.Instance, c.File = r.name(c.Cluster), r.program(c.Service), r.name(c.Instance), r.File(c.File)
	}
	for i := range s.Events {
		e := &s.Events[i]
		e.Cluster, e.Service, e.Instance, e.File = r.name(e.Cluster), r.program(e.Service), r.name(e.Instance), r.File(e.File)
	}
}

func set(members ...string) map[string]bool {
	m := make(map[string]bool, len(members))
	for _, member := range members {
		m[member] = true
	}
	return m
}
