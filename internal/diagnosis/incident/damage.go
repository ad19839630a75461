package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/detect"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// aftermath is how long after an incident damage is put down to it. A liveness probe of etcd or the API server has failed for good by then.
const aftermath = fact.Minute

// place puts damage down to the incident that most likely led to it. Damage that none did may be an incident itself.
func (r *recentIncidents) place(signal *fact.Fact) {
	if signal.Row().Trigger != 0 {
		r.triggers = append(r.triggers.Between(signal.Start-cluster.LongestStart, signal.Start), signal)
	}
	if signal.Signal == evidence.MemberAdded || signal.Signal == evidence.CrashLooping && r.isKnownLoop(signal) {
		return
	}
	own := r.ownCause(signal)
	likeliest := r.likeliestCause(signal, false)
	isAccountedFor := slices.ContainsFunc(r.incidents, func(i *Incident) bool { return i.accountsFor(signal) })
	if !isAccountedFor {
		likeliest = cmp.Or(likeliest, r.likeliestCause(signal, true))
	}
	// A panic is a fault of its own whatever went before, as is a fatal error of a program that depends on nothing. Each exit of a crash loop counts.
	isIndependent := signal.Signal == evidence.Crashed || signal.Signal == evidence.Fatal && cluster.DependencyOf(signal.Service) == ""
	isOwnFault := own != nil && (isIndependent || likeliest != nil && likeliest.Key() == own.Key())
	switch {
	case likeliest != nil && !isOwnFault:
		likeliest.addDamage(signal)
	case own != nil:
		r.addUnexplained(own, signal)
	case isAccountedFor, signal.Bystander, signal.Signal == catalog.Restarted && cluster.IsRestarting(r.Inventory.Writer(signal), signal.Start):
	case len(r.StrayDamage) < mostEffects:
		r.StrayDamage = append(r.StrayDamage, effectOf(signal))
	default:
		r.MoreStrayDamage++
	}
}

// isKnownLoop takes the kubelet's word of a crash loop, which adds nothing to a program's own last words.
func (r *recentIncidents) isKnownLoop(loop *fact.Fact) bool {
	return slices.ContainsFunc(r.incidents, func(i *Incident) bool {
		return loop.Amount == 0 && fact.IsLastWord(i.Last) && i.Last.Service == kube.ProgramOfPod(loop.Subject)
	})
}

// accountsFor reports a signal that set the incident off, or the restart of a process whose crash it tells of.
func (i *Incident) accountsFor(signal *fact.Fact) bool {
	isItsCrash := func(e Event) bool {
		return fact.IsLastWord(e.Fact) && e.Service == signal.Service && e.Instance == signal.Instance && e.Start <= signal.Start
	}
	return i.Trigger.First == signal || signal.Signal == catalog.Restarted && slices.ContainsFunc(i.Events, isItsCrash)
}

// ownCause returns the incident that some damage would be by itself, or nil if it is too slight for that.
func (r *recentIncidents) ownCause(signal *fact.Fact) *Incident {
	// A pod's status remembers its last exit for months. A crash loop is going on now, whenever it last exited.
	isCurrent := r.Logs.IsNear(signal.Start) || signal.Signal == evidence.CrashLooping
	// This is how a process ends that was sent SIGTERM.
	const terminated = 143
	if !isCurrent || signal.Bystander || signal.Signal == evidence.Exited && signal.Amount == terminated {
		return nil
	}
	h := detect.OfDamage(signal, r.Cluster)
	if h == nil {
		return nil
	}
	return r.newIncident(&arbiter.Explanation{Hypothesis: h, Facts: h.ShownBy})
}

