package join

import (
	"cmp"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/semconv"
)

const (
	// slowRequest is the duration from which a request is a trace even without a block.
	slowRequest = 500 * stamp.Millisecond
	// overrun is how far a request is stretched to hold a handler that noticed its time-out late.
	overrun = 250 * stamp.Millisecond
	// nearby is how many neighbours in time are tried for one record.
	nearby = 12
)

// unit is one tree of the API server's side, on its way to becoming a trace.
type unit struct {
	layout.Subject
	top *layout.Span
	// handler is the request's main block, if it has one.
	handler *layout.Span
	id      layout.TraceID
	arrived int64
	due     bool
	// absorbed is set once the tree has gone under owner.
	absorbed  bool
	owner     *unit
	unitLinks []unitLink
}

// unitLink is a link that waits for its target's trace id.
type unitLink struct {
	from, to *layout.Span
	target   *unit
	linkType string
}

func newUnit(top *layout.Span, arrived int64) *unit {
	var buffer [16]record.Field
	u := &unit{top: top, arrived: arrived, Subject: top.Subject(top.Fields(buffer[:0]))}
	if top.Role == kube.Handler {
		u.handler = top
	}
	return u
}

func (u *unit) main() *layout.Span { return cmp.Or(u.handler, u.top) }

func (u *unit) current() *unit {
	for u.absorbed {
		u = u.owner
	}
	return u
}

func (u *unit) isRequest() bool { return u.top.Kind == layout.Request }

// shadow reports a request that makes no trace, being quick or a stream. It still competes for etcd's work.
func (u *unit) shadow() bool {
	return u.isRequest() && len(u.top.Children) == 0 && (u.LongRunning || u.top.Duration() < slowRequest)
}

// isPart reports a block that belongs in a handler's but was logged apart from it.
func (u *unit) isPart() bool {
	role := u.top.Role
	return !u.Internal && (role.IsStorage() || role.IsWebhook() || role == kube.Serialize)
}

func (u *unit) absorb(other *unit) {
	other.absorbed, other.owner = true, u
	u.arrived, u.unitLinks = max(u.arrived, other.arrived), append(u.unitLinks, other.unitLinks...)
	u.AuditID = cmp.Or(u.AuditID, other.AuditID)
	u.due = u.due && (other.due || other.top.End <= u.top.End && other.arrived == 0)
}

// linkTo links two trees that cannot be one. Both must then leave together, so that the ids hold.
func (u *unit) linkTo(target *unit, linkType string) {
	u.due, target.due = true, true
	u.unitLinks = append(u.unitLinks, unitLink{u.top, target.main(), target, linkType})
}

// bindRequests merges each request line into its audit event, and puts each handler's block under its request.
func (e *Engine) bindRequests() {
	if !e.holdsRequests() {
		return
	}
	isAudit := func(u *unit) bool { return u.top.Record.Kind == record.KindAudit && u.top.Notes() == nil }
	isLine := func(u *unit) bool { return u.top.Record.Kind == record.KindRequestLine }
	e.pairRequests(isAudit, isLine, func(audit, line *unit, _ string) {
		if len(line.top.Children) == 0 {
			audit.top.Note().Merged = line.top.Record
			audit.absorb(line)
		} else if len(audit.top.Children) == 0 { // live, where the line may have come first
			line.top.Note().Merged = audit.top.Record
			line.absorb(audit)
		}
	})
	isFree := func(u *unit) bool { return u.isRequest() && u.handler == nil }
	isHandler := func(u *unit) bool { return u.top.Role == kube.Handler }
	e.pairRequests(isFree, isHandler, func(request, block *unit, evidence string) {
		if request.hold(block.top, evidence) {
			request.handler = block.top
			request.absorb(block)
		} else if !request.shadow() {
			block.linkTo(request, semconv.LinkOutlived)
		}
	})
}

func (e *Engine) holdsRequests() bool {
	for _, u := range e.units {
		if u.isRequest() {
			return true
		}
	}
	return false
}

// hold puts a block under the unit's request span.
func (u *unit) hold(block *layout.Span, evidence string) bool {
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

// pairRequests matches guests to hosts that are the same request: by audit id,
// or by path and time where either has no id.
func (e *Engine) pairRequests(isHost, isGuest func(*unit) bool, join func(host, guest *unit, evidence string)) {
	const byID, byPath = 0, 1
	// A request line's start is its print time less its latency, which a busy process can make late.
	const late = 100 * stamp.Millisecond
	var hosts shelf
	var guests []*unit
	for i, u := range e.units {
		switch {
		case u.absorbed:
		case isHost(u):
			hosts.put(keyOf(byID, u.AuditID), u.top.Start, i)
			hosts.put(keyOf(byPath, u.Path), u.top.Start, i)
		case isGuest(u):
			guests = append(guests, u)
		}
	}
	hosts.sort()
	var m matching
	m.reset()
	for _, guest := range guests {
		for _, key := range []uint64{keyOf(byID, guest.AuditID), keyOf(byPath, guest.Path)} {
			for _, entry := range hosts.before(key, guest.top.Start+late, 2*nearby) {
				host := e.units[entry.id]
				lead, lag := guest.top.Start-host.top.Start, host.top.End-guest.top.End
				cost := spread(stamp.Abs(lead), 2*stamp.Millisecond) + spread(stamp.Abs(lag), stamp.Millisecond)
				switch {
				case guest.top.Start > host.top.End:
				case guest.AuditID != "" && host.AuditID != "":
					if guest.AuditID == host.AuditID {
						m.offer(entry.id, cost)
					}
				case host.Path == guest.Path && kube.Method(host.Verb) == kube.Method(guest.Verb) &&
					lead > -5*stamp.Millisecond && stamp.Abs(lag) < overrun:
					m.offer(entry.id, cost)
				}
			}
		}
		m.next()
	}
	m.solve(len(e.units))
	doubtful := m.doubts(never, always)
	for i, guest := range guests {
		p, ok := m.choice(i)
		if !ok {
			continue
		}
		switch host := e.units[p.slot]; {
		case guest.AuditID != "" && host.AuditID != "":
			join(host, guest, semconv.JoinAuditID)
		case !host.due && !guest.due:
		case !doubtful[i]:
			join(host, guest, semconv.JoinKeyAndTime)
		default:
			e.linkCandidates(guest, m.candidates(i), func(slot int32) *unit { return e.units[slot] })
		}
	}
}

func (e *Engine) linkCandidates(u *unit, candidates []pair, owner func(slot int32) *unit) {
	for _, p := range candidates {
		if target := owner(p.slot); p.cost <= candidates[0].cost+linkRange && !target.shadow() {
			u.linkTo(target, semconv.LinkCandidate)
			target.unitLinks = append(target.unitLinks, unitLink{target.main(), u.top, u, semconv.LinkCandidate})
		}
	}
}
