package kubelog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// rounding is the most by which a printed clock or duration can disagree with another.
const rounding = 3 * stamp.Millisecond

// Block is the lines that were gathered under one header.
type Block struct {
	Header Line
	// Printed is the klog clock of the header, if it has one.
	Printed stamp.Time
	// Body holds the other lines in the order in which they were written.
	Body []Line
	// Shuffled is set when that order is lost.
	Shuffled bool
}

// Ends reports whether an END line can belong to the header.
func Ends(header, end *Line) bool {
	return header.Cut || stamp.Abs(end.At-header.Duration) <= rounding
}

// Record turns the block into a record on the header's clock, or on the klog
// clock if the header lost its start.
func (b *Block) Record() (*record.Record, record.Flaw) {
	header := &b.Header
	start, duration := header.Start, header.Duration
	old := start.Form == stamp.Zoned
	ended, broken := false, false
	for i := range b.Body {
		line := &b.Body[i]
		if line.Kind == End && Ends(header, line) {
			ended = true
			if !old || header.Cut {
				duration = line.At
			}
		} else if line.Cut || line.Kind == End {
			broken = true
		}
	}
	block := &record.Block{LogID: header.LogID, Name: header.Name, Fields: header.Fields, Lag: -1}
	switch {
	case header.Cut && !ended || duration < 0, start.Form == stamp.None && b.Printed.Form == stamp.None:
		return nil, record.CutRecord
	case start.Form == stamp.None:
		start, block.StartDerived = b.Printed, true
		start.Nanos -= duration
		start.Coarse = true
	case ended && !old && b.Printed.Form != stamp.None:
		// The two clocks may differ by any zone and year, which the remainder takes out.
		lag := (b.Printed.Nanos - duration - start.Nanos) % stamp.ZoneStep
		lag = (lag + stamp.ZoneStep) % stamp.ZoneStep
		if lag < stamp.Millisecond {
			block.Lag = lag
		}
	}
	wall := start.Nanos + int64(start.Offset)*stamp.Second
	kept, flaw := b.items(block, wall%stamp.Day, duration)
	if flaw != record.NoFlaw {
		return nil, flaw
	}
	id := record.Hash(record.KindBlock).Text(header.LogID).Text(header.Name).Text(header.Fields).
		Int(wall / stamp.Millisecond).Int(header.Duration / stamp.Millisecond)
	lostLines := broken || !kept
	lostItsEnd := !ended && !old
	return &record.Record{Kind: record.KindBlock, ID: uint64(id), Start: start.Nanos, Duration: duration, Coarse: start.Coarse,
		Incomplete: header.Cut || lostLines || lostItsEnd, Block: block}, record.NoFlaw
}

// items fills in block.Items and reports whether every line could be placed.
func (b *Block) items(block *record.Block, startClock, total int64) (allKept bool, flaw record.Flaw) {
	lines := b.Body
	if b.Shuffled {
		lines = unshuffle(lines, func(l *Line) int64 { return sinceStart(l, startClock, total) })
	}
	// Indentation survives a missing line, but not a squeezed paste; brackets the reverse.
	indented := slices.ContainsFunc(lines, func(l Line) bool { return l.Indent > 1 })
	zeroed := secondsZeroed(block.Fields, lines)
	block.Items = make([]record.Item, 0, len(lines))
	depth, previous, allKept := 0, int64(0), true
	for i := range lines {
		line := &lines[i]
		isRepeat := i > 0 && *line == lines[i-1]
		if line.Kind == End || line.Cut || isRepeat {
			continue
		}
		if indented {
			depth = min(depth, max(line.Indent-1, 0))
		}
		item := record.Item{Name: line.Name, Fields: line.Fields, Duration: line.Duration, Depth: depth, Nested: line.Kind == Nested}
		item.At = sinceStart(line, startClock, total)
		if zeroed {
			repairSeconds(&item, previous, total)
		}
		// A nested trace's duration is measured as it is printed, which a starved process does well after the block's end.
		if line.Duration > total+rounding && !item.Nested {
			allKept = false
			continue
		}
		if item.Nested {
			depth++
			if depth > record.MaxNesting {
				return false, record.TooDeep
			}
		}
		if item.At < -rounding || item.At > total+rounding {
			item.At, item.Guessed = min(max(item.At, earliestClock(&item)), total), true // the wall clock was stepped
		}
		block.Items = append(block.Items, item)
		previous = item.At
		depth = max(depth-line.Closes, 0)
	}
	return allKept, record.NoFlaw
}

