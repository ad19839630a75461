package join

import (
	"cmp"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// slowRequest is the duration from which a request is a trace even without a block.
const slowRequest = 500 * stamp.Millisecond

// apiTree is one tree of the API server's side, on its way to becoming a trace.
type apiTree struct {
	layout.Subject
	top *layout.Span
	// handler is the request's main block, if it has one.
	handler *layout.Span
	id      layout.TraceID
	arrived int64
	due     bool
	// owner is the tree that this one has gone under, if it has.
	owner        *apiTree
	pendingLinks []pendingLink
}

// pendingLink is a link that waits for its target's trace id.
type pendingLink struct {
	from, to *layout.Span
	target   *apiTree
	linkType string
}

func newAPITree(top *layout.Span, arrived int64) *apiTree {
	var buffer [16]record.Field
	u := &apiTree{top: top, arrived: arrived, Subject: top.Subject(top.Fields(buffer[:0]))}
	if top.Role == kube.Handler {
		u.handler = top
	}
	return u
}

func (u *apiTree) main() *layout.Span { return cmp.Or(u.handler, u.top) }

func (u *apiTree) absorbed() bool { return u.owner != nil }

// outermost returns the tree that u is now a part of, which may be u.
func (u *apiTree) outermost() *apiTree {
	for u.absorbed() {
		u = u.owner
	}
	return u
}

func (u *apiTree) isRequest() bool { return u.top.Kind == layout.Request }

// makesNoTrace reports a request that is quick or a stream. It still competes for storage calls.
func (u *apiTree) makesNoTrace() bool {
	uninteresting := u.LongRunning || u.top.Duration() < slowRequest
	return u.isRequest() && len(u.top.Children) == 0 && uninteresting
}

// leavesAsTrace reports whether this Settle will hand the tree over.
func (u *apiTree) leavesAsTrace() bool { return u.due && !u.makesNoTrace() }

// isPart reports a block that belongs in a handler's but was logged apart from it.
func (u *apiTree) isPart() bool {
	role := u.top.Role
	runsInHandler := role.IsStorage() || role.IsWebhook() || role == kube.KMS || role == kube.Serialize
	return runsInHandler && !u.Internal
}

func (u *apiTree) absorb(other *apiTree) {
	other.owner = u
	u.arrived = max(u.arrived, other.arrived)
	u.pendingLinks = append(u.pendingLinks, other.pendingLinks...)
	u.AuditID = cmp.Or(u.AuditID, other.AuditID)
	u.due = u.due && other.due
}

// linkTo links two trees that cannot be one. Both must then leave together, so that the ids hold.
func (u *apiTree) linkTo(target *apiTree, linkType string) {
	u.due, target.due = true, true
	u.pendingLinks = append(u.pendingLinks, pendingLink{u.top, target.main(), target, linkType})
}
