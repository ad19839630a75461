package diagnosis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/semconv"
)

// CauseHostStarved is a process that was short of CPU or memory. The culprit is the member or the host.
const CauseHostStarved Cause = "host-starved"

const (
	// slowCompute is far more than a step that does no I/O takes for an ordinary object.
	slowCompute = 50 * millisecond
	// largeObject is the size from which decoding and encoding are slow on any host.
	largeObject = 1 << 20
	// computeShareInEtcd is the part of etcd's slow time that such steps must have.
	computeShareInEtcd = 0.2
)

var hostStarved = detector{
	cause:  CauseHostStarved,
	title:  "CPU starvation",
	advice: "Check container_cpu_cfs_throttled_periods_total and the CPU limit of the container or VM, then /proc/pressure on the host.",
	detect: func(e *episode) []*hypothesis {
		// A webhook can be slow by itself. The arbiter decides whether it is a victim.
		runs := e.where(func(f *fact) bool { return isWork(f) && !mostly(onWebhook)(f) }).runs()
		return slices.Concat(forEach(runs, e.blameCPULimit), forEach(runs, e.blameHost), forEach(e.where(isSignal(evidence.HostBusy)).runs(), blameBusyNode))
	},
}

func (e *episode) blameCPULimit(run facts) *hypothesis {
	calls := run.where(isCall)
	who, sampled := "", run.where(isRequest).without(run.where(isQueued))
	if witnesses, voters := e.cluster.logs.etcdWitnesses(run.start(), run.end(), true); voters > 0 && len(witnesses) >= voters {
		who = attr.APIServer // etcd would have logged its own
	}
	if len(calls) > 0 {
		slowest := calls.tally(byMember).first().Name
		who, sampled = culprits(calls.where(func(f *fact) bool { return f.member == slowest })), calls
	}
	p := phaseOf(sampled)
	if !p.isLocked && len(calls) > 0 {
		p = e.cluster.usual.quotas.phaseAround(calls.worst())
	}
	if !p.isLocked {
		return nil
	}
	syncs := e.where(isStall(semconv.StallSync)).during(run)
	if len(calls.where(isSlowAtComputing)) == 0 && len(syncs) > 0 && atLeast(syncs.covered(), half, run.covered()) {
		return nil // the disk explains most of it, and its syncs may well be regular
	}
	h := &hypothesis{basis: measured, confidence: ConfidenceHigh, culprit: who, members: e.describeMembers(run.where(isEtcdWork)), shownBy: run,
		summary: "The process was being throttled by a CPU limit. Its slow raft steps do not show a slow disk."}
	h.cite(sampled.worst(), fmt.Sprintf("%d of %d pieces of slow work ended in the same third of a 100 ms cycle, the period of a CPU quota", p.inside, p.total))
	return h
}

// blameBusyNode claims nothing else, since the node need not be one of the control plane's.
func blameBusyNode(complaints facts) *hypothesis {
	h := &hypothesis{basis: inferred, confidence: ConfidenceLow, role: CauseUnknown, culprit: culprits(complaints), shownBy: complaints, urgency: urgentIf(complaints.lasted() >= settling),
		title: "A busy node", summary: "A kubelet was late with its routine work: its node was short of CPU or disk, or its container runtime was stuck."}
	h.citeLines(complaints, "it complained")
	return h
}

func isSlowAtComputing(call *fact) bool { return call.time[onCompute] >= slowCompute && !isLarge(call) }

func (e *episode) blameHost(run facts) *hypothesis {
	h := &hypothesis{basis: measured, confidence: ConfidenceMedium, shownBy: run,
		summary: "Work that needs only a CPU was slow, so the host was short of CPU or memory."}
	calls, requests := run.where(isCall), run.where(isRequest)
	inEtcd := calls.where(isSlowAtComputing).greatest(func(f *fact) int64 { return f.time[onCompute] })
	inAPIServer := requests.where(mostly(onCompute)).where(func(f *fact) bool { return f.size < largeObject && !f.list })
	others := e.where(isProgram).where(func(f *fact) bool { return f.noIO }).during(run)
	var programs []string
	for _, group := range others.by(byMember) {
		programs = append(programs, group[0].member)
	}
	slowedWithEtcd := len(calls) > 0 && len(others) > 0 && atLeast(others.covered(), half, calls.covered())
	switch {
	case inEtcd != nil && atLeast(run.where(isEtcdWork).timeOn(onCompute), computeShareInEtcd, calls.total()):
		h.culprit = culprits(facts{inEtcd})
		h.cite(inEtcd, "etcd spent "+length(inEtcd.time[onCompute])+" in steps that do no I/O")
	case len(inAPIServer) > 0 && atLeast(inAPIServer.total(), aQuarter, requests.total()):
		h.culprit = "the API server's host"
		h.cite(inAPIServer.worst(), "the API server spent "+length(inAPIServer.worst().time[onCompute])+" in steps that do no I/O")
	case len(programs) >= 2 || slowedWithEtcd:
		h.culprit = "the host"
		h.cite(others.worst(), strings.Join(programs, " and ")+" slowed at the same time, in work that does no I/O")
	default:
		return nil
	}
	return h
}
