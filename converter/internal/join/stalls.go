package join

import (
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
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
	// endsWithLog is set once it has been drawn out to the end of its log. The next rotated file may still have its true end.
	endsWithLog bool
}

func newStall(r *record.Record, stallType string, arrived int64) *stall {
	s := &stall{Span: *layout.Of(r, layout.Stall), arrived: arrived}
	s.Note().StallType, s.Note().Lines = stallType, 1
	return s
}

func (s *stall) kind() string { return s.Notes().StallType }

func (s *stall) is(stallType string, of *record.Origin) bool {
	return s.kind() == stallType && s.Record.Origin.Process == of.Process
}

// repeats reports a stall that lasts for as long as its line is logged again.
func (s *stall) repeats() bool {
	return s.kind() == semconv.StallNoLeader || s.kind() == semconv.StallUnreachable
}

// isWorthASpan leaves out the quick election that follows every start.
func (s *stall) isWorthASpan() bool { return !s.afterStart || s.Duration() > usualFirstElection }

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
	// lost holds, by process, the leader and the term that it last lost sight of.
	lost map[string]string
}

func (t *stallTracker) add(r *record.Record, arrived int64) {
	switch r.Signal() {
	case evidence.Started:
		if t.started == nil {
			t.started = map[string]bool{}
		}
		t.started[r.Origin.Process] = true
	case evidence.Covered:
		t.endWithLog(r, arrived)
	}
	switch r.Event.Type {
	case record.LateHeartbeat:
		if !t.repeatsHeartbeat(r) {
			t.close(newStall(r, semconv.StallHeartbeat, arrived))
		}
	case record.SlowSync:
		t.close(newStall(r, semconv.StallSync, arrived))
	case record.ReadIndexTimeout:
		t.close(newStall(r, semconv.StallReadIndex, arrived))
	case record.Compaction:
		t.close(newStall(r, semconv.StallCompaction, arrived))
	case record.SnapshotTransfer:
		t.close(newStall(r, semconv.StallSnapshot, arrived))
	case record.Defragmentation:
		t.take(r, semconv.StallDefragmentation) // this line has the length, so the one that began it is not needed
		t.close(newStall(r, semconv.StallDefragmentation, arrived))
	case record.DefragmentationBegan:
		t.begin(r, semconv.StallDefragmentation, arrived)
	case record.DefragmentationEnded:
		t.end(r, semconv.StallDefragmentation, arrived)
	case record.SnapshotBegan:
		t.begin(r, semconv.StallSnapshot, arrived)
	case record.SnapshotEnded:
		t.end(r, semconv.StallSnapshot, arrived)
	case record.EtcdUnreachable:
		// Other programs use gRPC too, and only etcd's own port then shows whom they called.
		if strings.Contains(r.Origin.Service, "apiserver") || strings.HasSuffix(r.Event.Subject.Name, ":2379") {
			t.extend(r, semconv.StallUnreachable, arrived)
		}
	case record.LeaderLost:
		if _, leaderAndTerm, isNamed := strings.Cut(r.Event.Message, " lost leader "); isNamed {
			if t.lost == nil {
				t.lost = map[string]string{}
			}
			t.lost[r.Origin.Process] = strings.Clone(leaderAndTerm)
		}
		t.extend(r, semconv.StallNoLeader, arrived).afterStart = t.isStarting(r.Origin)
	case record.LeaderElected, record.LeaderChanged:
		t.elect(r, arrived)
	}
}

// longestSilence is how long a log can go on without a line of a stall that has not ended.
var longestSilence = map[string]int64{semconv.StallNoLeader: stallGap, semconv.StallSnapshot: stallGap, semconv.StallDefragmentation: 10 * stamp.Minute}

// endWithLog makes the stalls that are still open when their log ends last until then. Where the log
// goes on for far longer than such a stall can, it is the line that ended the stall that is missing.
func (t *stallTracker) endWithLog(covered *record.Record, arrived int64) {
	for _, s := range t.open {
		silence := covered.End() - s.End
		if s.Record.Origin.Process == covered.Origin.Process && 0 < silence && silence <= longestSilence[s.kind()] {
			s.End, s.Estimated, s.arrived = covered.End(), true, arrived
			s.endsWithLog = true
		}
	}
}

// isStarting reports whether an election is the one that follows a start. A single member has no others.
func (t *stallTracker) isStarting(o *record.Origin) bool {
	return t.started[o.Process] || o.Voters == 1
}

// repeatsHeartbeat folds the line that a leader writes for each further peer into the first.
func (t *stallTracker) repeatsHeartbeat(r *record.Record) bool {
	const recent, sameMoment = 8, 50 * stamp.Millisecond
	for _, s := range t.closed[max(len(t.closed)-recent, 0):] {
		if s.is(semconv.StallHeartbeat, r.Origin) && stamp.Abs(s.End-r.End()) < sameMoment {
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
		if s.is(stallType, r.Origin) {
			t.open = slices.Delete(t.open, i, i+1)
			return s
		}
	}
	return nil
}

func (t *stallTracker) begin(r *record.Record, stallType string, arrived int64) {
	if earlier := t.take(r, stallType); earlier != nil && earlier.endsWithLog {
		t.close(earlier)
	}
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
	switch {
	case s == nil:
		s = newStall(r, stallType, arrived)
	case stamp.Abs(r.End()-s.End) > stallGap:
		t.close(s)
		s = newStall(r, stallType, arrived)
	default:
		s.reach(r, arrived)
		if s.Duration() > longestPiece-stallGap {
			t.close(s)
			s = newStall(continued(r), stallType, arrived)
		}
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
	afterStart := t.isStarting(r.Origin)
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
		s.Note().Merged = r
		// The same leader in the same term was never gone. A follower that is asked to vote prints the new term in both lines, but at once.
		if !strings.HasSuffix(r.Event.Message, " elected leader "+t.lost[r.Origin.Process]) || s.Duration() < kube.SlowCall && s.Notes().Lines == 2 {
			s.Note().StallType = semconv.StallElection
		}
	}
	t.close(s)
}

func (t *stallTracker) close(s *stall) {
	if s.isWorthASpan() {
		t.closed = append(t.closed, s)
	}
}

// closeQuiet ends the stalls whose lines have stopped repeating.
func (t *stallTracker) closeQuiet(h *Horizon) {
	t.open = slices.DeleteFunc(t.open, func(s *stall) bool {
		if !s.repeats() {
			if h.Final && s.endsWithLog {
				t.close(s)
			}
			return h.Final // otherwise a beginning with no end gives no duration
		}
		quiet := s.arrived+stallGap <= h.Admit || h.hasPassed(s.End+stallGap)
		if quiet {
			t.close(s)
		}
		return quiet
	})
}

// release returns the due stalls. They stay a while longer, as targets of links.
func (t *stallTracker) release(h *Horizon) (trees []layout.Tree) {
	t.closed = slices.DeleteFunc(t.closed, func(s *stall) bool {
		if !s.released && h.requestDue(s.End, s.arrived) {
			s.released = true
			trees = append(trees, layout.Tree{ID: hashedTraceID(s.Record), Root: &s.Span})
		}
		return s.released && h.forgotten(s.End, s.arrived)
	})
	return trees
}
