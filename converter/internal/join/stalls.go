package join

import (
	"slices"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/semconv"
)

const (
	// stallGap is the silence that ends a stall made of repeated lines.
	stallGap = 12 * stamp.Second
	// longestPiece cuts such a stall short enough for the requests in it to be still in the window.
	longestPiece = Window - stallGap - 3*stamp.Second
	// usualFirstElection is the most that the election after a start takes in a healthy cluster.
	usualFirstElection = 10 * stamp.Second
)

type stall struct {
	layout.Span
	arrived  int64
	released bool
	// afterStart is set for the election that every start of a member brings.
	afterStart bool
}

func newStall(r *record.Record, stallType string, arrived int64) *stall {
	s := &stall{Span: *layout.Of(r, layout.Stall), arrived: arrived}
	s.Note().StallType, s.Note().Lines = stallType, 1
	return s
}

func (s *stall) kind() string { return s.Notes().StallType }

// holdsUp reports whether a request that overlaps the stall can be said to have waited through it.
func (s *stall) holdsUp() bool {
	return s.Duration() >= shortestWait || s.kind() == semconv.StallElection || s.kind() == semconv.StallUnreachable
}

// stopsCluster reports the stalls of one member that can hold up the others.
func (s *stall) stopsCluster() bool {
	switch s.kind() {
	case semconv.StallSync, semconv.StallElection, semconv.StallHeartbeat:
		return true
	}
	return false
}

// stallTracker makes stalls from events, some of which mark only a beginning or an end.
type stallTracker struct {
	open, closed []*stall
	// started holds the processes that have not had a leader since they started.
	started map[string]bool
}

var timedStalls = [...]string{
	record.SlowSync: semconv.StallSync, record.LateHeartbeat: semconv.StallHeartbeat, record.ReadIndexTimeout: semconv.StallReadIndex,
	record.Compaction: semconv.StallCompaction, record.Defragmentation: semconv.StallDefragmentation, record.SnapshotTransfer: semconv.StallSnapshot,
}

func (t *stallTracker) add(r *record.Record, arrived int64) {
	process := r.Origin.Process
	switch r.Event.Type {
	case record.LateHeartbeat:
		if !t.repeatsHeartbeat(r) {
			t.closed = append(t.closed, newStall(r, semconv.StallHeartbeat, arrived))
		}
	case record.SlowSync, record.ReadIndexTimeout, record.Compaction, record.Defragmentation, record.SnapshotTransfer:
		t.closed = append(t.closed, newStall(r, timedStalls[r.Event.Type], arrived))
	case record.DefragmentationBegan:
		t.begin(r, semconv.StallDefragmentation, arrived)
	case record.DefragmentationEnded:
		t.end(r, semconv.StallDefragmentation, arrived)
	case record.SnapshotBegan:
		t.begin(r, semconv.StallSnapshot, arrived)
	case record.SnapshotEnded:
		t.end(r, semconv.StallSnapshot, arrived)
	case record.EtcdUnreachable:
		t.extend(r, semconv.StallUnreachable, arrived)
	case record.LeaderLost:
		t.extend(r, semconv.StallNoLeader, arrived).afterStart = t.started[process] || r.Origin.Voters == 1
	case record.LeaderElected, record.LeaderChanged:
		t.elect(r, arrived)
	case record.Started:
		if t.started == nil {
			t.started = map[string]bool{}
		}
		t.started[process] = true
	default:
	}
}

// repeatsHeartbeat folds the line that a leader writes for each further peer into the first.
func (t *stallTracker) repeatsHeartbeat(r *record.Record) bool {
	for _, s := range t.closed[max(len(t.closed)-8, 0):] {
		if s.kind() == semconv.StallHeartbeat && s.Record.Origin.Process == r.Origin.Process && stamp.Abs(s.End-r.End()) < 50*stamp.Millisecond {
			if !s.released {
				s.Note().Lines++
			}
			return true
		}
	}
	return false
}

// take removes and returns the open stall of a process, or nil.
func (t *stallTracker) take(r *record.Record, stallType string) *stall {
	for i, s := range t.open {
		if s.kind() == stallType && s.Record.Origin.Process == r.Origin.Process {
			t.open = slices.Delete(t.open, i, i+1)
			return s
		}
	}
	return nil
}

func (t *stallTracker) begin(r *record.Record, stallType string, arrived int64) {
	t.take(r, stallType)
	t.open = append(t.open, newStall(r, stallType, arrived))
}

func (t *stallTracker) end(r *record.Record, stallType string, arrived int64) {
	if s := t.take(r, stallType); s != nil && r.End() >= s.Start {
		s.reach(r, arrived)
		t.closed = append(t.closed, s)
	}
}

func (s *stall) reach(r *record.Record, arrived int64) {
	s.End, s.arrived = max(s.End, r.End()), arrived
	s.Note().Lines++
}

// extend adds a line to a stall that lasts for as long as its line repeats.
func (t *stallTracker) extend(r *record.Record, stallType string, arrived int64) *stall {
	s := t.take(r, stallType)
	if s != nil && r.End()-s.End <= stallGap {
		s.reach(r, arrived)
	} else if s != nil {
		t.close(s)
		s = nil
	}
	if s != nil && s.Duration() > longestPiece-stallGap {
		t.close(s)
		s = newStall(r, stallType, arrived)
		s.Record = continued(r)
	}
	if s == nil {
		s = newStall(r, stallType, arrived)
	}
	s.Estimated = true // the trouble began before the first line
	t.open = append(t.open, s)
	return s
}

// continued returns a copy of r that may start a stall although r has ended another.
func continued(r *record.Record) *record.Record {
	next := *r
	next.ID = uint64(record.Hash(r.ID).Int(1))
	return &next
}

func (t *stallTracker) elect(r *record.Record, arrived int64) {
	s := t.take(r, semconv.StallNoLeader)
	afterStart := t.started[r.Origin.Process] || r.Origin.Voters == 1
	delete(t.started, r.Origin.Process)
	if s != nil && r.End()-s.End > stallGap {
		t.close(s)
		s = nil
	}
	if s == nil {
		s = newStall(r, semconv.StallElection, arrived)
		s.Estimated, s.afterStart = true, afterStart
	} else {
		s.reach(r, arrived)
		s.Note().StallType, s.Note().Merged = semconv.StallElection, r
	}
	t.close(s)
}

func (t *stallTracker) close(s *stall) {
	if !s.afterStart || s.Duration() > usualFirstElection {
		t.closed = append(t.closed, s)
	}
}

// closeQuiet ends the stalls whose lines have stopped repeating.
func (t *stallTracker) closeQuiet(h *Horizon) {
	t.open = slices.DeleteFunc(t.open, func(s *stall) bool {
		if kind := s.kind(); kind != semconv.StallNoLeader && kind != semconv.StallUnreachable {
			return *h == Everything // a beginning with no end gives no duration
		}
		quiet := s.End+stallGap <= h.Admit && s.arrived <= h.RequestArrival
		if quiet {
			t.close(s)
		}
		return quiet
	})
}

// release appends the due stalls to trees. They stay a while longer, as targets of links.
func (t *stallTracker) release(h *Horizon, trees []layout.Tree) []layout.Tree {
	t.closed = slices.DeleteFunc(t.closed, func(s *stall) bool {
		if !s.released && h.requestDue(s.End, s.arrived) {
			s.released = true
			trees = append(trees, layout.Tree{ID: hashedTraceID(s.Record), Root: &s.Span})
		}
		return s.released && h.forgotten(s.End, s.arrived)
	})
	return trees
}
