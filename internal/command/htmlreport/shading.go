package htmlreport

import (
	"math"
	"slices"
	"time"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

const (
	mostCells = 30000
	// bandsPerDoubling is the timeline's resolution in duration. timeline.js uses the same number.
	bandsPerDoubling = 3
)

// shading counts all traces by their end and their duration, for the timeline to draw behind the few that the page keeps.
// A cell reaches only from its first trace to its last, so a quiet time stays empty.
type shading struct {
	width int64
	cells map[[2]int64]cell
}

type cell struct{ first, last, count int64 }

func (s *shading) add(root *spantree.Node) {
	if root.Kind == semconv.KindStall {
		return
	}
	if s.cells == nil {
		s.cells, s.width = map[[2]int64]cell{}, time.Second.Milliseconds()
	}
	end, band := root.End/1e6, int64(math.Log2(max(float64(root.Duration())/1e6, 1))*bandsPerDoubling)
	s.put(band, cell{end, end, 1})
	for len(s.cells) > mostCells {
		narrow := s.cells
		s.cells, s.width = map[[2]int64]cell{}, 2*s.width
		for key, c := range narrow {
			s.put(key[1], c)
		}
	}
}

func (s *shading) put(band int64, c cell) {
	key := [2]int64{c.first / s.width, band}
	if old, isKnown := s.cells[key]; isKnown {
		c = cell{min(c.first, old.first), max(c.last, old.last), c.count + old.count}
	}
	s.cells[key] = c
}

// export gives each cell as its start, its length, its band and its count.
func (s *shading) export() (cells [][4]int64, width int64) {
	cells = [][4]int64{}
	for key, c := range s.cells {
		cells = append(cells, [4]int64{c.first, c.last - c.first, key[1], c.count})
	}
	slices.SortFunc(cells, func(a, b [4]int64) int { return slices.Compare(a[:], b[:]) })
	return cells, s.width
}
