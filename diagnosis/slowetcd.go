package diagnosis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/semconv"
)

var (
	isReadTimeout   = isStall(semconv.StallReadIndex)
	isLateHeartbeat = isStall(semconv.StallHeartbeat)
)

// heldUpByEtcd returns the work that waited through some stalls, with the reads that timed out and the heartbeats that were late meanwhile.
func (e *episode) heldUpByEtcd(stalls facts) facts {
	return e.where(either(mayWaitForStorage, isReadTimeout, isLateHeartbeat, isSignal(evidence.ReadDelayed))).heldUpBy(stalls)
}

// slowEtcdRuns returns the runs of etcd's own records that account for the requests' waits, or are all that there is.
func (e *episode) slowEtcdRuns() []facts {
	runs := e.where(either(isEtcdWork, isReadTimeout, isLateHeartbeat, isSignal(evidence.ReadDelayed, evidence.Backlogged))).runs()
	requests := e.where(isRequest)
	return slices.DeleteFunc(runs, func(run facts) bool { return !accountsForWaits(run, requests.during(run)) })
}

func accountsForWaits(etcd, requests facts) bool {
	const fewCallsPerWait = 0.1
	calls, waits := etcd.where(either(isCall, isSignal(evidence.ReadDelayed))), requests.where(mostly(onStorage))
	if len(waits) == 0 {
		// A few brief calls say nothing about requests that were slow elsewhere.
		return atLeast(calls.covered(), aThird, requests.where(mayWaitForStorage).covered())
	}
	asLong := atLeast(etcd.longest(), half, waits.longest()) && atLeast(len(calls), fewCallsPerWait, len(waits))
	return asLong || atLeast(calls.covered(), aThird, waits.covered())
}

// slowEtcd begins a hypothesis about a run in which etcd was slow for no reason that it names.
func (e *episode) slowEtcd(run facts) *hypothesis {
	requests := e.where(isRequest).where(mayWaitForStorage).during(run)
	h := &hypothesis{basis: inferred, confidence: ConfidenceMedium, members: e.describeMembers(run), shownBy: run, explains: requests}
	e.blameMember(h, run)
	calls, traced := run.where(isCall), run.where(func(f *fact) bool { return f.hasSteps })
	raft, local := traced.timeOn(onRaft), traced.timeOn(onBackend, onRangeRead)
	switch {
	case len(calls) == 0:
		h.citeLines(run.where(either(isReadTimeout, isSignal(evidence.ReadDelayed))), "a read had no answer from raft")
		h.urgency = urgentIf(run.where(isSignal(evidence.ReadDelayed)).covered() >= noQuorum || run.where(isSignal(evidence.Backlogged)).lasted() >= settling)
	case raft+local > 0:
		h.cite(calls.worst(), fmt.Sprintf("etcd's steps spent %s on raft and %s on the local database; the longest call took %s",
			words.Percent(raft, raft+local), words.Percent(local, raft+local), length(calls.longest())))
	default:
		h.cite(calls.worst(), "etcd logged "+words.Count(len(calls), "slow call")+", the longest "+length(calls.longest()))
	}
	h.citeFreezes(requests)
	return h
}

// blameMember names a member only where something sets it apart. One whose calls were slow may just have waited for another.
func (e *episode) blameMember(h *hypothesis, run facts) {
	late, behind := run.where(isLateHeartbeat), run.where(isSignal(evidence.Backlogged))
	witnesses, _ := e.cluster.logs.etcdWitnesses(run.start(), run.end(), true)
	slow := run.tally(byMember).rows
	switch {
	case len(late) > 0:
		h.culprit = culprits(late)
		h.cite(late.worst(), fmt.Sprintf("the leader %s logged %s, the longest after %s", memberNames(late), words.Count(len(late), "late heartbeat"), length(late.longest())))
	case len(behind) > 0:
		h.culprit = culprits(behind)
		h.citeLines(behind, memberNames(behind)+" did not keep up with its peers")
	case len(slow) == 1 && len(witnesses) > 2 && !e.cluster.filtered:
		h.culprit = culprits(run)
	}
}

// raftMeasures is what the members' metrics say of a run in which raft was slow.
type raftMeasures struct {
	late                        facts
	syncs, slowDisks, slowLinks metrics
	// disksWereQuick is set if every member has a dump from a process that was running, and none has enough slow syncs.
	disksWereQuick bool
}

func (e *episode) measureRaft(run facts) raftMeasures {
	all := e.cluster.metrics
	m := raftMeasures{late: run.where(isLateHeartbeat), syncs: all.of(run.start(), evidence.MetricSyncTime)}
	disks := all.of(run.start(), evidence.MetricSyncTime, evidence.MetricCommitTime)
	m.slowDisks = disks.slowFor(run.covered() / 4)
	m.slowLinks = all.of(run.start(), evidence.MetricPeerRoundTripTime).slowFor(0)
	m.disksWereQuick = run.voters() > 0 && len(m.syncs) >= run.voters() && len(disks.slowFor(0)) == 0
	if len(m.late) > 0 { // which only the leader's own disk can explain
		leader := m.late.worst().member
		m.slowDisks = slices.DeleteFunc(m.slowDisks, func(r reading) bool { return e.cluster.usual.members.nameOf(r.memberID) != leader })
	}
	return m
}

// A slow link makes no heartbeat late, since the leader only hands them to its transport.
func (m raftMeasures) showsDisk() bool {
	return len(m.slowDisks) > 0 && (len(m.late) > 0 || len(m.slowLinks) == 0)
}

func (m raftMeasures) showsNetwork() bool {
	return m.disksWereQuick && len(m.slowLinks) > 0 && len(m.late) == 0
}

func (e *episode) membersOf(readings metrics) string {
	var all []string
	for _, r := range readings {
		all = append(all, e.cluster.usual.members.nameOf(r.memberID))
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), ", ")
}
