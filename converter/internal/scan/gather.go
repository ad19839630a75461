package scan

import (
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

const (
	// maxOpenBlocks and maxOpenBytes bound the unfinished blocks of one stream. Past them the oldest is closed as it is.
	maxOpenBlocks = 1024
	maxOpenBytes  = 4 * record.MaxBytes
	// lingering is how many later blocks a finished block waits, in case an export has shuffled its lines.
	lingering = 4
	// lineOverhead is roughly the memory of a line apart from its text.
	lineOverhead = 128
)

// openBlock is the lines seen so far with one id.
type openBlock struct {
	id     string
	writer *writer
	line   int
	// before holds lines that came ahead of the header, as in a newest-first export.
	before, after []kubelog.Line
	header        kubelog.Line
	printed       stamp.Time
	wrapperTime   stamp.Time
	// program, lane and shift place the header's clock. They are fixed when the header is read.
	program *program
	lane    *clock.Lane
	shift   int64

	labelled, ended, closed bool
	detachedLines           int
	// size and count measure the whole block, held only the lines that were kept.
	size, count, held int
	ordinal           int
	touched           int64
}

func (b *openBlock) hasHeader() bool { return b.header.Kind == kubelog.Header }

// isFollowedBy reports a line that has the block's id but belongs to another block, since ids can repeat.
func (b *openBlock) isFollowedBy(line *kubelog.Line) bool {
	isOtherEnd := b.ended && line.Kind == kubelog.End && !kubelog.Ends(&b.header, line)
	return b.hasHeader() && (line.Kind == kubelog.Header || isOtherEnd)
}

// gatherer collects the lines of blocks by id and writer.
type gatherer struct {
	stream *Stream
	byID   map[string][]*openBlock
	// open is in order of age, and may hold closed blocks.
	open       []*openBlock
	last       *openBlock
	live, size int
	// opened counts blocks, to tell those at the start of the stream.
	opened   int
	finished []*openBlock
	touched  []*openBlock
	// spare is the room that a delivered block had for its lines, for the next to use.
	spare []kubelog.Line
}

func (g *gatherer) find(id string, w *writer, labelled bool) *openBlock {
	lastIsOpen := g.last != nil && !g.last.closed
	if lastIsOpen && g.last.id == id && g.last.writer == w {
		return g.last
	}
	var fallback *openBlock
	for _, b := range g.byID[id] {
		if b.writer == w {
			return b
		}
		if b.labelled != labelled { // only the first line of a message may have a prefix
			fallback = b
		}
	}
	return fallback
}

func (g *gatherer) add(e *entry, w *writer, line int) {
	b := g.find(e.block.LogID, w, e.labels != nil)
	isHeader := e.block.Kind == kubelog.Header
	if b != nil && b.isFollowedBy(&e.block) {
		g.close(b)
		b = nil
	}
	if b == nil {
		b = g.begin(e.block.LogID, w, line, e.labels != nil)
	}
	g.last, b.touched = b, g.stream.scanner.now
	if len(g.touched) == 0 || g.touched[len(g.touched)-1] != b {
		g.touched = append(g.touched, b)
	}
	size := len(e.block.Name) + len(e.block.Fields) + lineOverhead
	b.size, b.count = b.size+size-lineOverhead, b.count+1
	switch {
	case isHeader:
		b.header, b.printed, b.wrapperTime, b.line, b.writer = e.block, e.parsed.Time, e.wrapperTime, line, w
		b.place()
	case b.tooBig() != record.NoFlaw:
		size = 0
	case b.hasHeader():
		if b.after == nil {
			b.after, g.spare = g.spare, nil
		}
		b.after = append(b.after, e.block)
	default:
		b.before = append(b.before, e.block)
	}
	g.size += size
	b.held += size
	newestFirst := len(b.before) > 1 && b.before[0].Kind == kubelog.End
	isLastLine := e.block.Kind == kubelog.End || isHeader && newestFirst
	if !b.ended && b.hasHeader() && isLastLine {
		g.finish(b)
	}
	for g.live > maxOpenBlocks || g.size > maxOpenBytes {
		g.close(g.open[0])
	}
}

func (b *openBlock) tooBig() record.Flaw {
	switch {
	case b.size > record.MaxBytes:
		return record.TooLong
	case b.count > record.MaxSteps+2: // the header and END
		return record.TooManySteps
	}
	return record.NoFlaw
}

func (g *gatherer) begin(id string, w *writer, line int, labelled bool) *openBlock {
	if g.byID == nil {
		g.byID = map[string][]*openBlock{}
	}
	b := &openBlock{id: strings.Clone(id), writer: w, line: line, labelled: labelled, ordinal: g.opened}
	g.byID[b.id], g.open = append(g.byID[b.id], b), append(g.open, b)
	g.live++
	g.opened++
	return b
}

func (g *gatherer) finish(b *openBlock) {
	b.ended = true
	g.finished = append(g.finished, b)
	g.closeFinished(lingering)
}

// closeFinished closes all but the latest few of the blocks that have had their last line.
func (g *gatherer) closeFinished(keep int) {
	for len(g.finished) > keep {
		g.close(g.finished[0])
		g.finished = slices.Delete(g.finished, 0, 1)
	}
}

// place ties the header to a program and a clock, in the order of the stream.
func (b *openBlock) place() {
	w, header := b.writer, &b.header
	component := record.APIServer
	if kube.ParseTraceName(header.Name).Role == kube.Foreign {
		component = record.Unrecognised
	}
	b.program = w.program(component)
	// A wrapper's clock is compared with the end, which is when the block was printed.
	end := header.Start
	end.Nanos += header.Duration
	klogClockIsBetter := end.Form == stamp.None || end.Form == stamp.Local && b.printed.Form == stamp.Yearless
	if header.Cut && klogClockIsBetter {
		end = b.printed
	}
	if end.Form == stamp.None {
		return
	}
	at, stretch := end.Nanos, (*clock.Stretch)(nil)
	if end.Absolute() {
		w.wall.Observe(end, clock.Shown)
	} else if offset, ok := stamp.ZoneBetween(end.Nanos, b.printed.Nanos, 2*stamp.Minute); ok && b.printed.Absolute() {
		at -= offset // the JSON line's own time outranks even --timezone
		w.wall.SetDate(at)
	} else {
		if header.Start.Form == stamp.Local {
			w.wall.SetDate(header.Start.Nanos)
		}
		at, stretch = w.place(end, b.wrapperTime)
		if end.Form == stamp.Local && w.wall.Named() && header.Duration > 0 {
			at = w.wall.Start(header.Start.Nanos, at, header.Duration) + header.Duration
		}
	}
	b.lane, b.shift = b.program.lane(stretch), at-end.Nanos
	if end.Form == stamp.Yearless && header.Start.Form == stamp.Local {
		b.shift -= stamp.InYearNear(end.Nanos, header.Start.Nanos) - end.Nanos
	}
	b.program.cover(b.lane, at, at, b.line)
	w.stream.advance(b.lane, at)
}

// body returns the lines in the order in which they were written.
func (b *openBlock) body() (lines []kubelog.Line, shuffled bool) {
	isEnd := func(l kubelog.Line) bool { return l.Kind == kubelog.End }
	end := slices.IndexFunc(b.after, isEnd)
	afterTailOfACopy := end >= 0 && slices.ContainsFunc(b.before, isEnd)
	if len(b.before) == 0 || afterTailOfACopy {
		return b.after, end >= 0 && slices.ContainsFunc(b.after[end+1:], func(l kubelog.Line) bool { return !isEnd(l) })
	}
	first, last := &b.before[0], &b.before[len(b.before)-1]
	newestFirst := first.Kind == kubelog.End || first.Kind == kubelog.OldStep && first.At >= last.At
	if len(b.after) == 0 && newestFirst {
		slices.Reverse(b.before)
		return b.before, false
	}
	return append(b.before, b.after...), true
}

func (g *gatherer) remove(b *openBlock) {
	b.closed = true
	g.live--
	g.size -= b.held
	if twins := g.byID[b.id]; len(twins) == 1 {
		delete(g.byID, b.id)
	} else {
		g.byID[b.id] = slices.DeleteFunc(twins, func(other *openBlock) bool { return other == b })
	}
	for len(g.open) > 0 && g.open[0].closed {
		g.open[0], g.open = nil, g.open[1:]
	}
	if len(g.open) > 2*g.live+16 {
		g.open = slices.DeleteFunc(g.open, func(b *openBlock) bool { return b.closed })
	}
}

func (g *gatherer) close(b *openBlock) {
	if b.closed {
		return
	}
	g.remove(b)
	if b.hasHeader() {
		lines := b.after
		b.deliver()
		clear(lines)
		g.spare = lines[:0]
	} else {
		g.stream.scanner.split.addTail(b)
	}
}

func (b *openBlock) deliver() {
	s := b.writer.stream
	block := kubelog.Block{Header: b.header, Printed: b.printed}
	block.Body, block.Shuffled = b.body()
	b.before, b.after = nil, nil
	if flaw := b.tooBig(); flaw != record.NoFlaw {
		s.report(flaw, b.line)
	} else if r, flaw := block.Record(); flaw != record.NoFlaw {
		s.report(flaw, b.line)
	} else {
		r.Start += b.shift
		s.deliver(b.program, b.lane, r, b.line, b.touched)
	}
}

// closeAll ends the stream. The last blocks may go on in the next rotated file.
func (g *gatherer) closeAll() {
	g.detach()
	for len(g.open) > 0 {
		b := g.open[0]
		mayGoOn := b.hasHeader() && !b.ended && g.opened-b.ordinal <= lingering
		if mayGoOn && g.stream.scanner.split.addHead(b) {
			g.remove(b)
		} else {
			g.close(b)
		}
	}
	g.finished, g.last = nil, nil
}

// expire closes the blocks of a live stream that have gone quiet. The old
// shape has no sure last line, so it gets less patience than one that owes an END.
func (g *gatherer) expire(now, patience int64) {
	for _, b := range slices.Clone(g.open) {
		allowed := morePatience * patience
		if b.header.Start.Form == stamp.Zoned {
			allowed = patience
		}
		if now-b.touched >= allowed {
			g.close(b)
		}
	}
}

// detach copies the text of open blocks, which would otherwise each hold on to a whole chunk.
func (g *gatherer) detach() {
	for _, b := range g.touched {
		if b.closed {
			continue
		}
		b.header.Detach()
		for ; b.detachedLines < len(b.before)+len(b.after); b.detachedLines++ {
			if i := b.detachedLines; i < len(b.before) {
				b.before[i].Detach()
			} else {
				b.after[i-len(b.before)].Detach()
			}
		}
	}
	clear(g.touched)
	g.touched = g.touched[:0]
}
