package live

import (
	"slices"
	"time"

	"github.com/hindspan/hindspan/internal/base/tap"
)

// Each log has a clock of its own: the time of its newest line, and then the time since that line came. An incident
// is judged by the clock of the log that shows it. So a log that is late, or whose host's clock is wrong, mutes no other.
//
// A log's clock alone cannot tell the present from a file that is read days after it was written. So only a log
// that is current can raise an alarm: its newest line is about as old as it should be, or its lines keep coming at their own pace.

const (
	// longestDelay is how late a single line can come and still be news. It is two of etcd's rounds of compaction.
	longestDelay = 10 * time.Minute
	// furthestAhead allows for any mistake about the zone.
	furthestAhead = 24 * time.Hour
	// stillReading is for how long after its last line a backlog may go on.
	stillReading = 15 * time.Second
)

func isCurrent(l *tap.Log) bool {
	delay := l.Arrived.Sub(l.Newest)
	return l.IsSteady || delay <= longestDelay && delay >= -furthestAhead
}

// timeOf returns the time by the log that last showed an incident, and whether that log is current.
func (c *cluster) timeOf(i *Incident) (now time.Time, isNews bool) {
	var witness *tap.Log
	for n := range c.logs {
		// An API server has two logs, and a file may have been rotated since.
		if l := &c.logs[n]; l.Process() == i.Process && (witness == nil || l.File == i.File) {
			witness = l
		}
	}
	switch {
	case witness == nil:
		return c.position(), c.position().After(c.now.Add(-longestDelay)) || slices.ContainsFunc(c.logs, func(l tap.Log) bool { return l.IsSteady })
	case isCurrent(witness):
		return witness.Now(c.now), true
	}
	return latest(witness.Now(c.now), c.now), false
}

func (c *cluster) isOver(i *Incident) bool {
	now, _ := c.timeOf(i)
	return i.isOverBy(now)
}

// position returns the time that every log which is still coming has reached. What is older can be settled.
func (c *cluster) position() (slowest time.Time) {
	for n := range c.logs {
		l := &c.logs[n]
		silence := c.now.Sub(l.Arrived)
		isComing := isCurrent(l) && silence < Reach || silence < stillReading && l.Newest.Before(l.Arrived)
		if isComing && (slowest.IsZero() || l.Now(c.now).Before(slowest)) {
			slowest = l.Now(c.now)
		}
	}
	if slowest.IsZero() {
		return c.now
	}
	return slowest
}
