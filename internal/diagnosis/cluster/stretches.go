package cluster

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// stretches finds the logs that cover a time without a look at each, since a folder can hold thousands.
// It has every period of every log, in order of start.
type stretches []stretch

type stretch struct {
	fact.Period
	log *Log
	// outlastedBy is the index of the nearest earlier stretch that ends later, or -1.
	outlastedBy int
}

func newStretches(logs []*Log) (all stretches) {
	for _, l := range logs {
		for _, p := range l.Periods {
			all = append(all, stretch{Period: p, log: l})
		}
	}
	slices.SortStableFunc(all, func(a, b stretch) int { return cmp.Compare(a.Start, b.Start) })
	for n := range all {
		earlier := n - 1
		for earlier >= 0 && all[earlier].End <= all[n].End {
			earlier = all[earlier].outlastedBy
		}
		all[n].outlastedBy = earlier
	}
	return all
}

// holding yields the logs that cover all of the time from start to end.
//
// It walks back from the last stretch that begins in time. If one ends too soon, so does
// every stretch between it and the one that outlasts it, and those are skipped.
func (all stretches) holding(start, end int64) iter.Seq[*Log] {
	return func(yield func(*Log) bool) {
		n := sort.Search(len(all), func(n int) bool { return all[n].Start > start }) - 1
		for n >= 0 {
			if all[n].End < end {
				n = all[n].outlastedBy
				continue
			}
			if !yield(all[n].log) {
				return
			}
			n--
		}
	}
}
