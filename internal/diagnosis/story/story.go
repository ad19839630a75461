// Package story reads all the incidents of a cluster together, as a maintainer reads the whole log before judging any part.
//
// It answers four questions, each in a file of its own:
//
//   - Is it one trouble? merge.go groups incidents into findings.
//   - Does it matter? matters.go takes old news and planned changes off the list of what needs action.
//   - Is it going on? state.go says what the end of the logs shows.
//   - Does it come back? recurs.go looks for a pattern in time.
//
// An incident keeps the cause that its own evidence shows. Only findings are merged.
package story

import (
	"cmp"
	"slices"

	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/incident"
)

// Story is the findings of all clusters.
type Story struct {
	// Findings has the most pressing first.
	Findings []*Finding
	// StateOf has what the end of the logs shows of each incident alone.
	StateOf map[*incident.Incident]State
}

// Finding is one trouble.
type Finding struct {
	// Words and Worst are those of the gravest incident that shows its cause.
	arbiter.Words
	Worst *incident.Incident
	incident.Totals
	// Joined counts its incidents that show only a vaguer cause.
	Joined       int
	ActionNeeded bool
	State        State
	// IsUnresolved is set if something shows that it goes on, beyond that the logs end in it.
	IsUnresolved bool
	// Recurs words its pattern in time, or is empty.
	Recurs string
	// Confidence is the lowest of the incidents that show its cause.
	Confidence arbiter.Confidence

	// own holds those, and All the joined ones too. Each incident is in one finding.
	own, All []*incident.Incident
	// isSure is set if one that shows its cause is more than a guess.
	isSure bool
}

// Tell also clears ActionNeeded on the incidents that turn out not to matter.
func Tell(result *incident.Result) *Story {
	s := &Story{StateOf: map[*incident.Incident]State{}}
	byCluster := map[string][]*incident.Incident{}
	for _, i := range result.Incidents {
		byCluster[i.Cluster] = append(byCluster[i.Cluster], i)
	}
	for _, c := range result.Clusters {
		statesOf(c.Cluster, byCluster[c.Name], s.StateOf)
		findings := merge(c.Cluster, byCluster[c.Name])
		for _, f := range findings {
			f.Recurs = patternOf(f.All)
			excuse(c.Cluster, f)
			s.sumUp(f, result.Unlisted)
		}
		s.Findings = append(s.Findings, findings...)
	}
	slices.SortStableFunc(s.Findings, func(a, b *Finding) int {
		// A guess never leads where something surer needs action too.
		return cmp.Or(incident.CompareFlags(b.ActionNeeded, a.ActionNeeded), incident.CompareFlags(b.isSure && b.ActionNeeded, a.isSure && a.ActionNeeded),
			incident.CompareFlags(b.isPressing(), a.isPressing()), cmp.Compare(b.harm(), a.harm()), cmp.Compare(b.Longest, a.Longest), cmp.Compare(a.Start, b.Start))
	})
	return s
}

func (s *Story) sumUp(f *Finding, unlisted map[incident.Key]*incident.Totals) {
	isCounted := map[incident.Key]bool{}
	for _, i := range f.All {
		f.Add(i.Totals())
		f.ActionNeeded = f.ActionNeeded || i.ActionNeeded
	}
	for _, i := range f.All {
		if i.ActionNeeded == f.ActionNeeded {
			f.State, f.IsUnresolved = max(f.State, s.StateOf[i]), f.IsUnresolved || i.IsUnresolved && s.StateOf[i] == Trouble
		}
	}
	f.Worst = slices.MaxFunc(f.own, incident.CompareGravity)
	f.Confidence, f.Joined = f.Worst.Confidence, len(f.All)-len(f.own)
	for _, i := range f.own {
		f.Confidence, f.isSure = min(f.Confidence, i.Confidence), f.isSure || i.Confidence > arbiter.Low && (i.ActionNeeded || f.Joined > 0)
		if rest := unlisted[i.Key()]; rest != nil && !isCounted[i.Key()] {
			isCounted[i.Key()] = true
			f.Add(rest)
		}
	}
	if f.Cause == "" {
		f.Words = f.Worst.Words
	}
	f.Confidence = min(f.Confidence, f.Words.Confidence)
}

func (f *Finding) isPressing() bool { return f.ActionNeeded && f.State == Trouble }

// harm is in slow requests. Somebody sees a failure, and a lost lease or an exit stops a program for many seconds.
func (f *Finding) harm() int64 {
	const perFailure, perDamage = 3, 100
	damage := f.Damage
	if f.Worst.Last != nil && fact.IsLastWord(f.Worst.Last) {
		damage += f.Signs.Count
	}
	return int64(cmp.Or(f.Requests, f.EtcdCalls)+perFailure*f.Failed+perDamage*damage) + (f.Longest+min(f.Worst.Sighted(), 5*fact.Minute))/fact.Second
}
