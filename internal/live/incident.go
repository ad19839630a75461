package live

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/tap"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/explain"
)

// Incident is one incident through all the judgements that find it. Its exported fields are stored, so they keep their names.
type Incident struct {
	// ID never changes. It is also the id of its first trace, in hex.
	ID, Cluster string
	Start, End  time.Time
	// OpenUntil is how long more trouble would still be part of it.
	OpenUntil time.Time

	// Process and File name the log that showed it last. OwnCause and OwnCulprit are what its own evidence shows.
	Process, File, OwnCulprit string
	OwnCause                  diagnosis.Cause
	// IsCritical is set once the control plane has been down in it, or requests have failed widely.
	IsCritical bool
	// These are the latest word on it, which is its finding's. Verdict is about the part whose spans have not been sent yet.
	Cause                        diagnosis.Cause
	Culprit, Name, Verdict, Next string
	Confidence                   diagnosis.Confidence
	ActionNeeded                 bool

	// IsEcho is set while it only repeats what another, which has been announced, says.
	IsAnnounced, IsEcho bool
	// The rest adds up the pieces that have been sent.
	HadActionPiece                      bool
	Traces, Requests, EtcdCalls, Failed int
	Worst                               time.Duration

	isOngoing bool
	// foundAt and changedAt are when it was first found and when it last grew, on the caller's clock. size is how many traces it had then.
	foundAt, changedAt time.Time
	size               int
}

func (i *Incident) takeWords(found *diagnosis.Incident, finding *diagnosis.Finding) {
	witness := tap.Log{Service: found.Witness.Service, Instance: found.Witness.Instance}
	i.Process, i.File = witness.Process(), found.WitnessFile
	i.OwnCause, i.OwnCulprit, i.IsCritical = found.Cause, found.Culprit, i.IsCritical || found.IsCritical
	i.Cause, i.Culprit, i.Name, i.Verdict, i.Next = found.Cause, found.Culprit, found.Name(), explain.Verdict(found), found.Next
	i.Confidence, i.ActionNeeded, i.isOngoing = found.Confidence, found.ActionNeeded || i.HadActionPiece, found.Ongoing
	if finding.Cause != found.Cause { // so that one trouble is one alert
		i.Cause, i.Culprit, i.Name, i.Next, i.Confidence = finding.Cause, finding.Culprit, finding.Name(), finding.Next, finding.Confidence
		i.Verdict += " It is part of " + finding.Name() + "."
	}
}

// Severity is the label of its alert.
func (i *Incident) Severity() string {
	if i.IsCritical {
		return "critical"
	}
	return "warning"
}

// extend makes the incident cover what has been found of it.
func (i *Incident) extend(found *diagnosis.Incident, now time.Time) {
	if found.End.After(i.End) || found.Traces != i.size {
		i.changedAt, i.size = now, found.Traces
	}
	if !found.End.Before(i.End) {
		i.OpenUntil = found.OpenUntil
	}
	i.Start, i.End = earliest(i.Start, found.Start), latest(i.End, found.End)
}

func (i *Incident) isOverBy(t time.Time) bool {
	return t.After(latest(i.OpenUntil, i.End.Add(Settling)))
}

func (i *Incident) hasCauseOf(found *diagnosis.Incident) bool {
	return cmp.Or(i.OwnCause, i.Cause) == found.Cause
}

func (i *Incident) overlaps(found *diagnosis.Incident) bool {
	return !found.Start.After(i.End) && !found.End.Before(i.Start)
}

// holds allows for the damage that followed, which looks like an incident of its own once the cause's facts have gone.
func (i *Incident) holds(found *diagnosis.Incident) bool {
	return !found.Start.Before(i.Start.Add(-leadIn)) && !found.End.After(i.End.Add(Settling))
}

