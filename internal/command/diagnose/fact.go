package diagnose

import (
	"cmp"
	"strings"
	"time"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/codec"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

const (
	millisecond = int64(time.Millisecond)
	second      = int64(time.Second)
)

type factKind uint8

const (
	requestFact factKind = iota
	etcdFact
	roundFact // a linearizableReadLoop round, or a replica's apply: evidence, but no call of its own
	stallFact
	otherProgramFact
)

// spent is a kind of time.
type spent uint8

const (
	onOther spent = iota
	onStorage
	onWebhook
	onQueue
	beforeHandler // authentication, authorization or queueing
	onResponse
	onCompute
	onListing // a list's time that no step accounts for
	onRaft
	onBackend
	onRangeRead
	kindsOfTime
)

type split [kindsOfTime]int64

// most returns the kind that has the most time.
func (s *split) most() spent {
	best := onOther
	for kind := range kindsOfTime {
		if s[kind] > s[best] {
			best = kind
		}
	}
	return best
}

// fact is what the rules need to know about a request, an etcd call or a stall.
type fact struct {
	kind       factKind
	start, end int64
	// released is when a request's longest wait for storage ended.
	released int64
	time     split
	line     int
	voters   int
	count    int64
	size     int64

	cluster, name, traceID, file string
	// member is the etcd member or other program that logged.
	member                  string
	client, object, failure string
	// subject is a webhook's name or a stall's type.
	subject string

	failed, read, list, unpaginated, leaderLease, noIO bool
}

func (f *fact) code(c *codec.Codec) {
	codec.Int(c, &f.kind)
	for _, n := range []*int64{&f.start, &f.end, &f.released, &f.count, &f.size} {
		codec.Int(c, n)
	}
	for i := range f.time {
		codec.Int(c, &f.time[i])
	}
	codec.Int(c, &f.line)
	codec.Int(c, &f.voters)
	c.Strings(&f.cluster, &f.name, &f.traceID, &f.file, &f.member, &f.client, &f.object, &f.failure, &f.subject)
	c.Bools(&f.failed, &f.read, &f.list, &f.unpaginated, &f.leaderLease, &f.noIO)
}

func (f *fact) duration() int64 { return f.end - f.start }

func (f *fact) evidence(text string) Evidence {
	return Evidence{Text: text, File: strings.Clone(f.file), Line: f.line, TraceID: strings.Clone(f.traceID)}
}

func clip(text string) string {
	const longest = 300
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}

func newFact(kind factKind, n *spantree.Node) fact {
	return fact{kind: kind, start: n.Start, end: n.End, released: n.End, name: clip(n.Name()), traceID: n.TraceID().String(),
		file: n.File(), line: int(n.Int(semconv.LogLine)), cluster: attr.Str(n.Resource, attr.Cluster),
		member: cmp.Or(attr.Str(n.Resource, attr.ServiceInstance), n.File()), voters: int(attr.Int(n.Resource, semconv.EtcdVoters)),
		object: clip(n.Object()), failed: n.Failed(), failure: clip(n.Status().Message())}
}

func isRound(n *spantree.Node) bool {
	return n.Name() == "linearizableReadLoop" || n.Bool(semconv.EtcdReplica)
}

func factOfEtcd(n *spantree.Node) fact {
	f := newFact(etcdFact, n)
	if isRound(n) {
		f.kind = roundFact
	}
	f.count, f.size = n.Int(semconv.ResponseCount), n.Int(semconv.ResponseSize)
	f.read, f.list = strings.HasPrefix(n.Name(), "range"), n.Str(semconv.EtcdRangeEnd) != ""
	f.unpaginated = f.list && n.Int(semconv.Limit) == 0
	for _, child := range n.Children {
		step, _ := child.Step()
		kind := onOther
		switch step.Activity {
		case kube.Raft:
			kind = onRaft
		case kube.Backend:
			kind = onBackend
		case kube.RangeRead:
			kind = onRangeRead
		case kube.Compute:
			kind = onCompute
		default:
		}
		f.time[kind] += child.Duration()
	}
	if len(n.Children) == 0 && !f.read {
		f.time[onBackend] = min(n.Int(semconv.EtcdApplyDuration), n.Duration()) // a write's warning covers only the apply
	}
	return f
}

func factOfRequest(root *spantree.Node) fact {
	f := newFact(requestFact, root)
	verb := root.Str(semconv.K8sVerb)
	f.client, f.read = root.Client(), verb == "get" || verb == "list"
	f.list = verb == "list" || root.Trace().Role == kube.StorageList || root.Trace().Role == kube.CacheList
	f.failed = f.failed || root.Int(attr.HTTPStatus) == 429
	// Node and API server leases share the resource, but nobody is elected by them.
	f.leaderLease = !f.list && (root.Str(semconv.K8sResource) == "leases" || strings.HasSuffix(root.Str(attr.UserAgent), "/leader-election")) &&
		f.client != "" && f.client != "kubelet" && f.client != attr.APIServer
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
	// Before 1.26 a webhook's time-out is in a step that is named for storage.
	if wait := f.time[onStorage]; f.subject != "" && longestWebhook == 0 && root.Kind == semconv.KindTrace && wait >= second && wait%second < 100*millisecond {
		f.time[onWebhook], f.time[onStorage] = f.time[onWebhook]+wait, 0
	}
	paged := false
	root.Walk(func(n *spantree.Node) {
		if n.Kind != semconv.KindStall && n.Str(semconv.Operation) != "List(recursive=false) etcd3" {
			f.count, f.size = max(f.count, n.Int(semconv.ResponseCount)), max(f.size, n.Int(semconv.ResponseSize))
			paged = paged || n.Int(semconv.Limit) > 1
		}
		for _, event := range n.Events().All() {
			f.count = max(f.count, attr.Int(event.Attributes(), semconv.ResponseCount))
		}
		// A conflict or a missing object is the client's business, however slowly it was found out.
		if n.Failed() && !n.IsEtcd() && webhookOf(n) == "" && !f.failed && root.Kind != semconv.KindRequest {
			f.failed, f.failure = true, clip(n.Status().Message())
		}
	})
	f.failed = f.failed && failure.Of(f.failure) != failure.Rejected
	f.unpaginated = f.list && !paged
	return f
}

func webhookOf(n *spantree.Node) string {
	if n.Kind == semconv.KindStep && n.Parent != nil {
		n = n.Parent
	}
	return n.Str(semconv.WebhookName)
}

// eachShare divides a request's time among its spans, and says what each share was spent on.
func eachShare(root *spantree.Node, visit func(n *spantree.Node, kind spent, self int64)) {
	root.EachSelfTime(func(n *spantree.Node, self int64) {
		if self <= 0 {
			return
		}
		if n.Kind == semconv.KindRequest && !n.IsEtcd() {
			shareRequest(n, self, visit)
		} else {
			visit(n, kindOfTime(root, n), self)
		}
	})
}

// shareRequest divides what an audit event or request line has to itself, by its annotations.
func shareRequest(n *spantree.Node, self int64, visit func(*spantree.Node, spent, int64)) {
	give := func(kind spent, amount int64) {
		if amount = min(amount, self); amount > 0 {
			self -= amount
			visit(n, kind, amount)
		}
	}
	latency := func(layer string) int64 { return n.Int(semconv.LatencyPrefix + layer + "_ns") }
	give(onQueue, n.Int(semconv.QueueWait))
	var inEtcd int64
	for _, child := range n.Children {
		if !child.IsEtcd() {
			give(onOther, latency("authentication")+latency("authorization"))
			give(beforeHandler, child.Start-n.Start-n.Int(semconv.QueueWait))
			give(onOther, self)
			return
		}
		inEtcd += child.Duration()
	}
	give(onStorage, latency("etcd")-inEtcd)
	give(onWebhook, latency("mutating_webhook")+latency("validating_webhook"))
	give(onResponse, max(latency("response_write"), latency("serialize_response_object"))+latency("transform_response_object"))
	switch {
	case n.Int(attr.HTTPStatus) == 429:
		give(onQueue, self)
	case latency("total") > 0 && kube.Method(n.Str(semconv.K8sVerb)) != "GET" && !kube.IsReview(n.Str(semconv.K8sResource)):
		give(onStorage, self) // the etcd annotation leaves out transactions, and every other layer has one
	case latency("total") > 0:
	case n.HasLink(semconv.LinkCandidate) || failure.Of(n.Status().Message()).FromEtcd():
		give(onStorage, self)
	case n.Str(semconv.FailedWebhook) != "" && self >= second && self%second < 100*millisecond: // a call that ran into its time-out
		give(onWebhook, self)
	case n.HasLink(semconv.LinkStall):
		give(onStorage, self)
	}
	if n.Str(semconv.K8sVerb) == "list" {
		give(onListing, self)
	}
	give(onOther, self)
}

func kindOfTime(root, n *spantree.Node) spent {
	if n.IsEtcd() || n.Kind == semconv.KindStep && n.HasLink(semconv.LinkCandidate) {
		return onStorage
	}
	if n.Kind == semconv.KindStep {
		return kindOfStep(root, n)
	}
	switch role := n.Trace().Role; {
	case role.IsWebhook() || n.Name() == "Call conversion webhook":
		return onWebhook
	case role.IsStorage() || n.HasLink(semconv.LinkCandidate):
		return onStorage
	case role == kube.Serialize:
		return onResponse
	case role != kube.Handler:
		return onOther
	case n.Str(semconv.K8sVerb) == "list":
		return onListing
	case len(n.Children) == 0 && (n.Str(semconv.K8sVerb) == "get" || n.Duration() > second):
		return onStorage // a handler prints no step when storage returns an error
	}
	return onOther
}

func kindOfStep(root, n *spantree.Node) spent {
	step, _ := n.Step()
	switch step.Activity {
	case kube.StorageRead, kube.StorageScan, kube.StorageWrite, kube.StorageMixed, kube.CacheWait:
		return onStorage
	case kube.WebhookCall:
		return onWebhook
	case kube.Respond:
		return onResponse
	case kube.Compute:
		return onCompute
	case kube.Admission, kube.Encrypt:
		if resource := root.Str(semconv.K8sResource); resource == "events" || resource == "masterleases" {
			return onStorage // granting a lease
		}
	default:
	}
	return onOther
}
