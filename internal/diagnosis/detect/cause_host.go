package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

func (e *Episode) detectHost() {
	// A webhook can be slow by itself. The arbiter decides whether it is a victim.
	work := e.Where(fact.IsWork).Where(fact.Not(fact.Mostly(fact.OnWebhook)))
	e.offer(catalog.HostStarved, work, e.blameCPULimit)
	e.offer(catalog.HostStarved, work, e.blameHost)
	e.offer(catalog.HostStarved, e.Where(fact.IsSignal(evidence.HostBusy)), blameBusyNode)

	e.offerBy(catalog.Configuration, (*fact.Fact).Actor, e.namedFaults(failure.Configuration), blameSetUp)
	e.offer(catalog.ClockDrift, e.Where(fact.IsSignal(evidence.ClockDrift)), e.blameClock)
}

func (e *Episode) blameCPULimit(run list) *hypothesis {
	calls := run.Where(fact.IsCall)
	sampled := calls
	if len(calls) == 0 {
		sampled = run.Where(fact.IsRequest).Where(fact.Not(isQueued))
	}
	cycle := cluster.CycleOf(sampled)
	if !cycle.IsLocked && len(calls) > 0 {
		cycle = e.Throttle.CycleAround(calls.Worst())
	}
	if !cycle.IsLocked {
		return nil
	}
	syncs := e.During(run).Where(fact.IsSync)
	if !calls.Has(isSlowAtComputing) && len(syncs) > 0 && fact.AtLeast(syncs.Covered(), fact.Half, run.Covered()) {
		return nil // the disk explains most of it, and its syncs may well be regular
	}
	h := measured(high, "The process was being throttled by a CPU limit.")
	h.Culprit, h.AlwaysShowsFrom = e.whoWasThrottled(sampled), cluster.FewestEnds
	e.describeMembers(h, run.Where(fact.IsEtcdWork))
	h.Cite(sampled.Worst(), fmt.Sprintf("%d of %d slow operations ended at about the same point of a 100 ms cycle, as when a CPU limit releases a process every 100 ms",
		cycle.Inside, cycle.Total))
	return h
}

// whoWasThrottled takes etcd's calls, or else requests. Those end in step with a throttled etcd too, so something must rule that out.
func (e *Episode) whoWasThrottled(sampled list) string {
	if fact.IsCall(sampled[0]) {
		return e.throttledMember(sampled)
	}
	if server := e.loneServer(sampled); server != "" {
		return server
	}
	if w := e.Logs.EtcdWitnesses(sampled.Start(), sampled.End(), true); w.Voters > 0 && w.AreAll() {
		return attr.APIServer
	}
	return ""
}

// throttledMember takes calls that ended in step. Every member waits for the leader, so only a follower is ever slow alone.
func (e *Episode) throttledMember(calls list) string {
	heaviest := calls.Tally(fact.ByInstance).Heaviest()
	switch late := e.During(calls).Where(fact.IsLateBeat); {
	case len(late) > 0:
		return late.Tally(fact.ByInstance).Heaviest().Name
	case fact.AtLeast(heaviest.Total, fact.NearlyAll, calls.Total()):
		return heaviest.Name
	}
	if computing := calls.Where(isSlowAtComputing).Names(fact.ByInstance); len(computing) == 1 {
		return computing[0]
	}
	return e.Members.NameOf(e.History.LeaderAt(calls.Start()))
}

func isSlowAtComputing(call *fact.Fact) bool {
	// slowCompute is far more than a step that does no I/O takes for an ordinary object.
	const slowCompute = 50 * fact.Millisecond
	return call.Time[fact.OnCompute] >= slowCompute && !isLarge(call)
}

func (e *Episode) blameHost(run list) *hypothesis {
	const (
		// largeObject is the size from which decoding and encoding are slow on any host.
		largeObject = 1 << 20
		// leastShare of the slow time must be in steps that do no I/O. On a healthy host they have under a hundredth.
		leastShare = 0.2
	)
	calls, requests := run.Where(fact.IsCall), run.Where(fact.IsRequest)
	inEtcd := calls.Where(isSlowAtComputing).Greatest(func(f *fact.Fact) int64 { return f.Time[fact.OnCompute] })
	inAPIServer := requests.Where(fact.Mostly(fact.OnCompute)).Where(func(f *fact.Fact) bool { return f.Size < largeObject && !f.List })
	others := e.During(run).Where(func(f *fact.Fact) bool { return f.NoIO })
	programs := others.Names(func(f *fact.Fact) string { return fact.Actor(f.Service, "") })
	slowedWithEtcd := len(calls) > 0 && len(others) > 0 && fact.AtLeast(others.Covered(), fact.Half, calls.Covered())

	h := measured(medium, "Work that needs only a CPU was slow, so the host was short of CPU or memory.")
	switch {
	case inEtcd != nil && fact.AtLeast(run.Where(fact.IsEtcdWork).TimeOn(fact.OnCompute), leastShare, calls.Total()):
		h.Culprit = inEtcd.Instance
		h.Cite(inEtcd, "etcd spent "+length(inEtcd.Time[fact.OnCompute])+" in steps that do no I/O")
	case len(inAPIServer) > 0 && fact.AtLeast(inAPIServer.Total(), leastShare, requests.Total()):
		h.Culprit = cmp.Or(e.loneServer(requests), "the API server's host")
		h.Cite(inAPIServer.Worst(), "the API server spent "+length(inAPIServer.Worst().Time[fact.OnCompute])+" in steps that do no I/O")
	case len(programs) > 1 || slowedWithEtcd:
		h.Culprit = "the host"
		h.Cite(others.Worst(), words.List(programs)+" slowed at the same time, in work that does no I/O")
	default:
		return nil
	}
	return h
}

