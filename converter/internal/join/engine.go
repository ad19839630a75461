// Package join puts records together into traces, in a moving window of time.
//
// Records come in roughly the order of their ends. At each Settle the engine:
//
//  1. merges etcd's three records of one request;
//  2. puts blocks under their requests, and blocks logged apart under their handlers;
//  3. marks requests with the failure lines that belong to them;
//  4. matches etcd's work to the waits in those requests;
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
)

// Window is how long after etcd's work the request that waited for it may end:
// the API server's time-out, with slack.
const Window = 65 * stamp.Second

// Horizon says what is due. Ends are log times; arrivals are on the caller's clock.
type Horizon struct {
	// Admit keeps records that end later waiting, since a fuller copy may still come.
	Admit int64
	// A request is due once it is at or before both of these.
	RequestEnd, RequestArrival int64
	// Work that no request has claimed must also be at or before one of these.
	WorkEnd, WorkArrival int64
}

// Everything is the horizon at the end of the input.
var Everything = Horizon{math.MaxInt64, math.MaxInt64, math.MaxInt64, math.MaxInt64, math.MaxInt64}

func (h *Horizon) requestDue(end, arrived int64) bool {
	return end <= h.RequestEnd && arrived <= h.RequestArrival
}

func (h *Horizon) workDue(end, arrived int64) bool {
	return h.requestDue(end, arrived) && (end <= h.WorkEnd || arrived <= h.WorkArrival)
}

// Counts says what became of the records.
type Counts struct {
	Duplicates int
	// Work counts the etcd spans that a request could have waited for.
	Work, Joined, Linked int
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
	record  *record.Record
	unit    *unit
	work    *work
	arrived int64
}

// Prepare does the work on a record that needs no other. It is safe for concurrent use.
func Prepare(r *record.Record, arrived int64) Item {
	item := Item{record: r, arrived: arrived}
	switch r.Kind {
	case record.KindBlock:
		item.unit = newUnit(layout.Block(r), arrived)
	case record.KindAudit, record.KindRequestLine:
		item.unit = newUnit(layout.Of(r, layout.Request), arrived)
	case record.KindEtcdTrace, record.KindEtcdWarning, record.KindEtcdStats:
		item.work = newWork(r, etcdlog.Describe(r), arrived)
	case record.KindEvent:
	}
	return item
}

// Record returns the item's record.
func (i Item) Record() *record.Record { return i.record }

// Engine joins the records of one cluster.
type Engine struct {
	Counts Counts
	// Residual holds offsets between pairs of logs that moving either could not remove.
	Residual map[clock.Pair]int64
	// Admitted, if set, is told of each record that is not a copy of another.
	Admitted func(*record.Record)

	inbox    []Item
	seen     recentSet
	units    []*unit
	works    []*work
	failures []Item
	stalls   stallTracker
	rounds   []*work
	auditIDs recentSet
	etcd     etcdMatcher
}

// Add takes an item.
func (e *Engine) Add(item Item) { e.inbox = append(e.inbox, item) }

// Held is the number of records and traces in the window.
func (e *Engine) Held() int { return len(e.inbox) + len(e.units) + len(e.works) + len(e.failures) }

// Settle returns the traces that are due, in order of start.
func (e *Engine) Settle(h Horizon) []layout.Tree {
	if e.admit(&h) {
		e.works = mergeWork(e.works)
	}
	e.stalls.closeQuiet(&h)
	for _, u := range e.units {
		u.due = h.requestDue(u.top.End, u.arrived)
	}
	e.bindRequests()
	e.attachParts()
	e.markFailures(&h)
	e.units = slices.DeleteFunc(e.units, func(u *unit) bool { return u.absorbed })
	slices.SortStableFunc(e.units, func(a, b *unit) int { return cmp.Compare(a.top.Start, b.top.Start) })
	e.nameTraces()
	e.etcd.match(e)
	return e.release(&h)
}

