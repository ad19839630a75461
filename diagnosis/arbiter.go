package diagnosis

import (
	"cmp"
	"slices"
)

const (
	// mostCauses bounds the work on one episode. What is left after so many is unexplained.
	mostCauses = 64
	// simultaneous is how much later than its effect a cause may be logged.
	simultaneous = 100 * millisecond
	// An inferred slowness is put down to a cause that it adjoins if it lasts no
	// longer than shortSpell, or than spellPerCause times what shows the cause.
	shortSpell    = minute
	spellPerCause = 4
)

// explanation is a hypothesis that was accepted, with its symptoms.
type explanation struct {
	*hypothesis
	symptoms []*hypothesis
	// facts holds all that they claim.
	facts facts
}

// arbitrate shares an episode's facts among causes. In each round:
//
//  1. every detector offers hypotheses about the facts that are left;
//  2. of those that are not the symptom of another, the best is taken;
//  3. it joins an earlier cause as a symptom if it can, and is else a cause itself;
//  4. its facts leave the episode.
func arbitrate(e *episode) (explanations []*explanation) {
	for round := 0; len(e.facts) > 0; round++ {
		best := choose(offers(e, round >= mostCauses))
		if best == nil {
			break
		}
		claimed := best.claimed()
		e.facts = e.without(claimed)
		at := slices.IndexFunc(explanations, func(x *explanation) bool { return isSymptom(best, x.hypothesis, x.facts) })
		if at < 0 {
			explanations = append(explanations, &explanation{hypothesis: best, facts: claimed})
			continue
		}
		cause := explanations[at]
		cause.symptoms = append(cause.symptoms, best)
		cause.facts = cause.facts.with(claimed)
	}
	return explanations
}

func offers(e *episode, onlyUnknown bool) (offered []*hypothesis) {
	for _, row := range causes {
		if onlyUnknown && row.cause != Unknown {
			continue
		}
		for _, h := range row.detect(e) {
			h.detector = row.detector
			h.role = cmp.Or(h.role, row.cause)
			offered = append(offered, h)
		}
	}
	return offered
}

// choose returns the best hypothesis that no other accounts for, or nil if there is none at all.
func choose(offered []*hypothesis) *hypothesis {
	explained := make(map[*hypothesis]int64, len(offered))
	claimed := make(map[*hypothesis]facts, len(offered))
	for _, h := range offered {
		claimed[h] = h.claimed()
		explained[h] = claimed[h].where(isWork).total()
	}
	slices.SortStableFunc(offered, func(a, b *hypothesis) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(explained[b], explained[a]))
	})
	for _, h := range offered {
		accountsForIt := func(other *hypothesis) bool { return other != h && isSymptom(h, other, claimed[other]) }
		if !slices.ContainsFunc(offered, accountsForIt) {
			return h
		}
	}
	return nil // the table has no circle, so this means that nothing was offered
}

// rank puts what a log shows before what is inferred, and then goes by confidence.
func rank(h *hypothesis) int {
	if h.basis == inferred {
		return h.confidence.rank()
	}
	return High.rank() + 1 + h.confidence.rank()
}

// isSymptom reports whether a cause, which accounts for the given facts, is also the reason for h.
func isSymptom(h, cause *hypothesis, accounted facts) bool {
	if !produces(cause.role, h.role) {
		return false
	}
	own := h.shownBy
	adjoins := own.start() <= accounted.end()+calm && own.end() >= accounted.start()-calm
	switch {
	case !adjoins:
		return false
	case h.basis == stated:
		// A fault that a log names yields only to one that is as sure, and came first.
		return rank(cause) >= rank(h) && cause.shownBy.start() <= own.start()+simultaneous
	case h.basis == measured:
		return atLeast(own.heldUpBy(accounted).total(), mostOf, own.total()) && own.longest() <= accounted.longest()
	}
	shownFor := cause.shownBy.end() - cause.shownBy.start()
	return own.end()-own.start() <= max(shortSpell, spellPerCause*shownFor)
}
