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
		for _, part := range Offer(o.Cause, rest, o.judge) {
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

const (
	// Simultaneous is how much later than its effect a cause may be logged. It is etcd's heartbeat interval.
	Simultaneous = 100 * fact.Millisecond
	// recovery is how long a stated symptom may outlast its cause. A cluster that has elected
	// a leader and reconnected is well within it, so what lasts longer has a reason of its own.
	recovery = 30 * fact.Second
	// backlog is how long inferred slowness may last beside even the briefest cause. By then every request that it held up has timed out.
	backlog = fact.Minute
	// tripsToStorage is how many a write can make, and so how many times longer than a cause its effect can be.
	tripsToStorage = 4
)

// isSymptomOf reports whether a cause is also the reason for o. The table must allow it, and the two must fit in time and in size.
func (o *offer) isSymptomOf(cause *offer) bool {
	if !cause.row.produces(o.row) || o.start > cause.end+fact.Calm || o.end < cause.start-fact.Calm {
		return false
	}
	own := o.ShownBy
	if own.Start() > cause.end+fact.Calm || own.End() < cause.start-fact.Calm {
		return false
	}
	switch o.Basis {
	case Stated:
		isAsSure := cause.Basis != Inferred && cause.Confidence >= o.Confidence
		cameFirst := cause.ShownBy.Start() <= own.Start()+Simultaneous
		return isAsSure && cameFirst && own.End() <= cause.end+recovery
	case Measured:
		wasHeldUp := fact.AtLeast(own.HeldUpBy(cause.claims).Total(), fact.Most, own.Total())
		wasMeanwhile := fact.AtLeast(own.Between(cause.start, cause.end).Times(), fact.Most, own.Times())
		return wasHeldUp && wasMeanwhile && own.Longest() <= o.longestVictimOf(cause)
	default:
		isBrief := own.Lasted() <= max(backlog, tripsToStorage*cause.ShownBy.Lasted())
		return isBrief && own.Median() <= tripsToStorage*cause.size()
	}
}

func (o *offer) longestVictimOf(cause *offer) int64 {
	if cause.row.SlowsEachStep || o.row.WaitsForSeveral && !o.HasOwnReason {
		return tripsToStorage * cause.claims.Longest()
	}
	return cause.claims.Longest()
}

// size is the longest wait that the offer shows. Error lines have no length, so they count by how long they went on.
func (o *offer) size() int64 {
	lines := o.ShownBy.Where(func(f *fact.Fact) bool { return f.Duration() == 0 })
	return max(o.claims.Periods().Longest(), lines.Lasted())
}