// admit moves records from the inbox into the window, one copy of each. It reports whether any was etcd's.
func (e *Engine) admit(h *Horizon) (etcd bool) {
	slices.SortFunc(e.inbox, func(a, b Item) int {
		x, y := a.record, b.record
		if x.ID != y.ID {
			return cmp.Compare(x.ID, y.ID)
		}
		return cmp.Or(y.Fullness()-x.Fullness(), cmp.Compare(x.Origin.Path, y.Origin.Path), x.Line-y.Line, cmp.Compare(x.Origin.Given, y.Origin.Given))
	})
	before := len(e.inbox)
	e.inbox = slices.CompactFunc(e.inbox, func(a, b Item) bool { return a.record.ID == b.record.ID })
	e.inbox = dropCutCopies(e.inbox)
	e.Counts.Duplicates += before - len(e.inbox)
	slices.SortFunc(e.inbox, func(a, b Item) int {
		if x, y := a.record.End(), b.record.End(); x != y {
			return cmp.Compare(x, y)
		}
		return cmp.Or(a.record.Line-b.record.Line, cmp.Compare(a.record.ID, b.record.ID))
	})
	n := 0
	for ; n < len(e.inbox) && e.inbox[n].record.End() <= h.Admit; n++ {
		item := e.inbox[n]
		if e.seen.add(item.record.ID, recentRecords) {
			e.Counts.Duplicates++
			continue
		}
		if e.Admitted != nil {
			e.Admitted(item.record)
		}
		switch {
		case item.unit != nil:
			e.units = append(e.units, item.unit)
		case item.work != nil:
			e.works, etcd = append(e.works, item.work), true
		case item.record.Event.Type == record.RequestTimeout || item.record.Event.Type == record.WebhookFailed:
			e.failures = append(e.failures, item)
		default:
			e.stalls.add(item.record, item.arrived)
		}
	}
	e.inbox = slices.Delete(e.inbox, 0, n)
	return etcd
}

// dropCutCopies removes blocks whose header was cut, and so has another id, if a whole copy is there.
func dropCutCopies(items []Item) []Item {
	isCut := func(i Item) bool { return i.record.Block != nil && i.record.Incomplete }
	if !slices.ContainsFunc(items, isCut) {
		return items
	}
	whole := map[[2]string]int64{}
	for _, i := range items {
		if b := i.record.Block; b != nil && !i.record.Incomplete {
			whole[[2]string{b.LogID, b.Name}] = i.record.Start
		}
	}
	return slices.DeleteFunc(items, func(i Item) bool {
		if !isCut(i) {
			return false
		}
		start, ok := whole[[2]string{i.record.Block.LogID, i.record.Block.Name}]
		return ok && stamp.Abs(start-i.record.Start) < 50*stamp.Millisecond
	})
}

// release takes what is due out of the window.
func (e *Engine) release(h *Horizon) []layout.Tree {
	var trees []layout.Tree
	links := e.newLinker()
	e.works = slices.DeleteFunc(e.works, func(w *work) bool {
		if !w.joined && (w.wanted || !h.workDue(w.End, w.arrived)) {
			return false
		}
		links.linkWork(w)
		if w.joinable() {
			e.Counts.Work++
		}
		if w.joined {
			e.Counts.Joined++
			return true
		}
		if w.linked {
			e.Counts.Linked++
		}
		if w.isReadRound() {
			e.rounds = append(e.rounds, w)
		}
		trees = append(trees, layout.Tree{ID: hashedTraceID(w.Record), Root: &w.Span})
		return true
	})
	e.units = slices.DeleteFunc(e.units, func(u *unit) bool {
		if u.due && !u.shadow() {
			links.linkRequest(u)
			trees = append(trees, layout.Tree{ID: u.id, Root: u.top})
			if u.isPart() {
				e.Counts.Parts++
			}
		}
		return u.due
	})
	trees = e.stalls.release(h, trees)
	e.rounds = slices.DeleteFunc(e.rounds, func(w *work) bool { return h.forgotten(w.End, w.arrived) })
	slices.SortFunc(trees, func(a, b layout.Tree) int {
		if a.Root.Start != b.Root.Start {
			return cmp.Compare(a.Root.Start, b.Root.Start)
		}
		return cmp.Compare(a.Root.Record.ID, b.Root.Record.ID)
	})
	return trees
}

// forgotten reports whether nothing that is still to come can overlap a trace that has left.
func (h *Horizon) forgotten(end, arrived int64) bool {
	return h.workDue(end+2*Window, arrived) && (arrived == 0 || arrived+Window <= h.RequestArrival)
}
