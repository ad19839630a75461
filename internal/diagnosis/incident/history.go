package incident

import (
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/detect"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// addSightings makes incidents of the sightings that have begun by a time, so that the damage which follows can be theirs.
func (j *judge) addSightings(now int64) {
	for ; j.sighted < len(j.sightings) && j.sightings[j.sighted].Start <= now; j.sighted++ {
		s := j.sightings[j.sighted]
		if s.IsWeak {
			continue
		}
		line := s.Rises[0].Line
		last := &fact.Fact{Kind: fact.Signal, Signal: evidence.Charted, Start: s.End, End: s.End, Service: line.Service, Instance: line.Instance}
		i := &Incident{
			Start: s.Start, End: s.End, Cluster: j.Name, Words: s.Words,
			ActionNeeded: s.Urgency == arbiter.Urgent, Last: last, Sighting: s, serial: j.recent.log.nextSerial(),
		}
		i.Evidence = append(i.Evidence, j.kernelEvidence(fact.List{last}, s.Start)...)
		j.recent.incidents, j.recent.nextOver = append(j.recent.incidents, i), min(j.recent.nextOver, i.Over())
	}
}

// isTold reports a sighting for most of whose time the logs show the same cause, or one that leads to it. They say more than it does.
func (r *recentIncidents) isTold(i *Incident) bool {
	s := i.Sighting
	if s == nil || len(i.Effects) > 0 {
		return false
	}
	var times []period.Period
	var tellers []*Incident
	for _, other := range r.told {
		isItsCause := detect.Produces(other.Cause, s.Cause) || other.Cause == s.Cause && isSameParty(other, s)
		if reach := s.Rises[0].Widen(period.Period{Start: other.Start, End: other.End + other.Lingers}); isItsCause && reach.Start <= s.End && s.Start <= reach.End {
			times, tellers = append(times, reach), append(tellers, other)
		}
	}
	if len(tellers) == 0 || !fact.AtLeast(period.Union(times).Overlap(s.Start, s.End), fact.Half, s.End-s.Start) {
		return false
	}
	// The worst of those needs action if it would have.
	worst := slices.MaxFunc(tellers, CompareGravity)
	worst.ActionNeeded = worst.ActionNeeded || i.ActionNeeded && !worst.IsHarmless
	return true
}

// isSameParty allows for history that names a resource or a priority level, where the logs name the object or the client.
func isSameParty(told *Incident, s *detect.Sighting) bool {
	return s.Cause.Row().IsClientsOwn || strings.Contains(told.Culprit, s.Culprit) || strings.Contains(s.Culprit, told.Culprit)
}

// kernelEvidence cites what the kernel said, from a minute before an incident, on the hosts of the processes that show it.
func (c *Judged) kernelEvidence(facts fact.List, start int64) (all []fact.Citation) {
	const mostCited = 3
	isOneHost := len(c.Inventory.Of(attr.Etcd)) <= 1 && len(c.Inventory.Of(attr.APIServer)) <= 1 && c.Logs.MostVoters <= 1
	lines := c.History.Kernel.Between(start-fact.Minute, facts.End()+fact.Calm).Where(func(line *fact.Fact) bool {
		return line.Instance == "" && isOneHost || facts.Has(func(f *fact.Fact) bool { return c.Inventory.RunsOn(f, line.Instance) })
	})
	for _, same := range lines.By(fact.BySubject) {
		for _, line := range same {
			c.CitedKernelLines[line] = true
		}
		all = append(all, same[0].Cite(DescribeKernelLines(same)))
	}
	return all[:min(len(all), mostCited)]
}

// DescribeKernelLines words lines that tell of the same fault.
func DescribeKernelLines(same fact.List) string {
	first := same[0]
	text := strings.TrimSuffix("the kernel of "+first.Instance, " of ") + " reported " + first.Subject + " at " + period.At(first.Start).Format("2006-01-02 15:04:05")
	if len(same) > 1 {
		text += ", " + words.Count(len(same), "time") + " in all"
	}
	return text + ": " + first.Message
}
