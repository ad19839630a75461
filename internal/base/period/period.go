// Package period holds spans of time, in nanoseconds since 1970.
package period

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// Period is a span of time.
type Period struct{ Start, End int64 }

// Of returns the period between two times.
func Of(start, end time.Time) Period { return Period{start.UnixNano(), end.UnixNano()} }

// At turns nanoseconds into a time.
func At(nanos int64) time.Time { return time.Unix(0, nanos).UTC() }

// List is sorted, and its members do not overlap.
type List []Period

// Union sorts periods, and joins those that overlap.
func Union(all []Period) (union List) {
	slices.SortFunc(all, func(a, b Period) int { return cmp.Compare(a.Start, b.Start) })
	for _, p := range all {
		union = union.Add(p)
	}
	return union
}

// Add takes a period that starts no earlier than those before it.
func (ps List) Add(p Period) List {
	if last := len(ps) - 1; last >= 0 && p.Start <= ps[last].End {
		ps[last].End = max(ps[last].End, p.End)
		return ps
	}
	return append(ps, p)
}

// From returns the periods that end at or after a time.
func (ps List) From(t int64) List {
	return ps[sort.Search(len(ps), func(i int) bool { return ps[i].End >= t }):]
}

// Overlap is how much of the time from start to end lies in the periods.
func (ps List) Overlap(start, end int64) (shared int64) {
	for _, p := range ps.From(start) {
		if p.Start > end {
			break
		}
		shared += min(p.End, end) - max(p.Start, start)
	}
	return shared
}

// Holds reports whether one period has all of the time from start to end.
func (ps List) Holds(start, end int64) bool {
	later := ps.From(end)
	return len(later) > 0 && later[0].Start <= start
}

// Total adds up the lengths.
func (ps List) Total() (total int64) {
	for _, p := range ps {
		total += p.End - p.Start
	}
	return total
}

// Longest is the length of the longest period, or 0.
func (ps List) Longest() (longest int64) {
	for _, p := range ps {
		longest = max(longest, p.End-p.Start)
	}
	return longest
}
