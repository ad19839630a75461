package fact

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/semconv"
)

// OfTrace returns a fact for each etcd call in a trace, and last one for the root unless that is such a call.
func OfTrace(root *spantree.Node) (found []Fact) {
	if root.Kind == semconv.KindStall {
		f := newFact(Stall, root)
		f.Stall, f.Subject = root.Str(semconv.StallType), root.Str(attr.PeerAddress)
		return []Fact{f}
	}
	root.Walk(func(n *spantree.Node) {
		if n.IsStorage() && n.Kind != semconv.KindStep {
			if drift, hasDrift := driftOf(n); hasDrift {
				found = append(found, drift)
			}
			found = append(found, ofCall(n))
		}
	})
	switch role := root.Trace().Role; {
	case root.IsStorage() || root.Bool(semconv.LongRunning) || kube.CallsOut(root.Str(semconv.K8sResource)):
	case root.Kind == semconv.KindTrace && role == kube.Foreign:
		f := newFact(Program, root)
		f.NoIO = !kube.WaitsForIO(root.Trace().Base)
		found = append(found, f)
	// A block that is linked to its candidates is counted through them, but only it names its webhook.
	case root.CountsAsSlowTime() || role.IsWebhook():
		found = append(found, ofRequest(root))
	}
	return found
}

// longestText bounds a name or a message from a log.
const longestText = 300

// Clip cuts text from a log to a length that a report can show.
func Clip(text string) string { return words.Clip(text, longestText) }

func newFact(kind Kind, n *spantree.Node) Fact {
	f := Fact{
		Kind: kind, Start: n.Start, End: n.End, Released: n.End, Times: 1, IsRoot: n.Parent == nil && kind != Signal,
		Cluster: n.Cluster, Service: n.Service, Instance: attr.Str(n.Resource, attr.ServiceInstance),
		Voters: int(attr.Int(n.Resource, semconv.EtcdVoters)), Bystander: attr.Bool(n.Resource, semconv.Bystander),
		File: n.File(), Line: int(n.Int(semconv.LogLine)), TraceID: n.TraceID().String(),
		Name: Clip(n.Name()), Object: Clip(n.Object()), Failed: n.Failed(),
	}
	if kind != Request && kind != Signal {
		f.Say(n.Status().Message())
	}
	return f
}

func ofCall(n *spantree.Node) Fact {
	f := newFact(Call, n)
	if n.IsSharedWork() {
		f.Kind = Round
	}
	if !n.IsEtcd() {
		f.Kind = Statement
	}
	f.Count, f.Size = n.Int(semconv.ResponseCount), n.Int(semconv.ResponseSize)
	f.List = n.Str(semconv.EtcdRangeEnd) != ""
	f.Unpaginated = f.List && n.Int(semconv.Limit) == 0
	f.Amount = n.Int(semconv.EtcdRevision)
	f.Read, f.HasSteps = n.IsEtcdRead(), len(n.Children) > 0
	for _, child := range n.Children {
		step, _ := child.Step()
		kind := inEtcd[step.Activity]
		if strings.HasPrefix(child.LoggedName(), "applied index is now lower") {
			kind = OnApply
		}
		f.Time[kind] += child.Duration()
	}
	if len(n.Children) == 0 && !f.Read {
		f.Time[OnBackend] = min(n.Int(semconv.EtcdApplyDuration), n.Duration()) // a write's warning covers only the apply
	}
	return f
}

var inEtcd = map[kube.Activity]Spent{kube.Raft: OnRaft, kube.Backend: OnBackend, kube.RangeRead: OnRangeRead, kube.Compute: OnCompute}

func ofRequest(root *spantree.Node) Fact {
	f := newFact(Request, root)
	verb, role := root.Str(semconv.K8sVerb), root.Trace().Role
	f.Client, f.Status = root.Client(), int(root.Int(attr.HTTPStatus))
	f.Group, f.Resource = root.Str(semconv.K8sAPIGroup), root.Str(semconv.K8sResource)
	f.IsPart = root.Kind == semconv.KindTrace && role != kube.Handler
	f.SlowReader = AtLeast(root.Int(attr.Latency("response_write")), Most, root.Duration())
	f.Read = verb == "get" || verb == "list"
	f.List = verb == "list" || root.Str(semconv.Operation) == "WatchList" || role == kube.StorageList || role == kube.CacheList
	f.IsProbe = kube.IsProbe(root.Str(attr.URLPath))
	f.User, f.IsCached, f.IsByName = Clip(root.Str(attr.UserName)), root.Bool(semconv.ListCached), root.Bool(semconv.ListByName)
	f.Verb, f.Unfinished = verb, root.Bool(semconv.Unfinished)
	f.PriorityLevel = root.Str(semconv.FieldPrefix + "apf_pl")
	f.RenewsLease = !f.List && renewsLeadership(root)
	f.readTime(root)
	f.readResponse(root)
	f.readFailure(root)
	return f
}

