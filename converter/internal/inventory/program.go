package inventory

import (
	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
)

// program is one program's part in a writer's lines.
type program struct {
	builder *Builder
	// log takes its lines from now on.
	log *log
	// service is what the writer's name says of it. Each log in the file begins as that.
	service string
	// hasServerLine is set once the current log has a line that only an API server writes, and isNamedByStart while a start-up line names it.
	hasServerLine, isNamedByStart bool
	// started is the time of the latest start-up line, announced what has been said since.
	started   int64
	announced record.Identity
	direction direction
	// hasPassedStart is set once a log that runs backwards has shown the start of this origin.
	hasPassedStart bool

	// absolute is the lane of the times that are true, wall that of those that have no zone.
	absolute, wall *clock.Lane
	// lastLine is the time of the latest line, in lastLane.
	lastLane *clock.Lane
	lastLine int64
}

func newProgram(b *Builder, origin *record.Origin) *program {
	return &program{builder: b, service: origin.Service, log: b.addLog(origin, placeOf(origin))}
}

// Spot is where a line lies: in whose log, and on which clock.
type Spot struct {
	program *program
	log     *log
	lane    *clock.Lane
	// shift turns the line's own time into the lane's.
	shift int64
}

// Deliver passes on a record of that line. arrived is the caller's time.
func (s Spot) Deliver(r *record.Record, line int, arrived int64) {
	r.Line = line
	r.Start += s.shift
	s.log.note(s.lane, r)
	s.program.builder.Sink(s.lane, r, arrived)
}

// lane returns the lane for times in a stretch of the wall clock, or for true times if stretch is nil.
func (p *program) lane(stretch *clock.Stretch) *clock.Lane {
	current := &p.absolute
	if stretch != nil {
		current = &p.wall
	}
	if *current == nil || (*current).Stretch != stretch {
		p.endPeriod(*current)
		*current = &clock.Lane{Index: p.builder.lanes, Origin: p.log.origin, Stretch: stretch}
		p.builder.lanes++
		p.log.lanes = append(p.log.lanes, *current)
	}
	return *current
}

// cover notes that the log has lines from first to last, the first of them on the given line.
func (p *program) cover(lane *clock.Lane, first, last int64, line int) {
	if !lane.Continues(first, last) {
		p.endPeriod(lane)
	}
	lane.Cover(first, last, line)
	p.lastLane, p.lastLine = lane, last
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
	ended, line, wasOpen := lane.EndPeriod()
	if !wasOpen {
		return
	}
	r := record.NewEvent(stamp.Time{Nanos: ended.End}, ended.End-ended.Start, record.Event{Signal: evidence.Covered})
	r.ID = uint64(record.Hash(r.ID).Text(p.log.place).Text(lane.Origin.MemberID)) // two logs may cover the same time
	r.Line = line
	p.builder.Sink(lane, r, p.builder.Now)
}
