package diagnosis

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// factsOfTrace returns a fact for each etcd call in a trace, and last one for the root unless that is such a call.
func factsOfTrace(root *spantree.Node) (found []fact) {
	if root.Kind == semconv.KindStall {
		f := newFact(stallFact, root)
		f.stall = root.Str(semconv.StallType)
		return []fact{f}
	}
	root.Walk(func(n *spantree.Node) {
		if n.IsStorage() && n.Kind != semconv.KindStep {
			if drift, hasDrift := driftOf(n); hasDrift {
				found = append(found, drift)
			}
			found = append(found, factOfCall(n))
		}
	})
	switch role := root.Trace().Role; {
	case root.IsStorage() || root.Bool(semconv.LongRunning):
	case root.Kind == semconv.KindTrace && role == kube.Foreign:
		f := newFact(programFact, root)
		f.member, f.noIO = root.Service, !kube.WaitsForIO(root.Trace().Base)
		found = append(found, f)
	// A block that is linked to its candidates is counted through them, but only it names its webhook.
	case root.CountsAsSlowTime() || role.IsWebhook():
		found = append(found, factOfRequest(root))
	}
	return found
}

func clip(text string) string {
	const longest = 300
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}

func newFact(kind factKind, n *spantree.Node) fact {
	return fact{
		kind: kind, start: n.Start, end: n.End, released: n.End, isRoot: n.Parent == nil && kind != signalFact,
		cluster: n.Cluster,
		service: n.Service,
		member:  cmp.Or(attr.Str(n.Resource, attr.ServiceInstance), n.File()),
		unnamed: attr.Str(n.Resource, attr.ServiceInstance) == "",
		times:   1,
		voters:  int(attr.Int(n.Resource, semconv.EtcdVoters)),
		file:    n.File(), line: int(n.Int(semconv.LogLine)), traceID: n.TraceID().String(), name: clip(n.Name()),
		object: clip(n.Object()),
		failed: n.Failed(), message: clip(n.Status().Message()),
	}
}

func factOfSignal(s *evidence.Signal) fact {
	return fact{
		kind: signalFact, signal: s.Kind, start: s.Start.UnixNano(), end: max(s.End.UnixNano(), s.Start.UnixNano()),
		cluster: s.Source.Cluster,
		service: s.Source.Service,
		member:  cmp.Or(s.Source.Instance, s.File),
		voters:  s.Source.Voters, minorVersion: kube.Minor(s.Source.Version), audit: s.Source.Audit,
		file: s.File, line: s.Line, name: strings.TrimSpace(s.Source.Service + " " + s.Source.Instance),
		unnamed: s.Source.Instance == "", memberID: s.Source.MemberID, clusterID: s.Source.ClusterID,
		subject: s.Subject.Name, message: clip(s.Message), times: int64(max(s.Count, 1)), amount: s.Amount,
		client: s.Request.Client, group: s.Request.Group, resource: s.Request.Resource, status: s.Request.FailureStatus,
	}
}

func factOfCall(n *spantree.Node) fact {
	f := newFact(callFact, n)
	if n.IsSharedWork() {
		f.kind = roundFact
	}
	if !n.IsEtcd() {
		f.kind = statementFact
	}
	f.count, f.size = n.Int(semconv.ResponseCount), n.Int(semconv.ResponseSize)
	f.list = n.Str(semconv.EtcdRangeEnd) != ""
	f.unpaginated = f.list && n.Int(semconv.Limit) == 0
	f.read, f.hasSteps = n.IsEtcdRead(), len(n.Children) > 0
	f.gaveUp = f.failed && failure.GaveUp(f.message)
	for _, child := range n.Children {
		step, _ := child.Step()
		f.time[inEtcd[step.Activity]] += child.Duration()
	}
	if len(n.Children) == 0 && !f.read {
		f.time[onBackend] = min(n.Int(semconv.EtcdApplyDuration), n.Duration()) // a write's warning covers only the apply
	}
	return f
}

var inEtcd = map[kube.Activity]spent{kube.Raft: onRaft, kube.Backend: onBackend, kube.RangeRead: onRangeRead, kube.Compute: onCompute}

