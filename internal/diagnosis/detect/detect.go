// Package detect has the detectors of all causes. They are grouped by area, in the files that are named cause_*.go.
// Each of those begins with a list of its detectors: the cause, the facts, and the function that judges them.
//
// A detector picks the facts that could show its cause, and judges each run of them by itself. It
// sees the episode and what is known of the cluster, and never another detector or its result. So
// what it offers can be predicted from its own code. The arbiter then chooses among the offers, by
// the causes' rows in the catalog. The other files here hold what several areas need.
package detect

import (
	"cmp"
	"slices"
	"sync"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// Short names for what every detector uses.
type (
	hypothesis = arbiter.Hypothesis
	list       = fact.List
)

// Episode is a run of facts with no calm in it. It may hold several causes.
type Episode struct {
	// List holds all facts but those of the two lists below, which only the detectors that ask for them see.
	fact.List
	*cluster.Cluster
	// faults holds the facts whose own words name a fault, and hung the requests that were never answered.
	faults, hung list
	// remarks holds what detectors ruled out, by the fact that might have been blamed.
	remarks map[*fact.Fact]string
	// offered holds the detectors' hypotheses. Only the arbiter gets to see them.
	offered map[catalog.Cause][]*hypothesis
	// These are worked out once, when a detector first asks.
	requests, slowEtcd func() list
}

// NewEpisode takes facts in order of start.
func NewEpisode(facts fact.List, c *cluster.Cluster) *Episode {
	e := &Episode{Cluster: c, remarks: map[*fact.Fact]string{}, offered: map[catalog.Cause][]*hypothesis{}}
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

// Explain runs every detector once, and has the arbiter choose. A crash has none: an exit is first offered
// to the incidents before it, as their damage. Nor has growth of memory, which only history shows.
func (e *Episode) Explain() []*arbiter.Explanation {
	e.detectClients()
	e.detectDependencies()
	e.detectEtcdMembers()
	e.detectEtcdNetwork()
	e.detectEtcdSpeed()
	e.detectEtcdState()
	e.detectHost()
	e.detectIdentity()
	e.detectLoad()
	e.detectStorage()
	e.detectUnknown()
	// Of equal offers the arbiter takes the first, so they come in the catalog's order.
	var offered []*hypothesis
	for n := range catalog.Causes {
		offered = append(offered, e.offered[catalog.Causes[n].ID]...)
	}
	explanations := rules.Arbitrate(offered)
	for _, x := range explanations {
		e.as(x.Cause, x.Hypothesis)
		for _, f := range e.During(x.Facts) {
			if remark := e.remarks[f]; remark != "" {
				x.Cite(f, remark)
			}
		}
	}
	return explanations
}

// offer judges each run of some facts as a sign of a cause.
func (e *Episode) offer(cause catalog.Cause, facts list, judge arbiter.Judge) {
	e.offered[cause] = append(e.offered[cause], arbiter.Offer(cause, facts, judge)...)
}

// offerBy is like offer, but keeps apart the facts that have different names.
func (e *Episode) offerBy(cause catalog.Cause, name func(*fact.Fact) string, facts list, judge arbiter.Judge) {
	for _, group := range facts.By(name) {
		e.offer(cause, group, judge)
	}
}

// stated, measured and inferred begin a hypothesis.
func stated(confidence arbiter.Confidence, summary string) *hypothesis {
	return &hypothesis{Words: arbiter.Words{Basis: arbiter.Stated, Confidence: confidence, Summary: summary}}
}

func measured(confidence arbiter.Confidence, summary string) *hypothesis {
	return &hypothesis{Words: arbiter.Words{Basis: arbiter.Measured, Confidence: confidence, Summary: summary}}
}

func inferred(confidence arbiter.Confidence, summary string) *hypothesis {
	return &hypothesis{Words: arbiter.Words{Basis: arbiter.Inferred, Confidence: confidence, Summary: summary}}
}

// The degrees of confidence.
const (
	high   = arbiter.High
	medium = arbiter.Medium
	low    = arbiter.Low
)

// ruleOut says why a fact is no cause. The remark goes to the incident that the fact overlaps.
func (e *Episode) ruleOut(f *fact.Fact, text string) { e.remarks[f] = text }

var rules = arbiter.NewTable(catalog.Causes)

// OfDamage returns the cause of damage that no incident led to, such as a crash. It returns nil if that is too slight to need one.
func OfDamage(damage *fact.Fact, c *cluster.Cluster) *arbiter.Hypothesis {
	e := NewEpisode(nil, c)
	h := cmp.Or(e.as(catalog.HostStarved, blameMemory(damage)), e.as(catalog.Crash, e.blameProcess(damage)), e.as(catalog.Unknown, e.blameNothingForDamage(damage)))
	if h != nil {
		h.ShownBy, h.Urgency = list{damage}, arbiter.Urgent
	}
	return h
}

// OfDumps returns the causes that a dump of metrics or a table proves by itself. They have no facts, and so no time.
func OfDumps(c *cluster.Cluster) []*arbiter.Hypothesis {
	e := NewEpisode(nil, c)
	all := []*hypothesis{e.as(catalog.EtcdQuota, e.blameQuotaByDump()), e.as(catalog.Crash, e.blameStoppedContainers())}
	if HasOnlyDumps(c) {
		all = append(all, e.blameTotals()...)
	}
	return slices.DeleteFunc(all, func(h *hypothesis) bool { return h == nil })
}

// Produces reports whether one cause can have another as its symptom.
var Produces = rules.Produces

// as gives a hypothesis its cause, and the words that it leaves to that. h may be nil.
func (e *Episode) as(cause catalog.Cause, h *hypothesis) *hypothesis {
	if h == nil {
		return nil
	}
	row := cause.Row()
	h.Cause, h.Title, h.Advice = cause, cmp.Or(h.Title, row.Title), cmp.Or(h.Advice, row.Advice)
	if row.IsInside && e.Inventory.Platform == evidence.PlatformManaged {
		h.Advice = "The provider runs this part of the control plane. Open a support case with these times and this evidence."
	}
	return h
}
