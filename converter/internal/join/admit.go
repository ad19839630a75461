package join

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// admit moves records from the inbox into the window, one copy of each.
func (e *Engine) admit(h *Horizon) {
	e.dropCopies()
	slices.SortFunc(e.inbox, func(a, b Item) int {
		if x, y := a.Record.End(), b.Record.End(); x != y {
			return cmp.Compare(x, y)
		}
		return cmp.Or(a.Record.Line-b.Record.Line, cmp.Compare(a.Record.ID, b.Record.ID))
	})
	e.inbox = slices.DeleteFunc(e.inbox, func(item Item) bool {
		if item.arrived > h.Admit {
			return false
		}
		if e.seen.add(item.Record.ID, recentRecords) {
			e.Counts.Duplicates++
		} else {
			e.take(item)
		}
		return true
	})
}

func (e *Engine) take(item Item) {
	if e.Admitted != nil {
		e.Admitted(item.Record)
	}
	switch event := item.Record.Event; {
	case item.tree != nil:
		e.trees = append(e.trees, item.tree)
	case item.call != nil:
		e.calls = append(e.calls, item.call)
	case event.Type == record.RequestTimeout || event.Type == record.WebhookFailed:
		e.failures = append(e.failures, item)
	default:
		e.stalls.add(item.Record, item.arrived)
	}
}

// dropCopies keeps, of the copies of a record in the inbox, the fullest, and then the one with the lowest path and line.
func (e *Engine) dropCopies() {
	slices.SortFunc(e.inbox, func(a, b Item) int {
		x, y := a.Record, b.Record
		if x.ID != y.ID {
			return cmp.Compare(x.ID, y.ID)
		}
		return cmp.Or(y.Fullness()-x.Fullness(), cmp.Compare(x.Origin.Path, y.Origin.Path), x.Line-y.Line, cmp.Compare(x.Origin.Given, y.Origin.Given))
	})
	before := len(e.inbox)
	e.inbox = slices.CompactFunc(e.inbox, func(a, b Item) bool { return a.Record.ID == b.Record.ID })
	e.inbox = dropCutCopies(e.inbox)
	e.Counts.Duplicates += before - len(e.inbox)
}

// dropCutCopies removes blocks whose header was cut, and so has another id, if a whole copy is there.
func dropCutCopies(items []Item) []Item {
	// A cut header takes its start from the klog clock, which is a little late.
	const sameStart = 50 * stamp.Millisecond
	type header struct{ logID, name string }
	isCut := func(i Item) bool { return i.Record.Block != nil && i.Record.Incomplete }
	if !slices.ContainsFunc(items, isCut) {
		return items
	}
	wholeStarts := map[header]int64{}
	for _, i := range items {
		if b := i.Record.Block; b != nil && !i.Record.Incomplete {
			wholeStarts[header{b.LogID, b.Name}] = i.Record.Start
		}
	}
	return slices.DeleteFunc(items, func(i Item) bool {
		if !isCut(i) {
			return false
		}
		start, ok := wholeStarts[header{i.Record.Block.LogID, i.Record.Block.Name}]
		return ok && stamp.Abs(start-i.Record.Start) < sameStart
	})
}

// How many ids are remembered, at least, to notice a copy of a record or a reused audit id.
const (
	recentRecords  = 1 << 14
	recentAuditIDs = 1 << 17
)

// recentSet remembers its latest members, in two generations.
type recentSet struct{ current, previous map[uint64]struct{} }

// add reports whether id was there already.
func (s *recentSet) add(id uint64, generation int) bool {
	if s.current == nil {
		s.current, s.previous = map[uint64]struct{}{}, map[uint64]struct{}{}
	}
	if len(s.current) >= generation {
		s.current, s.previous = s.previous, s.current
		clear(s.current)
	}
	size := len(s.current)
	s.current[id] = struct{}{}
	_, old := s.previous[id]
	return old || len(s.current) == size
}

func hashedTraceID(r *record.Record) layout.TraceID {
	var id layout.TraceID
	binary.BigEndian.PutUint64(id[:8], uint64(record.Hash(r.ID).Int(-1)))
	binary.BigEndian.PutUint64(id[8:], uint64(record.Hash(r.ID).Int(-2))|1)
	return id
}

func parseUUID(text string) (id layout.TraceID, ok bool) {
	if len(text) != 36 || strings.Count(text, "-") != 4 {
		return id, false
	}
	digits := text[:8] + text[9:13] + text[14:18] + text[19:23] + text[24:]
	_, err := hex.Decode(id[:], []byte(digits))
	return id, err == nil && id != layout.TraceID{}
}

// nameTraces gives each due request its trace id, then makes the links that were waiting for ids.
func (e *Engine) nameTraces() {
	for _, u := range e.trees {
		if !u.leavesAsTrace() {
			continue
		}
		var ok bool
		u.id, ok = parseUUID(u.AuditID)
		key := record.Hash(binary.BigEndian.Uint64(u.id[:8])).Int(int64(binary.BigEndian.Uint64(u.id[8:])))
		if ok && e.auditIDs.add(uint64(key), recentAuditIDs) {
			e.Counts.RepeatedIDs++
			ok = false
		}
		if !ok {
			u.id = hashedTraceID(u.main().Record)
		}
	}
	for _, u := range e.trees {
		for _, pending := range u.pendingLinks {
			if target := pending.target.outermost(); target.leavesAsTrace() && target != u {
				addLink(pending.from, layout.Link{Trace: target.id, Span: pending.to.ID(), Type: pending.linkType})
			}
		}
		u.pendingLinks = nil
	}
}
