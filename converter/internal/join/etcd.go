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
	// slack is the most by which work may seem to stick out of its wait.
	slack = 4 * stamp.Millisecond
)

// etcdMatcher puts etcd's work under the waits of requests. Its slices are reused from one Settle to the next.
type etcdMatcher struct {
	matching
	engine         *Engine
	probes         []probe
	waits          []wait
	byStart, byEnd shelf
}

// match works in rounds. Each gives a wait at most one call, and what is left
// of the wait on either side of that call takes part in the next.
func (m *etcdMatcher) match(e *Engine) {
	m.engine, m.probes = e, m.probes[:0]
	anyDue := slices.ContainsFunc(e.units, func(u *unit) bool { return u.due })
	for _, w := range e.works {
		if w.wanted = false; w.joinable() && len(e.units) > 0 {
			if p, ok := newProbe(w); ok {
				m.probes = append(m.probes, p)
			}
		}
	}
	units, budget := e.units, roundBudget+4*len(m.probes)
	for round := 1; len(m.probes) > 0; round++ {
		m.weigh(units)
		doubtful := m.doubts(m.sameRequest, m.simultaneous)
		m.doubtCrowds(doubtful)
		if budget -= len(m.probes); !anyDue || !m.commit(doubtful) || round == maxRounds || budget < 0 {
			m.linkRest(doubtful)
			break
		}
		units = m.narrow(round == 1)
	}
	clear(m.probes[:cap(m.probes)])
	clear(m.waits[:cap(m.waits)])
}

// weigh finds the candidate waits of each probe, and solves the matching.
func (m *etcdMatcher) weigh(units []*unit) {
	m.waits, m.byStart, m.byEnd = m.waits[:0], m.byStart[:0], m.byEnd[:0]
	for _, u := range units {
		m.waits = appendWaits(m.waits, u)
	}
	for i := range m.waits {
		m.waits[i].eachKey(func(key uint64) { m.byStart.put(key, m.waits[i].start, i) })
	}
	m.byStart.sort()
	m.reset()
	for i := range m.probes {
		p := &m.probes[i]
		m.offerWaits(p, 0)
		for pair, offset := range m.engine.Residual {
			if pair.Etcd == p.Record.Origin.Process {
				m.offerWaits(p, offset)
			}
		}
		if len(m.engine.Residual) > 1 { // the map's order must not decide ties
			slices.SortFunc(m.pairs[m.first[i]:], func(a, b pair) int { return int(a.slot - b.slot) })
		}
		m.next()
	}
	m.solve(len(m.waits))
}

func (m *etcdMatcher) offerWaits(p *probe, offset int64) {
	const nearest = 16
	for place, key := range p.keys[:p.places] {
		offer := func(entries shelf) {
			for _, entry := range entries {
				w := &m.waits[entry.id]
				if w.end < p.End+offset-slack || !p.suits(w) || m.offset(p, w) != offset {
					continue
				}
				if cost, ok := p.cost(w, offset); ok {
					m.offer(entry.id, cost+p.penalties[place])
				}
			}
		}
		found := m.byStart.before(key, p.Start+offset+slack, nearest)
		offer(found)
		if len(found) == nearest && found[0].time > p.Start+offset-Window {
			// The wait may have begun long before, in which case it ends with the work.
			offer(m.ends().after(key, p.End+offset-slack, nearest))
		}
	}
}

// ends shelves the waits by their ends, the first time that it is needed.
func (m *etcdMatcher) ends() shelf {
	if len(m.byEnd) == 0 {
		for _, entry := range m.byStart {
			m.byEnd.put(entry.key, m.waits[entry.id].end, int(entry.id))
		}
		m.byEnd.sort()
	}
	return m.byEnd
}

func (m *etcdMatcher) offset(p *probe, w *wait) int64 {
	if len(m.engine.Residual) == 0 {
		return 0
	}
	return m.engine.Residual[clock.Pair{API: w.host.Record.Origin.Process, Etcd: p.Record.Origin.Process}]
}

func (m *etcdMatcher) sameRequest(a, b int32) bool { return m.waits[a].owner == m.waits[b].owner }

func (m *etcdMatcher) simultaneous(a, b int32) bool {
	return overlap(&m.probes[a].Span, &m.probes[b].Span) > 0
}

