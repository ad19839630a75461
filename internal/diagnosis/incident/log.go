package incident

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/detect"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

const (
	// detailedIncidents is how many incidents keep their evidence, beside the worst of each finding.
	detailedIncidents = 2000
	// listedIncidents is how many incidents a report lists, beside the worst of each finding. The findings count them all.
	listedIncidents = 20000
)

// Totals adds up some incidents.
type Totals struct {
	// Start and End span them all, and LastStart is when the latest began.
	Start, End, LastStart                              int64
	Incidents, Requests, EtcdCalls, Failed, Unanswered int
	// Longest is the longest wait of any kind.
	Longest, WorstRequest, WorstCall int64
	// Damage counts the lost leases, exits and the like.
	Damage int
	// Victims counts the slow and failed requests, by [fact.ByKind].
	Victims bounded.Tally
	Signs   Signs
}

// Totals returns those of the incident alone.
func (i *Incident) Totals() *Totals {
	h := &i.Harm
	return &Totals{i.Start, i.End, i.Start, 1, h.Requests, h.EtcdCalls, h.Failed(), h.Unanswered, i.Worst, h.WorstRequest, h.WorstCall,
		len(i.Effects) + i.MoreEffects + min(h.Renewals.Count, 1), h.byKind, i.Signs}
}

// Add adds other totals.
func (t *Totals) Add(o *Totals) {
	if t.Incidents == 0 {
		t.Start = o.Start
	}
	t.Start, t.End, t.LastStart = min(t.Start, o.Start), max(t.End, o.End), max(t.LastStart, o.LastStart)
	t.Incidents, t.Unanswered, t.Damage = t.Incidents+o.Incidents, t.Unanswered+o.Unanswered, t.Damage+o.Damage
	t.Requests, t.EtcdCalls, t.Failed = t.Requests+o.Requests, t.EtcdCalls+o.EtcdCalls, t.Failed+o.Failed
	t.Longest, t.WorstRequest, t.WorstCall = max(t.Longest, o.Longest), max(t.WorstRequest, o.WorstRequest), max(t.WorstCall, o.WorstCall)
	t.Victims.AddAll(&o.Victims)
	t.Signs.add(o.Signs)
}

// SlowWork counts the slow requests, or the slow calls if those are more.
func (t *Totals) SlowWork() int { return max(t.Requests, t.EtcdCalls) }

// Size is the harm, for a sentence.
func (t *Totals) Size() words.Harm {
	worst := time.Duration(cmp.Or(t.WorstRequest, t.WorstCall))
	return words.Harm{Requests: t.Requests, EtcdCalls: t.EtcdCalls, Failed: t.Failed, Unanswered: t.Unanswered, Worst: worst, Wait: time.Duration(t.Longest)}
}

// Signs counts the facts that show a cause.
type Signs struct {
	name    string
	Count   int
	longest int64
}

func (s *Signs) add(other Signs) {
	if s.name != "" && s.name != other.name {
		return
	}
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

// Key is what the incidents of one finding have in common, before the story merges any.
type Key struct {
	cluster, culprit, title, variant string
	cause                            catalog.Cause
}

// Key keeps apart the incidents that have no culprit, if different members were affected.
func (i *Incident) Key() Key {
	return Key{i.Cluster, cmp.Or(i.Culprit, strings.Join(i.Members, "\n")), i.Title, i.Variant, i.Cause}
}

func (i *Incident) didDamage() bool {
	return len(i.Effects) > 0 || i.Harm.Failed()+i.Harm.FailedCalls.Count+i.Harm.Renewals.Count > 0 || i.Signs.Count > 0 && i.Signs.longest == 0
}

// CompareFlags puts false before true.
func CompareFlags(a, b bool) int {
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
	return cmp.Or(CompareFlags(a.ActionNeeded, b.ActionNeeded), cmp.Compare(manyFailed(a), manyFailed(b)),
		CompareFlags(a.didDamage(), b.didDamage()), cmp.Compare(a.Worst, b.Worst), cmp.Compare(a.Harm.Failed(), b.Harm.Failed()),
		cmp.Compare(a.Sighted(), b.Sighted()))
}

// Sighted is the length of an incident that only history shows, or else 0. It has no other measure.
func (i *Incident) Sighted() int64 {
	if i.Sighting == nil {
		return 0
	}
	return i.End - i.Start
}

func isWorse(a, b *Incident) bool { return CompareGravity(a, b) > 0 }

// incidentLog collects the incidents that are over.
type incidentLog struct {
	incidents []*Incident
	worst     map[Key]*Incident
	serials   int32
	traces    Traces
	// unlisted adds up the incidents that were let go. sincePruning counts those added since that was last done.
	unlisted     map[Key]*Totals
	sincePruning int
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
	if i.slowest.Text != "" {
		i.Evidence = append(slices.Clip(i.Evidence), i.slowest)
	}
	lesser := i
	if earlier := l.worst[i.Key()]; earlier == nil || isWorse(i, earlier) {
		l.worst[i.Key()], lesser = i, earlier
	}
	if len(l.incidents) >= detailedIncidents && lesser != nil {
		lesser.Evidence, lesser.Events, lesser.Refusals, lesser.IsAbridged = nil, nil, nil, true
		lesser.Harm.ByClient, lesser.Harm.ByResource = bounded.Tally{}, bounded.Tally{}
	}
	l.incidents = append(l.incidents, i)
	if l.sincePruning++; l.sincePruning >= max(listedIncidents/8, len(l.worst)) {
		l.prune()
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
		gone[i.serial] = l.worst[i.Key()] != i
		if gone[i.serial] {
			l.unlisted[i.Key()] = cmp.Or(l.unlisted[i.Key()], new(Totals))
			l.unlisted[i.Key()].Add(i.Totals())
		}
		return gone[i.serial]
	})
	l.incidents = l.incidents[:listedIncidents+len(rest)]
	l.traces = slices.DeleteFunc(l.traces, func(m membership) bool { return gone[m.incident] })
}

func (l *incidentLog) finish(r *Result) {
	l.prune()
	slices.SortStableFunc(l.incidents, func(a, b *Incident) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.serial, b.serial))
	})
	r.Incidents, r.Unlisted, r.Traces = l.incidents, l.unlisted, l.indexTraces()
}
