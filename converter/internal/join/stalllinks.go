package join

import (
	"slices"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/semconv"
)

// maxLinks bounds the links of one span.
const maxLinks = 32

func addLink(from *layout.Span, link layout.Link) {
	if notes := from.Note(); len(notes.Links) < maxLinks && !slices.Contains(notes.Links, link) {
		notes.Links = append(notes.Links, link)
	}
}

func linkToRoot(from, root *layout.Span, linkType string) {
	addLink(from, layout.Link{Trace: hashedTraceID(root.Record), Span: root.ID(), Type: linkType})
}

// noteStall says on the root of a trace that it waited through a stall.
func noteStall(root *layout.Span, s *stall) {
	waited := layout.WaitedStall{Type: s.kind(), Start: s.Start, End: s.End, Trace: hashedTraceID(s.Record)}
	if s.Record.Origin.Service == attr.Etcd {
		waited.Member = s.Record.Origin.InstanceName
	}
	if notes := root.Note(); len(notes.Stalls) < maxLinks && !slices.Contains(notes.Stalls, waited) {
		notes.Stalls = append(notes.Stalls, waited)
	}
}

// linker links spans that leave to the stalls and read rounds that they waited through.
type linker struct {
	stalls      []*stall
	stallsByEnd timeIndex
	rounds      []*call
	roundsByEnd timeIndex
}

func (e *Engine) newLinker() *linker {
	l := &linker{stalls: e.stalls.closed, rounds: slices.Clone(e.readRounds)}
	for i, s := range l.stalls {
		if s.holdsUp() {
			l.stallsByEnd.put(0, s.End, i)
		}
	}
	for _, w := range e.calls {
		if w.isReadRound() {
			l.rounds = append(l.rounds, w)
		}
	}
	for i, round := range l.rounds {
		l.roundsByEnd.put(keyOf(0, round.Record.Origin.Process), round.End, i)
	}
	l.stallsByEnd.sort()
	l.roundsByEnd.sort()
	return l
}

// eachStall visits the stalls that overlap a period by more than rounding, or lie inside it.
func (l *linker) eachStall(start, end int64, visit func(*stall)) {
	for _, entry := range l.stallsByEnd.after(0, start+slack, 2*maxLinks) {
		if s := l.stalls[entry.id]; s.Start < end-slack || s.End <= end+slack {
			visit(s)
		}
	}
}

func (l *linker) linkCall(w *call) {
	process := w.Record.Origin.Process
	l.eachStall(w.Start, w.End, func(s *stall) {
		if s.Record.Origin.Process == process || s.stopsCluster() && !w.Replica {
			noteStall(w.Root(), s)
			if w.state != joined {
				linkToRoot(&w.Span, &s.Span, semconv.LinkStall)
			}
		}
	})
	hasSteps := w.Trace != nil && len(w.Trace.Etcd.Steps) > 0
	if !hasSteps || !w.ReadOnly || !isRaftStep(w.Trace.Etcd.Steps[0].Name) {
		return
	}
	// A read that arrives in the middle of a round waits for that one and the next.
	agreed := w.Start + w.Trace.Etcd.Steps[0].Duration
	for _, entry := range l.roundsByEnd.after(keyOf(0, process), w.Start+slack, 2) {
		if round := l.rounds[entry.id]; round.End <= agreed+slack {
			linkToRoot(&w.Span, &round.Span, semconv.LinkReadRound)
		}
	}
}

// linkRequest notes the stalls in the waits that no joined call explains. Those calls have noted their own.
func (l *linker) linkRequest(u *apiTree) {
	if len(l.stallsByEnd) == 0 {
		return
	}
	var buffer [4]wait
	for _, w := range appendWaits(buffer[:0], u) {
		l.eachStall(w.start, w.end, func(s *stall) { noteStall(u.top, s) })
	}
}