// blameBusyNode claims nothing else, since the node need not be one of the control plane's.
func blameBusyNode(complaints list) *hypothesis {
	h := inferred(low, "A kubelet was late with its routine work: its node was short of CPU or disk, or its container runtime was stuck.")
	h.Title, h.Culprit = "A busy node", instances(complaints)
	h.UrgentIf(complaints.Lasted() >= persistent)
	h.CiteLines(complaints, "it complained")
	return h
}

func blameMemory(kill *fact.Fact) *hypothesis {
	if kill.Signal != evidence.OutOfMemory {
		return nil
	}
	h := stated(high, "The kernel killed a process of the control plane because it ran out of memory.")
	h.Title, h.Culprit, h.Advice = "Out of memory", kill.Subject, catalog.MemoryAdvice
	h.Cite(kill, kill.Subject+" was killed")
	return h
}

func (e *Episode) blameProcess(end *fact.Fact) *hypothesis {
	h := stated(high, "")
	h.Culprit, h.Signs, h.SignName = cmp.Or(end.Subject, end.Actor()), list{end}, "crash"
	h.Advice = "Read the end of that run's log, with " + e.howToRead(end.Service) + "."
	h.IsUnresolved = end.Signal == evidence.CrashLooping && end.Amount > 0
	lastWords := e.History.LastWords[e.Inventory.WrittenIn(end)]
	switch {
	case fact.IsLastWord(end):
		h.Summary = end.Actor() + " crashed: " + strings.TrimSuffix(end.Message, ".") + "."
		h.Advice = "The lines just above this one in its log lead up to it. Search the release notes and the issues of its version for these words."
		h.Cite(end, "its last words: "+end.Message)
	case end.Signal == evidence.CrashLooping:
		h.Summary, h.Signs = "The pod keeps exiting, and the kubelet waits longer and longer to start it again.", nil
		h.Cite(end, strings.TrimSuffix("it is in CrashLoopBackOff after "+words.Count(end.Amount, "restart"), " after 0 restarts"))
	case end.Signal == catalog.StoppedAgain:
		h.Title, h.Signs = "Stopped again and again", nil
		h.Summary = "It keeps being told to stop, minutes after each start. These logs do not say by whom."
		h.Advice = "Read the kubelet's log or the journal for these times. A failing probe does this, and so do a kubelet and a runtime with different cgroup drivers."
		h.Cite(end, "its third stop in a row so soon after a start")
	case end.Signal == evidence.Exited && end.Amount != 0 && lastWords != nil:
		h.Confidence, h.Summary = medium, fmt.Sprintf("It exited with code %d, just after an error.", end.Amount)
		h.Cite(lastWords, "its last error: "+lastWords.Message)
	case end.Signal == evidence.StartTimedOut:
		h.Title, h.Summary, h.SignName = "Start timed out", "systemd ended it, because its start took too long.", "failed start"
		h.Cite(end, "systemd timed its start out")
	case end.Signal == evidence.Exited && end.Amount != 0:
		h.Confidence, h.Summary = medium, fmt.Sprintf("It exited with code %d, and these logs do not say why.", end.Amount)
		h.Cite(end, fmt.Sprintf("it exited with code %d", end.Amount))
	default:
		return nil
	}
	return h
}

// blameStoppedContainers goes by a runtime's table, which is of the moment when the bundle was made.
func (e *Episode) blameStoppedContainers() *hypothesis {
	h := stated(medium, "When the containers were listed, these had none that was running. The list does not say why, or since when.")
	var programs []string
	for _, r := range e.Metrics.Of(evidence.MetricRunning).Where(func(r *cluster.Reading) bool { return r.Count == 0 }) {
		programs = append(programs, r.Service)
		h.Evidence = append(h.Evidence, fact.Citation{Text: "no container of " + r.Service + " is running", File: r.File, Line: r.Line})
	}
	if len(programs) == 0 {
		return nil
	}
	h.Title, h.Culprit, h.IsUnresolved = "Not running", strings.Join(slices.Compact(slices.Sorted(slices.Values(programs))), ", "), true
	h.Advice = "Read the end of the last run's log, with " + e.howToRead(programs[0]) + "."
	return h
}

func blameSetUp(run list) *hypothesis {
	h := byItsOwnWords(run, run[0].Actor()+" refuses to run as it is set up: "+strings.TrimSuffix(run[0].Message, ".")+".")
	h.Culprit = run[0].Actor()
	if run.Times() < repeatedFailures && !run.Has(fact.IsLastWord) {
		h.Urgency = arbiter.ByItsEffects
	}
	return h
}

func (e *Episode) blameClock(run list) *hypothesis {
	worst := run.Greatest(func(f *fact.Fact) int64 { return f.Amount })
	h := stated(high, "Two clocks of the control plane disagree, so times from different nodes do not line up.")
	h.Urgency = arbiter.Urgent
	if worst.Subject == "" {
		h.Confidence, h.Culprit = medium, instances(run)
		h.Cite(worst, fmt.Sprintf("the log of %s fits the API server's only when moved by %s", worst.Member(), length(worst.Amount)))
		return h
	}
	h.Culprit = e.oddOneOut(run)
	h.Cite(worst, fmt.Sprintf("%s found the clock of %s to be %s from its own", worst.Member(), e.peersIn(list{worst}), length(worst.Amount)))
	return h
}
