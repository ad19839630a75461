package cluster

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// A throttled container runs only just after its CPU quota is refilled, so its
// work ends at one point of the quota's cycle. This file tests for that.
const (
	// cycleLength is the default period of Linux's CPU quota, and phaseWidth the part of it in which the ends must fall.
	cycleLength = 100 * fact.Millisecond
	phaseWidth  = cycleLength/3 + fact.Millisecond
	// FewestEnds is what a pattern needs. So many ends with shareInPhase in one third come by chance about once in a thousand.
	FewestEnds   = 12
	shareInPhase = 0.85
	// mostSamples bounds what a pattern is judged on.
	mostSamples = 2048
)

// samples gathers one sample for each instant at which any work ended.
type samples struct{ all []period.Period }

// Cycle is the part of the quota's cycle in which most ends fall.
type Cycle struct {
	// IsLocked is set if they do so as only a quota makes them.
	IsLocked      bool
	from          int64
	Inside, Total int
}

func (p Cycle) covers(t int64) bool { return (t-p.from+cycleLength)%cycleLength < phaseWidth }

func (c *samples) add(f *fact.Fact) {
	// Work that is released together says one thing, not many.
	const recent = 32
	together := func(s period.Period) bool { return max(s.End-f.End, f.End-s.End) < phaseWidth }
	if n := len(c.all); n < mostSamples && !slices.ContainsFunc(c.all[max(n-recent, 0):], together) {
		c.all = append(c.all, period.Period{Start: f.Start, End: f.End})
	}
}

// CycleOf tests whether some work ended in step with a CPU quota.
func CycleOf(fs fact.List) Cycle {
	var c samples
	for _, f := range fs {
		c.add(f)
	}
	return c.phase()
}

func (c *samples) phase() Cycle {
	p := Cycle{Total: len(c.all)}
	if p.Total < FewestEnds {
		return p
	}
	var endsAt [cycleLength / fact.Millisecond]int
	for _, s := range c.all {
		endsAt[(s.End%cycleLength+cycleLength)%cycleLength/fact.Millisecond]++
	}
	for from := range endsAt {
		inside := 0
		for i := range int(phaseWidth / fact.Millisecond) {
			inside += endsAt[(from+i)%len(endsAt)]
		}
		if inside > p.Inside {
			p.Inside, p.from = inside, int64(from)*fact.Millisecond
		}
	}
	isRoundedClock := slices.Max(endsAt[:]) == p.Total
	p.IsLocked = fact.AtLeast(p.Inside, shareInPhase, p.Total) && !isRoundedClock && !c.isSteady(p)
	return p
}

// isSteady recognises the two other things that line ends up: a fixed delay after
// a timer, and a disk that takes the same time for each sync. Under a quota work
// also begins in the same part of the cycle. Without that sign there must be
// enough ends for a disk's to have crept out of step.
func (c *samples) isSteady(p Cycle) bool {
	// A timer's jitter stays under sameDuration. A disk that creeps by 1.4 ms a sync leaves a third of the cycle within enoughToCreep.
	const sameDuration, enoughToCreep = 10 * fact.Millisecond, 24
	slices.SortFunc(c.all, func(a, b period.Period) int { return cmp.Compare(a.End, b.End) })
	var durations []int64
	creeping, startsInside := 0, 0
	for i, s := range c.all {
		durations = append(durations, s.End-s.Start)
		if p.covers(s.Start) {
			startsInside++
		}
		if i > 0 && (s.End-c.all[i-1].End)%cycleLength < phaseWidth/4 {
			creeping++
		}
	}
	slices.Sort(durations)
	n := len(durations)
	if durations[n*9/10]-durations[n/10] < sameDuration {
		return true
	}
	return !fact.AtLeast(startsInside, fact.NearlyAll, n) && (n < enoughToCreep || fact.AtLeast(creeping, fact.NearlyAll, n-1))
}

// Throttle finds the long spells in which a member was throttled, since a short episode has too few ends of its own.
type Throttle struct {
	open   map[string]*spell
	locked []*spell
}

// spell is a time over which one member was slow now and then.
type spell struct {
	member string
	period.Period
	cycle samples
	phase Cycle
}

func (q *Throttle) add(call *fact.Fact) {
	// After a long pause it may be another container, whose cycle has another phase or no quota at all.
	const longPause, mostMembers = 30 * fact.Minute, 64
	s := q.open[call.Member()]
	if s != nil && call.Start > s.End+longPause {
		q.close(s)
		s = nil
	}
	if s == nil {
		if len(q.open) == mostMembers {
			return
		}
		s = &spell{member: call.Member(), Period: period.Period{Start: call.Start, End: call.End}}
		q.open[s.member] = s
	}
	s.End = max(s.End, call.End)
	s.cycle.add(call)
}

func (q *Throttle) close(s *spell) {
	delete(q.open, s.member)
	s.phase, s.cycle = s.cycle.phase(), samples{}
	if s.phase.IsLocked {
		q.locked = append(q.locked, s)
	}
}

// CycleAround returns the phase of the spell of throttling in which a call ended in step.
func (q *Throttle) CycleAround(call *fact.Fact) Cycle {
	for _, s := range q.locked {
		inSpell := s.member == call.Member() && s.Start <= call.Start && call.End <= s.End
		if inSpell && s.phase.covers(call.End) {
			return s.phase
		}
	}
	return Cycle{}
}

func (q *Throttle) finish() {
	for _, member := range slices.Sorted(maps.Keys(q.open)) {
		q.close(q.open[member])
	}
}