// unshuffle restores the printed order: siblings by their time, and each nested trace followed by its own lines.
// An indented line belongs to the last trace that had begun, is one level above it, and has not had its closing bracket.
func unshuffle(lines []Line, timeOf func(*Line) int64) (ordered []Line) {
	slices.SortStableFunc(lines, func(x, y Line) int {
		// Of two steps that end together, the shorter one belongs to the later trace, which is tried first.
		return cmp.Or(cmp.Compare(timeOf(&x), timeOf(&y)), x.Indent-y.Indent, x.Closes-y.Closes, cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Duration, y.Duration))
	})
	const top = -1
	children := map[int][]int{}
	var open []int
	for n := range lines {
		line, parent := &lines[n], top
		for at, trace := range slices.Backward(open) {
			if lines[trace].Indent == line.Indent-1 && (line.Kind == Nested || timeOf(&lines[trace]) <= timeOf(line)-line.Duration+rounding) {
				if parent = trace; line.Closes > 0 && line.Kind != Nested {
					open = slices.Delete(open, at, at+1)
				}
				break
			}
		}
		children[parent] = append(children[parent], n)
		if line.Kind == Nested && line.Closes == 0 {
			open = append(open, n)
		}
	}
	var add func(parent int)
	add = func(parent int) {
		for _, child := range children[parent] {
			ordered = append(ordered, lines[child])
			add(child)
		}
	}
	add(top)
	return ordered
}

func earliestClock(item *record.Item) int64 {
	if item.Nested {
		return 0
	}
	return max(item.Duration, 0)
}

// sinceStart places a line's time of day in the trace, across midnight and daylight-saving changes.
func sinceStart(line *Line, startClock, total int64) int64 {
	if line.Kind == OldStep || line.Kind == End {
		return line.At
	}
	at := line.At - startClock
	if at < -stamp.Day/2 || at < -rounding && total > stamp.Hour {
		at += stamp.Day
	}
	if line.Kind == Step && at < line.Duration-stamp.Day/2 {
		at += (line.Duration - at + stamp.Day/2) / stamp.Day * stamp.Day
	}
	for _, change := range [...]int64{0, stamp.Hour, -stamp.Hour, stamp.Hour / 2, -stamp.Hour / 2, -stamp.Day + stamp.Hour} {
		if moved := at + change; moved >= -stamp.Minute && moved <= total+rounding {
			return moved
		}
	}
	return at
}

// secondsZeroed recognises Kubernetes 1.19 to 1.21.10, which print every
// clock's seconds as 00. Those versions log no audit id.
func secondsZeroed(fields string, lines []Line) bool {
	for i := range lines {
		l := &lines[i]
		hasClock := (l.Kind == Step || l.Kind == Nested) && !l.Cut
		if l.Kind == OldStep || hasClock && l.At%stamp.Minute >= stamp.Second {
			return false
		}
	}
	return !strings.Contains(fields, "audit-id:")
}

// repairSeconds picks the earliest second of the printed minute at which the
// item follows the one before it. Hidden steps are short, so that is nearly always right.
func repairSeconds(item *record.Item, previous, total int64) {
	earliest := previous + earliestClock(item) - rounding
	if item.At >= earliest {
		return
	}
	seconds := (earliest - item.At + stamp.Second - 1) / stamp.Second
	if at := item.At + seconds*stamp.Second; seconds < 60 && at <= total+rounding {
		item.At, item.Guessed = at, true
	}
}
