package scan

import (
	"slices"
	"time"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/record"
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
	if p.Counts[problem.Flaw]++; p.Counts[problem.Flaw] <= examplesPerFlaw {
		p.Examples = append(p.Examples, problem)
	}
}

// Sink receives each record, timed on its lane's clock, and the caller's time when its last line came.
type Sink func(lane *clock.Lane, r *record.Record, arrived int64)

// Scanner holds what the streams of one run share. It is not safe for concurrent use.
type Scanner struct {
	Problems Problems
	// Lanes lists every lane made so far; a lane's Index is its place here. It stays empty for live input.
	Lanes []*clock.Lane
	// Lines counts lines read.
	Lines int64

	sink     Sink
	location *time.Location
	live     bool
	now      int64
	writers  []*writer
	loose    looseEnds
}

// NewScanner returns a Scanner. location, if not nil, is the zone of all zoneless times.
func NewScanner(location *time.Location, live bool, sink Sink) *Scanner {
	return &Scanner{sink: sink, location: location, live: live}
}

// SetNow tells the scanner the caller's time, which dates live lines that have no year.
func (s *Scanner) SetNow(now int64) { s.now = now }

// Finish puts together blocks that rotation split, then settles what streams
// can tell about each other: years, and who each process is.
func (s *Scanner) Finish() {
	s.loose.mend()
	dates := map[string]int64{}
	for _, lane := range s.Lanes {
		if periods := lane.Periods(); len(periods) > 0 && (lane.Stretch == nil || !lane.Stretch.Yearless) {
			dates[lane.Origin.Cluster] = max(dates[lane.Origin.Cluster], periods[len(periods)-1].End)
		}
	}
	for _, w := range s.writers {
		w.wall.Settle(dates[w.stream.source.Cluster])
	}
	shareIdentities(s.Lanes)
}

// shareIdentities lets a rotated file learn who wrote it from the file with the start-up lines.
func shareIdentities(lanes []*clock.Lane) {
	type process struct{ cluster, name string }
	type run struct {
		origin *record.Origin
		start  int64
	}
	runs := map[process][]run{}
	for _, lane := range lanes {
		if periods := lane.Periods(); len(periods) > 0 {
			key := process{lane.Origin.Cluster, lane.Origin.Process}
			runs[key] = append(runs[key], run{lane.Origin, periods[0].Start})
		}
	}
	for _, group := range runs {
		slices.SortStableFunc(group, func(a, b run) int { return int(min(max(a.start-b.start, -1), 1)) })
		var member record.Identity
		several := false
		for _, r := range group {
			if id := r.origin.Identity; id.MemberID != "" {
				several = several || member.MemberID != "" && member.MemberID != id.MemberID
				member = fillIdentity(member, record.Identity{Name: id.Name, MemberID: id.MemberID, ClusterID: id.ClusterID})
			}
		}
		for i, r := range group {
			if !several {
				r.origin.Identity = fillIdentity(r.origin.Identity, member)
				// The version and the voters can change, so they pass only forward in time.
				if i > 0 && r.origin.Path != group[i-1].origin.Path {
					r.origin.Identity = fillIdentity(r.origin.Identity, group[i-1].origin.Identity)
				}
			}
		}
	}
	for _, lane := range lanes {
		if lane.Origin.MemberID != "" {
			lane.Origin.Process = memberProcess(lane.Origin)
		}
	}
}
