package emit

import (
	"cmp"
	"net/url"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/secrets"
	"github.com/hindspan/hindspan/semconv"
)

func withResource(operation string, o *kube.Object) string {
	if o.Resource == "" {
		return clean(operation)
	}
	return clean(operation + " " + o.Label())
}

// block describes a block's own span, a nested trace or a step.
func (e *emitter) block(s *layout.Span, out ptrace.Span) {
	a := &e.attributes
	name, _ := s.Text()
	e.fields = s.Fields(e.fields[:0])
	if item := s.Logged(); item != nil {
		// A step that differs from the log by more than rounding has given up time to a sibling.
		if s.Estimated || stamp.Abs(s.Duration()-item.Duration) > 3*stamp.Millisecond {
			a.flag(semconv.Estimated, true)
			a.int(semconv.LoggedDuration, item.Duration)
		}
	}
	if s.Kind == layout.Step {
		out.SetName(clean(name))
		e.blockFields(s)
		return
	}
	a.str(semconv.Operation, name)
	var subject layout.Subject
	if s.Kind == layout.Trace {
		subject = s.Subject(e.fields)
		a.str(semconv.LogID, s.Record.Block.LogID)
		a.str(semconv.AuditID, subject.AuditID)
		e.subject(&subject)
	}
	out.SetName(clean(e.traceName(s, kube.ParseTraceName(name).Base, &subject.Object)))
	switch {
	case s.Role.IsWebhook():
		e.client(out, layout.WebhookName(e.fields))
	case s.Role == kube.Handler:
		a.str(semconv.Client, kube.ClientName(record.Value(e.fields, "user-agent"), "", record.Value(e.fields, "client")))
		if s.Parent == nil {
			e.server(out)
		}
	}
	e.blockFields(s)
}

// traceName adds to a logged name what tells it from others in a flame graph.
func (e *emitter) traceName(s *layout.Span, base string, object *kube.Object) string {
	isRoot := s.Parent == nil // whose names stay as they were released
	switch {
	case s.Role == kube.Handler && !isRoot:
		return base + kube.HandlerSuffix // with its request's name, Jaeger's table would count the time twice
	case s.Role == kube.ConversionWebhook && isRoot:
		return base
	case s.Role.IsWebhook():
		return strings.TrimSpace(base + " " + layout.WebhookName(e.fields))
	case s.Role == kube.KMS && !isRoot:
		return strings.TrimSpace(base + " " + record.Value(e.fields, kmsProviderField))
	}
	return withResource(base, object)
}

const kmsProviderField = "transformer.provider.name"

func (e *emitter) server(out ptrace.Span) {
	out.SetKind(ptrace.SpanKindServer)
	e.attributes.str(attr.URLScheme, "https") // the plain port was on loopback only, and is long gone
}

func (e *emitter) subject(s *layout.Subject) {
	a := &e.attributes
	a.str(attr.HTTPMethod, kube.Method(s.Verb))
	a.str(semconv.K8sVerb, s.Verb)
	a.object(&s.Object)
	e.resource = cmp.Or(e.resource, s.Resource)
	a.flag(semconv.LongRunning, s.LongRunning)
}

func (e *emitter) blockFields(s *layout.Span) {
	a := &e.attributes
	for _, f := range e.fields {
		if s.Role == kube.Handler && e.handlerField(f) {
			continue
		}
		switch f.Key {
		case "audit-id": // the top span has it
			if s.Kind == layout.Nested && s.Parent.Role == kube.Foreign {
				a.field(f.Key, f.Value)
			}
		case "url":
			a.str(attr.URLPath, secrets.Quote(f.Value))
		case "key":
			a.str(semconv.StorageKey, f.Value)
		case "limit":
			a.typed(semconv.Limit, f.Value)
		case "count":
			a.typed(semconv.ResponseCount, f.Value)
		case "size":
			a.typed(semconv.ResponseSize, f.Value)
		case "len":
			a.typed(semconv.RequestSize, f.Value)
		case "webhook":
			a.str(semconv.WebhookName, f.Value)
		case "custom-resource-definition":
			a.str(semconv.WebhookName, f.Value)
			a.field(f.Key, f.Value)
		case kmsProviderField:
			a.str(semconv.KMSProvider, f.Value)
			a.field(f.Key, f.Value)
		case "configuration":
			a.str(semconv.WebhookConfiguration, f.Value)
		case "err", "error":
			if f.Value != "<nil>" {
				a.str(a.fieldKey(f.Key), secrets.Quote(f.Value))
			}
		default:
			a.field(f.Key, f.Value)
		}
	}
}

