package layout

import (
	"cmp"
	"slices"

	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// resolveOverlaps sorts the children of s, and cuts from each step the time
// before the end of any sibling that overlaps it. A step keeps its end, since
// that is what the log gives; one with nothing left becomes an event.
func (s *Span) resolveOverlaps() {
	// In order of end, each step has seen every sibling that may cut into its beginning.
	slices.SortStableFunc(s.Children, func(a, b *Span) int {
		return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.Kind, b.Kind))
	})
	nextTraceStarts := s.nextTraceStarts()
	around := siblings{reached: s.Start - stamp.Microsecond, traceEnd: s.Start - stamp.Second}
	kept := s.Children[:0]
	for i, child := range s.Children {
		around.nextTraceStart = nextTraceStarts[i]
		if child.Kind != Step {
			around.traceEnd = child.End
		} else if !s.fitStep(child, around) {
			s.Note().Covered = append(s.Note().Covered, child)
			continue
		}
		kept = append(kept, child)
		around.reached = child.End
	}
	s.Children = kept
	slices.SortStableFunc(s.Children, func(a, b *Span) int { return cmp.Compare(a.Start, b.Start) })
}

// siblings is what lies around a step.
type siblings struct {
	// reached is the end of the previous sibling, traceEnd that of the previous one that is no step.
	reached, traceEnd int64
	// nextTraceStart is the earliest start of the traces that end later.
	nextTraceStart int64
}

// nextTraceStarts returns siblings.nextTraceStart for each child. They must be in order of end.
func (s *Span) nextTraceStarts() []int64 {
	starts := make([]int64, len(s.Children))
	earliest := s.End + 1
	for i, child := range slices.Backward(s.Children) {
		starts[i] = earliest
		if child.Kind != Step {
			earliest = min(earliest, child.Start)
		}
	}
	return starts
}

// fitStep trims a step to the time that its siblings leave. It reports false if they leave none.
func (s *Span) fitStep(step *Span, around siblings) bool {
	next := around.nextTraceStart
	if len(step.Children) == 0 {
		overlapsByRounding := step.Start <= next && next < step.End && step.End <= next+rounding
		if overlapsByRounding {
			step.End = next
		}
		if s.isCovered(step, around) {
			return false
		}
	}
	// Jaeger warns of a span with no length, and "0ms" was rounded down.
	if step.Start == step.End {
		step.Start = max(step.End-stamp.Microsecond, s.Start)
	}
	// Jaeger's critical path skips a span that begins just as the one before it ends.
	if step.Start <= around.reached {
		step.Start = min(around.reached+stamp.Microsecond, step.End)
	}
	return true
}

func (s *Span) isCovered(step *Span, around siblings) bool {
	endsInNextTrace := step.End > around.nextTraceStart
	endsWithPreviousTrace := step.Start < around.traceEnd-rounding && step.End <= around.traceEnd+2*rounding
	tookTime := step.Item > 0 && step.Logged().Duration > 0
	hasNoRoom := step.Start > step.End || tookTime && step.End <= max(around.reached+stamp.Microsecond, s.Start)
	return endsInNextTrace || endsWithPreviousTrace || hasNoRoom
}
