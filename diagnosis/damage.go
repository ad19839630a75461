package diagnosis

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/words"
)

// One incident lists mostHarmed pieces of damage, and lost leases beyond that up to mostLeases.
const mostHarmed, mostLeases = 8, 64

// isAboutIncidents reports the signals that are no trouble to be explained, but an incident's trigger or its damage.
var isAboutIncidents = isSignal(evidence.MemberAdded, evidence.UnitStopped, evidence.LeaseLost, evidence.Started,
	evidence.Exited, evidence.CrashLooping, evidence.OutOfMemory, evidence.ProbeFailed, evidence.NodeNotReady)

// mayTrigger reports those that can come before an incident, and isGrave those that are a finding even with no incident to explain them.
var (
	mayTrigger = isSignal(evidence.MemberAdded, evidence.UnitStopped, evidence.OutOfMemory)
	isGrave    = either(isSignal(evidence.LeaseLost, evidence.OutOfMemory, evidence.NodeNotReady), isCrash)
)

func isCrash(f *fact) bool { return f.signal == evidence.Exited && f.amount != 0 }

// whatHappened words such a signal.
func whatHappened(f *fact) string {
	switch f.signal {
	case evidence.MemberAdded:
		return "a member was added"
	case evidence.UnitStopped:
		return "systemd stopped " + f.subject
	case evidence.Started:
		return f.name + " restarted"
	case evidence.Exited:
		return fmt.Sprintf("%s exited with code %d", f.subject, f.amount)
	case evidence.CrashLooping:
		return fmt.Sprintf("%s is in CrashLoopBackOff after %s", f.subject, words.Count(f.amount, "restart"))
	case evidence.OutOfMemory:
		return f.subject + " was killed for want of memory"
	case evidence.ProbeFailed:
		return "a probe of " + f.subject + " failed"
	case evidence.NodeNotReady:
		if f.subject == "" {
			return "all nodes went NotReady"
		}
		return "the node " + f.subject + " went NotReady"
	default:
		return f.name + " lost its lease"
	}
}

// setsOff reports whether a trigger is one that can have begun an incident.
func setsOff(trigger *fact, i *Incident) bool {
	lead := i.Start.UnixNano() - trigger.start
	if trigger.signal == evidence.MemberAdded {
		lostLeader := i.Cause == CauseEtcdUnavailable || i.Cause == CauseEtcdLeaderChange
		return lostLeader && lead >= -simultaneous-second && lead <= aftermath
	}
	// A journal gives whole seconds, and a request that was under way began before the stop that it failed by.
	isInStorage := i.Cause == CauseSQLDatastore || i.Cause == CauseEtcdUnavailable || i.Cause == CauseStorage
	return isInStorage && lead >= -2*second && lead <= calm
}

// addTrigger puts what set an incident off at the head of its chain.
func (r *recentIncidents) addTrigger(i *Incident) {
	for _, trigger := range slices.Concat(r.triggers, r.signals.where(mayTrigger)) {
		if !setsOff(trigger, i) {
			continue
		}
		what := whatHappened(trigger)
		i.chain = slices.Insert(i.chain, 0, link{min(trigger.start, i.chain[0].at), what})
		i.Start = at(min(i.Start.UnixNano(), trigger.start))
		i.Evidence = append(i.Evidence, trigger.evidence(what+" at "+at(trigger.start).Format(time.TimeOnly)))
		i.Events = append(i.Events, eventOf(trigger, what))
		i.Next = adviceByTrigger[trigger.signal]
		return
	}
}

var adviceByTrigger = map[evidence.Kind]string{
	evidence.MemberAdded: "A new member counts towards the quorum before it has started. Add members as learners, and promote them once they have caught up.",
	evidence.UnitStopped: "Find out who stopped the unit: the journal just before shows an upgrade, a refresh or a shutdown.",
	evidence.OutOfMemory: memoryAdvice,
}

const memoryAdvice = "Raise the container's memory limit or the node's memory, and look for large lists just before the kill."