// doubtCrowds doubts a match among several candidates unless it fits closely, or
// the others are explained by close fits of their own. Where calls take long
// and uneven times to reach etcd, the nearest start proves nothing.
func (m *etcdMatcher) doubtCrowds(doubtful []bool) {
	for i := range m.probes {
		own, ok := m.choice(i)
		if !ok || m.probes[i].Key == "" {
			continue
		}
		unexplained, poor := 0, 0
		for _, other := range m.candidates(i) {
			if holder := m.holder[other.slot]; m.sameRequest(other.slot, own.slot) {
				continue
			} else if holder < 0 {
				unexplained++
			} else if m.pairs[m.chosen[holder]].cost > 2*closeFit {
				poor++
			}
		}
		_, lag := m.probes[i].gaps(&m.waits[own.slot], 0)
		if poor >= 2 && (own.cost > 1 || lag > 50*stamp.Millisecond) || own.cost > 2*closeFit && poor+unexplained > 0 {
			doubtful[i] = true
		}
	}
}

func (m *etcdMatcher) sure(i int, doubtful []bool) (*wait, bool) {
	choice, ok := m.choice(i)
	if !ok || doubtful[i] || !m.probes[i].accepts(choice.cost) {
		return nil, false
	}
	return &m.waits[choice.slot], true
}

// commit makes the sure joins of due requests. It reports whether another round may find more.
func (m *etcdMatcher) commit(doubtful []bool) (again bool) {
	for i := range m.probes {
		p := &m.probes[i]
		w, sure := m.sure(i, doubtful)
		if !sure || !w.owner.due || p.decided {
			continue
		}
		if w.owner.shadow() {
			p.decided, w.filled = true, true
			continue
		}
		offset := m.offset(p, w)
		lead, lag := p.gaps(w, offset)
		p.shift(offset)
		if !layout.Insert(w.host, &p.Span) {
			p.shift(-offset)
			doubtful[i] = true
			continue
		}
		notes := p.Note()
		notes.Evidence, notes.StartGap, notes.EndGap = p.evidence(w), lead, lag
		p.joined, w.filled = true, true
		again = sharpen(w, p) || max(lead, lag) >= shortestWait || again
	}
	return again
}

func (p *probe) shift(offset int64) {
	p.Start, p.End = p.Start+offset, p.End+offset
	p.Record.Start, p.Record.Moved = p.Record.Start+offset, p.Record.Moved+offset
}

// sharpen ends a nested read with the etcd work in it. That holds only when
// the work succeeded, is enough to explain why the trace was printed, and returned
// too little for decoding to take long; a page of a list may have others after it.
func sharpen(w *wait, p *probe) bool {
	const smallResponse, settling = 1 << 20, 40 * stamp.Millisecond
	host, end := w.host, p.End
	if p.Stats != nil {
		end = max(end, p.Stats.End())
	}
	small := p.RangeEnd == "" || p.Size >= 0 && p.Size < smallResponse && (p.Limit == 0 || p.Count < p.Limit)
	if !host.Open || host.Role != kube.StorageGet && host.Role != kube.StorageList || p.Failed || !small ||
		end < host.Clock || host.End-end < settling {
		return false
	}
	lead, _ := p.gaps(w, 0)
	host.EndAt(end + max(lead, stamp.Millisecond)) // the way back takes about as long as the way there
	return true
}

// narrow keeps the work that is still unplaced, and returns the requests that it may belong to.
func (m *etcdMatcher) narrow(keepAll bool) []*unit {
	var units []*unit
	included := map[*unit]bool{}
	include := func(u *unit) {
		if !included[u] {
			included[u], units = true, append(units, u)
		}
	}
	kept := 0
	for i := range m.probes {
		p := m.probes[i]
		if p.joined {
			if choice, _ := m.choice(i); keepAll && m.waits[choice.slot].end-m.waits[choice.slot].start-p.Duration() >= shortestWait {
				include(m.waits[choice.slot].owner) // a sharpened end may have uncovered a wait
			}
			continue
		}
		for _, candidate := range m.candidates(i) {
			include(m.waits[candidate.slot].owner)
		}
		if keepAll || len(m.candidates(i)) > 0 {
			m.probes[kept] = p
			kept++
		}
	}
	m.probes = m.probes[:kept]
	return units
}
