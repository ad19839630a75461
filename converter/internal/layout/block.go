package layout

import (
	"cmp"
	"slices"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// threshold is how long a storage or webhook trace must last to be printed below -v=4.
const threshold = 500 * stamp.Millisecond

// Block lays out a Trace block.
//
//  1. Steps end at their clocks and reach back by their durations.
//  2. A nested trace's printed duration runs to the end of the whole block, so its
//     end is bounded instead: from below by its own items and its threshold, from
//     above by whatever follows it.
//  3. Webhooks that ran inside a storage call move under it.
//  4. Steps give up the time that a sibling covers.
func Block(r *record.Record) *Span {
	items := r.Block.Items
	spans := make([]Span, len(items)+1)
	name := kube.ParseTraceName(r.Block.Name)
	root := &spans[0]
	*root = Span{Kind: Trace, Record: r, Role: name.Role, Start: r.Start, End: r.End(), Estimated: r.Block.StartDerived}
	b := builder{end: root.End}
	parent, depth := root, 0
	for i := range items {
		item := &items[i]
		for ; depth > item.Depth; depth-- {
			parent = parent.Parent
		}
		s := &spans[i+1]
		at := r.Start + item.At
		*s = Span{Kind: Step, Record: r, Item: int32(i + 1), Parent: parent, Start: at - item.Duration, End: at, Clock: at, Estimated: item.Guessed}
		parent.Children = append(parent.Children, s)
		if item.Nested {
			s.Kind, s.Role, s.Start, s.Estimated = Nested, kube.ParseTraceName(item.Name).Role, at, true
			b.verbose = b.verbose || item.Duration < threshold
			parent, depth = s, depth+1
			continue
		}
		trace := name.Base
		if parent != root {
			trace = parent.Logged().Name
		}
		step, _ := kube.LookUpStep(trace, item.Name)
		s.Activity, s.Open = step.Activity, !step.Final // Open is cleared once the parent has read it
		b.verbose = b.verbose || item.Duration < stamp.Millisecond
	}
	if len(items) > 0 {
		b.updates = name.Base == "Patch" || name.Base == "Update"
		b.raiseFloors(root)
		b.settle(root)
	}
	return root
}

type builder struct {
	end int64
	// verbose is set when the block was printed at -v=4, where thresholds do not hold.
	verbose bool
	// updates is set for the handlers that run admission inside the storage call.
	updates bool
}

// raiseFloors sets the earliest end of each nested trace, and moves webhooks under the storage call that they ran in.
func (b *builder) raiseFloors(s *Span) {
	var update *Span
	kept := s.Children[:0]
	for _, child := range s.Children {
		if child.Kind == Nested {
			b.raiseFloors(child)
		}
		switch {
		case child.Role.IsStorage() && child.Role != kube.StorageUpdate:
			update = nil
		case child.Role == kube.StorageUpdate:
			update = child
		case update == nil:
		case child.Role.IsWebhook() && (b.updates || child.Start < update.Clock-rounding):
			child.Parent, update.Children, update.Clock = update, append(update.Children, child), max(update.Clock, child.Clock)
			continue
		case ranInsideUpdate(child):
			update.Clock = max(update.Clock, child.Clock)
		}
		kept = append(kept, child)
	}
	s.Children = kept
	if s.Kind != Nested {
		return
	}
	s.Clock, s.Open = s.Start, true
	for _, child := range s.Children {
		if child.Clock >= s.Clock {
			s.Clock, s.Open = child.Clock, child.Open
		}
	}
	if !b.verbose && (s.Role.IsStorage() || s.Role.IsWebhook()) && s.Start+threshold > s.Clock+2*rounding {
		s.Clock, s.Open = s.Start+threshold, true
	}
	s.Clock = min(s.Clock, b.end)
}

// ranInsideUpdate reports the steps that Patch takes inside its storage call but logs as its own.
func ranInsideUpdate(s *Span) bool {
	name, _ := s.Text()
	return s.Kind == Step && (name == "About to apply patch" || name == "About to check admission control")
}

// settle fixes the ends of the nested traces in s, whose own bounds are final, and fits the steps around them.
func (b *builder) settle(s *Span) {
	for i, child := range s.Children {
		child.Start = min(max(child.Start, s.Start), s.End)
		if child.Kind == Step {
			child.End, child.Open = min(max(child.End, s.Start), s.End), false
			continue
		}
		floor := min(max(child.Clock, child.Start), s.End)
		ceiling := ceilingOf(s, i, floor)
		// A trace whose last step is a final one ends with it, give or take rounding.
		if child.End = ceiling; !child.Open && ceiling-floor > 2*rounding {
			child.End = floor
		}
		child.Open = child.Open && ceiling-floor > 2*rounding
	}
	s.resolveOverlaps()
	for _, child := range s.Children {
		if child.Kind == Nested {
			b.settle(child)
		}
	}
}

// ceilingOf returns the latest end of the nested trace s.Children[i]: the start of the first thing known to follow it.
func ceilingOf(s *Span, i int, floor int64) int64 {
	const lookAhead, together = 64, 100 * stamp.Millisecond
	nested, ceiling := s.Children[i], s.End
	// A step's time counts from the end of the item listed before it, which after parallel calls may be any of them.
	afterParallel := false
	for j := max(i-lookAhead, 0); j < min(i+lookAhead, len(s.Children)); j++ {
		switch other := s.Children[j]; {
		case j == i:
		case mayOverlap(other, nested) && (other.Start < floor-rounding || other.Start-nested.Start < together):
			afterParallel = afterParallel || j > i
		case other.Kind == Nested:
			if j > i {
				ceiling = min(ceiling, max(other.Start, nested.Start))
			}
		case j < i && s.Role != kube.StorageUpdate, other.Clock < floor-rounding, ranInsideUpdate(other):
		case other.Start >= floor-2*rounding && other.Start <= other.Clock && (!afterParallel || !nested.Open):
			ceiling = min(ceiling, max(other.Start, floor))
		default: // the step's time began inside the nested trace, and only its end is a bound
			ceiling = min(ceiling, max(other.Clock, floor))
		}
	}
	return max(ceiling, nested.Start)
}

// resolveOverlaps sorts the children of s, and cuts from each step the time
// before the end of any sibling that overlaps it. A step keeps its end, since
// that is what the log gives; one with nothing left becomes an event.
func (s *Span) resolveOverlaps() {
	// In order of end, each step has seen every sibling that may cut into its beginning.
	slices.SortStableFunc(s.Children, func(a, b *Span) int {
		return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.Kind, b.Kind))
	})
	coveredFrom := make([]int64, 0, 8) // the earliest start of the traces that end later
	earliest := s.End + 1
	for _, child := range slices.Backward(s.Children) {
		coveredFrom = append(coveredFrom, earliest)
		if child.Kind != Step {
			earliest = min(earliest, child.Start)
		}
	}
	kept, reached, traceEnd := s.Children[:0], s.Start-stamp.Microsecond, s.Start-stamp.Second
	for i, child := range s.Children {
		if child.Kind == Step {
			next := coveredFrom[len(coveredFrom)-1-i]
			if child.End > next && child.End <= next+rounding && child.Start <= next && len(child.Children) == 0 {
				child.End = next
			}
			inTrace := child.Start < traceEnd-rounding && child.End <= traceEnd+2*rounding
			squeezed := child.End <= max(reached+stamp.Microsecond, s.Start) && child.Item > 0 && child.Logged().Duration > 0
			if len(child.Children) == 0 && (child.Start > child.End || child.End > next || inTrace || squeezed) {
				s.Note().Covered = append(s.Note().Covered, child)
				continue
			}
			// Jaeger warns of a span with no length, and "0ms" was rounded down.
			if child.Start == child.End {
				child.Start = max(child.End-stamp.Microsecond, s.Start)
			}
			// Jaeger's critical path skips a span that begins just as the one before it ends.
			if child.Start <= reached {
				child.Start = min(reached+stamp.Microsecond, child.End)
			}
		} else {
			traceEnd = child.End
		}
		kept, reached = append(kept, child), child.End
	}
	s.Children = kept
	slices.SortStableFunc(s.Children, func(a, b *Span) int { return cmp.Compare(a.Start, b.Start) })
}
