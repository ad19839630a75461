package detect

import (
	"fmt"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var clockDrift = detector{
	title:    "Clock drift",
	isInside: true,
	advice:   "Check time synchronisation on each control-plane node, with chronyc tracking or timedatectl.",
	detect: func(e *Episode) []*hypothesis {
		return offer(ClockDrift, e.Where(fact.IsSignal(evidence.ClockDrift)), e.blameClock)
	},
}

func (e *Episode) blameClock(run list) *hypothesis {
	worst := run.Greatest(func(f *fact.Fact) int64 { return f.Amount })
	h := stated(high, "Two clocks of the control plane disagree, so times from different nodes do not line up.")
	h.Urgency = arbiter.Urgent
	if worst.Subject == "" {
		h.Confidence, h.Culprit = medium, instances(run)
		h.Cite(worst, fmt.Sprintf("the log of %s fits the API server's only when moved by %s", worst.Member(), length(worst.Amount)))
		return h
	}
	h.Culprit = e.oddOneOut(run)
	h.Cite(worst, fmt.Sprintf("%s found the clock of %s to be %s from its own", worst.Member(), e.peersIn(list{worst}), length(worst.Amount)))
	return h
}

// oddOneOut returns the member that all complaints have in common. One that disagrees with all its peers is itself off.
func (e *Episode) oddOneOut(complaints list) string {
	for _, own := range complaints.By(fact.ByMember) {
		if len(own.Names(fact.BySubject)) > 1 {
			return instances(own)
		}
	}
	return e.peersIn(complaints)
}
