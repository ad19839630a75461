package fact

import (
	"net/http"
	"strings"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/semconv"
)

// Spent is a kind of work that time can go on.
type Spent uint8

// The kinds. Those from OnRaft on are inside etcd.
const (
	OnOther Spent = iota
	OnStorage
	OnWebhook
	OnQueue
	BeforeHandler // authentication, authorization or queueing
	OnAuthentication
	OnAuthorization
	OnAudit
	OnRequestRead
	OnAdmission
	OnKMS
	OnAggregatedAPI
	OnResponse
	OnCompute
	OnListing // a list's time that no step accounts for
	OnRaft
	OnApply // a read that has the leader's answer, and waits for its own member to catch up
	OnBackend
	OnRangeRead
	KindsOfTime
)

// Split is a duration, divided among the kinds of work.
type Split [KindsOfTime]int64

// Most returns the kind that has the most time.
func (s *Split) Most() Spent {
	best := OnOther
	for kind := range KindsOfTime {
		if s[kind] > s[best] {
			best = kind
		}
	}
	return best
}

// WebhookOf returns the webhook that a span waited for, or "".
func WebhookOf(n *spantree.Node) string {
	if n.Kind == semconv.KindStep && n.Parent != nil {
		n = n.Parent
	}
	return n.Str(semconv.WebhookName)
}

// EachShare divides a request's time among its spans, and says what each share was spent on.
func EachShare(root *spantree.Node, visit func(n *spantree.Node, kind Spent, self int64)) {
	root.EachSelfTime(func(n *spantree.Node, self int64) {
		if self <= 0 {
			return
		}
		if n.Kind != semconv.KindRequest || n.IsStorage() || kindOfActivity[n.Activity()] != OnOther {
			visit(n, kindOfTime(n), self)
			return
		}
		give := func(kind Spent, amount int64) {
			amount = min(amount, self)
			if amount > 0 {
				self -= amount
				visit(n, kind, amount)
			}
		}
		give(BeforeHandler, unclaimedBeforeHandler(n))
		give(guessUnclaimed(n, self), self)
	})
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
func guessUnclaimed(request *spantree.Node, self int64) Spent {
	hasAccount := request.Int(attr.Latency("total")) > 0
	verb, fault := request.Str(semconv.K8sVerb), failure.Of(request.Status().Message())
	switch {
	case handlerOf(request) != nil:
		return OnOther
	case request.Int(attr.HTTPStatus) == http.StatusTooManyRequests:
		return OnQueue
	case request.HasLink(semconv.LinkCandidate) || fault.FromEtcd() || fault == failure.CacheNotReady:
		return OnStorage
	case hasAccount && kube.Method(verb) == "GET": // whose wait for etcd would have been annotated, unlike a write's
	case request.Str(semconv.FailedWebhook) != "" && looksLikeTimeout(self):
		return OnWebhook
	case len(request.Stalls()) > 0 || request.HasLink(semconv.LinkStall):
		return OnStorage
	}
	if verb == "list" {
		return OnListing
	}
	return OnOther
}

var kindOfActivity = map[string]Spent{
	semconv.ActivityQueue: OnQueue, semconv.ActivityAuthentication: OnAuthentication, semconv.ActivityAuthorization: OnAuthorization,
	semconv.ActivityRequestRead: OnRequestRead, semconv.ActivityAdmission: OnAdmission, semconv.ActivityWebhook: OnWebhook,
	semconv.ActivityKMS: OnKMS, semconv.ActivityCache: OnStorage, semconv.ActivityStorage: OnStorage,
	semconv.ActivityAggregatedAPI: OnAggregatedAPI, semconv.ActivityResponse: OnResponse, semconv.ActivityCompute: OnCompute,
	semconv.ActivityAudit: OnAudit,
}

func kindOfTime(n *spantree.Node) Spent {
	verb := n.Str(semconv.K8sVerb)
	switch kind := kindOfActivity[n.Activity()]; {
	case kind == OnStorage && !n.IsStorage() && callsOut(n):
		return OnOther
	case n.IsStorage(), kind != OnWebhook && kind != OnKMS && n.HasLink(semconv.LinkCandidate):
		return OnStorage
	case n.Trace().Role != kube.Handler:
		return kind
	case verb == "list" || n.Str(semconv.Operation) == "WatchList":
		return OnListing
	case len(n.Children) == 0 && (verb == "get" || n.Duration() > Second):
		return OnStorage // a handler prints no step when storage returns an error
	}
	return OnOther
}

func callsOut(n *spantree.Node) bool {
	return n != nil && (kube.CallsOut(n.Str(semconv.K8sResource)) || callsOut(n.Parent))
}

// looksLikeTimeout reports a wait of whole seconds and a little more, as a webhook's time-out gives.
func looksLikeTimeout(wait int64) bool {
	const littleMore = 100 * Millisecond
	return wait >= Second && wait%Second < littleMore
}

// IsSlowTime reports a trace whose time adds to the control plane's slow time. A call that etcd refused at once is logged, but was not slow.
func IsSlowTime(root *spantree.Node) bool {
	isRefusedAtOnce := root.Failed() && root.Duration() < kube.SlowCall
	return root.CountsAsSlowTime() && !isRefusedAtOnce && !attr.Bool(root.Resource, semconv.Bystander)
}

// Share is a part of one trace's time, as a row of "Where the slow time went" names it.
type Share struct {
	Name, Meaning string
	// Webhook is the one that was waited for, if any.
	Webhook string
	// Count is 0 if another share of the trace counts the same call, and else 1.
	Count, Time int64
}

// EachNamedShare divides a trace's time, for the report's table and for the summary trace alike.
func EachNamedShare(root *spantree.Node, visit func(Share)) {
	EachShare(root, func(n *spantree.Node, kind Spent, self int64) { visit(shareOf(n, kind, self)) })
}

func shareOf(n *spantree.Node, kind Spent, self int64) Share {
	s := Share{Name: n.LoggedName(), Meaning: n.Meaning(), Webhook: Clip(WebhookOf(n)), Count: 1, Time: self}
	switch {
	case s.Webhook != "":
		s.Name, s.Meaning = "webhook "+s.Webhook, "waiting for the webhook"
		if n.Kind != semconv.KindStep && len(n.Children) > 0 {
			s.Count = 0 // its step counts the call
		}
	case n.IsStorage():
		s.Name = n.Service + ": " + s.Name
	case n.HasLink(semconv.LinkCandidate) && kind == OnStorage:
		s.Name, s.Meaning = "etcd, linked but not joined", "waiting for etcd work that fits several requests"
	case n.Kind == semconv.KindRequest && kind == BeforeHandler:
		s.Name, s.Meaning = "before the handler", "authentication, authorization or queueing"
	case strings.HasPrefix(s.Name, "Txn call "): // which Kubernetes logs as completed, succeeded or failed
		s.Name, s.Meaning = "Txn call", "writing the object to storage"
	}
	if s.Meaning == "" && kind == OnStorage && !n.IsEtcd() {
		s.Meaning = "waiting for storage, beyond what etcd logged"
	} else if s.Meaning == "" && n.Kind != semconv.KindStep {
		s.Meaning = "not covered by any logged step"
	}
	s.Name = Clip(s.Name)
	return s
}
