package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/words"
)

const (
	// aftermath is how long after an incident a lost lease or a restart is put down to it,
	// and how long before it a new member can have set it off.
	aftermath = minute
	// mostHarmed is how many programs' damage one incident lists.
	mostHarmed = 6
)

// recentIncidents holds one cluster's incidents for as long as a later signal may belong to them, or a later incident continue them.
type recentIncidents struct {
	log       *incidentLog
	incidents []*recentIncident
	// signals wait here until every incident that began before them is known.
	signals facts
	// lastMemberAdded is the latest such signal that has left signals.
	lastMemberAdded *fact
}

type recentIncident struct {
	*Incident
	// harmed holds each program, with what happened to it.
	harmed map[string]bool
}

// isAboutIncidents reports the signals that are no trouble to be explained, but an incident's trigger or its damage.
var isAboutIncidents = isSignal(evidence.LeaseLost, evidence.Started, evidence.MemberAdded)

func (r *recentIncidents) addSignal(f *fact) { r.signals = append(r.signals, f) }

func (r *recentIncidents) add(next *Incident) {
	r.addTrigger(next)
	if len(next.Chain) == 1 {
		next.Chain = nil
	}
	for _, earlier := range r.incidents {
		if earlier.isContinuedBy(next) {
			earlier.absorb(next)
			return
		}
	}
	r.incidents = append(r.incidents, &recentIncident{Incident: next, harmed: map[string]bool{}})
}

// addTrigger puts a new member at the head of a chain.
func (r *recentIncidents) addTrigger(i *Incident) {
	added := r.signals.where(isSignal(evidence.MemberAdded))
	if r.lastMemberAdded != nil {
		added = slices.Insert(added, 0, r.lastMemberAdded)
	}
	added = added.between(i.Start.UnixNano()-aftermath, i.End.UnixNano())
	if len(added) == 0 || len(i.Chain) == 0 {
		return
	}
	i.Chain = slices.Insert(i.Chain, 0, "a member was added")
	i.Evidence = append(i.Evidence, added[0].evidence("a member was added at "+at(added[0].start).Format(time.TimeOnly)))
	i.Next = "A new member counts towards the quorum before it has started. Add members as learners, and promote them once they have caught up."
}

func (i *Incident) isContinuedBy(next *Incident) bool {
	adjoins := next.Start.Sub(i.End) <= time.Duration(calm) && i.Start.Sub(next.End) <= time.Duration(calm)
	return adjoins && i.Cause == next.Cause && i.Culprit == next.Culprit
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
	i.Worst = max(before.Worst, part.Worst)
	i.serious = before.serious || part.serious || isBadlySlow(i)
	i.Damage, i.harm = before.Damage, before.harm.plus(part.harm)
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

// place puts a lost lease or a restart down to the incident that most likely led to it.
func (r *recentIncidents) place(signal *fact) {
	if signal.signal == evidence.MemberAdded {
		r.lastMemberAdded = signal
		return
	}
	var likeliest *recentIncident
	for _, i := range r.incidents {
		follows := i.Start.UnixNano() <= signal.start && signal.start <= i.End.UnixNano()+aftermath
		if follows && (likeliest == nil || isWorse(i.Incident, likeliest.Incident)) {
			likeliest = i
		}
	}
	if likeliest == nil && signal.signal == evidence.LeaseLost {
		likeliest = &recentIncident{Incident: unexplainedDamage(signal), harmed: map[string]bool{}}
		r.incidents = append(r.incidents, likeliest)
	}
	if likeliest != nil {
		likeliest.addDamage(signal)
	}
}

func (i *recentIncident) addDamage(signal *fact) {
	what := signal.name + " lost its lease"
	if signal.signal == evidence.Started {
		what = signal.name + " restarted"
	}
	if i.harmed[what] {
		return
	}
	i.harmed[what], i.serious = true, true
	if len(i.harmed) <= mostHarmed {
		i.Damage = append(i.Damage, fmt.Sprintf("%s at %s (%s:%d)", what, at(signal.start).Format(time.TimeOnly), signal.file, signal.line))
	}
}

func (i *recentIncident) finished() Incident {
	i.Damage = append(i.harm.lines(), i.Damage...)
	if unlisted := len(i.harmed) - mostHarmed; unlisted > 0 {
		i.Damage = append(i.Damage, "and "+words.Number(unlisted)+" more like these")
	}
	return *i.Incident
}

func unexplainedDamage(signal *fact) *Incident {
	return &Incident{
		Start: at(signal.start), End: at(signal.start), Cluster: strings.Clone(signal.cluster),
		Cause: Unknown, Confidence: Low, Next: unknown.advice, title: "Lost lease",
		Summary:  "A leader lease was lost, and no slow request in these logs explains it.",
		Evidence: []Evidence{signal.evidence(signal.name + " gave up its lease")},
	}
}
