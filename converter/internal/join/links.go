package join

import (
	"slices"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/stamp"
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

func (p *probe) linkWith(w *wait, linkType string) {
	p.decided, p.linked = true, true
	addLink(&p.Span, layout.Link{Trace: w.owner.id, Span: w.host.ID(), Type: linkType})
	if linkType == semconv.LinkCandidate {
		linkToRoot(w.host, &p.Span, linkType)
	}
}

// linkRest links the work that could not be joined with the due requests that it may belong to.
func (m *etcdMatcher) linkRest(doubtful []bool) {
	var linked shelf
	for i := range m.probes {
		p := &m.probes[i]
		if p.joined {
			continue
		}
		if w, sure := m.sure(i, doubtful); sure && (!p.decided || w.owner.shadow()) {
			p.wanted = !w.owner.due
			continue
		}
		best := float32(-1)
		for _, candidate := range m.candidates(i) {
			w := &m.waits[candidate.slot]
			if w.filled || w.owner.shadow() || p.Key == "" && !p.accepts(candidate.cost) {
				continue
			}
			if best < 0 {
				best = candidate.cost
			}
			// A close fit rules out the distant ones. A poor one rules out nothing.
			if best <= closeFit && candidate.cost > best+linkRange {
				break
			}
			if p.wanted = p.wanted || !w.owner.due; w.owner.due {
				p.linkWith(w, semconv.LinkCandidate)
			}
		}
		if p.linked && p.Key != "" {
			linked.put(p.keys[0], p.Start, i)
		}
	}
	m.linkCrowd(linked)
	m.linkOutlived()
}

// linkCrowd gives a link to the waits in a storm that were too far down every list of candidates.
func (m *etcdMatcher) linkCrowd(linked shelf) {
	if len(linked) == 0 {
		return
	}
	linked.sort()
	for i := range m.waits {
		w := &m.waits[i]
		if notes := w.host.Notes(); w.filled || !w.owner.due || w.owner.shadow() || notes != nil && len(notes.Links) > 0 {
			continue
		}
		w.eachKey(func(key uint64) {
			for _, entry := range linked.after(key, w.start-slack, 2) {
				if p := &m.probes[entry.id]; p.suits(w) {
					if _, fits := p.cost(w, m.offset(p, w)); fits {
						p.linkWith(w, semconv.LinkCandidate)
					}
				}
			}
		})
	}
}

// linkOutlived links work to a request that began it but gave up before it ended.
func (m *etcdMatcher) linkOutlived() {
	var abandoned shelf
	var waits []wait
	for _, u := range m.engine.units {
		if u.due && !u.shadow() && layout.Failed(u.top) {
			waits = appendWaits(waits, u)
		}
	}
	if len(waits) == 0 {
		return
	}
	for i := range waits {
		waits[i].eachKey(func(key uint64) { abandoned.put(key, waits[i].start, i) })
	}
	abandoned.sort()
	for _, w := range m.engine.works {
		p, ok := newProbe(w)
		if !ok || w.joined || w.wanted || w.Key == "" || !w.joinable() {
			continue
		}
		for _, entry := range slices.Backward(abandoned.before(p.keys[0], p.Start+slack, nearby)) {
			candidate := &waits[entry.id]
			began := p.Start-candidate.start < 50*stamp.Millisecond || p.applyOnly() && p.Start-candidate.end < Window
			if began && p.End > candidate.end && p.suits(candidate) {
				p.linkWith(candidate, semconv.LinkOutlived)
			}
		}
	}
}

// linker links spans that leave to the stalls and read rounds that they waited through.
type linker struct {
	stalls      []*stall
	stallsByEnd shelf
	rounds      []*work
	roundsByEnd shelf
}

func (e *Engine) newLinker() *linker {
	l := &linker{stalls: e.stalls.closed, rounds: slices.Clone(e.rounds)}
	for i, s := range l.stalls {
		if s.holdsUp() {
			l.stallsByEnd.put(0, s.End, i)
		}
	}
	for _, w := range e.works {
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

func (l *linker) linkWork(w *work) {
	process := w.Record.Origin.Process
	l.eachStall(w.Start, w.End, func(s *stall) {
		if s.Record.Origin.Process == process || s.stopsCluster() && !w.Replica {
			linkToRoot(&w.Span, &s.Span, semconv.LinkStall)
		}
	})
	if w.Trace == nil || !w.ReadOnly || len(w.Trace.Etcd.Steps) == 0 || !isRaftStep(w.Trace.Etcd.Steps[0].Name) {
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

func (l *linker) linkRequest(u *unit) {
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
