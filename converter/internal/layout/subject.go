package layout

import (
	"cmp"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog/failure"
)

// Subject is what a request, or a trace in one, is about.
type Subject struct {
	kube.Object
	// Verb is in the audit log's spelling; it is empty for anything but a request or a handler.
	Verb, Path, AuditID string
	// Keyed is set when Object comes from a storage key.
	Keyed bool
	// Internal is set for storage work that says it has no request behind it.
	Internal    bool
	LongRunning bool
}

// Fields appends the fields of a block's span to buffer, with those that old versions put in the name.
func (s *Span) Fields(buffer []record.Field) []record.Field {
	name, fields := s.Text()
	if fields == "" && s.Kind != Step {
		fields = kube.ParseTraceName(name).Fields
	}
	return kubelog.Fields(fields, buffer)
}

// Subject works out the subject of a request, a block or a nested trace from its fields.
func (s *Span) Subject(fields []record.Field) Subject {
	var subject Subject
	if r := s.Record.Request; r != nil {
		t := r.Target()
		subject = Subject{Object: t.Object, Verb: t.Verb, Path: t.Path, AuditID: r.AuditID, LongRunning: t.IsStream}
		if subject.Verb == "create" && subject.Name == "" {
			subject.Name = record.Value(r.Fields, "name")
		}
		return subject
	}
	var key, verb, goType, resource string
	for _, f := range fields {
		switch f.Key {
		case "audit-id":
			subject.AuditID, subject.Internal = f.Value, f.Value == ""
		case "url":
			subject.Path = f.Value
		case "key":
			key = f.Value
		case "verb":
			verb = f.Value
		case "type":
			goType = f.Value
		case "resource":
			resource = f.Value
		}
	}
	name, _ := s.Text()
	switch {
	case s.Role == kube.Handler || s.Role == kube.Serialize:
		subject.Object, _ = kube.ParsePath(subject.Path)
		if s.Role == kube.Handler {
			subject.Verb = kube.Verb(cmp.Or(verb, kube.ParseTraceName(name).Base), subject.Object, "")
			subject.LongRunning = name != "WatchList" && kube.LongRunning(subject.Verb, subject.Object, subject.Path)
		}
	case s.Role.IsStorage() && key != "":
		collection := s.Role == kube.StorageList && name != "GetToList etcd3" && name != kube.ListOfOne
		subject.Object, subject.Keyed = kube.ParseStorageKey(key, collection), true
	case s.Role.IsStorage() && strings.HasPrefix(goType, "*"):
		subject.Resource = kube.ResourceOfType(goType)
	case s.Role.IsStorage():
		subject.Resource, _, _ = strings.Cut(goType, ".")
	case s.Role == kube.ConversionWebhook:
		subject.Resource, subject.Group, _ = strings.Cut(WebhookName(fields), ".")
	case s.Role.IsWebhook():
		_, subject.Resource, _ = strings.Cut(resource, "Resource=")
	}
	return subject
}

// WebhookName returns the name in the fields of a call to a webhook. A conversion webhook goes by its custom resource.
func WebhookName(fields []record.Field) string {
	return cmp.Or(record.Value(fields, "webhook"), record.Value(fields, "custom-resource-definition"))
}

// Failure returns the logged message if the span failed. A trace fails with any step in it.
func Failure(s *Span) (message string, failed bool) {
	if s.notes != nil && s.notes.Failure != "" {
		return s.notes.Failure, true
	}
	r := s.Record
	switch {
	case s.Kind == Layer:
		return "", false
	case s.Storage != nil:
		if w := s.Storage.Warning; w != nil && w.Etcd.Error != "" {
			return w.Etcd.Error, true
		}
		return "failed; etcd logged no response", s.Storage.Failed
	case r.Unfinished:
		return failure.NoAnswer, true
	case r.Request != nil:
		return r.Request.Message, r.Request.Status >= 500 // a 4xx is the client's error
	case r.Block == nil:
		return "", false
	}
	items := r.Block.Items
	if s.Kind == Step {
		items = items[s.Item-1 : s.Item]
	} else {
		items = items[s.Item:]
	}
	for i := range items {
		item := &items[i]
		if s.Kind == Nested && item.Depth <= s.Logged().Depth {
			break
		}
		if item.Nested || !strings.HasSuffix(item.Name, " failed") && !strings.Contains(item.Fields, "err") {
			continue
		}
		fields := kubelog.Fields(item.Fields, nil)
		text := cmp.Or(record.Value(fields, "err"), record.Value(fields, "error"))
		if text != "" && text != "<nil>" || strings.HasSuffix(item.Name, " failed") {
			return cmp.Or(text, item.Name), true
		}
	}
	return "", false
}

// Failed reports whether anything in a tree failed.
func Failed(s *Span) bool {
	_, failed := Failure(s)
	for i := 0; !failed && i < len(s.Children); i++ {
		if child := s.Children[i]; child.Kind == Trace || len(child.Children) > 0 && child.Kind == Step {
			failed = Failed(child)
		}
	}
	return failed
}