// follow matches a report's incidents with those that are known, and opens the new ones.
// It returns the index in the report of each open incident that was found.
func (c *cluster) follow(report *diagnosis.Report) map[*Incident]int {
	foundAs, isTaken := map[*Incident]int{}, make([]bool, len(report.Incidents))
	// Where two could be the same, the one that people have heard of keeps its id, and goes to the one that needs action.
	open := slices.Clone(c.Open)
	slices.SortStableFunc(open, func(a, b *Incident) int { return rank(a.IsAnnounced) - rank(b.IsAnnounced) })
	order := make([]int, len(report.Incidents))
	for n := range order {
		order[n] = n
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return rank(report.Incidents[a].ActionNeeded) - rank(report.Incidents[b].ActionNeeded)
	})
	match := func(isSame func(*Incident, *diagnosis.Incident) bool) {
		for _, n := range order {
			isFree := func(i *Incident) bool { _, isFound := foundAs[i]; return !isFound && isSame(i, &report.Incidents[n]) }
			if at := slices.IndexFunc(open, isFree); !isTaken[n] && at >= 0 {
				foundAs[open[at]], isTaken[n] = n, true
			}
		}
	}
	passOver := func(isOld func(*Incident, *diagnosis.Incident) bool) {
		for n := range isTaken {
			isTaken[n] = isTaken[n] || slices.ContainsFunc(c.Ended, func(i *Incident) bool { return isOld(i, &report.Incidents[n]) })
		}
	}

	match(func(i *Incident, f *diagnosis.Incident) bool {
		return i.overlaps(f) && i.hasCauseOf(f) && i.OwnCulprit == f.Culprit
	})
	passOver(func(i *Incident, f *diagnosis.Incident) bool { return i.overlaps(f) && i.hasCauseOf(f) && i.holds(f) })
	match(func(i *Incident, f *diagnosis.Incident) bool { return i.overlaps(f) && i.hasCauseOf(f) })
	match((*Incident).overlaps)
	// A cut may have taken all of an incident's facts, and the next ones continue it.
	match(func(i *Incident, f *diagnosis.Incident) bool {
		return i.Start.Before(c.Cut) && f.Start.After(i.Start) && !i.isOverBy(f.Start) && i.hasCauseOf(f) && i.OwnCulprit == f.Culprit
	})
	passOver((*Incident).holds)

	for n := range isTaken {
		if found := &report.Incidents[n]; !isTaken[n] {
			i := &Incident{ID: explain.Name(found).ID.String(), Cluster: c.Name, Start: found.Start, foundAt: c.now}
			i.takeWords(found, &report.Findings[found.Finding])
			c.Open, foundAs[i] = append(c.Open, i), n
		}
	}
	for i, n := range foundAs {
		i.extend(&report.Incidents[n], c.now)
	}
	return foundAs
}

// rank puts true first.
func rank(isFirst bool) int {
	if isFirst {
		return 0
	}
	return 1
}

// Event is news of an incident that needs action.
type Event struct {
	Kind Kind
	Incident
	// IsFirst is set for the first news of an incident. That is its end if the logs were read late.
	IsFirst bool
}

// Kind says what the news is.
type Kind string

// The kinds.
const (
	Began Kind = "began"
	// Changed means that later evidence gave it another cause, culprit or severity.
	Changed Kind = "changed"
	Ended   Kind = "ended"
	// Withdrawn is the end of one that later evidence showed to be harmless, or a part of another.
	Withdrawn Kind = "withdrawn"
	// Unfinished is the end of the input, with the incident not over.
	Unfinished Kind = "unfinished"
)

// String words the event in one line.
func (e Event) String() string {
	subject := "Incident " + e.ID
	if e.Cluster != "" {
		subject += " in " + e.Cluster
	}
	start, lasted := e.Start.Format(time.RFC3339), words.Duration(int64(e.End.Sub(e.Start)))
	harm := words.Harm{Requests: e.Requests, EtcdCalls: e.EtcdCalls, Failed: e.Failed, Worst: e.Worst}
	outcome := strings.TrimSuffix(e.Name+": "+harm.String(), ": ") + "."
	verdict := e.Verdict + " Confidence: " + string(e.Confidence) + ". Next: " + e.Next
	switch e.Kind {
	case Began:
		return subject + " began at " + start + ". " + verdict
	case Changed:
		return subject + " has a new diagnosis. " + verdict
	case Withdrawn:
		return subject + " is withdrawn: by later evidence it needs no action, or is part of another."
	case Unfinished:
		return subject + " was not over when the input ended. It began at " + start + ". " + outcome
	case Ended:
	}
	return subject + " ended. It began at " + start + " and lasted " + lasted + ". " + outcome
}
