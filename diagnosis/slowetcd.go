package diagnosis

import (
	"fmt"
	"slices"

	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/semconv"
)

var isReadTimeout = isStall(semconv.StallReadIndex)

// heldUpByEtcd returns the work that waited through some stalls, with the reads that timed out and the heartbeats that were late meanwhile.
func (e *episode) heldUpByEtcd(stalls facts) facts {
	isEffect := isStall(semconv.StallReadIndex, semconv.StallHeartbeat)
	return e.where(func(f *fact) bool { return mayWaitForStorage(f) || isEffect(f) }).heldUpBy(stalls)
}

// slowEtcdRuns returns the runs of etcd's own records that account for the requests' waits, or are all that there is.
func (e *episode) slowEtcdRuns() []facts {
	runs := e.where(func(f *fact) bool { return isEtcdWork(f) || isReadTimeout(f) }).runs()
	requests := e.where(isRequest)
	return slices.DeleteFunc(runs, func(run facts) bool { return !accountsForWaits(run, requests.during(run)) })
}

func accountsForWaits(etcd, requests facts) bool {
	const fewCallsPerWait = 0.1
	calls, waits := etcd.where(isCall), requests.where(mostly(onStorage))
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
	h := &hypothesis{basis: inferred, confidence: Medium, culprit: memberNames(run), members: e.describeMembers(run), shownBy: run, explains: requests}
	calls := run.where(isCall)
	raft, local := run.timeOn(onRaft), run.timeOn(onBackend, onRangeRead)
	switch {
	case len(calls) == 0:
	case raft+local > 0:
		h.cite(calls.worst(), fmt.Sprintf("etcd's steps spent %s on raft and %s on the local database; the longest call took %s",
			words.Percent(raft, raft+local), words.Percent(local, raft+local), length(calls.longest())))
	default:
		h.cite(calls.worst(), "etcd logged "+words.Count(len(calls), "slow call")+", the longest "+length(calls.longest()))
	}
	h.citeFreezes(requests)
	return h
}
