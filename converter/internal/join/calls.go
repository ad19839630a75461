package join

import (
	"slices"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

const (
	// maxRounds and roundBudget bound the search for further calls in one wait, such as the pages of a list.
	maxRounds   = 256
	roundBudget = 1 << 16
	// slack is the most by which a call may seem to stick out of its wait.
	slack = 4 * stamp.Millisecond
)

// callMatcher puts storage calls under the waits of requests. Its slices are reused from one Settle to the next.
type callMatcher struct {
	matching
	engine         *Engine
	searches       []search
	waits          []wait
	byStart, byEnd timeIndex
}

// match joins the calls in rounds. Each gives a wait at most one call, and what is left
// of the wait on either side of that call takes part in the next.
func (m *callMatcher) match(e *Engine) {
	m.engine, m.searches = e, m.searches[:0]
	anyDue := slices.ContainsFunc(e.trees, func(u *apiTree) bool { return u.due })
	if len(e.trees) == 0 {
		return
	}
	for _, c := range e.calls {
		if p, ok := newSearch(c); ok {
			m.searches = append(m.searches, p)
		}
	}
	trees, budget := e.trees, roundBudget+4*len(m.searches)
	for round := 1; len(m.searches) > 0; round++ {
		m.weigh(trees)
		doubtful := m.doubts(m.sameRequest, m.simultaneous)
		m.doubtCrowds(doubtful)
		budget -= len(m.searches)
		mayFindMore := anyDue && m.commit(doubtful)
		if !mayFindMore || round == maxRounds || budget < 0 {
			m.linkRest(doubtful)
			break
		}
		trees = m.narrow(round == 1)
	}
	clear(m.searches[:cap(m.searches)])
	clear(m.waits[:cap(m.waits)])
}

// weigh finds the candidate waits of each search, and solves the matching.
func (m *callMatcher) weigh(trees []*apiTree) {
	m.waits, m.byEnd = m.waits[:0], m.byEnd[:0]
	for _, u := range trees {
		m.waits = appendWaits(m.waits, u)
	}
	m.byStart = indexStarts(m.byStart[:0], m.waits)
	m.solve(len(m.searches), func(i int) {
		p := &m.searches[i]
		m.offerWaits(p, 0)
		for pair, offset := range m.engine.Residual {
			if pair.Etcd == p.Record.Origin.Process {
				m.offerWaits(p, offset)
			}
		}
		if len(m.engine.Residual) > 1 { // the map's order must not decide ties
			slices.SortFunc(m.pairs[m.first[i]:], func(a, b pair) int { return int(a.slot - b.slot) })
		}
	})
}

// indexStarts puts the starts of some waits in an empty index.
func indexStarts(index timeIndex, waits []wait) timeIndex {
	for i := range waits {
		waits[i].eachKey(func(key uint64) { index.put(key, waits[i].start, i) })
	}
	index.sort()
	return index
}

func (m *callMatcher) offerWaits(p *search, offset int64) {
	const nearest = 16
	for place, key := range p.keys[:p.places] {
		offer := func(entries timeIndex) {
			for _, entry := range entries {
				w := &m.waits[entry.id]
				if w.end < p.End+offset-slack || !p.suits(w) || m.offset(p, w) != offset {
					continue
				}
				if cost, ok := p.cost(w, offset); ok {
					m.offer(entry.id, cost+float64(place)*unnamedPenalty)
				}
			}
		}
		found := m.byStart.before(key, p.Start+offset+slack, nearest)
		offer(found)
		if len(found) == nearest && found[0].time > p.Start+offset-Window {
			// The wait may have begun long before, in which case it ends with the call.
			offer(m.ends().after(key, p.End+offset-slack, nearest))
		}
	}
}

// ends indexes the waits by their ends, the first time that it is needed.
func (m *callMatcher) ends() timeIndex {
	if len(m.byEnd) == 0 {
		for _, entry := range m.byStart {
			m.byEnd.put(entry.key, m.waits[entry.id].end, int(entry.id))
		}
		m.byEnd.sort()
	}
	return m.byEnd
}

func (m *callMatcher) offset(p *search, w *wait) int64 {
	if len(m.engine.Residual) == 0 {
		return 0
	}
	return m.engine.Residual[clock.Pair{API: w.parent.Record.Origin.Process, Etcd: p.Record.Origin.Process}]
}

func (m *callMatcher) sameRequest(a, b int32) bool { return m.waits[a].owner == m.waits[b].owner }

func (m *callMatcher) simultaneous(a, b int32) bool {
	return overlap(&m.searches[a].Span, &m.searches[b].Span) > 0
}

// doubtCrowds doubts a match among several candidates unless it fits closely, or
// the others are explained by close fits of their own. Where calls take long
// and uneven times to reach etcd, the nearest start proves nothing.
func (m *callMatcher) doubtCrowds(doubtful []bool) {
	const exactFit, poorFit, exactLag = 1, 2 * closeFit, 50 * stamp.Millisecond
	for i := range m.searches {
		own, ok := m.choice(i)
		if !ok || m.searches[i].Key == "" {
			continue
		}
		unexplained, poor := 0, 0
		for _, other := range m.candidates(i) {
			switch holder := m.holder[other.slot]; {
			case m.sameRequest(other.slot, own.slot):
			case holder < 0:
				unexplained++
			case m.pairs[m.chosen[holder]].cost > poorFit:
				poor++
			}
		}
		_, lag := m.searches[i].gaps(&m.waits[own.slot], 0)
		isExact := own.cost <= exactFit && lag <= exactLag
		inPoorCrowd := poor >= 2 && !isExact
		poorWithRivals := own.cost > poorFit && poor+unexplained > 0
		if inPoorCrowd || poorWithRivals {
			doubtful[i] = true
		}
	}
}

func (m *callMatcher) sure(i int, doubtful []bool) (*wait, bool) {
	choice, ok := m.choice(i)
	if !ok || doubtful[i] || !m.searches[i].accepts(choice.cost) {
		return nil, false
	}
	return &m.waits[choice.slot], true
}

// commit makes the sure joins of due requests. It reports whether another round may find more.
func (m *callMatcher) commit(doubtful []bool) (again bool) {
	for i := range m.searches {
		p := &m.searches[i]
		w, sure := m.sure(i, doubtful)
		if !sure || !w.owner.due || p.state != free {
			continue
		}
		if w.owner.makesNoTrace() {
			p.state, w.filled = explained, true
			continue
		}
		offset := m.offset(p, w)
		lead, lag := p.gaps(w, offset)
		p.shift(offset)
		if !layout.Insert(w.parent, &p.Span) {
			p.shift(-offset)
			doubtful[i] = true
			continue
		}
		notes := p.Note()
		notes.Evidence, notes.StartGap, notes.EndGap = p.evidence(w), lead, lag
		p.state, w.filled = joined, true
		uncovered := endReadWithCall(w, p)
		again = again || uncovered || max(lead, lag) >= shortestWait
	}
	return again
}

// endReadWithCall gives a nested read, whose end Kubernetes does not log, the end of the etcd call inside it.
// That is right only if the call succeeded, was slow enough to be why the read was logged, and returned
// too little for decoding to take long. A page of a list may have other pages after it.
func endReadWithCall(w *wait, p *search) bool {
	// The reply's way back is not logged, so an end that would move by less than worthMoving stays.
	const smallResponse, worthMoving = 1 << 20, 40 * stamp.Millisecond
	read, end := w.parent, p.End
	if p.Stats != nil {
		end = max(end, p.Stats.End())
	}
	isLastPage := p.Limit == 0 || p.Count < p.Limit
	isSmallList := 0 <= p.Size && p.Size < smallResponse && isLastPage
	endsTheRead := !p.Failed && (p.RangeEnd == "" || isSmallList)
	isOpenRead := read.Open && (read.Role == kube.StorageGet || read.Role == kube.StorageList)
	isEarlier := read.Clock <= end && read.End-end >= worthMoving
	if !endsTheRead || !isOpenRead || !isEarlier {
		return false
	}
	lead, _ := p.gaps(w, 0)
	read.EndAt(end + max(lead, stamp.Millisecond)) // the way back takes about as long as the way there
	return true
}

// narrow keeps the calls that are still unplaced, and returns the requests that they may belong to.
func (m *callMatcher) narrow(keepAll bool) []*apiTree {
	var trees []*apiTree
	included := map[*apiTree]bool{}
	include := func(u *apiTree) {
		if !included[u] {
			included[u], trees = true, append(trees, u)
		}
	}
	kept := 0
	for i := range m.searches {
		p := m.searches[i]
		if p.state == joined {
			choice, _ := m.choice(i)
			w := &m.waits[choice.slot]
			if keepAll && w.end-w.start-p.Duration() >= shortestWait {
				include(w.owner) // an earlier end may have uncovered a wait
			}
			continue
		}
		for _, candidate := range m.candidates(i) {
			include(m.waits[candidate.slot].owner)
		}
		if keepAll || len(m.candidates(i)) > 0 {
			m.searches[kept] = p
			kept++
		}
	}
	m.searches = m.searches[:kept]
	return trees
}
