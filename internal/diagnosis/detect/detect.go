// Package detect has one detector for each cause, each in a file that is named cause_*.go.
//
// A detector picks the facts that could show its cause, and judges each run of them by itself. It
// sees the episode and what is known of the cluster, and never another detector or its result. So
// what it offers can be predicted from its own file. The arbiter then chooses among the offers, by
// the table in table.go. The other files here hold what several detectors need.
package detect

import (
	"cmp"
	"sync"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// Short names for what every detector uses.
type (
	hypothesis = arbiter.Hypothesis
	list       = fact.List
)

// detector knows one cause.
type detector struct {
	title string
	// advice says what to do next, for a hypothesis that does not say so itself.
	advice string
	// isInside is set if the remedy lies inside the control plane, where the user of a managed cluster cannot go.
	isInside bool
	// detect offers hypotheses about an episode. It has no effect unless the arbiter accepts one.
	detect func(*Episode) []*hypothesis
	// ofDamage and ofDumps serve [OfDamage] and [OfDumps]. Few detectors have them.
	ofDamage func(*Episode, *fact.Fact) *hypothesis
	ofDumps  func(*Episode) *hypothesis
}

// Episode is a run of facts with no calm in it. It may hold several causes.
type Episode struct {
	// List holds all facts but those of the two lists below, which only the detectors that ask for them see.
	fact.List
	*cluster.Cluster
	// faults holds the facts whose own words name a fault, and hung the requests that were never answered.
	faults, hung list
	// remarks holds what detectors ruled out, by the fact that might have been blamed.
	remarks map[*fact.Fact]string
	// These are worked out once, when a detector first asks.
	requests, slowEtcd func() list
}

// NewEpisode takes facts in order of start.
func NewEpisode(facts fact.List, c *cluster.Cluster) *Episode {
	e := &Episode{Cluster: c, remarks: map[*fact.Fact]string{}}
	for _, f := range facts {
		switch {
		case f.Fault != failure.Other:
			e.faults = append(e.faults, f)
		case f.Unfinished:
			e.hung = append(e.hung, f)
		default:
			e.List = append(e.List, f)
		}
	}
	e.requests = sync.OnceValue(func() list { return e.Where(fact.IsRequest) })
	e.slowEtcd = sync.OnceValue(func() list { return e.Where(showsSlowEtcd) })
	return e
}

// Explain runs every detector once, and has the arbiter choose.
func (e *Episode) Explain() []*arbiter.Explanation {
	var offered []*hypothesis
	for _, row := range causes {
		if row.detect != nil {
			offered = append(offered, row.detect(e)...)
		}
	}
	explanations := rules.Arbitrate(offered)
	for _, x := range explanations {
		e.complete(x.Hypothesis)
		for _, f := range e.During(x.Facts) {
			if remark := e.remarks[f]; remark != "" {
				x.Cite(f, remark)
			}
		}
	}
	return explanations
}

// complete fills in what a hypothesis leaves to its detector.
func (e *Episode) complete(h *hypothesis) {
	d := detectorOf(h.Cause)
	h.Title, h.Advice = cmp.Or(h.Title, d.title), cmp.Or(h.Advice, d.advice)
	if d.isInside && e.Inventory.Platform() == evidence.PlatformManaged {
		h.Advice = "The provider runs this part of the control plane. Open a support case with these times and this evidence."
	}
}

// offer judges each run of some facts, for one cause.
func offer(cause arbiter.Cause, facts list, judge arbiter.Judge) []*hypothesis {
	return arbiter.Offer(facts, func(run list) *hypothesis {
		h := judge(run)
		if h != nil {
			h.Cause = cause
		}
		return h
	})
}

// offerBy is like offer, but keeps apart the facts that have different names.
func offerBy(name func(*fact.Fact) string, cause arbiter.Cause, facts list, judge arbiter.Judge) (offered []*hypothesis) {
	for _, group := range facts.By(name) {
		offered = append(offered, offer(cause, group, judge)...)
	}
	return offered
}

// stated, measured and inferred begin a hypothesis.
func stated(confidence arbiter.Confidence, summary string) *hypothesis {
	return &hypothesis{Basis: arbiter.Stated, Confidence: confidence, Summary: summary}
}

func measured(confidence arbiter.Confidence, summary string) *hypothesis {
	return &hypothesis{Basis: arbiter.Measured, Confidence: confidence, Summary: summary}
}

func inferred(confidence arbiter.Confidence, summary string) *hypothesis {
	return &hypothesis{Basis: arbiter.Inferred, Confidence: confidence, Summary: summary}
}

// The degrees of confidence.
const (
	high   = arbiter.High
	medium = arbiter.Medium
	low    = arbiter.Low
)

// ruleOut says why a fact is no cause. The remark goes to the incident that the fact overlaps.
func (e *Episode) ruleOut(f *fact.Fact, text string) { e.remarks[f] = text }
