package diagnosis

import (
	"net/http"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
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
	latency := func(layer string) int64 { return n.Int(attr.Latency(layer)) }
	give(onQueue, n.Int(semconv.QueueWait))
	var joined int64
	for _, child := range n.Children {
		if !child.IsEtcd() {
			give(onOther, latency("authentication")+latency("authorization"))
			give(beforeHandler, child.Start-n.Start-n.Int(semconv.QueueWait))
			give(onOther, self)
			return
		}
		joined += child.Duration()
	}
	give(onStorage, latency("etcd")-joined)
	give(onWebhook, latency("mutating_webhook")+latency("validating_webhook"))
	give(onResponse, max(latency("response_write"), latency("serialize_response_object"))+latency("transform_response_object"))
	switch {
	case n.Int(attr.HTTPStatus) == http.StatusTooManyRequests:
		give(onQueue, self)
	case latency("total") > 0 && kube.Method(n.Str(semconv.K8sVerb)) != "GET" && !kube.IsReview(n.Str(semconv.K8sResource)):
		give(onStorage, self) // the etcd annotation leaves out transactions, and every other layer has one
	case latency("total") > 0:
	case n.HasLink(semconv.LinkCandidate) || failure.Of(n.Status().Message()).FromEtcd():
		give(onStorage, self)
	case n.Str(semconv.FailedWebhook) != "" && looksLikeTimeout(self):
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
	case role.IsWebhook() || n.Trace().Base == kube.ConversionCall:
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

// looksLikeTimeout reports a wait of whole seconds and a little more, as a webhook's time-out gives.
func looksLikeTimeout(wait int64) bool {
	const littleMore = 100 * millisecond
	return wait >= second && wait%second < littleMore
}