// renewsLeadership leaves out the leases of nodes and API servers, by which nobody is elected.
func renewsLeadership(root *spantree.Node) bool {
	isLease := root.Str(semconv.K8sResource) == "leases" || strings.HasSuffix(root.Str(attr.UserAgent), "/leader-election")
	switch root.Client() {
	case "", "kubelet", attr.APIServer:
		return false
	}
	return isLease
}

func (f *Fact) readTime(root *spantree.Node) {
	f.Subject = root.Str(semconv.FailedWebhook)
	var longestWait, longestWebhook int64
	EachShare(root, func(n *spantree.Node, kind Spent, self int64) {
		f.Time[kind] += self
		if kind == OnStorage && self > longestWait {
			longestWait, f.Released = self, n.End
		}
		if name := WebhookOf(n); name != "" && self > longestWebhook {
			longestWebhook, f.Subject = self, name
		}
	})
	if f.Time.Most() == OnKMS {
		root.Walk(func(n *spantree.Node) { f.Subject = cmp.Or(n.Str(semconv.KMSProvider), f.Subject) })
	}
	// Before 1.26 a webhook's time-out is in a step that is named for storage.
	failedWithoutBlock := f.Subject != "" && longestWebhook == 0 && root.Kind == semconv.KindTrace
	if failedWithoutBlock && looksLikeTimeout(f.Time[OnStorage]) {
		f.Time[OnWebhook] += f.Time[OnStorage]
		f.Time[OnStorage] = 0
	}
}

func (f *Fact) readResponse(root *spantree.Node) {
	paged := false
	root.Walk(func(n *spantree.Node) {
		if n.Str(semconv.Operation) != kube.ListOfOne {
			f.Count = max(f.Count, n.Int(semconv.ResponseCount))
			f.Size = max(f.Size, n.Int(semconv.ResponseSize))
			paged = paged || n.Int(semconv.Limit) > 1
		}
		for _, event := range n.Events().All() {
			f.Count = max(f.Count, attr.Int(event.Attributes(), semconv.ResponseCount))
		}
	})
	f.Unpaginated = f.List && (!paged || f.IsCached) && !f.IsByName
}

func (f *Fact) readFailure(root *spantree.Node) {
	message := root.Status().Message()
	f.Failed = root.Failed() || root.Int(attr.HTTPStatus) == http.StatusTooManyRequests
	// A block has no status code, so a failure anywhere in it is the request's. A webhook may have failed open.
	root.Walk(func(n *spantree.Node) {
		// A failed call to storage may have been retried, unless the request ended with it.
		wasLastWord := !n.IsStorage() || AtLeast(n.End-root.Start, NearlyAll, root.Duration()) && failure.Read(n.Status().Message()).Marks.Has(failure.GaveUp)
		counts := root.Kind != semconv.KindRequest && wasLastWord && WebhookOf(n) == ""
		if !f.Failed && n.Failed() && counts {
			f.Failed, message = true, n.Status().Message()
		}
	})
	// A conflict or a missing object is the client's business, however slowly it was found out. Unanswered requests are counted apart.
	f.Failed = f.Failed && failure.Of(message) != failure.Rejected && !f.Unfinished && !f.IsProbe
	if f.Say(message); !f.Failed {
		f.Fault = failure.Other
	}
	if status := int(root.Int(attr.HTTPStatus)); f.Failed && message == "" {
		f.Message = DescribeStatus(status)
	}
}

// driftOf returns a signal for a call whose log had to be moved in time to fit the API server's.
// Time zones differ by whole quarters of an hour, so only the rest of the move can be a wrong clock.
func driftOf(n *spantree.Node) (Fact, bool) {
	const (
		smallestZone = 15 * Minute
		// toleratedDrift is the difference from which etcd itself complains.
		toleratedDrift = Second
	)
	offset := n.Int(semconv.ClockOffset) % smallestZone
	offset = max(offset, -offset)
	offset = min(offset, smallestZone-offset)
	if !n.IsEtcd() || offset < toleratedDrift {
		return Fact{}, false
	}
	f := newFact(Signal, n)
	f.Signal, f.Amount, f.End, f.Failed = evidence.ClockDrift, offset, f.Start, false
	return f, true
}
