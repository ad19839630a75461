package detect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var hostStarved = detector{
	title:    "CPU starvation",
	isInside: true,
	advice:   "Check container_cpu_cfs_throttled_periods_total and the CPU limit of the container or VM, then /proc/pressure on the host.",
	detect: func(e *Episode) []*hypothesis {
		// A webhook can be slow by itself. The arbiter decides whether it is a victim.
		work := e.Where(fact.IsWork).Where(fact.Not(fact.Mostly(fact.OnWebhook)))
		return slices.Concat(
			offer(HostStarved, work, e.blameCPULimit),
			offer(HostStarved, work, e.blameHost),
			offer(HostStarved, e.Where(fact.IsSignal(evidence.HostBusy)), blameBusyNode))
	},
	ofDamage: blameMemory,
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
	h.Culprit = e.whoWasThrottled(sampled)
	e.describeMembers(h, run.Where(fact.IsEtcdWork))
	h.Cite(sampled.Worst(), fmt.Sprintf("%d of %d slow operations ended at about the same point of a 100 ms cycle, as when a CPU limit releases a process every 100 ms",
		cycle.Inside, cycle.Total))
	return h
}

// whoWasThrottled takes etcd's calls, or else requests. Those end in step with a throttled etcd too, so something must rule that out.
func (e *Episode) whoWasThrottled(sampled list) string {
	if fact.IsCall(sampled[0]) {
		return sampled.Tally(fact.ByInstance).Heaviest().Name
	}
	if server := e.loneServer(sampled); server != "" {
		return server
	}
	if w := e.Logs.EtcdWitnesses(sampled.Start(), sampled.End(), true); w.Voters > 0 && w.AreAll() {
		return attr.APIServer
	}
	return ""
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

func blameMemory(_ *Episode, kill *fact.Fact) *hypothesis {
	if kill.Signal != evidence.OutOfMemory {
		return nil
	}
	h := stated(high, "The kernel killed a process of the control plane because it ran out of memory.")
	h.Title, h.Culprit, h.Advice = "Out of memory", kill.Subject, MemoryAdvice
	h.Cite(kill, kill.Subject+" was killed")
	return h
}
