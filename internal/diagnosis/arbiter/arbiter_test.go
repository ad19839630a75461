package arbiter

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	ft "github.com/hindspan/hindspan/internal/diagnosis/facttest"
)

var table = NewTable([]catalog.CauseRow{
	{ID: "root", Produces: []catalog.Cause{"middle"}},
	{ID: "middle", Produces: []catalog.Cause{"leaf", "queue"}},
	{ID: "leaf"}, {ID: "queue", WaitsForSeveral: true}, {ID: "rival"},
})

func hypothesisOf(cause catalog.Cause, basis Basis, confidence Confidence, facts ...*fact.Fact) []*Hypothesis {
	return Offer(cause, facts, func(fact.List) *Hypothesis { return &Hypothesis{Words: Words{Basis: basis, Confidence: confidence}} })
}

// outcome words each cause with its symptoms and the number of its facts, as "root+leaf:2".
func outcome(hypotheses ...[]*Hypothesis) string {
	var all []string
	for _, x := range table.Arbitrate(slices.Concat(hypotheses...)) {
		text := string(x.Cause)
		for _, symptom := range x.Symptoms {
			text += "+" + string(symptom.Cause)
		}
		all = append(all, fmt.Sprint(text, ":", len(x.Facts)))
	}
	return strings.Join(all, " ")
}

func TestRanking(t *testing.T) {
	shared, long, short := ft.Call(0, 1), ft.Call(0, 9), ft.Call(0, 2)
	for name, c := range map[string]struct {
		a, b []*Hypothesis
		want string
	}{
		"the one that explains more time takes a shared fact": {
			hypothesisOf("leaf", Measured, High, shared, long), hypothesisOf("rival", Measured, High, shared, short), "leaf:2 rival:1"},
		"a firmer basis counts before the time": {
			hypothesisOf("leaf", Measured, High, shared, long), hypothesisOf("rival", Stated, Low, shared, short), "rival:2 leaf:1"},
		"one that has lost all its facts is gone": {
			hypothesisOf("leaf", Stated, High, shared), hypothesisOf("rival", Inferred, High, shared), "leaf:1"},
		"a symptom's symptom joins the cause": {
			hypothesisOf("root", Stated, High, short), hypothesisOf("leaf", Stated, High, long), "root+leaf:2"},
		"a stated fault is no symptom of a less sure cause": {
			hypothesisOf("root", Stated, Medium, short), hypothesisOf("leaf", Stated, High, long), "leaf:1 root:1"},
		"a stated fault is no symptom of an inference": {
			hypothesisOf("root", Inferred, High, short), hypothesisOf("leaf", Stated, High, long), "leaf:1 root:1"},
	} {
		if got, swapped := outcome(c.a, c.b), outcome(c.b, c.a); got != c.want || swapped != c.want {
			t.Errorf("%s: got %q, and %q in the other order; want %q", name, got, swapped, c.want)
		}
	}
}

func TestASymptomIsBoundByItsCause(t *testing.T) {
	cause := ft.Stall("fault", 0, 2)
	repeated := func(seconds float64) fact.List {
		return ft.Many(seconds, func(n float64) *fact.Fact { return ft.Call(n, n+1) })
	}
	one := func(start, end float64) fact.List { return fact.List{ft.Call(start, end)} }
	check := func(symptom catalog.Cause, basis Basis, thresholds map[string]ft.Threshold) {
		ft.Check(t, func(facts fact.List) string {
			return outcome(hypothesisOf("root", Stated, High, cause), hypothesisOf(symptom, basis, High, facts...))
		}, thresholds)
	}
	check("leaf", Stated, map[string]ft.Threshold{
		"recovery":     {Without: 33, With: 32, Shown: "+", Facts: repeated},
		"Simultaneous": {Without: -0.11, With: -0.09, Shown: "+", Facts: func(x float64) fact.List { return one(x, 1) }},
		"Calm":         {Without: 7.1, With: 6.9, Shown: "+", Facts: func(x float64) fact.List { return one(x, 8) }},
	})
	check("leaf", Inferred, map[string]ft.Threshold{
		"backlog":        {Without: 61, With: 60, Shown: "+", Facts: repeated},
		"tripsToStorage": {Without: 8.1, With: 8, Shown: "+", Facts: func(x float64) fact.List { return one(0, x) }},
	})
	check("leaf", Measured, map[string]ft.Threshold{
		"no longer than its cause": {Without: 2.1, With: 2, Shown: "+", Facts: func(x float64) fact.List { return one(0, x) }},
	})
	check("queue", Measured, map[string]ft.Threshold{
		"held up for a third": {Without: 6.1, With: 5.9, Shown: "+", Facts: func(x float64) fact.List { return one(0, x) }},
	})
}
