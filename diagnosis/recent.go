package diagnosis

import (
	"cmp"
	"slices"
	"time"

	"github.com/hindspan/hindspan/internal/base/words"
)

const (
	// aftermath is how long after an incident a lost lease or a restart is put down to it,
	// and how long before it a new member can have set it off.
	aftermath = minute
)

// recentIncidents holds one cluster's incidents for as long as a later signal may belong to them, or a later incident continue them.
type recentIncidents struct {
	log       *incidentLog
	incidents []*recentIncident
	// signals wait here until every incident that began before them is known.
	signals facts
	// triggers holds the recent ones that have left signals, and may have set off an incident.
	triggers facts
	// isLogged reports whether a time lies among those of the logs.
	isLogged func(int64) bool
	// unplaced words the first restarts, stops and the like that belong to no incident, and moreUnplaced counts the rest.
	unplaced     []string
	moreUnplaced int
}

type recentIncident struct {
	*Incident
	// harmed holds each program, with what happened to it.
	harmed map[string]bool
	// unlisted counts those that Damage has no room for.
	unlisted int
}

func (r *recentIncidents) addSignal(f *fact) { r.signals = append(r.signals, f) }

// add returns the incident of which next is now a part, or all.
func (r *recentIncidents) add(next *Incident) *recentIncident {
	r.addTrigger(next)
	for _, earlier := range r.incidents {
		if earlier.isContinuedBy(next) {
			earlier.absorb(next)
			return earlier
		}
	}
	return r.begin(next)
}

func (r *recentIncidents) begin(i *Incident) *recentIncident {
	i.serial = r.log.serials
	r.log.serials++
	begun := &recentIncident{Incident: i, harmed: map[string]bool{}}
	r.incidents = append(r.incidents, begun)
	return begun
}

func (i *Incident) isContinuedBy(next *Incident) bool {
	adjoins := next.Start.Sub(i.End) <= time.Duration(calm) && i.Start.Sub(next.End) <= time.Duration(calm)
	return adjoins && i.finding() == next.finding()
}

// absorb adds the counts of another part of the same incident. The words stay those of the weightier part.
func (i *Incident) absorb(part *Incident) {
	before := *i
	if cmp.Or(cmp.Compare(part.Confidence.rank(), i.Confidence.rank()), cmp.Compare(part.Worst, i.Worst)) > 0 {
		*i = *part
	}
	i.Start = at(min(before.Start.UnixNano(), part.Start.UnixNano()))
	i.End = at(max(before.End.UnixNano(), part.End.UnixNano()))
	i.Requests = before.Requests + part.Requests
	i.EtcdCalls = before.EtcdCalls + part.EtcdCalls
	i.Failed = before.Failed + part.Failed
	i.FailedEtcdCalls = before.FailedEtcdCalls + part.FailedEtcdCalls
	i.serial = before.serial
	i.Events = append(before.Events, part.Events[:min(len(part.Events), max(mostEvents-len(before.Events), 0))]...)
	i.signs = before.signs.plus(part.signs)
	i.Worst = max(before.Worst, part.Worst)
	i.ActionNeeded = before.ActionNeeded || part.ActionNeeded || i.Requests >= manyRequests
	i.Damage, i.harm = before.Damage, before.harm.plus(part.harm)
	i.ActionNeeded = i.ActionNeeded || i.harm.isSerious()
	i.chain = before.chain
	if len(before.chain) < len(part.chain) && len(before.Damage) == 0 {
		i.chain = part.chain
	}
}

// advance says that every incident that begins before now has been added.
func (r *recentIncidents) advance(now int64) {
	for len(r.signals) > 0 && r.signals[0].start < now {
		r.place(r.signals[0])
		r.signals = r.signals[1:]
	}
	r.incidents = slices.DeleteFunc(r.incidents, func(i *recentIncident) bool {
		isOver := i.End.UnixNano()+aftermath < now
		if isOver {
			r.log.add(i.finished())
		}
		return isOver
	})
}

func (i *recentIncident) finished() Incident {
	i.Damage = append(i.harm.lines(), i.Damage...)
	if i.unlisted > 0 {
		i.Damage = append(i.Damage, "and "+words.Number(i.unlisted)+" more like these")
	}
	slices.SortStableFunc(i.Events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	i.chain.word(i.Incident)
	return *i.Incident
}
