// Package join puts records together into traces, in a moving window of time.
//
// Records come in roughly the order of their ends. At each Settle the engine:
//
//  1. merges etcd's three records of one call;
//  2. puts blocks under their requests, and blocks logged apart under their handlers;
//  3. marks requests with the failure lines that belong to them;
//  4. matches storage calls to the waits in those requests;
//  5. links to stalls, and hands over the traces that are due.
//
// Everything held takes part as a rival, but only what is due is decided.
package join

import (
	"cmp"
	"math"
	"slices"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// maxReadRounds bounds the read rounds that are kept as targets of links, when lines come far faster than they were written.
const maxReadRounds = 1 << 14

// Counts says what became of the records.
type Counts struct {
	Duplicates int
	// Calls counts the storage calls that a request could have waited for.
	Calls, Joined, Linked int
	// Parts counts storage and webhook blocks that were logged apart.
	Parts, PartsJoined int
	// RepeatedIDs counts the traces whose audit id an earlier one had.
	RepeatedIDs int
	// Unplaced counts the failure lines that fit no logged request.
	Unplaced      int
	FirstUnplaced *record.Record
}

// Item is a record that is ready for the engine.
type Item struct {
	Record  *record.Record
	tree    *apiTree
	call    *call
	arrived int64
}

// Prepare does the work on a record that needs no other. It is safe for concurrent use.
func Prepare(r *record.Record, arrived int64) Item {
	item := Item{Record: r, arrived: arrived}
	switch r.Kind {
	case record.KindBlock:
		item.tree = newAPITree(layout.Block(r), arrived)
	case record.KindAudit, record.KindRequestLine:
		item.tree = newAPITree(layout.Of(r, layout.Request), arrived)
	case record.KindEtcdTrace, record.KindEtcdWarning, record.KindEtcdStats:
		item.call = newCall(r, etcdlog.Describe(r), arrived)
	case record.KindSQL:
		item.call = newCall(r, r.SQL.Call(), arrived)
	}
	return item
}

// AuditID returns that of the request whose end the item shows, or "".
func (i Item) AuditID() string {
	if i.tree == nil || i.tree.top.Kind != layout.Request && i.tree.top.Role != kube.Handler {
		return ""
	}
	return i.tree.AuditID
}

// Alone makes a trace of a request that was never answered. Nothing is joined to it, since any call at all would fit in its time.
func Alone(r *record.Record) layout.Tree {
	id, isUUID := parseUUID(r.Request.AuditID)
	if !isUUID {
		id = hashedTraceID(r)
	}
	return layout.Tree{ID: id, Root: layout.Of(r, layout.Request)}
}

// Engine joins the records of one cluster.
type Engine struct {
	Counts Counts
	// Residual holds offsets between pairs of logs that moving either could not remove.
	Residual map[clock.Pair]int64
	// Admitted, if set, is told of each record that is not a copy of another.
	Admitted func(*record.Record)
	// Unplaced, if set, is told of each failure line that fits no request with a span.
	Unplaced func(*record.Record)

	inbox      []Item
	seen       recentSet
	trees      []*apiTree
	calls      []*call
	failures   []Item
	stalls     stallTracker
	readRounds []*call
	auditIDs   recentSet
	matcher    callMatcher
}

// Add takes an item.
func (e *Engine) Add(item Item) { e.inbox = append(e.inbox, item) }

// Held is the number of records and traces in the window.
func (e *Engine) Held() int { return len(e.inbox) + len(e.trees) + len(e.calls) + len(e.failures) }

// Preview returns the calls and stalls that are still held, as the traces that they would be if nothing more came. They stay held.
func (e *Engine) Preview() (trees []layout.Tree) {
	// mostCalls bounds the work. The latest are those that a diagnosis has not seen yet.
	const mostCalls = 2048
	for _, c := range e.calls[max(len(e.calls)-mostCalls, 0):] {
		trees = append(trees, layout.Tree{ID: hashedTraceID(c.Record), Root: &c.Span})
	}
	for _, s := range e.stalls.open {
		if s.repeats() && s.isWorthASpan() {
			trees = append(trees, layout.Tree{ID: hashedTraceID(s.Record), Root: &s.Span})
		}
	}
	return trees
}

// Settle decides what is due, and returns those traces in order of start.
func (e *Engine) Settle(h Horizon) []layout.Tree {
	callsBefore := len(e.calls)
	e.admit(&h)
	if len(e.calls) > callsBefore {
		e.calls = mergeCalls(e.calls)
	}
	e.stalls.closeQuiet(&h)
	for _, u := range e.trees {
		u.due = h.requestDue(u.top.End, u.arrived)
	}
	e.bindRequests()
	e.attachParts()
	e.markFailures(&h)
	e.trees = slices.DeleteFunc(e.trees, (*apiTree).absorbed)
	slices.SortStableFunc(e.trees, func(a, b *apiTree) int { return cmp.Compare(a.top.Start, b.top.Start) })
	e.nameTraces()
	e.matcher.match(e)
	return e.release(&h)
}

// release takes what is due out of the window.
func (e *Engine) release(h *Horizon) []layout.Tree {
	links := e.newLinker()
	done := e.releaseCalls(h, links)
	done = append(done, e.releaseRequests(links)...)
	done = append(done, e.stalls.release(h)...)
	e.readRounds = slices.DeleteFunc(e.readRounds, func(round *call) bool { return h.forgotten(round.End, round.arrived) })
	e.readRounds = slices.Delete(e.readRounds, 0, max(len(e.readRounds)-maxReadRounds, 0))
	slices.SortFunc(done, func(a, b layout.Tree) int {
		if a.Root.Start != b.Root.Start {
			return cmp.Compare(a.Root.Start, b.Root.Start)
		}
		return cmp.Compare(a.Root.Record.ID, b.Root.Record.ID)
	})
	return done
}

// releaseCalls drops the calls that have gone under a request, and returns the due ones as traces of their own.
func (e *Engine) releaseCalls(h *Horizon, links *linker) (done []layout.Tree) {
	e.calls = slices.DeleteFunc(e.calls, func(c *call) bool {
		mustWait := c.awaited || !h.callDue(c.End, c.arrived)
		c.awaited = false
		if c.state != joined && mustWait {
			return false
		}
		links.linkCall(c)
		e.Counts.addCall(c)
		if c.state != joined {
			done = append(done, layout.Tree{ID: hashedTraceID(c.Record), Root: &c.Span})
		}
		if c.isReadRound() {
			e.readRounds = append(e.readRounds, c)
		}
		return true
	})
	return done
}

func (n *Counts) addCall(c *call) {
	if c.joinable() {
		n.Calls++
	}
	switch c.state {
	case joined:
		n.Joined++
	case linked:
		n.Linked++
	}
}

func (e *Engine) releaseRequests(links *linker) (done []layout.Tree) {
	e.trees = slices.DeleteFunc(e.trees, func(u *apiTree) bool {
		if u.leavesAsTrace() {
			links.linkRequest(u)
			layout.AddLayers(u.top, &u.Subject)
			done = append(done, layout.Tree{ID: u.id, Root: u.top})
			if u.isPart() {
				e.Counts.Parts++
			}
		}
		return u.due
	})
	return done
}

// Window is how long after a call to storage the request that waited for it may end:
// the API server's time-out, with slack.
const Window = 65 * stamp.Second

// Horizon says what is due to be decided. Its first three fields are arrivals, on the caller's clock.
type Horizon struct {
	// Admit keeps records that arrived later out of the join, since a fuller copy may still come.
	Admit int64
	// Requests and stalls are due if they arrived by then.
	Requests int64
	// Calls that no request has claimed are due if they arrived by then.
	Calls int64
	// LogsReached is the time in the logs that every API server has passed. A call
	// that ended a Window before it is due as early as a request, since none can still claim it.
	LogsReached int64
	// Passed, if not 0, is a time in the logs that every one of them has passed. What ended long
	// enough before it is due at once, so that a backlog, which comes faster than it was written, is not all held.
	Passed int64
	// Final says that no further record will come.
	Final bool
}

// EndOfInput is the horizon at which everything is due.
var EndOfInput = Horizon{Admit: math.MaxInt64, Requests: math.MaxInt64, Calls: math.MaxInt64, Final: true}

func (h *Horizon) hasPassed(at int64) bool { return h.Passed != 0 && at <= h.Passed }

func (h *Horizon) requestDue(end, arrived int64) bool {
	return arrived <= h.Requests || h.hasPassed(end+Window)
}

func (h *Horizon) callDue(end, arrived int64) bool {
	pastAllRequests := end+Window <= h.LogsReached
	return arrived <= h.Calls || arrived <= h.Requests && pastAllRequests || h.hasPassed(end+2*Window)
}

// forgotten reports whether nothing that is still to come can have waited through a stall or a read round.
func (h *Horizon) forgotten(end, arrived int64) bool {
	return arrived+2*Window <= h.Requests || h.hasPassed(end+3*Window)
}
