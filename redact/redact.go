// Package redact replaces whatever could identify a cluster with stand-ins. Only
// the fixed vocabulary of Kubernetes and etcd survives, so a field that nobody has heard of is safe too.
//
// A stand-in is a keyed hash of the name, and the key is thrown away. So equal names stay equal, which the
// diagnosis needs, but a guess at a name cannot be tested. Ids are made anew from what is kept, for the same
// reason.
package redact

import (
	"crypto/rand"
	"net"
	"regexp"
	"strings"
	"sync"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/release"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/semconv"
)

// Redactor gives a name the same stand-in wherever it occurs. It changes what it is given in place, and is safe
// for concurrent use. A report is redacted if the traces, the signals and the summary all go through one Redactor.
type Redactor struct {
	standIns standIns

	mu  sync.Mutex
	ids ids
}

// New returns a Redactor with a fresh key, so that nobody can test guesses against its stand-ins.
func New() *Redactor {
	r := &Redactor{standIns: standIns{owners: map[string]string{}}}
	_, _ = rand.Read(r.standIns.key[:]) // never fails
	return r
}

// Traces redacts a message. A file of spans may come from any program, so every string in it is looked at.
func (r *Redactor) Traces(traces ptrace.Traces) {
	r.Expect(traces)
	for _, resource := range traces.ResourceSpans().All() {
		r.attributes(resource.Resource().Attributes())
		resource.SetSchemaUrl(attr.SchemaURL)
		for _, scope := range resource.ScopeSpans().All() {
			pcommon.NewInstrumentationScope().MoveTo(scope.Scope())
			scope.Scope().SetName(release.Module)
			scope.Scope().SetVersion(release.Version())
			scope.SetSchemaUrl(attr.SchemaURL)
			for _, span := range scope.Spans().All() {
				r.span(span)
			}
		}
	}
}

func (r *Redactor) span(span ptrace.Span) {
	r.replaceIDs(span)
	name, number := spantree.CutNumber(span.Name())
	if len(number) > len(" #999") { // which is no count of siblings, and could be an id
		name, number = span.Name(), ""
	}
	span.SetName(r.spanName(name) + number)
	span.Status().SetMessage(r.failure(span.Status().Message()))
	span.TraceState().FromRaw("")
	r.attributes(span.Attributes())
	for _, event := range span.Events().All() {
		event.SetName(r.spanName(event.Name()))
		r.attributes(event.Attributes())
	}
	for _, link := range span.Links().All() {
		link.TraceState().FromRaw("")
		r.attributes(link.Attributes())
	}
}

// spanName redacts the name of a step, a layer or a stall, or an operation with perhaps a resource or a callee after it.
func (r *Redactor) spanName(name string) string {
	_, isStep := kube.LookUpStep("", name)
	layer := kube.LayerNamed(name)
	stall, member, _ := strings.Cut(name, kube.OnMember)
	switch {
	case isStep, kube.IsStallName(name), kube.IsOwnOperation(strings.TrimSuffix(name, kube.HandlerSuffix)):
		return name
	case layer == kube.ForwardedLayer:
		return layer.Name + " " + r.group(strings.TrimPrefix(name, layer.Name+" "))
	case layer != nil:
		return name
	case kube.IsStallName(stall):
		return stall + kube.OnMember + r.standIns.of("member", member)
	}
	space := max(strings.LastIndexByte(name, ' '), 0)
	operation, subject := name[:space], name[min(space+1, len(name)):]
	switch role := kube.ParseTraceName(operation).Role; {
	case !kube.IsOwnOperation(operation):
		return r.standIns.of("text", name)
	case role.IsWebhook():
		return operation + " " + r.standIns.of("webhook", subject)
	case role == kube.KMS:
		return operation + " " + r.standIns.of("provider", subject)
	}
	resource, subresource, _ := strings.Cut(subject, "/")
	return operation + " " + kube.Object{Resource: r.resource(resource), Subresource: r.subresource(subresource)}.Label()
}

func (r *Redactor) attributes(m pcommon.Map) {
	// Two values take their noun from a neighbour, which must be read before it changes.
	around := neighbours{service: attr.Str(m, attr.ServiceName), resource: attr.Str(m, semconv.K8sResource)}
	m.RemoveIf(func(key string, value pcommon.Value) bool {
		declared, known := attr.Declared[key]
		if !known || value.Type() != declared.Type {
			return true
		}
		switch value.Type() {
		case pcommon.ValueTypeStr:
			value.SetStr(r.value(declared, value.Str(), around))
		case pcommon.ValueTypeSlice:
			for _, element := range value.Slice().All() {
				element.SetStr(r.value(declared, element.AsString(), around))
			}
		default:
			return declared.Content != attr.Measure
		}
		return false
	})
}