func factOfRequest(root *spantree.Node) fact {
	f := newFact(requestFact, root)
	verb, role := root.Str(semconv.K8sVerb), root.Trace().Role
	f.client, f.status = root.Client(), int(root.Int(attr.HTTPStatus))
	f.group, f.resource = root.Str(semconv.K8sAPIGroup), root.Str(semconv.K8sResource)
	f.isPart = root.Kind == semconv.KindTrace && role != kube.Handler
	f.slowReader = atLeast(root.Int(attr.Latency("response_write")), mostOf, root.Duration())
	f.read = verb == "get" || verb == "list"
	f.list = verb == "list" || role == kube.StorageList || role == kube.CacheList
	f.leaderLease = !f.list && renewsLeadership(root)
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

func (f *fact) readTime(root *spantree.Node) {
	f.subject = root.Str(semconv.FailedWebhook)
	var longestWait, longestWebhook int64
	eachShare(root, func(n *spantree.Node, kind spent, self int64) {
		f.time[kind] += self
		if kind == onStorage && self > longestWait {
			longestWait, f.released = self, n.End
		}
		if name := webhookOf(n); name != "" && self > longestWebhook {
			longestWebhook, f.subject = self, name
		}
	})
	if f.time.most() == onKMS {
		root.Walk(func(n *spantree.Node) { f.subject = cmp.Or(n.Str(semconv.KMSProvider), f.subject) })
	}
	// Before 1.26 a webhook's time-out is in a step that is named for storage.
	failedWithoutBlock := f.subject != "" && longestWebhook == 0 && root.Kind == semconv.KindTrace
	if failedWithoutBlock && looksLikeTimeout(f.time[onStorage]) {
		f.time[onWebhook] += f.time[onStorage]
		f.time[onStorage] = 0
	}
}

func (f *fact) readResponse(root *spantree.Node) {
	paged := false
	root.Walk(func(n *spantree.Node) {
		if n.Str(semconv.Operation) != kube.ListOfOne {
			f.count = max(f.count, n.Int(semconv.ResponseCount))
			f.size = max(f.size, n.Int(semconv.ResponseSize))
			paged = paged || n.Int(semconv.Limit) > 1
		}
		for _, event := range n.Events().All() {
			f.count = max(f.count, attr.Int(event.Attributes(), semconv.ResponseCount))
		}
	})
	f.unpaginated = f.list && !paged
}

func (f *fact) readFailure(root *spantree.Node) {
	message := root.Status().Message()
	f.failed = root.Failed() || root.Int(attr.HTTPStatus) == http.StatusTooManyRequests
	// A block has no status code, so a failure anywhere in it is the request's. A webhook may have failed open.
	root.Walk(func(n *spantree.Node) {
		// A failed call to storage may have been retried, unless the request ended with it.
		wasLastWord := !n.IsStorage() || atLeast(n.End-root.Start, nearlyAll, root.Duration()) && failure.GaveUp(n.Status().Message())
		counts := root.Kind != semconv.KindRequest && wasLastWord && webhookOf(n) == ""
		if !f.failed && n.Failed() && counts {
			f.failed, message = true, n.Status().Message()
		}
	})
	// A conflict or a missing object is the client's business, however slowly it was found out.
	f.failed = f.failed && failure.Of(message) != failure.Rejected
	f.gaveUp = failure.GaveUp(message)
	f.message = clip(message)
	if status := int(root.Int(attr.HTTPStatus)); f.failed && message == "" {
		f.message = describeStatus(status)
	}
}

func describeStatus(status int) string {
	return strings.TrimSpace(fmt.Sprint("status ", status, " ", http.StatusText(status)))
}

// driftOf returns a signal for a call whose log had to be moved to fit the API server's, by what can be no zone.
func driftOf(n *spantree.Node) (fact, bool) {
	const smallestZone = 15 * minute
	offset := n.Int(semconv.ClockOffset) % smallestZone
	offset = min(max(offset, -offset), smallestZone-max(offset, -offset))
	f := newFact(signalFact, n)
	f.signal, f.amount, f.end = evidence.ClockDrift, offset, f.start
	return f, n.IsEtcd() && offset >= toleratedDrift
}
