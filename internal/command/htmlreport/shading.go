package htmlreport

import (
	"math"
	"slices"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

const (
	mostCells = 30000
	// bandsPerDoubling is the timeline's resolution in duration. timeline.js uses the same number.
	bandsPerDoubling = 3
	// stallBand holds the stalls, which are counted but not shaded.
	stallBand = -1
)

// shading counts all traces by their end and their duration. The timeline draws it behind the few that the page keeps,
// and the list works out from it how many of a period's traces are left out. Its cells widen as needed.
type shading struct {
	width int64
	cells map[[2]int64]cell
}

// cell reaches only from its first trace to its last, so a quiet time stays empty. Times are milliseconds.
type cell struct{ firstStart, lastStart, firstEnd, lastEnd, count int64 }

func (s *shading) add(root *spantree.Node) {
	if s.cells == nil {
		s.cells, s.width = map[[2]int64]cell{}, 1
	}
	start, end := root.Start/1e6, root.End/1e6
	band := int64(math.Log2(max(float64(end-start), 1)) * bandsPerDoubling)
	if root.Kind == semconv.KindStall {
		band = stallBand
	}
	s.put(band, cell{start, start, end, end, 1})
	for len(s.cells) > mostCells {
		narrow := s.cells
		s.cells, s.width = map[[2]int64]cell{}, 2*s.width
		for key, c := range narrow {
			s.put(key[1], c)
		}
	}
}

func (s *shading) put(band int64, c cell) {
	key := [2]int64{c.firstEnd / s.width, band}
	if old, isKnown := s.cells[key]; isKnown {
		c.firstStart, c.lastStart = min(c.firstStart, old.firstStart), max(c.lastStart, old.lastStart)
		c.firstEnd, c.lastEnd, c.count = min(c.firstEnd, old.firstEnd), max(c.lastEnd, old.lastEnd), c.count+old.count
	}
	s.cells[key] = c
}

// export gives each cell as its first end, its band and its count, and then its last end, first start and last start, counted from the first end.
func (s *shading) export() (cells [][6]int64, width int64) {
	cells = [][6]int64{}
	for key, c := range s.cells {
		cells = append(cells, [6]int64{c.firstEnd, key[1], c.count, c.lastEnd - c.firstEnd, c.firstStart - c.firstEnd, c.lastStart - c.firstEnd})
	}
	slices.SortFunc(cells, func(a, b [6]int64) int { return slices.Compare(a[:], b[:]) })
	return cells, s.width
}
