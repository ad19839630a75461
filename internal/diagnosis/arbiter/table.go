package arbiter

import (
	"fmt"
	"maps"
	"slices"
)

// Rule says how one cause relates to the others.
type Rule struct {
	Cause Cause
	// Produces lists its symptoms. Their own symptoms need not be repeated.
	Produces []Cause
	// FollowsAnything is set for the cause that stands for no explanation. Any other can produce it.
	FollowsAnything bool
	// WhenInferred, if set, is the cause whose place in the table it takes when it is only inferred.
	WhenInferred Cause
	// SlowsManyfold is set if its victims lose time again at each step, and so can be several times slower than it.
	SlowsManyfold bool
	// WaitsManyfold is set if, as a symptom, it waits for several of the cause's victims in turn.
	WaitsManyfold bool
}

// Table holds the rules of all causes.
type Table struct{ rows map[Cause]*row }

type row struct {
	Rule
	// symptoms holds all that the cause produces, directly or through others.
	symptoms map[*row]bool
}

// NewTable takes rules in which each symptom comes after its causes. That rules out a circle, in which two hypotheses
// would wait for each other for ever. It panics otherwise, as the rules are part of the program.
func NewTable(rules []Rule) *Table {
	t := &Table{rows: map[Cause]*row{}}
	for _, rule := range slices.Backward(rules) {
		r := &row{Rule: rule, symptoms: map[*row]bool{}}
		for _, name := range rule.Produces {
			symptom := t.rows[name]
			if symptom == nil {
				panic(fmt.Sprintf("%s produces %s, which must therefore come after it", rule.Cause, name))
			}
			r.symptoms[symptom] = true
			maps.Copy(r.symptoms, symptom.symptoms)
		}
		t.rows[rule.Cause] = r
	}
	return t
}

// rowOf returns the row that stands for a hypothesis.
func (t *Table) rowOf(h *Hypothesis) *row {
	r := t.rows[h.Cause]
	if h.Basis == Inferred && r.WhenInferred != "" {
		return t.rows[r.WhenInferred]
	}
	return r
}

func (r *row) produces(symptom *row) bool {
	return r.symptoms[symptom] || symptom.FollowsAnything && !r.FollowsAnything
}
