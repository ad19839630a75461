package fact

import (
	"net/http"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// slowRequest is the length from which a request has a span, and so a fact of its own.
const slowRequest = 500 * Millisecond

// OfSignal returns the fact of any signal but a count of requests.
func OfSignal(s *evidence.Signal) Fact {
	f := fromSource(Signal, s)
	f.Signal, f.Subject, f.Amount = s.Kind, s.Subject.Name, s.Amount
	f.Say(s.Message)
	switch s.Subject.Type {
	case evidence.SubjectPath:
		object, _ := kube.ParsePath(s.Subject.Name)
		f.Object, f.Group, f.Resource, f.Subject = Clip(s.Subject.Name), object.Group, object.Resource, ""
	case evidence.SubjectResource:
		f.Resource = s.Subject.Name
	case evidence.SubjectAddress:
		f.Object = s.Subject.Name
	default:
	}
	return f
}

func fromSource(kind Kind, s *evidence.Signal) Fact {
	from := &s.Source
	return Fact{
		Kind: kind, Start: s.Start.UnixNano(), End: max(s.End.UnixNano(), s.Start.UnixNano()), Times: int64(max(s.Count, 1)),
		Cluster: from.Cluster, Service: from.Service, Instance: from.Instance, MemberID: from.MemberID, ClusterID: from.ClusterID,
		Voters: from.Voters, MinorVersion: kube.Minor(from.Version), Audit: from.Audit, Bystander: from.Bystander,
		File: s.File, Line: s.Line,
	}
}

// OfCounts returns the facts of a count of requests: first the traffic, and then the refusals and the refused logins.
func OfCounts(s *evidence.Signal) []Fact {
	type key struct {
		request int
		second  int64
	}
	found := []Fact{ofTraffic(s)}
	indexOf := map[key]int{}
	for i := range s.Calls.Calls {
		call := &s.Calls.Calls[i]
		request := &s.Calls.Requests[call.Request]
		isRefusal := request.IsFailure && call.Duration < slowRequest
		if !isRefusal && request.Status != http.StatusUnauthorized {
			continue
		}
		k := key{call.Request, call.End / Second}
		if at, isKnown := indexOf[k]; isKnown {
			found[at].Times++
			continue
		}
		indexOf[k] = len(found)
		found = append(found, ofRefusal(s, request, call))
	}
	return found
}

func ofRefusal(s *evidence.Signal, r *evidence.Request, call *evidence.Call) Fact {
	f := fromSource(Refusal, s)
	f.Start, f.End, f.Line, f.Times, f.Failed = call.End, call.End, call.Line, 1, true
	f.Client, f.Verb, f.Group, f.Resource, f.Object = r.Client, r.Verb, r.Group, r.Resource, Clip(call.Name)
	f.Status, f.Subject, f.PriorityLevel, f.Amount = r.Status, r.Webhook, r.PriorityLevel, call.Duration
	f.Say(r.Reason)
	if !r.IsFailure {
		f.Kind, f.Signal, f.Failed = Signal, evidence.LoginRefused, false
	}
	return f
}

// These two signals come from the inventory, and not from a line.
const (
	// Restarted is the start of a run that follows another.
	Restarted evidence.Kind = "restarted"
	// Stuck is the moment at which a run has been starting for longer than a start takes.
	Stuck evidence.Kind = "stuck"
)
