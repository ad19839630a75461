package cluster

import (
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

func (h *History) addAbsence(complaint *fact.Fact) {
	if h.Absences == nil {
		h.Absences = map[string]fact.Periods{}
	}
	own := h.Absences[complaint.Subject]
	if len(own) < mostRemembered && (own != nil || len(h.Absences) < mostMembers) {
		h.Absences[complaint.Subject] = own.Add(fact.Period{Start: complaint.Start, End: complaint.End + fact.Calm + complaint.Lingers()})
	}
}

// Downtime returns the times, among those of the logs, for which an instance is known not to have been running.
func (c *Cluster) Downtime(i *evidence.Instance) (down fact.Periods) {
	for n := range i.Runs {
		run := &i.Runs[n]
		gap := fact.Period{Start: max(run.End.UnixNano(), c.Logs.First), End: c.Logs.Last}
		if n+1 < len(i.Runs) {
			gap.End = min(gap.End, i.Runs[n+1].Start.UnixNano())
		}
		if run.Ending == evidence.EndUnknown {
			gap = c.knownPart(gap, i, n+1 < len(i.Runs) && i.Runs[n+1].HasStart)
		}
		if gap.Start < gap.End {
			down = down.Add(gap)
		}
	}
	return down
}

// knownPart takes the time after a run's last line. A process can be silent for long, and a log can be cut, so silence alone shows nothing.
func (c *Cluster) knownPart(silence fact.Period, i *evidence.Instance, endsInAStart bool) fact.Period {
	for _, id := range i.MemberIDs {
		// Complaints that began while it still logged are about the network.
		for _, absence := range c.History.Absences[id].From(silence.Start) {
			if absence.Start >= silence.Start-fact.Second && absence.Start < silence.End {
				silence.Start = max(silence.Start, absence.Start)
				if !endsInAStart {
					silence.End = min(silence.End, absence.End)
				}
				return silence
			}
		}
	}
	if endsInAStart && silence.End-silence.Start <= LongestStart {
		return silence
	}
	return fact.Period{}
}
