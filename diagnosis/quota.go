package diagnosis

import (
	"cmp"
	"slices"
	"strings"
)

// A throttled container runs only just after its CPU quota is refilled, so its
// work ends at one point of the quota's cycle. This file tests for that.
const (
	// cycleLength is the default period of Linux's CPU quota, and phaseWidth the part of it in which the ends must fall.
	cycleLength = 100 * millisecond
	phaseWidth  = cycleLength/3 + millisecond
	// Twelve ends with 85% in one third come by chance about once in a thousand.
	fewestEnds, shareInPhase = 12, 0.85
	// mostSamples bounds what a pattern is judged on.
	mostSamples = 2048
)

// cycle gathers one sample for each instant at which any work ended.
type cycle struct{ samples []period }

// phase is the part of the cycle in which most ends fall.
type phase struct {
	// isLocked is set if they do so as only a quota makes them.
	isLocked      bool
	from          int64
	inside, total int
}

func (p phase) covers(t int64) bool { return (t-p.from+cycleLength)%cycleLength < phaseWidth }

func (c *cycle) add(f *fact) {
	// Work that is released together says one thing, not many.
	const recent = 32
	together := func(s period) bool { return max(s.end-f.end, f.end-s.end) < phaseWidth }
	if n := len(c.samples); n < mostSamples && !slices.ContainsFunc(c.samples[max(n-recent, 0):], together) {
		c.samples = append(c.samples, period{f.start, f.end})
	}
}

func phaseOf(fs facts) phase {
	var c cycle
	for _, f := range fs {
		c.add(f)
	}
	return c.phase()
}

func (c *cycle) phase() phase {
	p := phase{total: len(c.samples)}
	if p.total < fewestEnds {
		return p
	}
	var endsAt [cycleLength / millisecond]int
	for _, s := range c.samples {
		endsAt[(s.end%cycleLength+cycleLength)%cycleLength/millisecond]++
	}
	for from := range endsAt {
		inside := 0
		for i := range int(phaseWidth / millisecond) {
			inside += endsAt[(from+i)%len(endsAt)]
		}
		if inside > p.inside {
			p.inside, p.from = inside, int64(from)*millisecond
		}
	}
	isRoundedClock := slices.Max(endsAt[:]) == p.total
	p.isLocked = atLeast(p.inside, shareInPhase, p.total) && !isRoundedClock && !c.isSteady(p)
	return p
}

// isSteady recognises the two other things that line ends up: a fixed delay after
// a timer, and a disk that takes the same time for each sync. Under a quota work
// also begins in the same part of the cycle. Without that sign there must be
// enough ends for a disk's to have crept out of step.
func (c *cycle) isSteady(p phase) bool {
	const sameDuration, nearlyAll, enoughToCreep = 10 * millisecond, 0.9, 24
	slices.SortFunc(c.samples, func(a, b period) int { return cmp.Compare(a.end, b.end) })
	var durations []int64
	creeping, startsInside := 0, 0
	for i, s := range c.samples {
		durations = append(durations, s.end-s.start)
		if p.covers(s.start) {
			startsInside++
		}
		if i > 0 && (s.end-c.samples[i-1].end)%cycleLength < phaseWidth/4 {
			creeping++
		}
	}
	slices.Sort(durations)
	n := len(durations)
	if durations[n*9/10]-durations[n/10] < sameDuration {
		return true
	}
	return !atLeast(startsInside, nearlyAll, n) && (n < enoughToCreep || atLeast(creeping, nearlyAll, n-1))
}

// quotaHistory finds the long spells in which a member was throttled, since a short episode has too few ends of its own.
type quotaHistory struct {
	open   map[string]*spell
	locked []*spell
}

// spell is a time over which one member was slow now and then.
type spell struct {
	member string
	period
	cycle cycle
	phase phase
}

func (q *quotaHistory) add(call *fact) {
	// After a long pause it may be another container, whose cycle has another phase or no quota at all.
	const longPause, mostMembers = 30 * minute, 64
	s := q.open[call.member]
	if s != nil && call.start > s.end+longPause {
		q.close(s)
		s = nil
	}
	if s == nil {
		if len(q.open) == mostMembers {
			return
		}
		if q.open == nil {
			q.open = map[string]*spell{}
		}
		s = &spell{member: strings.Clone(call.member), period: period{call.start, call.end}}
		q.open[s.member] = s
	}
	s.end = max(s.end, call.end)
	s.cycle.add(call)
}

func (q *quotaHistory) close(s *spell) {
	delete(q.open, s.member)
	s.phase, s.cycle = s.cycle.phase(), cycle{}
	if s.phase.isLocked {
		q.locked = append(q.locked, s)
	}
}

// phaseAround returns the phase of the spell of throttling in which a call ended in step. Call it once all have been added.
func (q *quotaHistory) phaseAround(call *fact) phase {
	for _, s := range q.open {
		q.close(s)
	}
	for _, s := range q.locked {
		inSpell := s.member == call.member && s.start <= call.start && call.end <= s.end
		if inSpell && s.phase.covers(call.end) {
			return s.phase
		}
	}
	return phase{}
}
