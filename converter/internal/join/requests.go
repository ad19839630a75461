package join

import (
	"cmp"
	"slices"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/semconv"
)

const (
	// overrun is how far a request is stretched to hold a handler that noticed its time-out late.
	overrun = 250 * stamp.Millisecond
	// nearby is how many neighbours in time are tried for one record.
	nearby = 12
)

// bindRequests merges each request line into its audit event, and puts each handler's block under its request.
func (e *Engine) bindRequests() {
	if !slices.ContainsFunc(e.trees, (*apiTree).isRequest) {
		return
	}
	isAudit := func(u *apiTree) bool { return u.top.Record.Kind == record.KindAudit && u.top.Notes() == nil }
	isLine := func(u *apiTree) bool { return u.top.Record.Kind == record.KindRequestLine }
	e.pairRequests(isAudit, isLine, func(audit, line *apiTree, _ string) {
		if len(line.top.Children) == 0 {
			audit.top.Note().Merged = line.top.Record
			audit.absorb(line)
		} else if len(audit.top.Children) == 0 { // the line came first, and already has its block
			line.top.Note().Merged = audit.top.Record
			line.absorb(audit)
		}
	})
	isFree := func(u *apiTree) bool { return u.isRequest() && u.handler == nil }
	isHandler := func(u *apiTree) bool { return u.top.Role == kube.Handler }
	e.pairRequests(isFree, isHandler, func(request, block *apiTree, evidence string) {
		if request.hold(block.top, evidence) {
			request.handler = block.top
			request.absorb(block)
		} else if !request.makesNoTrace() {
			block.linkTo(request, semconv.LinkOutlived)
		}
	})
}

// hold puts a block under the tree's request span.
func (u *apiTree) hold(block *layout.Span, evidence string) bool {
	request := u.top
	if !layout.Insert(request, block) {
		start, end := request.Start, request.End
		if block.End > end+overrun || block.Start < start-overrun {
			return false
		}
		request.Start, request.End = min(start, block.Start), max(end, block.End)
		if !layout.Insert(request, block) {
			request.Start, request.End = start, end
			return false
		}
		request.Estimated = true
	}
	block.Note().Evidence = evidence
	return true
}

// pairRequests matches records of the same request, of which one is to become part of
// the other: by audit id, or by path and time where either has no id.
func (e *Engine) pairRequests(isWhole, isPart func(*apiTree) bool, join func(whole, part *apiTree, evidence string)) {
	const byID, byPath = 0, 1
	// A request line's start is its print time less its latency, which a busy process can make late.
	const late = 100 * stamp.Millisecond
	var wholes timeIndex
	var parts []*apiTree
	for i, u := range e.trees {
		switch {
		case u.absorbed():
		case isWhole(u):
			wholes.put(keyOf(byID, u.AuditID), u.top.Start, i)
			wholes.put(keyOf(byPath, u.Path), u.top.Start, i)
		case isPart(u):
			parts = append(parts, u)
		}
	}
	wholes.sort()
	var m matching
	m.solve(len(parts), func(i int) {
		part := parts[i]
		for _, key := range []uint64{keyOf(byID, part.AuditID), keyOf(byPath, part.Path)} {
			for _, entry := range wholes.before(key, part.top.Start+late, 2*nearby) {
				if cost, ok := sameRequestCost(e.trees[entry.id], part); ok {
					m.offer(entry.id, cost)
				}
			}
		}
	})
	doubtful := m.doubts(never, always)
	for i, part := range parts {
		p, ok := m.choice(i)
		if !ok {
			continue
		}
		switch whole := e.trees[p.slot]; {
		case part.AuditID != "" && whole.AuditID != "":
			join(whole, part, semconv.JoinAuditID)
		case !whole.due && !part.due:
		case !doubtful[i]:
			join(whole, part, semconv.JoinKeyAndTime)
		default:
			part.linkCandidates(m.candidates(i), e.trees)
		}
	}
}

func sameRequestCost(whole, part *apiTree) (float64, bool) {
	const earliestLead = -5 * stamp.Millisecond
	lead, lag := part.top.Start-whole.top.Start, whole.top.End-part.top.End
	cost := spread(stamp.Abs(lead), 2*stamp.Millisecond) + spread(stamp.Abs(lag), stamp.Millisecond)
	if part.top.Start > whole.top.End {
		return 0, false
	}
	if part.AuditID != "" && whole.AuditID != "" {
		return cost, part.AuditID == whole.AuditID
	}
	sameTarget := whole.Path == part.Path && kube.Method(whole.Verb) == kube.Method(part.Verb)
	return cost, sameTarget && lead > earliestLead && stamp.Abs(lag) < overrun
}

func (u *apiTree) linkCandidates(candidates []pair, slotOwners []*apiTree) {
	for _, p := range candidates {
		if target := slotOwners[p.slot]; p.cost <= candidates[0].cost+linkRange && !target.makesNoTrace() {
			u.linkTo(target, semconv.LinkCandidate)
			target.pendingLinks = append(target.pendingLinks, pendingLink{target.main(), u.top, u, semconv.LinkCandidate})
		}
	}
}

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
	uninteresting := u.LongRunning || u.top.Duration() < kube.SlowRequest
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
