package fact

import (
	"strings"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// ShortestLogged is the least that any component logs as slow. Maintenance that is briefer can hold up nothing that is logged.
const ShortestLogged = 100 * Millisecond

// IsSlowTime reports a trace whose time adds to the control plane's slow time. A call that etcd refused at once is logged, but was not slow.
func IsSlowTime(root *spantree.Node) bool {
	isRefusedAtOnce := root.Failed() && root.Duration() < ShortestLogged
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