// Signals redacts signals.
func (r *Redactor) Signals(signals []evidence.Signal) {
	for i := range signals {
		s := &signals[i]
		r.source(&s.Source.Cluster, &s.Source.Service, &s.Source.Instance, &s.File)
		s.Source.Version = version(s.Source.Version)
		s.Source.MemberID = r.standIns.of("member", s.Source.MemberID)
		s.Source.ClusterID = r.standIns.of("cluster", s.Source.ClusterID)
		s.Subject.Name = r.subject(s.Subject)
		if s.Kind == evidence.Configured {
			s.Message = memberID.ReplaceAllStringFunc(s.Message, func(id string) string { return r.standIns.of("member", id) })
		} else {
			s.Message = r.failure(s.Message)
		}
		if s.Calls != nil {
			r.calls(s.Calls)
		}
	}
}

// calls gives names the stand-ins that they have in spans.
func (r *Redactor) calls(batch *evidence.Calls) {
	for i := range batch.Calls {
		call := &batch.Calls[i]
		if resource := batch.Requests[call.Request].Resource; resource != "" {
			call.Name = r.objectName(resource, call.Name)
		} else {
			call.Name = r.urlPath(call.Name)
		}
	}
	for i := range batch.Requests {
		q := &batch.Requests[i]
		q.Client, q.Agent = r.userAgent(q.Client), r.userAgent(q.Agent)
		q.User, q.Address = r.standIns.of("user", q.User), r.standIns.of("address", q.Address)
		q.Verb = r.value(attr.Declared[semconv.K8sVerb], q.Verb, neighbours{})
		q.Group, q.Resource, q.Subresource = r.group(q.Group), r.resource(q.Resource), r.subresource(q.Subresource)
		q.Namespace, q.Webhook = r.standIns.of("namespace", q.Namespace), r.standIns.of("webhook", q.Webhook)
		q.Reason, q.PriorityLevel = r.failure(q.Reason), r.standIns.of("text", q.PriorityLevel)
	}
}

// subject gives a name the stand-in that it has in spans.
func (r *Redactor) subject(s evidence.Subject) string {
	switch s.Type {
	case evidence.SubjectPath:
		return r.urlPath(s.Name)
	case evidence.SubjectText:
		return r.keepIf(s.Name == "NOSPACE" || s.Name == "CORRUPT" || kube.IsOwnProgram(s.Name) || failure.IsOfHost(s.Name), "text", s.Name) // the first two are etcd's alarms
	case evidence.SubjectResource:
		return r.resource(s.Name)
	case evidence.SubjectCustomResource:
		resource, group, _ := strings.Cut(s.Name, ".")
		return r.resource(resource) + "." + r.group(group)
	case evidence.SubjectAPIService:
		version, group, _ := strings.Cut(s.Name, ".")
		return r.apiVersion(version) + "." + r.group(group)
	case evidence.SubjectAddress:
		if host, _, err := net.SplitHostPort(s.Name); err == nil {
			return r.standIns.of("address", host)
		}
	default:
	}
	return r.standIns.of(string(s.Type), s.Name)
}

// Summary redacts a conversion's summary. The texts of its notices hold no names, unless they quote a server.
func (r *Redactor) Summary(s *converter.Summary) {
	for _, skipped := range s.Skipped {
		for _, example := range skipped.First {
			example.File = r.file(example.File)
		}
	}
	for i := range s.Notices {
		n := &s.Notices[i]
		n.File = r.file(n.File)
		if ours, _, quotesAServer := strings.Cut(n.Text, ": "); quotesAServer && n.Code == converter.NoticeHistoryIncomplete {
			n.Text = ours + "; run without --redact to see why"
		}
	}
	for i := range s.Coverage {
		c := &s.Coverage[i]
		r.source(&c.Cluster, &c.Service, &c.Instance, &c.File)
		c.Version = version(c.Version)
	}
	for i := range s.OtherFiles {
		s.OtherFiles[i].File = r.file(s.OtherFiles[i].File)
	}
	for i := range s.Inventory {
		r.instanceInInventory(&s.Inventory[i])
	}
}

func (r *Redactor) instanceInInventory(i *evidence.Instance) {
	r.source(&i.Cluster, &i.Service, &i.Name, new(string))
	i.Version, i.ClusterID, i.Node = version(i.Version), r.standIns.of("cluster", i.ClusterID), r.standIns.of("node", i.Node)
	for n, id := range i.MemberIDs {
		i.MemberIDs[n] = r.standIns.of("member", id)
	}
	for n := range i.Logs {
		i.Logs[n].File = r.file(i.Logs[n].File)
	}
	for n := range i.Runs {
		run := &i.Runs[n]
		run.Version = version(run.Version)
		run.StartFile, run.EndFile, run.Reason = r.file(run.StartFile), r.file(run.EndFile), r.failure(run.Reason)
	}
}

// source redacts who wrote a log, just as it is on the resource of a span.
func (r *Redactor) source(cluster, service, instance, file *string) {
	*cluster = r.standIns.of("cluster", *cluster)
	*instance = r.instance(*service, *instance)
	*service = r.program("program", *service)
	*file = r.file(*file)
}

// memberID matches each word in a list of etcd members.
var memberID = regexp.MustCompile(`[^ ;]+`)
