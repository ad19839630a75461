package scan

import (
	"slices"

	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/record"
)

// maxLooseBytes bounds what is kept of half blocks until the end of the input.
const maxLooseBytes = 16 << 20

// looseEnds holds the blocks that files end in, and the headless lines that
// other files may begin with, until all files have been read.
type looseEnds struct {
	heads []*openBlock
	tails map[string][]*openBlock
	order []*openBlock
	size  int
}

func (l *looseEnds) admit(b *openBlock) bool {
	const overhead = 512
	if b.writer.stream.scanner.live || l.size+b.held+overhead > maxLooseBytes {
		return false
	}
	l.size += b.held + overhead
	return true
}

func (l *looseEnds) addHead(b *openBlock) bool {
	if !l.admit(b) {
		return false
	}
	l.heads = append(l.heads, b)
	return true
}

func (l *looseEnds) addTail(b *openBlock) {
	if !l.admit(b) {
		b.writer.stream.report(record.NoHeader, b.line)
		return
	}
	for i := range b.before {
		b.before[i].Detach()
	}
	if l.tails == nil {
		l.tails = map[string][]*openBlock{}
	}
	l.tails[b.id], l.order = append(l.tails[b.id], b), append(l.order, b)
}

// mend gives each head the tail that fits it, and delivers it either way.
func (l *looseEnds) mend() {
	for _, head := range l.heads {
		for _, tail := range l.tails[head.id] {
			last := &tail.before[len(tail.before)-1]
			if tail.writer.stream.source.Cluster != head.writer.stream.source.Cluster || tail.ended ||
				last.Kind == kubelog.End && !kubelog.Ends(&head.header, last) || last.Kind != kubelog.End && last.Kind != kubelog.OldStep {
				continue
			}
			for _, line := range tail.before {
				if !slices.Contains(head.after, line) { // the files may overlap
					head.after = append(head.after, line)
				}
			}
			tail.ended = true
			break
		}
		head.deliver()
	}
	l.heads = nil
}

// Excuse notes a block that was converted, so that headless lines from another copy of it are not reported.
func (s *Scanner) Excuse(r *record.Record) {
	if len(s.loose.tails) == 0 || r.Block == nil {
		return
	}
	for _, tail := range s.loose.tails[r.Block.LogID] {
		last := &tail.before[len(tail.before)-1]
		tail.ended = tail.ended || !r.Incomplete && (last.Kind != kubelog.End || last.At == r.Duration)
	}
}

// ReportLoose reports the headless lines that nothing has accounted for.
func (s *Scanner) ReportLoose() {
	for _, tail := range s.loose.order {
		if !tail.ended {
			tail.writer.stream.report(record.NoHeader, tail.line)
		}
	}
	s.loose = looseEnds{}
}
