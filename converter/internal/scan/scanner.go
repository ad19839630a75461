package scan

import (
	"time"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// examplesPerFlaw is how many problems of one kind keep their file and line.
const examplesPerFlaw = 5

// Problem is a record that was skipped, in whole or in part.
type Problem struct {
	Flaw record.Flaw
	File string
	Line int
}

// Problems counts problems and keeps the first few of each kind.
type Problems struct {
	Counts   [record.Flaws]int
	Examples []Problem
}

// Add records a problem.
func (p *Problems) Add(problem Problem) {
	p.Counts[problem.Flaw]++
	if p.Counts[problem.Flaw] <= examplesPerFlaw {
		p.Examples = append(p.Examples, problem)
	}
}

// Sink receives what a Scanner finds.
type Sink struct {
	// Lane is told of each new lane, before its first record.
	Lane func(*clock.Lane)
	// Record receives each record, timed on its lane's clock, and the caller's time when its last line came.
	Record func(lane *clock.Lane, r *record.Record, arrived int64)
}

// Scanner holds what the streams of one run share. It is not safe for concurrent use.
type Scanner struct {
	Problems Problems
	// Lines counts lines read.
	Lines int64
	// NotAfter, if not 0, takes the place of the caller's time in dating lines that have no year.
	NotAfter int64
	// WantsSignals turns on the reading of what only the diagnosis needs. It must not change once lexing has begun.
	WantsSignals bool

	sink     Sink
	location *time.Location
	now      int64
	split    splitBlocks
}

// NewScanner returns a Scanner. location, if not nil, is the zone of all zoneless times.
func NewScanner(location *time.Location, sink Sink) *Scanner {
	return &Scanner{sink: sink, location: location}
}

// HasNamedZone reports whether the caller gave the zone.
func (s *Scanner) HasNamedZone() bool { return s.location != nil }

// SetNow tells the scanner the caller's time. Lines that have no year are then taken to be from about that time.
func (s *Scanner) SetNow(now int64) { s.now = now }

func (s *Scanner) dateFor(yearless stamp.Time) int64 {
	if s.NotAfter != 0 {
		return stamp.InYearBefore(yearless.Nanos, s.NotAfter)
	}
	return s.now
}
