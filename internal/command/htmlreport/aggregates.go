package htmlreport

import (
	"maps"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

const (
	mostBuckets = 400
	mostFrames  = 800
)

// frame is a node of the merged flame graph. Parent is -1 at the top.
type frame struct {
	Parent  int    `json:"parent"`
	Name    string `json:"name"`
	Service string `json:"service"`
}

// bucket sums, by frame, the self time of the traces that start in one stretch of time.
type bucket map[int]int64

// bucketData holds a bucket's map as a flat list of pairs. Start and self times are milliseconds.
type bucketData struct {
	Start int64   `json:"start"`
	Self  []int64 `json:"self"`
}

// aggregates sums every trace, by time and by stack. The buckets widen as needed.
type aggregates struct {
	frames  []frame
	indexOf map[frame]int
	width   int64
	buckets map[int64]bucket
}

func (a *aggregates) add(root *spantree.Node, counted bool) {
	if a.buckets == nil {
		a.indexOf, a.buckets, a.width = map[frame]int{}, map[int64]bucket{}, 250e6
	}
	if root.Kind == semconv.KindStall {
		return
	}
	b := a.bucketAt(root.Start / a.width)
	if counted {
		root.EachSelfTime(func(n *spantree.Node, self int64) {
			if self > 0 {
				b[a.frameOf(n)] += self
			}
		})
	}
	for len(a.buckets) > mostBuckets {
		a.widen()
	}
}

func (a *aggregates) bucketAt(index int64) bucket {
	if a.buckets[index] == nil {
		a.buckets[index] = bucket{}
	}
	return a.buckets[index]
}

// frameOf returns the frame of a span. Once there are too many, new stacks count towards their parents.
func (a *aggregates) frameOf(n *spantree.Node) int {
	f := frame{-1, n.Name(), n.Service}
	if n.Parent != nil {
		f.Parent = a.frameOf(n.Parent)
	}
	index, known := a.indexOf[f]
	if !known && len(a.frames) >= mostFrames {
		if f.Parent >= 0 {
			return f.Parent
		}
		f = frame{Parent: -1, Name: "other requests"}
		index, known = a.indexOf[f]
	}
	if !known {
		f.Name = strings.Clone(f.Name)
		index, a.indexOf[f] = len(a.frames), len(a.frames)
		a.frames = append(a.frames, frame{f.Parent, clip(f.Name), f.Service})
	}
	return index
}

func (a *aggregates) widen() {
	narrow := a.buckets
	a.buckets, a.width = map[int64]bucket{}, 2*a.width
	for index, from := range narrow {
		to := a.bucketAt(index / 2)
		for frame, self := range from {
			to[frame] += self
		}
	}
}

func (a *aggregates) export() (frames []frame, width int64, buckets []bucketData) {
	buckets = []bucketData{}
	for _, index := range slices.Sorted(maps.Keys(a.buckets)) {
		b, pairs := a.buckets[index], []int64{}
		for _, frame := range slices.Sorted(maps.Keys(b)) {
			if self := b[frame] / 1e6; self > 0 {
				pairs = append(pairs, int64(frame), self)
			}
		}
		buckets = append(buckets, bucketData{index * a.width / 1e6, pairs})
	}
	return append([]frame{}, a.frames...), a.width / 1e6, buckets
}
