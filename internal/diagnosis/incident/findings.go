package incident

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/detect"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

const (
	// detailedIncidents is how many incidents keep their evidence, beside the worst of each finding.
	detailedIncidents = 2000
	// listedIncidents is how many incidents a report lists, beside the worst of each finding. The findings count them all.
	listedIncidents = 20000
)

// Finding is all the incidents with one cause and culprit.
type Finding struct {
	// Worst is the worst of them, and has the words.
	Worst *Incident
	// Start and End span them all, and LastStart is when the latest began.
	Start, End, LastStart                              int64
	Incidents, Requests, EtcdCalls, Failed, Unanswered int
	// Longest is the longest wait in any, and Confidence the lowest of any.
	Longest int64
	// LongestOfRequests leaves out the incidents that show no slow request.
	LongestOfRequests int64
	Confidence        arbiter.Confidence
	ActionNeeded      bool
	// Ongoing is set if nothing shows one of them to be over when the logs end, and IsUnresolved if something shows that it is not.
	Ongoing, IsUnresolved bool
	// Victims counts its slow and failed requests, by [fact.ByKind].
	Victims bounded.Tally

	Signs Signs
	// isSure is set if one that needs action is more than a guess. didDamage is set if one did.
	isSure, didDamage bool
}

// Signs counts the facts that show a cause.
type Signs struct {
	name    string
	Count   int
	longest int64
}

func (s *Signs) add(other Signs) {
	s.name, s.Count, s.longest = cmp.Or(s.name, other.name), s.Count+other.Count, max(s.longest, other.longest)
}

func (s *Signs) String() string {
	switch {
	case s.Count == 0:
		return ""
	case s.longest == 0:
		return words.Count(s.Count, s.name)
	default:
		return words.Count(s.Count, s.name) + ", the longest " + words.Duration(s.longest)
	}
}

type findingKey struct {
	cluster, culprit, title string
	cause                   catalog.Cause
}

// finding keeps apart the incidents that have no culprit, if different members were affected.
func (i *Incident) finding() findingKey {
	return findingKey{i.Cluster, cmp.Or(i.Culprit, strings.Join(i.Members, "\n")), i.Title, i.Cause}
}

func (i *Incident) didDamage() bool {
	return len(i.Effects) > 0 || i.Harm.Failed()+i.Harm.FailedCalls.Count+i.Harm.Renewals.Count > 0 || i.Signs.Count > 0 && i.Signs.longest == 0
}

