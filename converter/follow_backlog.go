package converter

import (
	"context"
	"math"
	"time"

	"github.com/hindspan/hindspan/converter/internal/join"
)

// A pipe often begins with a backlog: hours of lines that come within seconds. Held for the usual wait, they would
// fill the memory, and records would have to leave without being joined. So while much is held, the pipes are
// read in step, by the time in their lines, and whatever all of them have passed leaves at once.

const (
	// readAhead is how many chunks of a pipe may wait to be taken.
	readAhead = 3
	// backlog is the number of held records from which the pipes are read in step. Live logs seldom reach it.
	backlog = 2048
	// A pipe is waited for only while its time runs at least leastSpeed times as fast as the clock, or did within mostSlowTicks.
	// So a live log whose clock is behind cannot hold up the others.
	leastSpeed, mostSlowTicks = 10, 2
)

// pipe is a source that is being followed.
type pipe struct {
	*liveSource
	source Source
	// places holds a value for each arrival that has not been taken, and so makes the reader wait.
	places  chan struct{}
	waiting []arrival
	// slowTicks counts the ticks in a row in which it did not hurry. passedAtTick is how far it had come at the last.
	slowTicks    int
	passedAtTick int64
}

// noteTick must be called at each tick.
func (p *pipe) noteTick(tick time.Duration) {
	p.slowTicks++
	if len(p.waiting) > 0 || p.passed()-p.passedAtTick >= leastSpeed*int64(tick) {
		p.slowTicks = 0
	}
	p.passedAtTick = p.passed()
}

func (p *pipe) passed() int64 { return p.stream.File.Passed() }

// takeInStep takes the waiting arrivals whose turn has come.
func (f *follower) takeInStep(ctx context.Context) error {
	for p := f.next(); p != nil; p = f.next() {
		if err := f.take(ctx, p); err != nil {
			return err
		}
		if err := f.catchUp(ctx); err != nil {
			return err
		}
	}
	return nil
}

// takeAll takes whatever has been read, in any order.
func (f *follower) takeAll(ctx context.Context) error {
	for range len(f.arrivals) {
		a := <-f.arrivals
		a.from.waiting = append(a.from.waiting, a)
	}
	for _, p := range f.open {
		for len(p.waiting) > 0 {
			if err := f.take(ctx, p); err != nil {
				return err
			}
		}
	}
	return nil
}

// next returns the pipe to take from, or nil if it is time to wait.
func (f *follower) next() *pipe {
	var behind *pipe
	for _, p := range f.open {
		isWorthWaitingFor := f.Held() > backlog && p.slowTicks < mostSlowTicks && p.passed() != 0
		if len(p.waiting) == 0 && !isWorthWaitingFor {
			continue
		}
		if behind == nil || p.passed() < behind.passed() {
			behind = p
		}
	}
	if behind == nil || len(behind.waiting) == 0 {
		return nil
	}
	return behind
}

// catchUp hands over what all pipes have passed. One pipe alone shows nothing, since it may hold one log after another.
func (f *follower) catchUp(ctx context.Context) error {
	// stride keeps the advances few, since each goes over all that is held.
	const stride = 2 * join.Window
	if !f.hasSeveral || len(f.open) == 0 || f.Held() <= backlog {
		return nil
	}
	passed := int64(math.MaxInt64)
	for _, p := range f.open {
		passed = min(passed, p.passed())
	}
	if passed < f.caughtUp+stride {
		return nil
	}
	f.caughtUp, f.pipeline.passed = passed, passed
	defer func() { f.pipeline.passed = 0 }()
	return f.Advance(ctx, time.Unix(0, f.now))
}
