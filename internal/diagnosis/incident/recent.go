package incident

import (
	"cmp"
	"math"
	"slices"

	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// recentIncidents holds one cluster's incidents for as long as later damage may be theirs, or a later incident may continue them.
type recentIncidents struct {
	*Judged
	log       *incidentLog
	incidents []*Incident
	// byKey holds the latest of them for each finding.
	byKey map[Key]*Incident
	// nextOver is the earliest time at which one of them can be over.
	nextOver int64
	// signals holds damage and triggers, until every incident that began before them is known.
	signals fact.List
	// triggers holds the recent ones that have left signals.
	triggers fact.List
	// causes holds those of all the cluster's incidents.
	causes map[catalog.Cause]bool
	// told holds the incidents of the logs, if there is history to hold against them.
	told []*Incident
	// hasUnresolved is set once one of them is known to go on.
	hasUnresolved bool
}

func (r *recentIncidents) addSignal(f *fact.Fact) { r.signals = append(r.signals, f) }

// add returns next, or the earlier incident that it continues and has been added to.
func (r *recentIncidents) add(next *Incident) *Incident {
	r.addTrigger(next)
	r.hasUnresolved = r.hasUnresolved || next.IsUnresolved
	if earlier := r.byKey[next.Key()]; earlier != nil && earlier.isContinuedBy(next) {
		earlier.absorb(next)
		return earlier
	}
	next.serial = r.log.nextSerial()
	if len(r.Series.All) > 0 {
		r.told = append(r.told, next)
	}
	r.incidents, r.byKey[next.Key()], r.causes[next.Cause] = append(r.incidents, next), next, true
	r.nextOver = min(r.nextOver, next.Over())
	return next
}

// Over is the time after which nothing more can belong to the incident.
func (i *Incident) Over() int64 { return i.End + max(aftermath, i.pause) }

func (i *Incident) isContinuedBy(next *Incident) bool {
	pause := max(min(i.pause, next.pause), i.Lingers)
	return next.Start-i.End <= pause && i.Start-next.End <= pause
}

// absorb adds another part of the same incident. The words stay those of the weightier part.
func (i *Incident) absorb(part *Incident) {
	if cmp.Or(cmp.Compare(part.Confidence, i.Confidence), cmp.Compare(part.Worst, i.Worst)) > 0 {
		i.Words, i.signsInWords = part.Words, part.signsInWords
	}
	if part.Worst > i.Worst {
		i.slowest = part.slowest
	}
	i.Affected = slices.Compact(slices.Sorted(slices.Values(append(i.Affected, part.Affected...))))
	if i.Trigger.First == nil {
		i.Trigger = part.Trigger
	}
	if part.Start-i.End > i.Lingers {
		i.comebacks, i.LongestPause = i.comebacks+1, max(i.LongestPause, part.Start-i.End)
	}
	if part.End >= i.End {
		i.Last, i.IsUnresolved, i.pause, i.Lingers = part.Last, part.IsUnresolved, part.pause, part.Lingers
		i.Victim = cmp.Or(part.Victim, i.Victim)
	}
	if len(i.Chain) < len(part.Chain) && len(i.Effects) == 0 {
		i.Chain = part.Chain
	}
	i.Start, i.End, i.Worst = min(i.Start, part.Start), max(i.End, part.End), max(i.Worst, part.Worst)
	i.Harm.add(&part.Harm)
	i.Signs.add(part.Signs)
	i.Events = append(i.Events, part.Events[:min(len(part.Events), max(mostEvents-len(i.Events), 0))]...)
	i.Stalls, i.Refusals = spread(i.Stalls.With(part.Stalls), mostStalls), spread(i.Refusals.With(part.Refusals), mostRefusals)
	i.ActionNeeded, i.IsHarmless, i.IsOutage = i.ActionNeeded || part.ActionNeeded, i.IsHarmless && part.IsHarmless, i.IsOutage || part.IsOutage
	i.weigh()
}

// advance says that every incident that begins before now has been added.
func (r *recentIncidents) advance(now int64) {
	for len(r.signals) > 0 && r.signals[0].Start < now {
		signal := r.signals[0]
		r.signals = r.signals[1:]
		r.place(signal)
	}
	if now <= r.nextOver {
		return
	}
	r.nextOver = math.MaxInt64
	r.incidents = slices.DeleteFunc(r.incidents, func(i *Incident) bool {
		if i.Over() >= now {
			r.nextOver = min(r.nextOver, i.Over())
			return false
		}
		if r.byKey[i.Key()] == i {
			delete(r.byKey, i.Key())
		}
		if !r.isTold(i) {
			r.log.add(i)
		}
		return true
	})
}
