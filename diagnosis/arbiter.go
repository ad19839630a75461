package diagnosis

import (
	"cmp"
	"slices"
)

const (
	// mostRounds bounds the work on one episode. What is left after so many is unexplained.
	mostRounds = 64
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
//  2. of those that are not the symptom of another, the best is taken, with its undisputed repeats;
//  3. each joins an earlier cause as a symptom if it can, and is else a cause itself;
//  4. their facts leave the episode.
func arbitrate(e *episode) (explanations []*explanation) {
	for round := 0; len(e.facts) > 0; round++ {
		chosen := choose(offers(e, round >= mostRounds))
		if len(chosen) == 0 {
			break
		}
		var taken facts
		for _, o := range chosen {
			explanations = accept(explanations, o)
			taken = append(taken, o.claims...)
		}
		e.facts = e.without(taken)
	}
	return explanations
}

func accept(explanations []*explanation, o offer) []*explanation {
	for _, cause := range explanations {
		if isSymptom(o.hypothesis, cause.hypothesis, cause.facts) {
			cause.symptoms = append(cause.symptoms, o.hypothesis)
			cause.facts = cause.facts.with(o.claims)
			return explanations
		}
	}
	return append(explanations, &explanation{hypothesis: o.hypothesis, facts: o.claims})
}

// offer is a hypothesis, weighed.
type offer struct {
	*hypothesis
	claims facts
	// explained is the time of the slow work among them.
	explained int64
}

func offers(e *episode, onlyUnknown bool) (offered []offer) {
	for _, row := range causes {
		if onlyUnknown && row.cause != CauseUnknown {
			continue
		}
		for _, h := range row.detect(e) {
			h.detector = row.detector
			h.role = cmp.Or(h.role, row.cause)
			claims := h.claimed()
			offered = append(offered, offer{h, claims, claims.where(isWork).total()})
		}
	}
	return offered
}

// choose returns the best offer that is no other's symptom. With it go those of
// the same kind whose facts no better offer wants, so that a cause that comes back every few seconds takes one round.
func choose(offered []offer) (chosen []offer) {
	slices.SortStableFunc(offered, func(a, b offer) int {
		return cmp.Or(cmp.Compare(rank(b.hypothesis), rank(a.hypothesis)), cmp.Compare(b.explained, a.explained))
	})
	wanted := map[*fact]bool{}
	isWanted := func(f *fact) bool { return wanted[f] }
	for _, o := range offered {
		isRepeat := len(chosen) > 0 && o.isLike(chosen[0]) && !slices.ContainsFunc(o.claims, isWanted)
		if (len(chosen) == 0 || isRepeat) && !slices.ContainsFunc(offered, o.isSymptomOf) {
			chosen = append(chosen, o)
		}
		for _, f := range o.claims {
			wanted[f] = true
		}
	}
	return chosen
}

func (o offer) isLike(other offer) bool {
	return o.detector == other.detector && rank(o.hypothesis) == rank(other.hypothesis)
}

func (o offer) isSymptomOf(other offer) bool {
	return other.hypothesis != o.hypothesis && isSymptom(o.hypothesis, other.hypothesis, other.claims)
}

// rank puts what a log shows before what is inferred, and then goes by confidence.
func rank(h *hypothesis) int {
	if h.basis == inferred {
		return h.confidence.rank()
	}
	return ConfidenceHigh.rank() + 1 + h.confidence.rank()
}

// longestVictim is how slow a cause can have made a request. A starved process loses time at each hop, of which a call to a
// webhook adds several, and a request in a queue waits for several that are slow, unless a client is known to have filled it.
func longestVictim(h, cause *hypothesis, accounted facts) int64 {
	const several = 4
	if cause.role == CauseHostStarved || h.role == CauseQueueing && !h.culpritRose {
		return several * accounted.longest()
	}
	return accounted.longest()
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
		wasHeldUp := atLeast(own.heldUpBy(accounted).total(), mostOf, own.total()) && atLeast(own.during(accounted).times(), mostOf, own.times())
		return wasHeldUp && own.longest() <= longestVictim(h, cause, accounted)
	}
	shownFor := cause.shownBy.end() - cause.shownBy.start()
	return own.end()-own.start() <= max(shortSpell, spellPerCause*shownFor)
}
