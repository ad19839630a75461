package diagnosis

import (
	"cmp"
	"slices"
	"time"

	"github.com/hindspan/hindspan/internal/base/words"
)

const (
	// detailedIncidents is how many incidents keep their evidence, beside the worst of each finding.
	detailedIncidents = 2000
	// fewestForARate is how many incidents a finding needs before their mean interval says anything.
	fewestForARate = 3
)

// incidentLog collects incidents and groups them into findings.
type incidentLog struct {
	incidents []Incident
	findings  []Finding
	index     map[findingKey]int
	// serials counts the incidents that have been begun.
	serials int32
	traces  []membership
	// unlisted counts the incidents that were let go, and sincePruning those added since that was last done.
	unlisted, sincePruning int
}

type findingKey struct {
	cluster, culprit, title string
	cause                   Cause
}

func (i *Incident) finding() findingKey { return findingKey{i.Cluster, i.Culprit, i.Title, i.Cause} }

func isWorse(a, b *Incident) bool {
	return cmp.Or(cmp.Compare(a.Failed, b.Failed), cmp.Compare(a.Worst, b.Worst)) > 0
}

func (l *incidentLog) add(incident Incident) {
	f := l.findingOf(&incident)
	f.count(&incident)
	l.incidents = append(l.incidents, incident)
	lesser := len(l.incidents) - 1
	if isWorse(&incident, &l.incidents[f.WorstIncident]) {
		f.WorstIncident, lesser = lesser, f.WorstIncident
	}
	if lesser >= detailedIncidents && lesser != f.WorstIncident {
		l.incidents[lesser].Evidence, l.incidents[lesser].Events = nil, nil
	}
	l.sincePruning++
	if l.sincePruning >= max(listedIncidents/2, len(l.findings)) {
		l.prune()
	}
}

func (f *Finding) count(incident *Incident) {
	f.Incidents++
	f.Requests += incident.Requests
	f.EtcdCalls += incident.EtcdCalls
	f.Failed += incident.Failed
	f.Worst = max(f.Worst, incident.Worst)
	f.ActionNeeded = f.ActionNeeded || incident.ActionNeeded
	f.harmed = f.harmed || len(incident.Damage) > 0
	if incident.Confidence.rank() < f.Confidence.rank() {
		f.Confidence = incident.Confidence
	}
	f.signs = f.signs.plus(incident.signs)
	if f.signs.count > 0 {
		f.Signs = words.Count(f.signs.count, f.signs.example) + ", the longest " + length(f.signs.longest)
	}
	f.Start = at(min(f.Start.UnixNano(), incident.Start.UnixNano()))
	f.End = at(max(f.End.UnixNano(), incident.End.UnixNano()))
	if f.Incidents >= fewestForARate {
		f.Every = incident.Start.Sub(f.Start) / time.Duration(f.Incidents-1)
	}
}

// findingOf returns the finding of an incident. A new one has the next to be added as its worst.
func (l *incidentLog) findingOf(i *Incident) *Finding {
	key := i.finding()
	if _, known := l.index[key]; !known {
		if l.index == nil {
			l.index = map[findingKey]int{}
		}
		l.index[key] = len(l.findings)
		l.findings = append(l.findings, Finding{Cause: i.Cause, Title: i.Title, Culprit: i.Culprit, Cluster: i.Cluster,
			Start: i.Start, End: i.End, Confidence: i.Confidence, WorstIncident: len(l.incidents)})
	}
	return &l.findings[l.index[key]]
}

// finish returns the incidents in order of time, and the findings worst first.
func (l *incidentLog) finish() ([]Incident, []Finding) {
	l.prune()
	order := l.indexesBy(func(a, b *Incident) int { return a.Start.Compare(b.Start) })
	incidents, newIndex := make([]Incident, len(order)), make([]int, len(order))
	for i, old := range order {
		incidents[i], newIndex[old] = l.incidents[old], i
	}
	findings := append([]Finding{}, l.findings...)
	for i := range findings {
		findings[i].WorstIncident = newIndex[findings[i].WorstIncident]
	}
	for i := range incidents {
		if !l.findingOf(&incidents[i]).ActionNeeded {
			incidents[i].Next = "Nothing, unless this grows worse."
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(b.gravity()-a.gravity(), cmp.Compare(b.Worst, a.Worst)) })
	return incidents, findings
}

// indexesBy returns the indexes of the incidents in an order, with equals as they were added.
func (l *incidentLog) indexesBy(compare func(a, b *Incident) int) []int {
	order := make([]int, len(l.incidents))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(compare(&l.incidents[a], &l.incidents[b]), a-b) })
	return order
}

func (f *Finding) gravity() int { return gravity(f.ActionNeeded, f.harmed) }

func gravity(actionNeeded, harmed bool) int {
	switch {
	case !actionNeeded:
		return 0
	case !harmed:
		return 1
	}
	return 2
}
