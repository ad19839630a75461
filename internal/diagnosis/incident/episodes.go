package incident

import (
	"cmp"
	"math"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/detect"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// An episode is cut at these limits, which bound its memory. Its incidents are joined again afterwards.
const (
	mostFactsInEpisode = 8192
	longestEpisode     = 15 * fact.Minute
	// mostCarried is how many stalls that are still under way go on into the next episode.
	mostCarried = 256
)

// judge cuts one cluster's facts into episodes, and has each explained.
type judge struct {
	*Judged
	// fromInventory holds the restarts and stuck starts that are still to come.
	fromInventory fact.List
	// open is the episode so far, which began at opened. reach is how long its trouble may go on.
	open          fact.List
	opened, reach int64
	// planned holds those of its facts that a planned restart explains.
	planned fact.List
	// excusedExit is the time of the latest exit that was no fault.
	excusedExit int64
	recent      recentIncidents
	// sightings holds what the history shows, of which so many have been added to recent.
	sightings detect.Sightings
	sighted   int
}

func newJudge(name string, in *Input, log *incidentLog) *judge {
	c := cluster.New(name, in.Instances, in.Readings[name])
	c.Filtered, c.HasTimes, c.Answers = in.Filtered, in.HasTimes, cmp.Or(in.Answers[name], c.Answers)
	j := &judge{Judged: &Judged{Cluster: c, Warnings: Warnings{}, CitedKernelLines: map[*fact.Fact]bool{}}}
	j.recent = recentIncidents{Judged: j.Judged, log: log, byKey: map[Key]*Incident{}, causes: map[catalog.Cause]bool{}}
	return j
}

// begin comes between the two passes.
func (j *judge) begin() {
	j.EndSurvey()
	j.fromInventory, j.sightings = factsOfRuns(j.Cluster), detect.ReadHistory(j.Cluster)
}

// add takes the facts in order of start.
func (j *judge) add(f *fact.Fact) {
	for len(j.fromInventory) > 0 && j.fromInventory[0].Start <= f.Start {
		j.recent.addSignal(j.fromInventory[0])
		j.fromInventory = j.fromInventory[1:]
	}
	switch {
	case len(j.open) == 0:
	case f.Start > j.reach+fact.Calm:
		j.explain()
	case len(j.open) == mostFactsInEpisode || f.Start > j.opened+longestEpisode:
		j.cut(f.Start)
	}
	if len(j.open) == 0 {
		j.opened = f.Start
	}
	j.addSightings(f.Start)
	j.recent.advance(j.opened)
	j.route(f)
}

// route puts a fact where it belongs.
func (j *judge) route(f *fact.Fact) {
	if f.Bystander && !j.takesFromBystander(f) || fact.IsBackground(f) {
		return
	}
	if f.Kind == fact.Traffic {
		j.Traffic.Add(f, j.opened)
		return
	}
	if f.Signal == evidence.WebhookFailed && f.Marks.Has(failure.FailedOpen) {
		j.FailedOpen.Add(f.Subject, f.Times, 0)
	}
	switch excuse := j.excuseFor(f); {
	case fact.IsUnread(f):
		lastWords := j.History.LastWords[j.Inventory.WrittenIn(f)]
		j.Warnings.add(f, excuse != noExcuse, lastWords != nil && lastWords.File == f.File && lastWords.Line == f.Line && !j.diedWaiting(f))
	case excuse == routine:
	case fact.IsDamage(f) && f.Fault == failure.Other:
		j.recent.addSignal(f)
	default:
		if excuse == planned {
			j.planned = append(j.planned, f)
		}
		j.open = append(j.open, f)
		j.reach = max(j.reach, f.End+f.Lingers())
	}
}

// takesFromBystander reports what another program's log can say of the control plane, or of that program alone.
func (j *judge) takesFromBystander(f *fact.Fact) bool {
	if fact.IsWork(f) || f.Kind == fact.Stall {
		j.Bystanders++
	}
	return f.Kind == fact.Program || f.Signal == evidence.Throttled || f.Signal == evidence.LeaseLost
}

// cut ends an episode early. A stall that is under way stays, since it also explains what comes next.
func (j *judge) cut(now int64) {
	underWay := j.open.Where(func(f *fact.Fact) bool { return f.Kind == fact.Stall && f.End > now })
	j.explain()
	j.open = underWay[:min(len(underWay), mostCarried)]
	j.opened, j.reach = now, j.open.End()
}

func (j *judge) explain() {
	facts := countTimeoutsOnce(withoutHarmless(withoutLoneProbes(j.open), j.planned))
	j.open, j.planned, j.reach = nil, nil, 0
	if len(facts) == 0 {
		return
	}
	j.Timeouts += facts.Where(fact.IsTimeout).Times()
	explanations := detect.NewEpisode(facts, j.Cluster).Explain()
	slices.SortStableFunc(explanations, func(a, b *arbiter.Explanation) int { return cmp.Compare(a.Facts.Start(), b.Facts.Start()) })
	isClaimed := map[*fact.Fact]bool{}
	for _, x := range explanations {
		for _, f := range x.Facts {
			isClaimed[f] = true
		}
		j.sightings.Check(x, j.Cluster)
		j.recent.log.addTraces(j.recent.add(j.newIncident(x)), x.Facts)
	}
	for _, f := range facts {
		if f.Kind == fact.Signal && f.Message != "" && !isClaimed[f] && f.Signal != evidence.WebhookFailed { // of which a note tells
			j.Warnings.add(f, false, false)
		}
	}
}

func (j *judge) finish() {
	j.explain()
	for _, f := range j.fromInventory {
		j.recent.addSignal(f)
	}
	j.addSightings(math.MaxInt64)
	j.recent.advance(math.MaxInt64)
	for _, h := range detect.OfDumps(j.Cluster) {
		if !j.recent.causes[h.Cause] && (h.Cause != catalog.Crash || !j.recent.hasUnresolved) {
			j.recent.log.add(j.undatedIncident(h))
		}
	}
}
