// Package arbiter chooses among hypotheses. It names no cause, and knows them only by a [Table].
//
// Hypotheses are ranked by their basis, and then by the slow time that they explain. They are
// taken in that order, except that one waits for any other that it may be a symptom of. Each takes
// the facts that are still free. It then joins an earlier cause as a symptom, or else is a cause
// itself. One that has lost some of its facts by its turn is judged again on the rest.
package arbiter

import (
	"cmp"
	"slices"
	"sort"

	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// Explanation is a hypothesis that was accepted as a cause, with its symptoms.
type Explanation struct {
	*Hypothesis
	Symptoms []*Hypothesis
	// Facts holds all that they took.
	Facts fact.List

	cause *offer
}

// offer is a hypothesis with what the ranking needs.
type offer struct {
	*Hypothesis
	row *row
	// claims holds the facts that it accounts for, which span the time from start to end.
	claims     fact.List
	start, end int64
	// explained is the time of the slow work among them.
	explained int64
	// waitsFor is the offer that it was last seen to wait for.
	waitsFor  *offer
	isSettled bool
}

type session struct {
	table        *Table
	pending      []*offer
	taken        map[*fact.Fact]bool
	explanations []*Explanation
}

// Arbitrate shares facts among hypotheses, so that none goes to two.
func (t *Table) Arbitrate(hypotheses []*Hypothesis) []*Explanation {
	s := &session{table: t, taken: map[*fact.Fact]bool{}}
	for _, h := range hypotheses {
		s.add(h)
	}
	for len(s.pending) > 0 {
		next := slices.IndexFunc(s.pending, s.isReady) // there is one, since the table has no circle
		o := s.pending[next]
		s.pending = slices.Delete(s.pending, next, next+1)
		s.settle(o)
	}
	return s.explanations
}

func (s *session) isFree(f *fact.Fact) bool { return !s.taken[f] }

// add puts a hypothesis in its place in the ranking, after its equals.
func (s *session) add(h *Hypothesis) {
	o := &offer{Hypothesis: h, row: s.table.rowOf(h)}
	o.claim(h.ShownBy.With(h.Explains).Where(s.isFree))
	at := sort.Search(len(s.pending), func(i int) bool { return o.outranks(s.pending[i]) })
	s.pending = slices.Insert(s.pending, at, o)
}

func (o *offer) claim(facts fact.List) {
	o.claims, o.explained = facts, facts.Where(fact.IsWork).Total()
	o.start, o.end = facts.Start(), facts.End()
}

func (o *offer) outranks(other *offer) bool {
	return cmp.Or(cmp.Compare(o.Basis, other.Basis), cmp.Compare(o.explained, other.explained)) > 0
}

func (s *session) isReady(o *offer) bool {
	if o.waitsFor != nil && !o.waitsFor.isSettled {
		return false
	}
	at := slices.IndexFunc(s.pending, o.yieldsTo)
	if at >= 0 {
		o.waitsFor = s.pending[at]
	}
	return at < 0
}

// yieldsTo reports an offer that must have its turn first. What is only inferred takes nothing
// from a sharper cause, even where it outlasts that cause and so is more than its symptom.
func (o *offer) yieldsTo(other *offer) bool {
	if o.Basis == Inferred {
		return other.row.produces(o.row) && o.start <= other.end && other.start <= o.end
	}
	return o.isSymptomOf(other)
}

func (s *session) settle(o *offer) {
	o.isSettled = true
	if rest := o.run.Where(s.isFree); len(rest) < len(o.run) {
		for _, part := range Offer(rest, o.judge) {
			s.add(part)
		}
		return
	}
	o.claim(o.claims.Where(s.isFree))
	for _, f := range o.claims {
		s.taken[f] = true
	}
	for _, x := range s.explanations {
		if o.isSymptomOf(x.cause) {
			x.cause.claim(x.Facts.With(o.claims))
			x.Symptoms, x.Facts = append(x.Symptoms, o.Hypothesis), x.cause.claims
			return
		}
	}
	s.explanations = append(s.explanations, &Explanation{Hypothesis: o.Hypothesis, Facts: o.claims, cause: o})
}
