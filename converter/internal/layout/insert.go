package layout

import (
	"cmp"
	"slices"

	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// Leeway returns how far a record's span may be moved from its logged time to fit in a parent.
func Leeway(s *Span) int64 {
	if s.Record.Moved%stamp.ZoneStep != 0 {
		return 4 * rounding // an estimated skew is no more exact than this
	}
	return 2*rounding - stamp.Microsecond
}

func mayOverlap(a, b *Span) bool {
	return a.Role == kube.ValidatingWebhook && b.Role == kube.ValidatingWebhook
}

// Insert puts child, which keeps its duration, in a free part of host. Steps
// and nested traces give way within their rounding, and child moves within its
// leeway. If that is not enough, Insert changes nothing and reports false.
func Insert(host, child *Span) bool {
	before, after, ok := host.neighbours(child)
	if !ok {
		return false
	}
	earliest, latest := host.earliestStart(), host.latestEnd()
	if before != nil {
		earliest = before.earliestEnd()
	}
	if after != nil {
		latest = after.latestStart()
	}
	start := max(min(child.Start, latest-child.Duration()), earliest)
	if start+child.Duration() > latest || stamp.Abs(start-child.Record.Start) > Leeway(child) {
		return false
	}
	child.move(start - child.Start)
	host.makeRoom(child, before, after)
	host.adopt(child)
	return true
}

func (s *Span) adopt(child *Span) {
	at := len(s.Children)
	for at > 0 && s.Children[at-1].Start > child.Start {
		at--
	}
	child.Parent, s.Children = s, slices.Insert(s.Children, at, child)
}

// neighbours returns the children of s on either side of span. It reports false if one lies in its middle.
func (s *Span) neighbours(span *Span) (before, after *Span, ok bool) {
	for _, child := range s.Children {
		switch {
		case child == span || mayOverlap(child, span):
		case child.Start+child.End < span.Start+span.End:
			if before == nil || child.End >= before.End {
				before = child
			}
		case after == nil:
			after = child
		}
	}
	const slack = 5 * rounding
	clearBefore := before == nil || before.End <= span.Start+slack
	clearAfter := after == nil || after.Start >= span.End-slack
	return before, after, clearBefore && clearAfter
}

func (s *Span) earliestStart() int64 {
	if s.rigid() {
		return s.Start
	}
	limit := max(s.Start-2*rounding, s.Parent.earliestStart())
	if before, _, _ := s.Parent.neighbours(s); before != nil {
		limit = max(limit, before.earliestEnd())
	}
	return min(limit, s.Start)
}

func (s *Span) latestEnd() int64 {
	if s.rigid() {
		return s.End
	}
	limit := min(s.End+2*rounding, s.Parent.latestEnd())
	if s.Kind == Step {
		limit = min(limit, s.Clock+2*rounding)
	}
	if _, after, _ := s.Parent.neighbours(s); after != nil {
		limit = min(limit, after.latestStart())
	}
	return max(limit, s.End)
}

func (s *Span) earliestEnd() int64 {
	if s.rigid() {
		return s.End
	}
	limit := max(s.Start, s.End-2*rounding, s.Clock-rounding)
	for _, child := range s.Children {
		limit = max(limit, child.earliestEnd())
	}
	return min(limit, s.End)
}

func (s *Span) latestStart() int64 {
	if s.rigid() {
		return s.Start
	}
	limit := min(s.End, s.Start+2*rounding)
	for _, child := range s.Children {
		limit = min(limit, child.latestStart())
	}
	return limit
}

// makeRoom shrinks the neighbours of span in s, and grows s, until span fits.
func (s *Span) makeRoom(span, before, after *Span) {
	for _, child := range s.Children {
		switch {
		case child == span || mayOverlap(child, span):
		case before != nil && child.End <= before.End && child != after:
			child.clip(child.Start, max(min(child.End, span.Start), child.Start))
		case after != nil:
			child.clip(min(max(child.Start, span.End), child.End), child.End)
		}
	}
	if span.Start < s.Start || span.End > s.End {
		before, after, _ := s.Parent.neighbours(s)
		s.Start, s.End = min(s.Start, span.Start), max(s.End, span.End)
		s.Parent.makeRoom(s, before, after)
	}
}

func (s *Span) clip(start, end int64) {
	if start <= s.Start && end >= s.End {
		return
	}
	s.Start, s.End = min(max(s.Start, start), end), max(min(s.End, end), start)
	for _, child := range s.Children {
		child.clip(start, end)
	}
}

// Attach puts a block that was logged apart under the innermost span of parent's
// tree that holds it. Steps that it only overlaps give up the time.
func Attach(parent, child *Span) bool {
	const slack = 3 * rounding
	for _, inner := range parent.Children {
		holds := inner.Start-slack <= child.Start && child.End <= inner.End+slack
		takesBlocks := !inner.Role.IsWebhook() && inner.Storage == nil
		if holds && takesBlocks && Attach(inner, child) {
			return true
		}
	}
	if Insert(parent, child) {
		return true
	}
	start := max(min(child.Start, parent.End-child.Duration()), parent.Start)
	end := start + child.Duration()
	if parent.Kind == Step || end > parent.End || stamp.Abs(start-child.Record.Start) > Leeway(child) {
		return false
	}
	for _, other := range parent.Children {
		collides := other.Start < end && start < other.End && !mayOverlap(other, child)
		canGiveWay := other.Kind == Step && len(other.Children) == 0
		if collides && !canGiveWay {
			return false
		}
	}
	child.move(start - child.Start)
	parent.adopt(child)
	parent.resolveOverlaps()
	return true
}

// EndAt brings forward the end of a nested trace that had only an upper bound.
func (s *Span) EndAt(end int64) {
	if s.Kind != Nested || !s.Open {
		return
	}
	for _, child := range s.Children {
		end = max(end, child.End)
	}
	s.End, s.Open = min(max(end, s.Clock, s.Start), s.End), false
}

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
