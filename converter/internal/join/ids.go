package join

import (
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
)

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
	digits := make([]byte, 0, 32)
	for _, group := range [...]string{text[:8], text[9:13], text[14:18], text[19:23], text[24:]} {
		digits = append(digits, group...)
	}
	_, err := hex.Decode(id[:], digits)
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
