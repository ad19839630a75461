package join

import (
	"cmp"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/semconv"
)

func (p *search) linkWith(w *wait, linkType string) {
	p.state = linked
	addLink(&p.Span, layout.Link{Trace: w.owner.id, Span: w.parent.ID(), Type: linkType})
	if linkType == semconv.LinkCandidate {
		linkToRoot(w.parent, &p.Span, linkType)
	}
}

// linkRest links the calls that could not be joined with the due requests that they may belong to.
func (m *callMatcher) linkRest(doubtful []bool) {
	var linkedCalls timeIndex
	for i := range m.searches {
		p := &m.searches[i]
		if p.state == joined {
			continue
		}
		w, sure := m.sure(i, doubtful)
		if sure && (p.state == free || w.owner.makesNoTrace()) {
			p.awaited = !w.owner.due
			continue
		}
		m.linkCandidates(i)
		if p.state == linked && p.Key != "" {
			linkedCalls.put(p.keys[0], p.Start, i)
		}
	}
	m.linkCrowd(linkedCalls)
	m.linkOutlived()
}

func (m *callMatcher) linkCandidates(i int) {
	p := &m.searches[i]
	best := float32(-1)
	for _, candidate := range m.candidates(i) {
		w := &m.waits[candidate.slot]
		tooVague := p.Key == "" && !p.accepts(candidate.cost)
		if w.filled || w.owner.makesNoTrace() || tooVague {
			continue
		}
		if best < 0 {
			best = candidate.cost
		}
		// A close fit rules out the distant ones. A poor one rules out nothing.
		if best <= closeFit && candidate.cost > best+linkRange {
			break
		}
		if w.owner.due {
			p.linkWith(w, semconv.LinkCandidate)
		} else {
			p.awaited = true
		}
	}
}

// linkCrowd gives a link to the waits in a storm that were too far down every list of candidates.
func (m *callMatcher) linkCrowd(linkedCalls timeIndex) {
	const tried = 2
	if len(linkedCalls) == 0 {
		return
	}
	linkedCalls.sort()
	for i := range m.waits {
		w := &m.waits[i]
		hasLinks := w.parent.Notes() != nil && len(w.parent.Notes().Links) > 0
		if w.filled || hasLinks || !w.owner.leavesAsTrace() {
			continue
		}
		w.eachKey(func(key uint64) {
			for _, entry := range linkedCalls.after(key, w.start-slack, tried) {
				p := &m.searches[entry.id]
				if _, fits := p.cost(w, m.offset(p, w)); fits && p.suits(w) {
					p.linkWith(w, semconv.LinkCandidate)
				}
			}
		})
	}
}

// linkOutlived links a call to a request that began it but gave up before it ended.
func (m *callMatcher) linkOutlived() {
	var waits []wait
	for _, u := range m.engine.trees {
		if u.leavesAsTrace() && layout.Failed(u.top) {
			waits = appendWaits(waits, u)
		}
	}
	if len(waits) == 0 {
		return
	}
	abandoned := indexStarts(nil, waits)
	for _, c := range m.engine.calls {
		p, ok := newSearch(c)
		isLeftOver := c.state != joined && !c.awaited
		if !ok || !isLeftOver || c.Key == "" {
			continue
		}
		for _, entry := range slices.Backward(abandoned.before(p.keys[0], p.Start+slack, nearby)) {
			if w := &waits[entry.id]; p.outlived(w) {
				p.linkWith(w, semconv.LinkOutlived)
			}
		}
	}
}

func (p *search) outlived(w *wait) bool {
	const longestLead = 50 * stamp.Millisecond
	began := p.Start-w.start < longestLead
	if p.applyOnly() {
		began = began || p.Start-w.end < Window // its time in raft was not logged
	}
	return began && p.End > w.end && p.suits(w)
}

// timeIndex finds the few things under a key that are nearest to a time. Looking
// only at those keeps a storm of requests on one key from taking quadratic time.
type timeIndex []indexed

type indexed struct {
	key  uint64
	time int64
	id   int32
}

func keyOf(form int, parts ...string) uint64 {
	h := record.Hash(form)
	for _, part := range parts {
		h = h.Int(int64(xxh3.HashString(part)))
	}
	return uint64(h)
}

func (s *timeIndex) put(key uint64, time int64, id int) {
	*s = append(*s, indexed{key, time, int32(id)})
}

func (s timeIndex) sort() {
	slices.SortFunc(s, func(a, b indexed) int {
		switch {
		case a.key != b.key:
			return cmp.Compare(a.key, b.key)
		case a.time != b.time:
			return cmp.Compare(a.time, b.time)
		}
		return int(a.id - b.id)
	})
}

// search returns the index of the first entry that comes after key at time.
func (s timeIndex) search(key uint64, time int64) int {
	return sort.Search(len(s), func(i int) bool { return s[i].key > key || s[i].key == key && s[i].time > time })
}

// before returns up to limit entries under key with the latest times that are at most time.
func (s timeIndex) before(key uint64, time int64, limit int) timeIndex {
	end := s.search(key, time)
	start := end
	for start > 0 && end-start < limit && s[start-1].key == key {
		start--
	}
	return s[start:end]
}

// after returns up to limit entries under key with the earliest times that are at least time.
func (s timeIndex) after(key uint64, time int64, limit int) timeIndex {
	start := s.search(key, time-1)
	end := start
	for end < len(s) && end-start < limit && s[end].key == key {
		end++
	}
	return s[start:end]
}
