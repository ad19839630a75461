package gather

import (
	"slices"

	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/record"
)

// maxSplitBytes bounds what is kept of half blocks.
const maxSplitBytes = 16 << 20

// Halves holds the halves of the blocks that rotation may have split between
// two files: heads, in which a file ends, and tails, which are lines without a header.
type Halves struct {
	heads     []*openBlock
	tails     []*openBlock
	tailsByID map[string][]*openBlock
	size      int
}

func (s *Halves) makeRoom(b *openBlock) bool {
	const overhead = 512
	if s.size+b.held+overhead > maxSplitBytes {
		return false
	}
	s.size += b.held + overhead
	return true
}

func (s *Halves) addTail(b *openBlock) {
	if !s.makeRoom(b) {
		b.source.report(record.NoHeader, b.line)
		return
	}
	for i := range b.before {
		b.before[i].Detach()
	}
	if s.tailsByID == nil {
		s.tailsByID = map[string][]*openBlock{}
	}
	s.tailsByID[b.id] = append(s.tailsByID[b.id], b)
	s.tails = append(s.tails, b)
}

// Rejoin gives each head the tail that fits it, and delivers it either way.
func (s *Halves) Rejoin() {
	for _, head := range s.heads {
		tails := s.tailsByID[head.id]
		if at := slices.IndexFunc(tails, head.fitsTail); at >= 0 {
			head.takeTail(tails[at])
		}
		head.deliver()
	}
	s.heads = nil
}

func (b *openBlock) lastOfTail() *kubelog.Line { return &b.before[len(b.before)-1] }

func (b *openBlock) fitsTail(tail *openBlock) bool {
	if tail.ended || tail.source.cluster != b.source.cluster {
		return false
	}
	last := tail.lastOfTail()
	if last.Kind == kubelog.End {
		return kubelog.Ends(&b.header, last)
	}
	return last.Kind == kubelog.OldStep // the old shape may have no END
}

func (b *openBlock) takeTail(tail *openBlock) {
	for _, line := range tail.before {
		if !slices.Contains(b.after, line) { // the files may overlap
			b.after = append(b.after, line)
		}
	}
	tail.ended = true
}

// NoteConverted notes a whole block, so that the tail of another copy of it is not reported.
func (s *Halves) NoteConverted(r *record.Record) {
	if len(s.tails) == 0 || r.Block == nil || r.Incomplete {
		return
	}
	for _, tail := range s.tailsByID[r.Block.LogID] {
		if last := tail.lastOfTail(); last.Kind != kubelog.End || last.At == r.Duration {
			tail.ended = true
		}
	}
}

// ReportStrayTails reports the tails that nothing has accounted for. Call it after Rejoin.
func (s *Halves) ReportStrayTails() {
	for _, tail := range s.tails {
		if !tail.ended {
			tail.source.report(record.NoHeader, tail.line)
		}
	}
	*s = Halves{}
}
