// Package gather collects the lines of Trace blocks, which may be interleaved with other blocks,
// shuffled by an export, or split between two rotated files, and makes a record of each block.
package gather

import (
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/inventory"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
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

// Line is one line of a block, with where and when it was met.
type Line struct {
	kubelog.Line
	Number int
	// Printed is the clock of the klog header, and WrapperTime that of whatever stands around it.
	Printed, WrapperTime stamp.Time
	Writer               *inventory.Writer
	// IsLabelled is set if the line itself has a prefix that names its writer.
	IsLabelled bool
	// Arrived is the caller's time.
	Arrived int64
}

// source is a stream, as far as a block needs it to report a problem.
type source struct {
	file, cluster string
	problems      *record.Problems
	// shuffled counts the blocks whose lines were plainly out of order.
	shuffled int
}

func (s *source) report(flaw record.Flaw, line int) {
	s.problems.Add(record.Problem{Flaw: flaw, File: s.file, Line: line})
}

// openBlock is the lines seen so far with one id.
type openBlock struct {
	id     string
	source *source
	writer *inventory.Writer
	line   int
	// before holds lines that came ahead of the header, as in a newest-first export.
	before, after []kubelog.Line
	header        kubelog.Line
	printed       stamp.Time
	// spot is where the header lies, on whose clock. It is fixed when the header is read.
	spot inventory.Spot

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

// Gatherer collects the lines of one stream by their id and writer.
type Gatherer struct {
	source *source
	halves *Halves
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

// New returns a Gatherer for the stream with the given name.
func New(file, cluster string, problems *record.Problems, halves *Halves) *Gatherer {
	return &Gatherer{source: &source{file: file, cluster: cluster, problems: problems}, halves: halves, byID: map[string][]*openBlock{}}
}

func (g *Gatherer) find(line *Line) *openBlock {
	lastIsOpen := g.last != nil && !g.last.closed
	if lastIsOpen && g.last.id == line.LogID && g.last.writer == line.Writer {
		return g.last
	}
	var fallback *openBlock
	for _, b := range g.byID[line.LogID] {
		if b.writer == line.Writer {
			return b
		}
		if b.labelled != line.IsLabelled { // only the first line of a message may have a prefix
			fallback = b
		}
	}
	return fallback
}

// Add takes a line.
func (g *Gatherer) Add(line *Line) {
	b := g.find(line)
	isHeader := line.Kind == kubelog.Header
	if b != nil && b.isFollowedBy(&line.Line) {
		g.close(b)
		b = nil
	}
	if b == nil {
		b = g.begin(line)
	}
	g.last, b.touched = b, line.Arrived
	if len(g.touched) == 0 || g.touched[len(g.touched)-1] != b {
		g.touched = append(g.touched, b)
	}
	size := len(line.Name) + len(line.Fields) + lineOverhead
	b.size, b.count = b.size+size-lineOverhead, b.count+1
	switch {
	case isHeader:
		b.header, b.printed, b.line, b.writer = line.Line, line.Printed, line.Number, line.Writer
		b.spot = b.writer.PlaceBlock(&b.header, line.Printed, line.WrapperTime, line.Number)
	case b.tooBig() != record.NoFlaw:
		size = 0
	case b.hasHeader():
		if b.after == nil {
			b.after, g.spare = g.spare, nil
		}
		b.after = append(b.after, line.Line)
	default:
		b.before = append(b.before, line.Line)
	}
	g.size += size
	b.held += size
	newestFirst := len(b.before) > 1 && b.before[0].Kind == kubelog.End
	isLastLine := line.Kind == kubelog.End || isHeader && newestFirst
	if !b.ended && b.hasHeader() && isLastLine {
		b.ended = true
		g.finished = append(g.finished, b)
		g.CloseFinished(lingering)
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

func (g *Gatherer) begin(line *Line) *openBlock {
	b := &openBlock{id: strings.Clone(line.LogID), source: g.source, writer: line.Writer, line: line.Number, labelled: line.IsLabelled, ordinal: g.opened}
	g.byID[b.id], g.open = append(g.byID[b.id], b), append(g.open, b)
	g.live++
	g.opened++
	return b
}

// CloseFinished closes all but the latest few of the blocks that have had their last line.
func (g *Gatherer) CloseFinished(keep int) {
	for len(g.finished) > keep {
		g.close(g.finished[0])
		g.finished = slices.Delete(g.finished, 0, 1)
	}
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

// hasStepBeforeItsTrace reports an indented line that comes before any nested trace has begun.
func hasStepBeforeItsTrace(lines []kubelog.Line) bool {
	firstTrace := slices.IndexFunc(lines, func(l kubelog.Line) bool { return l.Kind == kubelog.Nested })
	return firstTrace >= 0 && slices.ContainsFunc(lines[:firstTrace+1], func(l kubelog.Line) bool { return l.Indent > 1 })
}

func (g *Gatherer) remove(b *openBlock) {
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

func (g *Gatherer) close(b *openBlock) {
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
		g.halves.addTail(b)
	}
}

func (b *openBlock) deliver() {
	block := kubelog.Block{Header: b.header, Printed: b.printed}
	block.Body, block.Shuffled = b.body()
	b.before, b.after = nil, nil
	if block.Shuffled = block.Shuffled || hasStepBeforeItsTrace(block.Body); block.Shuffled {
		b.source.shuffled++
	}
	// Where an export shuffles lines, some blocks look orderly by chance. One odd block may be only a cut or a copy.
	block.Shuffled = block.Shuffled || b.source.shuffled > 1
	if flaw := b.tooBig(); flaw != record.NoFlaw {
		b.source.report(flaw, b.line)
	} else if r, flaw := block.Record(); flaw != record.NoFlaw {
		b.source.report(flaw, b.line)
	} else {
		b.spot.Deliver(r, b.line, b.touched)
	}
}

// CloseAll ends the stream. The last blocks may go on in the next rotated file.
func (g *Gatherer) CloseAll() {
	g.Detach()
	for len(g.open) > 0 {
		b := g.open[0]
		mayGoOn := b.hasHeader() && !b.ended && g.opened-b.ordinal <= lingering
		if mayGoOn && g.halves.makeRoom(b) {
			g.halves.heads = append(g.halves.heads, b)
			g.remove(b)
		} else {
			g.close(b)
		}
	}
	g.finished, g.last = nil, nil
}

// Expire closes the blocks of a live stream that have gone quiet. The old
// shape has no sure last line, so it gets less patience than one that owes an END.
func (g *Gatherer) Expire(now, patience, patienceForEnd int64) {
	for _, b := range slices.Clone(g.open) {
		allowed := patienceForEnd
		if b.header.Start.Form == stamp.Zoned {
			allowed = patience
		}
		if now-b.touched >= allowed {
			g.close(b)
		}
	}
}

// Detach copies the text of open blocks, which would otherwise each hold on to a whole chunk.
func (g *Gatherer) Detach() {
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
