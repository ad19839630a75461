package layout

import (
	"cmp"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/internal/base/kube"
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
		path, query, _ := strings.Cut(r.URI, "?")
		subject.Path, subject.AuditID = path, r.AuditID
		subject.Object, _ = kube.ParsePath(path)
		subject.Verb = kube.Verb(r.Verb, subject.Object, query)
		if subject.Verb == "create" && subject.Name == "" {
			subject.Name = record.Value(r.Fields, "name")
		}
		subject.LongRunning = r.IsUpgraded() || kube.LongRunning(subject.Verb, subject.Object, path)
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