// handlerField adds one of the fields that only a handler prints.
func (e *emitter) handlerField(f record.Field) bool {
	a := &e.attributes
	switch f.Key {
	case "client":
		a.str(attr.ClientAddress, f.Value)
	case "user-agent":
		a.str(attr.UserAgent, f.Value)
	case "protocol":
		a.str(attr.ProtocolVersion, strings.TrimSuffix(strings.TrimPrefix(f.Value, "HTTP/"), ".0"))
	case "scope":
		a.str(semconv.K8sScope, f.Value)
	case "verb":
		if f.Value == "APPLY" { // the others are in the verb and the method already
			a.field(f.Key, f.Value)
		}
	case "api-group":
		a.str(semconv.K8sAPIGroup, f.Value)
	case "api-version":
		a.str(semconv.K8sAPIVersion, f.Value)
	case "resource":
		a.str(semconv.K8sResource, f.Value)
	case "subresource":
		a.str(semconv.K8sSubresource, f.Value)
	case "namespace":
		a.str(semconv.K8sNamespace, f.Value)
	case "name":
		a.str(semconv.K8sName, f.Value)
	default:
		return false
	}
	return true
}

func (e *emitter) coveredStep(step *layout.Span, parent ptrace.Span) {
	event, item := parent.Events().AppendEmpty(), step.Logged()
	event.SetName(clean(item.Name))
	event.SetTimestamp(within(parent, step.Clock))
	e.attributes.str(semconv.Kind, semconv.KindStep)
	e.attributes.int(semconv.LoggedDuration, item.Duration)
	e.fields = step.Fields(e.fields[:0])
	e.blockFields(step)
	e.attributes.flush(event.Attributes())
}

var requestNames = map[string]string{"get": "Get", "list": "List", "create": "Create", "post": "Create", "update": "Update", "put": "Update",
	"patch": "Patch", "delete": "Delete", "deletecollection": "Delete", "watch": "Watch", "connect": "Connect"}

// request describes an audit event, a request line, or the two merged.
func (e *emitter) request(s *layout.Span, out ptrace.Span) {
	a, subject := &e.attributes, s.Subject(nil)
	e.server(out)
	out.SetName(withResource(cmp.Or(requestNames[subject.Verb], "Request"), &subject.Object))
	e.subject(&subject)
	a.flag(semconv.Unfinished, s.Record.Unfinished)
	if s.Estimated {
		a.int(semconv.LoggedDuration, s.Record.Duration)
	}
	if notes := s.Notes(); notes != nil && notes.Merged != nil {
		e.requestRecord(notes.Merged.Request)
	}
	e.requestRecord(s.Record.Request)
}

func (e *emitter) requestRecord(r *record.Request) {
	a := &e.attributes
	path, query, _ := strings.Cut(r.URI, "?")
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	a.str(semconv.AuditID, r.AuditID)
	a.str(attr.URLPath, path)
	a.str(attr.URLQuery, secrets.Quote(query))
	a.str(attr.UserName, r.User)
	a.str(attr.UserAgent, r.UserAgent)
	a.address(attr.ClientAddress, attr.ClientPort, r.Client)
	a.str(semconv.Client, kube.ClientName(r.UserAgent, r.User, r.ClientHost()))
	if r.Status != 0 {
		a.int(attr.HTTPStatus, int64(r.Status))
	}
	if limit := kube.QueryValue(query, "limit"); strings.EqualFold(r.Verb, "list") {
		a.typed(semconv.Limit, cmp.Or(limit, "0"))
		a.flag(semconv.ListCached, kube.IsCachedList(query))
		a.flag(semconv.ListByName, kube.IsListByName(query))
	}
	for _, f := range r.Fields {
		layer, isLatency := strings.CutPrefix(f.Key, layout.LatencyPrefix)
		duration, isDuration := int64(0), false
		if isLatency || f.Key == "fl_priorityandfairness" {
			duration, isDuration = stamp.Duration(f.Value)
		}
		switch {
		case f.Key == "name":
		case isDuration && (layer == "apf-queue-wait" || !isLatency):
			a.int(semconv.QueueWait, duration)
		case isDuration && len(a.list) < maxAttributes:
			a.int(attr.Latency(clean(strings.ReplaceAll(layer, "-", "_"))), duration)
		case strings.HasPrefix(f.Key, "failed-open."):
			a.str(semconv.FailedWebhook, f.Value)
		default:
			a.field(f.Key, f.Value)
		}
	}
}
