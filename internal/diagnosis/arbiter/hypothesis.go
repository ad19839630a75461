package arbiter

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/series"
)

// Basis says what a hypothesis rests on.
type Basis uint8

// The bases, weakest first.
const (
	// Inferred is what is left when nothing shows more, such as that time was lost somewhere in storage.
	Inferred Basis = iota
	// Measured is time that is seen to go to the cause, as to a webhook.
	Measured
	// Stated is a fault that a log names, such as a slow fsync.
	Stated
)

// Confidence is how far the evidence rules out other causes.
type Confidence uint8

// The degrees.
const (
	Low Confidence = iota
	Medium
	High
)

func (c Confidence) String() string { return [...]string{"low", "medium", "high"}[c] }

// Urgency says whether somebody should act.
type Urgency uint8

// The urgencies.
const (
	// ByItsEffects leaves that to how slow the requests were, and how many failed.
	ByItsEffects Urgency = iota
	Urgent
	// Harmless is trouble that is by design, unless a slow request failed.
	Harmless
)

// Hypothesis is one possible cause of some facts.
type Hypothesis struct {
	Words
	Urgency Urgency
	// ShownBy holds the facts that show the cause, and Explains the others that it accounts for.
	ShownBy, Explains fact.List
	// HasOwnReason is set if something else shows that it has a reason of its own, such as a client whose rate rose.
	HasOwnReason bool

	// The arbiter never reads the rest.

	// IsOutage is set if nothing could be read, or nothing written.
	IsOutage bool
	// IsUnresolved is set for a fault that lasts until somebody ends it, if nothing shows that anybody has.
	IsUnresolved bool
	// Client is the culprit, if that is a client.
	Client string
	// Links are the events that belong in a chain from cause to effect, in order.
	Links []Link
	// Signs are facts worth adding up over all of a finding's incidents, and SignName is what one is called.
	Signs    fact.List
	SignName string

	// run holds the facts that judge was asked about.
	run   fact.List
	judge Judge
}

// Words is what a hypothesis says. It holds no facts, so an incident can keep it. The arbiter reads only the first three.
type Words struct {
	Cause      catalog.Cause
	Basis      Basis
	Confidence Confidence

	Title, Culprit, Summary, Advice string
	Evidence                        []fact.Citation
	// Members names the etcd members that were affected, and Scope says whether those are all.
	Members []string
	Scope   string
	// Variant tells apart the hypotheses of a vague cause whose signs differ. They never make one finding.
	Variant string
	// RulesOut holds the causes that its evidence speaks against.
	RulesOut []catalog.Cause
	// AlwaysShowsFrom is the number of slow calls from which the cause cannot fail to show, or 0.
	AlwaysShowsFrom int
	// Charts holds the series that it rests on, the most telling first.
	Charts []*series.Line
	// FlowControl is a manifest that caps its client. Only an incident has it.
	FlowControl string
}

// Link is one event of a chain.
type Link struct {
	At   int64
	Text string
}

// Judge returns the hypothesis that a run of facts supports, or nil. The run is never empty.
type Judge func(run fact.List) *Hypothesis

// Offer cuts facts into runs, and judges each as a sign of a cause. A hypothesis that sets no ShownBy is shown by its run.
func Offer(cause catalog.Cause, facts fact.List, judge Judge) (offered []*Hypothesis) {
	for _, run := range facts.Runs() {
		h := judge(run)
		if h == nil {
			continue
		}
		h.Cause, h.run, h.judge = cause, run, judge
		if h.ShownBy == nil {
			h.ShownBy = run
		}
		offered = append(offered, h)
	}
	return offered
}

// Cite adds evidence. f is the record that shows it, or nil.
func (h *Hypothesis) Cite(f *fact.Fact, text string) {
	if f == nil {
		h.Evidence = append(h.Evidence, fact.Citation{Text: text})
	} else {
		h.Evidence = append(h.Evidence, f.Cite(text))
	}
}

// CiteLines adds evidence for lines or failures that say the same: how many there were, and the words of the first.
func (h *Hypothesis) CiteLines(lines fact.List, what string) {
	if lines = lines.Once(); len(lines) == 0 {
		return
	}
	text, first := what, lines[0].Message
	if times := lines.Times(); times > 1 {
		text += ", " + words.Count(times, "time")
	}
	switch {
	case first == "":
	case lines.Has(func(f *fact.Fact) bool { return f.Message != first }):
		text += "; the first says: " + first
	default:
		text += ": " + first
	}
	h.Cite(lines[0], text)
}

// CiteShare adds how much of some requests' time went on one kind of work.
func (h *Hypothesis) CiteShare(requests fact.List, kind fact.Spent, what string) {
	if len(requests) > 0 {
		h.Cite(requests.Worst(), words.Percent(requests.TimeOn(kind), requests.Total())+" of the requests' time was spent "+what)
	}
}

// Link adds an event to the chain.
func (h *Hypothesis) Link(at int64, text string) { h.Links = append(h.Links, Link{at, text}) }

// UrgentIf asks for action if a condition holds.
func (h *Hypothesis) UrgentIf(holds bool) {
	if holds {
		h.Urgency = Urgent
	}
}

// Table holds the rules of all causes.
type Table struct{ rows map[catalog.Cause]*row }

type row struct {
	catalog.CauseRow
	// symptoms holds all that the cause produces, directly or through others.
	symptoms map[*row]bool
}

// NewTable takes rules in which each symptom comes after its causes. That rules out a circle, in which two hypotheses
// would wait for each other for ever. It panics otherwise, as the rules are part of the program.
func NewTable(rules []catalog.CauseRow) *Table {
	t := &Table{rows: map[catalog.Cause]*row{}}
	for _, rule := range slices.Backward(rules) {
		r := &row{CauseRow: rule, symptoms: map[*row]bool{}}
		for _, name := range rule.Produces {
			symptom := t.rows[name]
			if symptom == nil {
				panic(fmt.Sprintf("%s produces %s, which must therefore come after it", rule.ID, name))
			}
			r.symptoms[symptom] = true
			maps.Copy(r.symptoms, symptom.symptoms)
		}
		t.rows[rule.ID] = r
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

// Produces reports whether one cause can have another as its symptom.
func (t *Table) Produces(cause, symptom catalog.Cause) bool {
	return t.rows[cause].produces(t.rows[symptom])
}

func (r *row) produces(symptom *row) bool {
	return r.symptoms[symptom] || symptom.FollowsAnything && !r.FollowsAnything
}