func (r *recentIncidents) addUnexplained(i *Incident, signal *fact.Fact) {
	// A pod's status, or systemd, repeats what the program's last words have said.
	const untilExitIsSeen = 30 * fact.Second
	if earlier := r.byKey[i.Key()]; earlier != nil && !fact.IsLastWord(signal) && signal.Start <= earlier.End+untilExitIsSeen {
		earlier.IsUnresolved = earlier.IsUnresolved || i.IsUnresolved
		if signal.Signal == evidence.CrashLooping {
			earlier.End = max(earlier.End, signal.End)
			earlier.addDamage(signal)
		}
		if earlier.Cause == catalog.Crash {
			return
		}
	}
	i.Chain, i.Events = nil, nil
	if merged := r.add(i); merged.Cause != catalog.Crash {
		merged.addDamage(signal)
	} else if len(merged.Events) < mostEvents {
		merged.Events = append(merged.Events, Event{Fact: signal, Text: effectOf(signal).Text, IsDamage: true})
	}
}

// likeliestCause returns the worst of the recent incidents that can have done some damage, or nil. It looks at those of the logs, or at those of the history.
func (r *recentIncidents) likeliestCause(signal *fact.Fact, isSighted bool) (likeliest *Incident) {
	for _, i := range r.incidents {
		follows := i.Start <= latest(signal.Start) && signal.Start <= i.End+aftermath
		isItsCause := i.Last.Signal == evidence.APIUnreachable && kube.IsControlPlane(cmp.Or(kube.ProgramOfPod(signal.Subject), signal.Service))
		canHarm := i.ActionNeeded && !i.Cause.Row().HarmsOneParty && !isItsCause && isSighted == (i.Sighting != nil)
		if follows && canHarm && (likeliest == nil || isNearer(i, likeliest, signal)) {
			likeliest = i
		}
	}
	return likeliest
}

// isNearer prefers an incident that was under way, or only just over, and then the worse.
func isNearer(a, b *Incident, signal *fact.Fact) bool {
	isRecent := func(i *Incident) bool { return signal.Start <= i.End+kube.LeaseDeadline }
	if isRecent(a) != isRecent(b) {
		return isRecent(a)
	}
	return isWorse(a, b)
}

// setsOff reports whether a trigger can have begun an incident.
func setsOff(f *fact.Fact, i *Incident) bool {
	trigger, lead := f.Row().Trigger, i.Start-f.Start
	// A journal gives whole seconds, and a request that was under way began before the stop that it failed by.
	if i.Cause.Row().SetOffBy&trigger == 0 || lead < -2*fact.Second {
		return false
	}
	switch trigger {
	case catalog.NewMember:
		return lead <= aftermath
	case catalog.ServerRestart:
		const longestBackOff = 30 * fact.Second // of a client, before it tries a server again
		return f.Service == attr.APIServer && i.Start <= f.Released+longestBackOff
	default:
		return lead <= fact.Calm
	}
}

// addTrigger puts what set an incident off at the head of its chain.
func (r *recentIncidents) addTrigger(i *Incident) {
	for _, trigger := range slices.Concat(r.triggers, r.signals) {
		if len(i.Chain) == 0 || !setsOff(trigger, i) {
			continue
		}
		i.Trigger = effectOf(trigger)
		r.StrayDamage = slices.DeleteFunc(r.StrayDamage, func(stray Effect) bool { return stray.First == trigger })
		what := i.Trigger.Text
		i.Chain = slices.Insert(i.Chain, 0, arbiter.Link{At: min(trigger.Start, i.Chain[0].At), Text: what})
		i.Start = min(i.Start, trigger.Start)
		i.Evidence = append(i.Evidence, trigger.Cite(what+" at "+period.At(trigger.Start).Format(time.TimeOnly)))
		i.Events = append(i.Events, Event{Fact: trigger, Text: what})
		switch trigger.Signal {
		case evidence.MemberAdded:
			if !r.History.UsesLearners {
				i.Advice = "A new member counts towards the quorum before it has started. Add members as learners, and promote them once they have caught up."
			}
		case evidence.UnitStopped:
			i.Advice = "Find out who stopped the unit: the journal just before shows an upgrade, a refresh or a shutdown."
		case evidence.OutOfMemory:
			i.Advice = catalog.MemoryAdvice
		default:
			i.Summary += " It began when " + what + ", after which its clients list everything again."
		}
		return
	}
}
