package join

import (
	"slices"

	"github.com/hindspan/hindspan/converter/internal/layout"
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
			linkToRoot(&w.Span, &s.Span, semconv.LinkStall)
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

func (l *linker) linkRequest(u *apiTree) {
	if len(l.stallsByEnd) == 0 {
		return
	}
	link := func(s *stall) { linkToRoot(u.top, &s.Span, semconv.LinkStall) }
	var buffer [4]wait
	for _, w := range appendWaits(buffer[:0], u) {
		l.eachStall(w.start, w.end, link)
	}
	u.top.Walk(func(s *layout.Span) {
		if s.Etcd == nil {
			return
		}
		l.eachStall(s.Start, s.End, func(stall *stall) {
			if stall.Record.Origin.Process == s.Record.Origin.Process || stall.stopsCluster() {
				link(stall)
			}
		})
	})
}
