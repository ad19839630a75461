package layout

import (
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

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
	rootName := name.Base
	if rootName == "Delete" && root.Subject(root.Fields(nil)).Verb == "deletecollection" {
		rootName = kube.DeleteCollection
	}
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
			b.verbose = b.verbose || item.Duration < kube.SlowRequest
			parent, depth = s, depth+1
			continue
		}
		trace := rootName
		if parent != root {
			trace = parent.Logged().Name
		}
		step, _ := kube.LookUpStep(trace, item.Name)
		s.Activity, s.Open = step.Activity, !step.Final // Open is cleared once the parent has read it
		b.verbose = b.verbose || item.Duration < stamp.Millisecond
	}
	if len(items) > 0 {
		b.updates = name.Base == "Patch" || name.Base == "Update"
		b.setEarliestEnds(root)
		b.fixEnds(root)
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

// setEarliestEnds sets the earliest end of each nested trace, and moves webhooks under the storage call that they ran in.
func (b *builder) setEarliestEnds(s *Span) {
	var update *Span
	kept := s.Children[:0]
	for _, child := range s.Children {
		if child.Kind == Nested {
			b.setEarliestEnds(child)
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
	isAdmission := s.Role == kube.MutatingWebhook || s.Role == kube.ValidatingWebhook
	hasThreshold := !b.verbose && (s.Role.IsStorage() || isAdmission)
	if hasThreshold && s.Start+kube.SlowRequest > s.Clock+2*rounding {
		s.Clock, s.Open = s.Start+kube.SlowRequest, true
	}
	s.Clock = min(s.Clock, b.end)
}

// ranInsideUpdate reports the steps that Patch takes inside its storage call but logs as its own.
func ranInsideUpdate(s *Span) bool {
	name, _ := s.Text()
	return s.Kind == Step && (name == "About to apply patch" || name == "About to check admission control")
}

// fixEnds fixes the ends of the nested traces in s, whose own bounds are final, and fits the steps around them.
func (b *builder) fixEnds(s *Span) {
	for i, child := range s.Children {
		child.Start = min(max(child.Start, s.Start), s.End)
		if child.Kind == Step {
			child.End, child.Open = min(max(child.End, s.Start), s.End), false
			continue
		}
		earliestEnd := min(max(child.Clock, child.Start), s.End)
		latestEnd := latestEndOf(s, i, earliestEnd)
		// A trace whose last step is a final one ends with it, give or take rounding.
		child.End = latestEnd
		if !child.Open && latestEnd-earliestEnd > 2*rounding {
			child.End = earliestEnd
		}
		child.Open = child.Open && latestEnd-earliestEnd > 2*rounding
	}
	s.resolveOverlaps()
	for _, child := range s.Children {
		if child.Kind == Nested {
			b.fixEnds(child)
		}
	}
}

// latestEndOf returns the latest end of the nested trace s.Children[i]: the start of the first thing known to follow it.
func latestEndOf(s *Span, i int, earliestEnd int64) int64 {
	const lookAhead, together = 64, 100 * stamp.Millisecond
	nested, latestEnd := s.Children[i], s.End
	// A step's time counts from the end of the item listed before it, which after parallel calls may be any of them.
	afterParallel := false
	for j := max(i-lookAhead, 0); j < min(i+lookAhead, len(s.Children)); j++ {
		other := s.Children[j]
		beganAfter := earliestEnd-2*rounding <= other.Start && other.Start <= other.Clock
		switch {
		case j == i:
		case mayOverlap(other, nested) && (other.Start < earliestEnd-rounding || other.Start-nested.Start < together):
			afterParallel = afterParallel || j > i
		case other.Kind == Nested:
			if j > i {
				latestEnd = min(latestEnd, max(other.Start, nested.Start))
			}
		case j < i && s.Role != kube.StorageUpdate, other.Clock < earliestEnd-rounding, ranInsideUpdate(other):
		case beganAfter && (!afterParallel || !nested.Open):
			latestEnd = min(latestEnd, max(other.Start, earliestEnd))
		default: // the step's time began inside the nested trace, and only its end is a bound
			latestEnd = min(latestEnd, max(other.Clock, earliestEnd))
		}
	}
	return max(latestEnd, nested.Start)
}
