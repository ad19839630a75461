package scan

import (
	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
)

// program is one program's part in a writer's lines.
type program struct {
	writer *writer
	origin *record.Origin
	// used is set once a record depends on origin, which must then stay as it is.
	used bool
	// started is the time of the latest start-up line, announced what has been said since.
	started   int64
	announced record.Identity
	direction direction
	// hasPassedStart is set once a log that runs backwards has shown the start of this origin.
	hasPassedStart bool
	// absolute is the lane of the times that are true, wall that of those that have no zone.
	absolute, wall *clock.Lane
}

// lane returns the lane for times in a stretch of the wall clock, or for true times if stretch is nil.
func (p *program) lane(stretch *clock.Stretch) *clock.Lane {
	current := &p.absolute
	if stretch != nil {
		current = &p.wall
	}
	if *current == nil || (*current).Stretch != stretch {
		p.endPeriod(*current)
		*current = &clock.Lane{Origin: p.origin, Stretch: stretch}
		p.writer.stream.scanner.sink.Lane(*current)
	}
	return *current
}

// cover notes that the log has lines from first to last, the first of them on the given line.
func (p *program) cover(lane *clock.Lane, first, last int64, line int) {
	if !lane.Continues(first, last) {
		p.endPeriod(lane)
	}
	lane.Cover(first, last, line)
}

// endCoverage says that the log does not cover the time up to its next line.
func (p *program) endCoverage() {
	p.endPeriod(p.absolute)
	p.endPeriod(p.wall)
}

// endPeriod turns a lane's open period, if it has one, into a signal.
func (p *program) endPeriod(lane *clock.Lane) {
	if lane == nil {
		return
	}
	period, line, wasOpen := lane.EndPeriod()
	if !wasOpen {
		return
	}
	r := record.NewEvent(stamp.Time{Nanos: period.End}, period.End-period.Start, record.Event{Signal: evidence.Covered})
	r.ID = uint64(record.Hash(r.ID).Text(lane.Origin.Log)) // two logs may cover the same time
	r.Line = line
	scanner := p.writer.stream.scanner
	scanner.sink.Record(lane, r, scanner.now)
}
