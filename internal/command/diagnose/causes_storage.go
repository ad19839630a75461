package diagnose

import (
	"fmt"
	"slices"

	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/semconv"
)

// etcdExplains reports whether etcd's own records account for the waits, or are all that there is.
func (j *judgement) etcdExplains() bool {
	if j.waits.count == 0 {
		// A few brief calls say nothing about requests that were slow elsewhere.
		return len(j.members.rows)+j.stall(semconv.StallReadIndex).count > 0 && (j.requests.count == 0 || j.calls.covered*3 >= j.requests.covered)
	}
	longest := max(j.calls.longest(), j.stall(semconv.StallReadIndex).longest(), j.members.first().Worst)
	return j.calls.covered*3 >= j.waits.covered || longest*2 >= j.waits.longest() && j.calls.count*10 >= j.waits.count
}

func (j *judgement) citeFreezes() {
	if f := j.freezes; f.instants > 0 {
		j.cite(nil, fmt.Sprintf("%d of %d requests were released together with unrelated ones, up to %d in one instant; they are victims, whatever they asked for",
			f.requests, j.requests.count, f.biggest))
	}
}

func (j *judgement) slowEtcdRule() bool {
	if !j.etcdExplains() {
		return false
	}
	raft, backend, reading := j.etcdTime[onRaft], j.etcdTime[onBackend], j.etcdTime[onRangeRead]
	stepped := raft + backend + reading
	if j.calls.count > 0 && stepped > 0 {
		j.cite(j.calls.worst, fmt.Sprintf("etcd's steps spent %s on raft and %s on the local database; the longest call took %s",
			percent(raft, stepped), percent(backend+reading, stepped), length(j.calls.longest())))
	} else if j.calls.count > 0 {
		j.cite(j.calls.worst, "etcd logged "+words.Count(j.calls.count, "slow call")+", the longest "+length(j.calls.longest()))
	}
	j.citeFreezes()
	j.describeMembers(&j.members)
	culprit := names(&j.members)
	switch {
	case j.voters == 1:
		j.cite(nil, "the log's own start-up lines show a single member, so no peer network is involved")
		return j.conclude(EtcdDisk, Medium, culprit, "Commit latency on a single member: etcd waited for its disk, or less likely for a CPU.")
	case (backend+reading)*4 >= stepped && stepped > 0:
		return j.conclude(EtcdDisk, Medium, culprit, "etcd waited for its local database to commit, which involves no peer network.")
	}
	return j.conclude(EtcdConsensus, Medium, culprit, "Raft was slow. These logs cannot tell a slow disk from a slow network between members.")
}

func (j *judgement) pathRule() bool {
	if j.waits.count == 0 || j.cluster.filtered || j.waits.total*2 < j.requests.total-j.queued.total {
		return false
	}
	witnesses, voters := j.cluster.witnesses(j.waits.start, j.waits.end, j.hasReadWait)
	if len(witnesses) == 0 || len(witnesses) < voters {
		return false
	}
	confidence := High
	if voters == 0 {
		confidence = Low
		j.cite(nil, "the logs do not show how many members there are; one whose log is missing may have been slow")
	}
	j.cite(j.waits.worst, "the API server waited up to "+length(j.waits.longest())+" for storage")
	j.cite(nil, "etcd's log covers this time, would have logged any such call over 100 ms, and shows nothing to match")
	return j.conclude(EtcdPath, confidence, "", "The time was lost between the API server and etcd: in the network, a proxy, or the API server itself.")
}

func (j *judgement) storageRule() bool {
	frozen := j.freezes.requests*2 >= j.requests.count && j.freezes.requests >= 3
	if j.waits.total*3 < j.requests.total-j.queued.total && !frozen || j.requests.count == 0 || j.waits.count == 0 && !frozen {
		return false
	}
	if j.waits.count > 0 {
		j.cite(j.waits.worst, percent(j.requestTime[onStorage], j.requests.total)+" of the requests' time was spent waiting for storage")
	}
	j.citeFreezes()
	if len(j.cluster.etcdLogs) > 0 {
		j.cite(nil, "the etcd logs given do not cover this time for every member, or would not have logged it")
	}
	if j.freezes.instants > 0 {
		return j.conclude(Storage, Medium, "", "Storage froze: unrelated requests stopped, then all finished at once. Without etcd's log for this time the reason is open.")
	}
	return j.conclude(Storage, Medium, "", "Requests waited for storage. Without etcd's log for this time the reason is open.")
}

// describeMembers says whether the slow members are one of several, or all.
func (j *judgement) describeMembers(slow *tally) {
	witnesses, voters := j.cluster.witnesses(j.all.start, j.all.start, true)
	voters = max(voters, j.voters)
	quiet := len(slices.DeleteFunc(witnesses, func(name string) bool { return slow.rows[name] != nil }))
	switch n := len(slow.rows); {
	case n == 0:
	case voters == 1:
		j.incident.Members = "the only member"
	case voters > 0 && n >= voters:
		j.incident.Members = fmt.Sprintf("all %d members", n)
	case quiet > 0 && !j.cluster.filtered:
		j.incident.Members = fmt.Sprintf("%s (%s), and not the other %d with a log for this time", words.Count(n, "member"), names(slow), quiet)
	default:
		j.incident.Members = fmt.Sprintf("%s (%s); add the other members' logs to tell whether it is all of them", words.Count(n, "member"), names(slow))
	}
}
