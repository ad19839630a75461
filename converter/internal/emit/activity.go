package emit

import (
	"cmp"
	"slices"
	"strconv"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/semconv"
)

// activity says what the time that a span has to itself was spent on.
func (e *emitter) activity(s *layout.Span) string {
	switch {
	case s.Storage != nil && s.Record.SQL != nil:
		return semconv.ActivityDatabase
	case s.Storage != nil && s.Storage.Operation == kube.ReadRound:
		return semconv.ActivityRaft
	case s.Storage != nil:
		return semconv.ActivityStorage
	case s.Kind == layout.Stall:
		return kube.Stalls[s.Notes().StallType].Activity
	case s.Kind == layout.Layer:
		return s.Notes().Layer.Activity
	case s.Kind == layout.Step && s.Activity == kube.Admission && wasApplyingPatch(s):
		return semconv.ActivityCompute
	case s.Kind == layout.Step:
		return s.Activity.In(e.resource)
	}
	return s.Role.Activity()
}

func (e *emitter) layer(s *layout.Span, out ptrace.Span) {
	notes := s.Notes()
	out.SetName(notes.Layer.Name)
	if notes.LoggedLength > 0 {
		e.attributes.int(semconv.LoggedDuration, notes.LoggedLength)
	}
	switch notes.Layer {
	case kube.ForwardedLayer:
		group := kube.GroupOfPath(s.Parent.Subject(nil).Path)
		out.SetName(clean(notes.Layer.Name + " " + group))
		e.client(out, group)
	case kube.MutatingLayer, kube.ValidatingLayer:
		e.client(out, attr.SomeWebhook)
	case kube.StorageLayer:
		e.client(out, attr.Etcd) // or whatever speaks its protocol, which only a joined call shows
	}
}

// client marks a span as a call to another service, so that service graphs have an edge.
func (e *emitter) client(out ptrace.Span, peer string) {
	out.SetKind(ptrace.SpanKindClient)
	e.attributes.str(attr.PeerService, peer)
}

// markStorageCaller makes the span above a storage call a client.
func (e *emitter) markStorageCaller(s *layout.Span, out ptrace.Span) {
	for _, child := range s.Children {
		if child.Storage != nil {
			e.client(out, child.Record.Origin.Service)
			return
		}
	}
}

// status marks a failure. To a server, an error of the client's own is none.
func (e *emitter) status(s *layout.Span, out ptrace.Span) {
	message, failed := layout.Failure(s)
	if !failed {
		return
	}
	kind, code := failure.Of(message), 0
	if r := s.Record.Request; r != nil {
		code = r.Status
	}
	isClientsError := code/100 == 4 || code == 0 && kind == failure.Rejected
	if isClientsError && out.Kind() == ptrace.SpanKindServer && s.Storage == nil {
		return
	}
	out.Status().SetCode(ptrace.StatusCodeError)
	out.Status().SetMessage(quote(message))
	errorType := cmp.Or(string(kind), attr.OtherError)
	if code/100 == 5 {
		errorType = strconv.Itoa(code)
	}
	e.attributes.str(attr.ErrorType, errorType)
	if s.Item == 0 {
		e.attributes.str(semconv.FailedWebhook, failure.WebhookIn(message))
	}
}

// wasApplyingPatch reports a step of a storage call whose time the request's own block shows to have passed before admission began.
func wasApplyingPatch(step *layout.Span) bool {
	for s := step.Parent; s != nil; s = s.Parent {
		if s.Role == kube.Handler {
			return slices.ContainsFunc(s.Record.Block.Items, func(item record.Item) bool {
				return item.Name == "About to check admission control" && 2*item.Duration > step.Duration()
			})
		}
	}
	return false
}
