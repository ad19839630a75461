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
	onAuthentication
	onAuthorization
	onRequestRead
	onAdmission
	onKMS
	onAggregatedAPI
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
		if n.Kind != semconv.KindRequest || n.IsStorage() {
			visit(n, kindOfTime(n), self)
			return
		}
		give := func(kind spent, amount int64) {
			amount = min(amount, self)
			if amount > 0 {
				self -= amount
				visit(n, kind, amount)
			}
		}
		if n.Str(semconv.Activity) == "" {
			shareByAnnotations(n, give)
		}
		give(beforeHandler, unclaimedBeforeHandler(n))
		give(guessUnclaimed(n, self), self)
	})
}

// shareByAnnotations serves files of the first format, which have no layers.
func shareByAnnotations(request *spantree.Node, give func(spent, int64)) {
	latency := func(layer string) int64 { return request.Int(attr.Latency(layer)) }
	give(onQueue, request.Int(semconv.QueueWait))
	give(onAuthentication, latency("authentication"))
	give(onAuthorization, latency("authorization"))
	if handlerOf(request) != nil {
		return
	}
	var joined int64
	for _, child := range request.Children {
		joined += child.Duration()
	}
	give(onStorage, latency("etcd")-joined)
	give(onWebhook, latency("mutating_webhook")+latency("validating_webhook"))
	give(onResponse, max(latency("response_write"), latency("serialize_response_object"))+latency("transform_response_object"))
}

func handlerOf(request *spantree.Node) *spantree.Node {
	for _, child := range request.Children {
		if child.Trace().Role == kube.Handler {
			return child
		}
	}
	return nil
}

// unclaimedBeforeHandler is the time before a request's handler that no layer accounts for.
func unclaimedBeforeHandler(request *spantree.Node) int64 {
	handler := handlerOf(request)
	if handler == nil {
		return 0
	}
	unclaimed := handler.Start - request.Start
	for _, child := range request.Children {
		if child.Start < handler.Start {
			unclaimed -= child.Duration()
		}
	}
	return unclaimed
}

// guessUnclaimed says what other signs suggest for the time of a request that no layer claims.
func guessUnclaimed(request *spantree.Node, self int64) spent {
	hasAccount := request.Int(attr.Latency("total")) > 0
	verb, fault := request.Str(semconv.K8sVerb), failure.Of(request.Status().Message())
	switch {
	case handlerOf(request) != nil:
		return onOther
	case request.Int(attr.HTTPStatus) == http.StatusTooManyRequests:
		return onQueue
	case request.HasLink(semconv.LinkCandidate) || fault.FromEtcd() || fault == failure.CacheNotReady:
		return onStorage
	case hasAccount && kube.Method(verb) == "GET": // whose wait for etcd would have been annotated, unlike a write's
	case request.Str(semconv.FailedWebhook) != "" && looksLikeTimeout(self):
		return onWebhook
	case len(request.Stalls()) > 0 || request.HasLink(semconv.LinkStall):
		return onStorage
	}
	if verb == "list" {
		return onListing
	}
	return onOther
}

var kindOfActivity = map[string]spent{
	semconv.ActivityQueue: onQueue, semconv.ActivityAuthentication: onAuthentication, semconv.ActivityAuthorization: onAuthorization,
	semconv.ActivityRequestRead: onRequestRead, semconv.ActivityAdmission: onAdmission, semconv.ActivityWebhook: onWebhook,
	semconv.ActivityKMS: onKMS, semconv.ActivityCache: onStorage, semconv.ActivityStorage: onStorage,
	semconv.ActivityAggregatedAPI: onAggregatedAPI, semconv.ActivityResponse: onResponse, semconv.ActivityCompute: onCompute,
}

func kindOfTime(n *spantree.Node) spent {
	verb := n.Str(semconv.K8sVerb)
	switch kind := kindOfActivity[n.Activity()]; {
	case n.IsStorage(), kind != onWebhook && kind != onKMS && n.HasLink(semconv.LinkCandidate):
		return onStorage
	case n.Trace().Role != kube.Handler:
		return kind
	case verb == "list":
		return onListing
	case len(n.Children) == 0 && (verb == "get" || n.Duration() > second):
		return onStorage // a handler prints no step when storage returns an error
	}
	return onOther
}

// looksLikeTimeout reports a wait of whole seconds and a little more, as a webhook's time-out gives.
func looksLikeTimeout(wait int64) bool {
	const littleMore = 100 * millisecond
	return wait >= second && wait%second < littleMore
}
