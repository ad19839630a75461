package spantree

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/semconv"
)

// Trace classifies a trace or a nested trace by its logged name.
func (n *Node) Trace() kube.TraceName { return kube.ParseTraceName(n.Str(semconv.Operation)) }

// LoggedName is the span's name, even in a stored file whose steps were renamed for their work.
func (n *Node) LoggedName() string { return cmp.Or(n.Str(semconv.LoggedName), n.Name()) }

// IsOfIncidentTrace reports the root of an incident's trace, a copy under it, or a frame of a summary.
func IsOfIncidentTrace(span ptrace.Span) bool {
	return attr.Bool(span.Attributes(), semconv.Copy) || attr.Str(span.Attributes(), semconv.Kind) == semconv.KindIncident
}

// Step describes a step. It reports false for other spans, and for steps that we do not know.
func (n *Node) Step() (kube.Step, bool) {
	if n.Kind != semconv.KindStep || n.Parent == nil {
		return kube.Step{}, false
	}
	if n.Parent.Str(semconv.K8sVerb) == "deletecollection" {
		return kube.LookUpStep(kube.DeleteCollection, n.LoggedName())
	}
	return kube.LookUpStep(n.Parent.Trace().Base, n.LoggedName())
}

// Activity says what the span's own time was spent on.
func (n *Node) Activity() string { return n.Str(semconv.Activity) }

// PlainName names a step or a layer for its work, since Kubernetes names a step for what comes after it.
func (n *Node) PlainName() string {
	switch layer := kube.LayerNamed(n.LoggedName()); {
	case n.Kind == semconv.KindStep:
		return cmp.Or(n.Meaning(), n.Name())
	case n.Kind != semconv.KindLayer || layer == nil || layer == kube.ForwardedLayer: // whose name has its group
		return n.Name()
	case layer.Activity == semconv.ActivityWebhook:
		return "waiting for " + layer.Name
	default:
		name, _, _ := strings.Cut(layer.Meaning, ",")
		return name
	}
}

// Root returns the top of the span's tree.
func (n *Node) Root() *Node {
	for n.Parent != nil {
		n = n.Parent
	}
	return n
}

// Stalls returns the events that tell of the stalls that the span waited through.
func (n *Node) Stalls() (events []ptrace.SpanEvent) {
	for _, event := range n.Events().All() {
		if attr.Str(event.Attributes(), semconv.Kind) == semconv.KindStall {
			events = append(events, event)
		}
	}
	return events
}

// IsSharedWork reports work in storage that is no call of its own: a round of agreement for reads, a replica's apply, or kine's background work.
func (n *Node) IsSharedWork() bool {
	isBackground := n.Service == attr.Kine && n.Span.Kind() != ptrace.SpanKindServer
	return isBackground || n.Str(semconv.Operation) == kube.ReadRound || n.Bool(semconv.EtcdReplica)
}

// IsEtcdRead reports a call that only reads. Without a trace record, only the name has the operation.
func (n *Node) IsEtcdRead() bool {
	operation, _, _ := strings.Cut(n.Name(), " ")
	return n.IsEtcd() && operation == "range"
}

// CountsAsSlowTime reports whether a root's time adds to the total. Stalls, shared work, and
// work that is only linked to its requests overlap what waited for them; streams are not slow.
func (n *Node) CountsAsSlowTime() bool {
	if n.Kind == semconv.KindStall || n.isAdded() || n.Bool(semconv.LongRunning) || n.IsSharedWork() {
		return false
	}
	isLinked := n.HasLink(semconv.LinkCandidate) || n.HasLink(semconv.LinkOutlived)
	return !isLinked || n.Str(semconv.K8sVerb) != ""
}

// Meaning says in plain words what the span's time was spent on, or "".
func (n *Node) Meaning() string {
	switch {
	case n.Kind == semconv.KindStep:
		step, _ := n.Step()
		return step.Meaning
	case n.Kind == semconv.KindIncident:
		return n.Str(semconv.VerdictSummary)
	case n.Kind == semconv.KindSummary:
		return n.Str(semconv.About)
	case n.Kind == semconv.KindStall:
		return kube.Stalls[n.Str(semconv.StallType)].Meaning
	case n.Kind == semconv.KindLayer && kube.LayerNamed(n.LoggedName()) != nil:
		return kube.LayerNamed(n.LoggedName()).Meaning
	case n.Service == attr.Kine:
		return "one statement in the SQL database"
	case n.Bool(semconv.LongRunning):
		return "a stream, which is long by design"
	case n.Bool(semconv.EtcdReplica):
		return "applying a write that another member served"
	case n.Str(semconv.Operation) == kube.ReadRound:
		return "one round of agreement, shared by all waiting reads"
	case n.IsEtcd() && n.Failed() && len(n.Children) == 0:
		return "a call that failed, of which etcd logs no steps"
	case len(n.Children) > 0:
		return ""
	}
	switch role := n.Trace().Role; {
	case role.IsWebhook():
		return "waiting for the webhook, which gave no answer"
	case role == kube.KMS:
		return "waiting for the KMS plugin"
	case role == kube.StorageList:
		return "reading the list from etcd and decoding it"
	case role.IsStorage():
		return "waiting for etcd or the watch cache"
	case role == kube.Serialize:
		return "encoding and sending the response"
	}
	return ""
}

// IsAdded reports a span that --explain added: a cause, or a part of an incident's trace.
func IsAdded(span ptrace.Span) bool {
	return IsOfIncidentTrace(span) || attr.Str(span.Attributes(), semconv.Kind) == semconv.KindCause
}

// isAdded leaves out the copies in an incident's trace, which become roots once that trace's own root is gone.
func (n *Node) isAdded() bool { return n.Kind == semconv.KindCause || n.IsOverview() }

// IsOverview reports the root of an incident's trace, or a frame of a summary. Neither stands for a record in a log.
func (n *Node) IsOverview() bool {
	return n.Kind == semconv.KindIncident || n.Kind == semconv.KindSummary
}
