package diagnose

import (
	"cmp"
	"slices"
)

// mostSamples bounds what a pattern is judged on.
const mostSamples = 2048

// cycleLength is the period of Linux's CPU quota.
const cycleLength = 100 * millisecond

// cycle tests whether work ends at one point of a 100 ms cycle, as it does in
// a throttled container, which runs only just after its quota is refilled.
type cycle struct {
	// moments holds one sample for each instant at which any work ended.
	moments []moment
	verdict *lock
}

type moment struct{ start, end int64 }

// lock is the part of the cycle in which the ends fall.
type lock struct {
	holds         bool
	from          int64
	inside, total int
}

const lockWidth = cycleLength/3 + millisecond

func (l *lock) covers(t int64) bool { return (t-l.from+cycleLength)%cycleLength < lockWidth }

func (c *cycle) add(f *fact) {
	// Work that is released together says one thing, not many.
	together := func(m moment) bool { return max(m.end-f.end, f.end-m.end) < lockWidth }
	if n := len(c.moments); n < mostSamples && !slices.ContainsFunc(c.moments[max(n-32, 0):], together) {
		c.moments = append(c.moments, moment{f.start, f.end})
	}
}

func (c *cycle) lock() *lock {
	if c.verdict != nil {
		return c.verdict
	}
	var counts [cycleLength / millisecond]int
	for _, m := range c.moments {
		counts[m.end%cycleLength/millisecond]++
	}
	l := &lock{total: len(c.moments)}
	for from := range counts {
		inside := 0
		for i := range int(lockWidth / millisecond) {
			inside += counts[(from+i)%len(counts)]
		}
		if inside > l.inside {
			l.inside, l.from = inside, int64(from)*millisecond
		}
	}
	// Twelve ends with ten and more in one third come by chance about once in a thousand.
	l.holds = l.total >= 12 && l.inside*100 >= l.total*85 && slices.Max(counts[:]) < l.total && !c.steady(l)
	c.verdict = l
	return l
}

// steady recognises the two other things that line ends up: a fixed delay after
// a timer, and a disk that takes the same time for each sync. Under a quota work
// also begins in the same part of the cycle. Without that sign there must be
// enough ends for a disk's to have crept out of step.
func (c *cycle) steady(l *lock) bool {
	slices.SortFunc(c.moments, func(a, b moment) int { return cmp.Compare(a.end, b.end) })
	var durations []int64
	creeping, startsInside := 0, 0
	for i, m := range c.moments {
		durations = append(durations, m.end-m.start)
		if l.covers(m.start) {
			startsInside++
		}
		if i > 0 && (m.end-c.moments[i-1].end)%cycleLength < lockWidth/4 {
			creeping++
		}
	}
	slices.Sort(durations)
	n := len(durations)
	if durations[n*9/10]-durations[n/10] < 10*millisecond {
		return true
	}
	return startsInside*10 < n*9 && (n < 24 || creeping*10 >= (n-1)*9)
}

// releases finds requests that began at different times but ended in the same
// instant. They all waited for one thing, and none of them was its cause.
type releases struct{ samples []release }

type release struct {
	start, at int64
	list      bool
	object    string
}

func (r *releases) add(f *fact) {
	if kind := f.time.most(); len(r.samples) < mostSamples && (kind == onStorage || kind == onOther || kind == onListing) {
		r.samples = append(r.samples, release{f.start, f.released, f.list, f.object})
	}
}

// freezes describes the shared releases.
type freezes struct{ instants, requests, lists, biggest int }

func (r *releases) freezes() (found freezes) {
	const instant = 30 * millisecond
	slices.SortFunc(r.samples, func(a, b release) int { return cmp.Compare(a.at, b.at) })
	for rest := r.samples; len(rest) > 0; {
		n, lists, related, earliest, latest := 0, 0, true, rest[0].start, rest[0].start
		for ; n < len(rest) && rest[n].at-rest[0].at <= instant; n++ {
			related = related && rest[n].object == rest[0].object
			earliest, latest = min(earliest, rest[n].start), max(latest, rest[n].start)
			if rest[n].list {
				lists++
			}
		}
		// Requests that began together and took equally long show only a steady delay.
		if staggered := latest-earliest > 2*instant; n >= 2 && staggered && (lists < n || n >= 3 && !related) {
			found.instants, found.requests, found.lists = found.instants+1, found.requests+n, found.lists+lists
			found.biggest = max(found.biggest, n)
		}
		rest = rest[n:]
	}
	return found
}
