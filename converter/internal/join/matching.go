package join

import (
	"cmp"
	"math"
	"slices"
)

// Costs are roughly negative log-likelihoods.
const (
	// margin is how much worse every other reading must be for a match to count as sure.
	margin = 0.5
	// linkRange is how much worse than the best a candidate may be and still get a link.
	linkRange = 3.5
)

const (
	// maxCandidates bounds the pairs kept for one item.
	maxCandidates = 8
	// improvingPasses bounds the search for exchanges. Nearly all are found in the first.
	improvingPasses = 4
)

// pair is a slot that an item could fill.
type pair struct {
	item, slot int32
	cost       float32
}

// matching gives each item at most one slot, and each slot at most one item.
type matching struct {
	// pairs holds the candidates, item by item, each item's cheapest first.
	pairs []pair
	first []int32
	// chosen is each item's index in pairs, and holder each slot's item; -1 for none.
	chosen, holder []int32
	order          []int32
}

// solve matches some items, which are numbered from 0. It calls propose for each, which must offer that item's candidates.
func (m *matching) solve(items int, propose func(item int)) {
	m.pairs, m.first = m.pairs[:0], append(m.first[:0], 0)
	for item := range items {
		start := len(m.pairs)
		propose(item)
		if own := m.pairs[start:]; len(own) > 1 {
			slices.SortStableFunc(own, func(a, b pair) int { return cmp.Compare(a.cost, b.cost) })
			m.pairs = m.pairs[:start+min(len(own), maxCandidates)]
		}
		m.first = append(m.first, int32(len(m.pairs)))
	}
	m.assign()
}

// offer adds a candidate for the current item.
func (m *matching) offer(slot int32, cost float64) {
	item := int32(len(m.first) - 1)
	own := m.pairs[m.first[item]:]
	for i := range own {
		if own[i].slot == slot {
			own[i].cost = min(own[i].cost, float32(cost))
			return
		}
	}
	m.pairs = append(m.pairs, pair{item, slot, float32(cost)})
}

func (m *matching) candidates(item int) []pair { return m.pairs[m.first[item]:m.first[item+1]] }

// choice returns the pair that an item was given.
func (m *matching) choice(item int) (pair, bool) {
	if at := m.chosen[item]; at >= 0 {
		return m.pairs[at], true
	}
	return pair{}, false
}

func (m *matching) find(item, slot int32) int32 {
	for at := m.first[item]; at < m.first[item+1]; at++ {
		if m.pairs[at].slot == slot {
			return at
		}
	}
	return -1
}

func (m *matching) take(at int32) {
	p := m.pairs[at]
	m.chosen[p.item], m.holder[p.slot] = at, p.item
}

func filled(s []int32, n int) []int32 {
	s = slices.Grow(s[:0], n)[:n]
	for i := range s {
		s[i] = -1
	}
	return s
}

// assign takes the cheapest pairs first, then exchanges slots wherever that lowers the cost or places one more item.
func (m *matching) assign() {
	slots := 0
	m.order = m.order[:0]
	for at, p := range m.pairs {
		m.order = append(m.order, int32(at))
		slots = max(slots, int(p.slot)+1)
	}
	m.chosen, m.holder = filled(m.chosen, len(m.first)-1), filled(m.holder, slots)
	slices.SortFunc(m.order, func(a, b int32) int {
		if x, y := m.pairs[a].cost, m.pairs[b].cost; x != y {
			return cmp.Compare(x, y)
		}
		return cmp.Compare(a, b)
	})
	for _, at := range m.order {
		if p := m.pairs[at]; m.chosen[p.item] < 0 && m.holder[p.slot] < 0 {
			m.take(at)
		}
	}
	for range improvingPasses {
		improved := false
		for at := range m.pairs {
			improved = m.improve(int32(at)) || improved
		}
		if !improved {
			break
		}
	}
}

// improve tries to give a pair's slot to its item, by moving the holder.
func (m *matching) improve(at int32) bool {
	const worthPlacing = 4 // the extra cost that is accepted to explain one more item
	p := m.pairs[at]
	other, own := m.holder[p.slot], m.chosen[p.item]
	if other < 0 || own == at {
		return false
	}
	held := m.pairs[m.chosen[other]].cost
	if own >= 0 {
		back := m.find(other, m.pairs[own].slot)
		if back < 0 || p.cost+m.pairs[back].cost >= m.pairs[own].cost+held {
			return false
		}
		m.take(back)
		m.take(at)
		return true
	}
	for elsewhere := m.first[other]; elsewhere < m.first[other+1]; elsewhere++ {
		if q := m.pairs[elsewhere]; m.holder[q.slot] < 0 && q.cost+p.cost-2*held < 2*worthPlacing {
			m.take(elsewhere)
			m.take(at)
			return true
		}
	}
	return false
}

// doubts returns, for each item, whether another reading is nearly as good as its choice:
// a free slot, an exchange with another item, or an unplaced item taking its place.
// alike tells slots between which it does not matter, and rivals items that cannot share a slot.
func (m *matching) doubts(alike func(a, b int32) bool, rivals func(a, b int32) bool) []bool {
	doubtful := make([]bool, len(m.chosen))
	for at, p := range m.pairs {
		own, other := m.chosen[p.item], m.holder[p.slot]
		switch {
		case own == int32(at):
		case own < 0:
			if other >= 0 && p.cost-m.pairs[m.chosen[other]].cost < margin && rivals(p.item, other) {
				doubtful[other] = true
			}
		case alike(p.slot, m.pairs[own].slot):
		default:
			doubtful[p.item] = doubtful[p.item] || m.regret(p, m.pairs[own], other) < margin
		}
	}
	return doubtful
}

// regret is the cost of moving an item from its own slot to another, whose holder must then go elsewhere.
func (m *matching) regret(to, own pair, holder int32) float32 {
	change := to.cost - own.cost
	if holder < 0 {
		return change
	}
	best, held := float32(math.MaxFloat32/2), m.pairs[m.chosen[holder]].cost
	for _, q := range m.candidates(int(holder)) {
		if q.slot == own.slot || m.holder[q.slot] < 0 {
			best = min(best, q.cost-held)
		}
	}
	if len(m.candidates(int(holder))) == maxCandidates {
		best = min(best, m.pairs[m.first[holder+1]-1].cost-held) // there may be more like its last
	}
	return change + best
}

func never(_, _ int32) bool  { return false }
func always(_, _ int32) bool { return true }

// spread is the cost of a gap that is usually near scale but has a long tail.
func spread(gap, scale int64) float64 { return math.Log1p(float64(max(gap, 0)) / float64(scale)) }
