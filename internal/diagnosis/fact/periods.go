package fact

import (
	"cmp"
	"slices"
	"sort"
)

// Period is a span of time.
type Period struct{ Start, End int64 }

// Periods is sorted, and its members do not overlap.
type Periods []Period

// Union sorts periods, and joins those that overlap.
func Union(all []Period) (union Periods) {
	slices.SortFunc(all, func(a, b Period) int { return cmp.Compare(a.Start, b.Start) })
	for _, p := range all {
		union = union.Add(p)
	}
	return union
}

// Add takes a period that starts no earlier than those before it.
func (ps Periods) Add(p Period) Periods {
	if last := len(ps) - 1; last >= 0 && p.Start <= ps[last].End {
		ps[last].End = max(ps[last].End, p.End)
		return ps
	}
	return append(ps, p)
}

// From returns the periods that end at or after a time.
func (ps Periods) From(t int64) Periods {
	return ps[sort.Search(len(ps), func(i int) bool { return ps[i].End >= t }):]
}

// Overlap is how much of the time from start to end lies in the periods.
func (ps Periods) Overlap(start, end int64) (shared int64) {
	for _, p := range ps.From(start) {
		if p.Start > end {
			break
		}
		shared += min(p.End, end) - max(p.Start, start)
	}
	return shared
}

// Holds reports whether one period has all of the time from start to end.
func (ps Periods) Holds(start, end int64) bool {
	later := ps.From(end)
	return len(later) > 0 && later[0].Start <= start
}

// Total adds up the lengths.
func (ps Periods) Total() (total int64) {
	for _, p := range ps {
		total += p.End - p.Start
	}
	return total
}

// Longest is the length of the longest period, or 0.
func (ps Periods) Longest() (longest int64) {
	for _, p := range ps {
		longest = max(longest, p.End-p.Start)
	}
	return longest
}
