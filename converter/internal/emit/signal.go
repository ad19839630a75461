package emit

import (
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/evidence"
)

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
		Start:   time.Unix(0, r.Start).UTC(),
		End:     time.Unix(0, r.End()).UTC(),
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
		Kind: evidence.Counted, Start: time.Unix(0, r.Start).UTC(), End: time.Unix(0, r.End()).UTC(),
		Source: source(r.Origin), File: r.Origin.Path, Line: r.Line, Count: len(calls.Calls), Calls: calls,
	}
}
