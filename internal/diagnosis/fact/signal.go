package fact

import (
	"net/http"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/codec"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog"
)

// OfSignal returns the fact of any signal but a count of requests.
func OfSignal(s *evidence.Signal) Fact {
	f := fromSource(Signal, s)
	f.Signal, f.Subject, f.Amount = s.Kind, s.Subject.Name, s.Amount
	f.Say(s.Message)
	switch s.Subject.Type {
	case evidence.SubjectPath:
		object, _ := kube.ParsePath(s.Subject.Name)
		f.IsProbe = kube.IsProbe(s.Subject.Name)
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

// OfCounts returns the facts of a count of requests: first the traffic, and then the refusals, the refused logins and the conflicts.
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
		isRefusal := request.IsFailure && call.Duration < kube.SlowRequest // a slower one has a span, and so a fact of its own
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
	return append(found, conflictsIn(s)...)
}

// conflictsIn returns a fact for each client, object and second. It leaves out the objects that had only the conflicts that any has now and then.
func conflictsIn(s *evidence.Signal) (found []Fact) {
	const fewest = 3 // in a batch, which is some seconds
	type key struct {
		object, client string
		second         int64
	}
	indexOf, counts := map[key]int{}, map[string]int{}
	for i := range s.Calls.Calls {
		call := &s.Calls.Calls[i]
		r := &s.Calls.Requests[call.Request]
		isQuota := r.Resource == "resourcequotas" || r.Reason != ""
		if r.Status != http.StatusConflict || r.Verb == "create" && !isQuota {
			continue
		}
		resource, name := r.QualifiedResource(), strings.TrimPrefix(r.Namespace+"/"+call.Name, "/")
		if isQuota {
			resource, name = "resourcequotas", r.Namespace
		}
		k := key{resource + " " + name, r.Client, call.End / Second}
		if _, isKnown := indexOf[k]; !isKnown {
			f := fromSource(Signal, s)
			f.Signal, f.Start, f.End, f.Line, f.Times = catalog.Conflicted, call.End, call.End, call.Line, 0
			f.Client, f.User, f.Resource, f.Subject, f.Object = r.Client, r.User, resource, Clip(name), k.object
			indexOf[k], found = len(found), append(found, f)
		}
		found[indexOf[k]].Times++
		counts[k.object]++
	}
	return slices.DeleteFunc(found, func(f Fact) bool { return counts[f.Object] < fewest })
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

// A busy cluster has millions of requests for each one that is slow, and most are never asked about.
// So a fact keeps them packed, at two bytes each, and they are unpacked only around an incident.

// Sender is what the diagnosis tells requests apart by.
type Sender struct {
	Client, User, Resource  string
	IsWrite, IsStreamedList bool
	// IsLoggedOut is set for a 401.
	IsLoggedOut bool
}

// Sent is how many requests of one sender ended in one second.
type Sent struct {
	*Sender
	// Second is the time at which that second begins.
	Second, Count int64
}

func ofTraffic(s *evidence.Signal) Fact {
	f := fromSource(Traffic, s)
	batch := s.Calls
	f.Times = int64(len(batch.Calls))
	c := codec.Writer(make([]byte, 0, 2*len(batch.Calls)+32*len(batch.Requests)))
	senders := len(batch.Requests)
	codec.Int(&c, &senders)
	for i := range batch.Requests {
		r := &batch.Requests[i]
		sender := Sender{r.Client, r.User, r.Resource, r.IsWrite() && !kube.IsReview(r.Resource), r.IsStreamedList, r.Status == http.StatusUnauthorized}
		sender.code(&c)
	}
	for i := range batch.Calls {
		sender, second := batch.Calls[i].Request, batch.Calls[i].End/Second-f.Start/Second
		codec.Int(&c, &sender)
		codec.Int(&c, &second)
	}
	f.Packed = string(c.Bytes())
	return f
}

func (s *Sender) code(c *codec.Codec) {
	c.Strings(&s.Client, &s.User, &s.Resource)
	c.Bools(&s.IsWrite, &s.IsStreamedList, &s.IsLoggedOut)
}

// Unpack returns the requests in a fact of the kind [Traffic].
func (f *Fact) Unpack() (all []Sent) {
	c := codec.Reader(f.Packed)
	var count int
	codec.Int(&c, &count)
	senders, latest := make([]Sender, count), make([]int, count)
	for i := range senders {
		senders[i].code(&c)
		latest[i] = -1
	}
	for range f.Times {
		var sender int
		var second int64
		codec.Int(&c, &sender)
		codec.Int(&c, &second)
		second = (f.Start/Second + second) * Second
		if at := latest[sender]; at < 0 || all[at].Second != second {
			latest[sender], all = len(all), append(all, Sent{Sender: &senders[sender], Second: second})
		}
		all[latest[sender]].Count++
	}
	return all
}