// compareFlags puts false before true.
func compareFlags(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// CompareGravity is above 0 if a is the graver incident.
func CompareGravity(a, b *Incident) int {
	// A stray failure must not outweigh a far longer wait.
	manyFailed := func(i *Incident) int { return max(i.Harm.Failed(), detect.ManyRefusals-1) }
	return cmp.Or(compareFlags(a.ActionNeeded, b.ActionNeeded), cmp.Compare(manyFailed(a), manyFailed(b)),
		compareFlags(a.didDamage(), b.didDamage()), cmp.Compare(a.Worst, b.Worst), cmp.Compare(a.Harm.Failed(), b.Harm.Failed()))
}

func isWorse(a, b *Incident) bool { return CompareGravity(a, b) > 0 }

// incidentLog collects the incidents that are over, and groups them into findings.
type incidentLog struct {
	incidents []*Incident
	findings  []*Finding
	byKey     map[findingKey]*Finding
	serials   int32
	traces    Traces
	// unlisted counts the incidents that were let go, and sincePruning those added since that was last done.
	unlisted, sincePruning int
}

func (l *incidentLog) nextSerial() int32 {
	l.serials++
	return l.serials
}

func (l *incidentLog) add(i *Incident) {
	slices.SortStableFunc(i.Events, func(a, b Event) int { return cmp.Compare(a.Start, b.Start) })
	if i.Signs.longest > 0 && i.Signs.Count > i.signsInWords {
		total := fact.Citation{Text: "that is the worst part of the incident; all of it had " + i.Signs.String()}
		i.Evidence = append(slices.Clip(i.Evidence), total)
	}
	f := l.findingOf(i)
	f.count(i)
	lesser := i
	if isWorse(i, f.Worst) {
		f.Worst, lesser = i, f.Worst
	}
	if len(l.incidents) >= detailedIncidents && lesser != f.Worst {
		lesser.Evidence, lesser.Events, lesser.Refusals, lesser.IsAbridged = nil, nil, nil, true
		lesser.Harm.ByClient, lesser.Harm.ByResource = nil, nil
	}
	l.incidents = append(l.incidents, i)
	if l.sincePruning++; l.sincePruning >= max(listedIncidents/2, len(l.findings)) {
		l.prune()
	}
}

func (l *incidentLog) findingOf(i *Incident) *Finding {
	key := i.finding()
	if l.byKey[key] == nil {
		if l.byKey == nil {
			l.byKey = map[findingKey]*Finding{}
		}
		l.byKey[key] = &Finding{Worst: i, Start: i.Start, Confidence: i.Confidence}
		l.findings = append(l.findings, l.byKey[key])
	}
	return l.byKey[key]
}

func (f *Finding) count(i *Incident) {
	f.Incidents, f.Unanswered = f.Incidents+1, f.Unanswered+i.Harm.Unanswered
	f.Requests, f.EtcdCalls, f.Failed = f.Requests+i.Harm.Requests, f.EtcdCalls+i.Harm.EtcdCalls, f.Failed+i.Harm.Failed()
	f.Start, f.End, f.LastStart = min(f.Start, i.Start), max(f.End, i.End), max(f.LastStart, i.Start)
	f.Longest, f.Confidence = max(f.Longest, i.Worst), min(f.Confidence, i.Confidence)
	if i.Harm.Requests > 0 {
		f.LongestOfRequests = max(f.LongestOfRequests, i.Worst)
	}
	f.ActionNeeded, f.Ongoing = f.ActionNeeded || i.ActionNeeded, f.Ongoing || i.Ongoing
	f.IsUnresolved = f.IsUnresolved || i.Ongoing && i.IsUnresolved
	f.isSure = f.isSure || i.ActionNeeded && i.Confidence > arbiter.Low
	f.didDamage = f.didDamage || i.ActionNeeded && i.didDamage()
	f.Signs.add(i.Signs)
	if i.Harm.byKind != nil {
		f.Victims.AddAll(i.Harm.byKind)
		i.Harm.byKind = nil
	}
}

// prune lets the slightest incidents go, so that months of logs fit in memory.
func (l *incidentLog) prune() {
	l.sincePruning = 0
	if len(l.incidents) <= listedIncidents {
		return
	}
	slices.SortStableFunc(l.incidents, func(a, b *Incident) int { return CompareGravity(b, a) })
	gone := map[int32]bool{}
	rest := slices.DeleteFunc(l.incidents[listedIncidents:], func(i *Incident) bool {
		gone[i.serial] = l.byKey[i.finding()].Worst != i
		return gone[i.serial]
	})
	l.unlisted += len(l.incidents) - listedIncidents - len(rest)
	l.incidents = l.incidents[:listedIncidents+len(rest)]
	l.traces = slices.DeleteFunc(l.traces, func(m membership) bool { return gone[m.incident] })
}

func (l *incidentLog) finish(r *Result) {
	l.prune()
	slices.SortStableFunc(l.incidents, func(a, b *Incident) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.serial, b.serial))
	})
	// A guess never leads where something surer needs action too.
	slices.SortStableFunc(l.findings, func(a, b *Finding) int {
		return cmp.Or(compareFlags(b.ActionNeeded, a.ActionNeeded), compareFlags(b.isSure, a.isSure), compareFlags(b.didDamage, a.didDamage),
			cmp.Compare(b.Longest, a.Longest), cmp.Compare(b.Failed, a.Failed), cmp.Compare(a.Start, b.Start))
	})
	r.Incidents, r.Findings, r.Unlisted, r.Traces = l.incidents, l.findings, l.unlisted, l.indexTraces()
	r.findingOf = l.byKey
}

// FindingOf returns the finding that an incident belongs to.
func (r *Result) FindingOf(i *Incident) *Finding { return r.findingOf[i.finding()] }
