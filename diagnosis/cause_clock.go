package diagnosis

import (
	"fmt"

	"github.com/hindspan/hindspan/evidence"
)

// CauseClockDrift is an etcd member whose clock is off. The culprit is that member.
const CauseClockDrift Cause = "clock-drift"

// toleratedDrift is the difference from which etcd itself complains.
const toleratedDrift = second

var clockDrift = detector{
	cause:  CauseClockDrift,
	title:  "Clock drift",
	advice: "Check time synchronisation on each control-plane node (chronyc tracking, timedatectl). Until then, times from different nodes do not line up.",
	detect: func(e *episode) []*hypothesis {
		return forEach(e.where(isSignal(evidence.ClockDrift)).runs(), e.blameClock)
	},
}

func (e *episode) blameClock(run facts) *hypothesis {
	worst := run.greatest(func(f *fact) int64 { return f.amount })
	h := &hypothesis{basis: stated, confidence: ConfidenceHigh, urgency: urgent, shownBy: run, summary: "Two clocks of the control plane disagree."}
	if worst.subject == "" {
		h.confidence, h.culprit = ConfidenceMedium, culprits(run)
		h.cite(worst, fmt.Sprintf("the log of %s fits the API server's only when moved by %s", worst.member, length(worst.amount)))
		return h
	}
	h.culprit = e.oddOneOut(run)
	h.cite(worst, fmt.Sprintf("%s found the clock of %s to be %s from its own", worst.member, e.peersIn(facts{worst}), length(worst.amount)))
	return h
}

// oddOneOut returns the member that all complaints have in common. One that disagrees with all its peers is itself off.
func (e *episode) oddOneOut(complaints facts) string {
	for _, own := range complaints.by(byMember) {
		if len(own.tally(bySubject).rows) > 1 {
			return culprits(own)
		}
	}
	return e.peersIn(complaints)
}