// place puts damage down to the incident that most likely led to it.
func (r *recentIncidents) place(signal *fact) {
	if mayTrigger(signal) {
		r.triggers = append(r.triggers.between(signal.start-aftermath, signal.start), signal)
	}
	if signal.signal == evidence.MemberAdded {
		return
	}
	likeliest := r.likeliestCause(signal)
	switch {
	case likeliest != nil:
		likeliest.addDamage(signal)
	case isGrave(signal) && r.isLogged(signal.start), signal.signal == evidence.CrashLooping: // which is so now, whenever it last exited
		r.begin(unexplainedDamage(signal)).addDamage(signal)
	case len(r.unplaced) < mostHarmed:
		r.unplaced = append(r.unplaced, r.describeUnplaced(signal))
	default:
		r.moreUnplaced++
	}
}

func (r *recentIncidents) describeUnplaced(signal *fact) string {
	when := "with no incident to explain it"
	if !r.isLogged(signal.start) { // a pod's status remembers its last exit for months
		when = "outside the time of these logs"
	}
	return fmt.Sprintf("At %s, %s, %s (%s:%d).", at(signal.start).Format(time.DateTime), when, whatHappened(signal), signal.file, signal.line)
}

// likeliestCause returns the worst of the recent incidents that can have done the damage, or nil.
func (r *recentIncidents) likeliestCause(signal *fact) (likeliest *recentIncident) {
	for _, i := range r.incidents {
		follows := i.Start.UnixNano() <= signal.start && signal.start <= i.End.UnixNano()+aftermath
		isLikelier := likeliest == nil || isNearer(i.Incident, likeliest.Incident, signal)
		if follows && i.canHarm() && isLikelier {
			likeliest = i
		}
	}
	return likeliest
}

// canHarm leaves out what is too slight to cost a lease or fail a probe, and what concerns only one client or API.
func (i *Incident) canHarm() bool {
	isNarrow := slices.Contains([]Cause{CauseClockDrift, CauseAggregatedAPI, CauseRequestRead, CauseResponseWrite}, i.Cause)
	return i.ActionNeeded && !isNarrow
}

// isNearer prefers an incident that was under way, or only just over, and then the worse.
func isNearer(a, b *Incident, signal *fact) bool {
	const renewalDeadline = 2 * leaseDeadline
	isRecent := func(i *Incident) bool { return signal.start <= i.End.UnixNano()+renewalDeadline }
	if isRecent(a) != isRecent(b) {
		return isRecent(a)
	}
	return isWorse(a, b)
}

func (i *recentIncident) addDamage(signal *fact) {
	what := whatHappened(signal)
	isTrigger := len(i.chain) > 0 && i.chain[0].text == what && i.Worst > 0
	if i.harmed[what] || isTrigger {
		return
	}
	i.harmed[what], i.ActionNeeded = true, true
	room := mostHarmed
	if signal.signal == evidence.LeaseLost {
		room = mostLeases
	}
	if len(i.Damage) >= room {
		i.unlisted++
		return
	}
	i.Damage = append(i.Damage, fmt.Sprintf("%s at %s (%s:%d)", what, at(signal.start).Format(time.TimeOnly), signal.file, signal.line))
	event := eventOf(signal, what)
	event.Damage = true
	i.Events = append(i.Events, event)
	if signal.signal != evidence.NodeNotReady && len(i.Damage) <= mostHarmed { // the chain is to say why a program stopped
		i.chain = i.chain.withDamage(link{signal.start, what})
	}
}

func unexplainedDamage(signal *fact) *Incident {
	i := &Incident{
		Start: at(signal.start), End: at(signal.start), Cluster: strings.Clone(signal.cluster),
		Cause: CauseUnknown, Confidence: ConfidenceLow, Next: unknown.advice, Title: "Unexplained damage",
		Summary:  "Nothing slow in these logs explains it.",
		Evidence: []Evidence{signal.evidence(whatHappened(signal))},
	}
	switch signal.signal {
	case evidence.LeaseLost:
		i.Title, i.Summary = "Lost lease", "A leader lease was lost, and no slow request in these logs explains it."
	case evidence.OutOfMemory:
		i.Cause, i.Confidence, i.Culprit, i.Next = CauseHostStarved, ConfidenceHigh, strings.Clone(signal.subject), memoryAdvice
		i.Title, i.Summary = "Out of memory", "The kernel killed a process of the control plane for want of memory."
	default:
	}
	return i
}
