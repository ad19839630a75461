package diagnosis

import (
	"fmt"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/semconv"
)

// CauseEtcdDisk is a slow disk under etcd. The culprit is the members that have it.
const CauseEtcdDisk Cause = "etcd-disk"

var etcdDisk = detector{
	cause: CauseEtcdDisk,
	title: "Slow etcd disk",
	advice: "Check etcd_disk_wal_fsync_duration_seconds (p99 should be under 10 ms) and etcd_disk_backend_commit_duration_seconds, " +
		"and what else uses the disk. fio with --fdatasync=1 measures it directly.",
	detect: func(e *episode) []*hypothesis {
		return slices.Concat(
			forEach(e.where(isStall(semconv.StallSync)).runs(), e.blameSyncs),
			forEach(e.where(isSignal(evidence.DiskFailed)).runs(), blameRefusedWrite),
			forEach(e.slowEtcdRuns(), e.blameCommits))
	},
}

func (e *episode) blameSyncs(syncs facts) *hypothesis {
	h := &hypothesis{basis: stated, confidence: ConfidenceHigh, culprit: culprits(syncs), sign: "slow sync", members: e.describeMembers(syncs),
		shownBy: syncs, explains: e.heldUpByEtcd(syncs), summary: "etcd's disk stalled, and everything waited for it."}
	h.cite(syncs.worst(), fmt.Sprintf("%s of the write-ahead log, the longest %s; a healthy one takes under 10 ms",
		words.Count(len(syncs), "slow sync"), length(syncs.longest())))
	trigger := syncs[0]
	elections := e.where(isStall(semconv.StallElection)).between(syncs.start(), syncs.end()+calm)
	if len(elections) > 0 && elections.start() >= syncs.start() {
		trigger = syncs.between(syncs.start(), elections.start()).worst() // a later sync cannot have set it off
		h.summary = "etcd's disk stalled for long enough to cost it its leader. The election is the effect."
		h.cite(elections[0], "then a leader election")
	}
	h.links = []link{{trigger.start, "slow sync of " + length(trigger.duration()) + " on " + trigger.member}}
	return h
}

func blameRefusedWrite(failures facts) *hypothesis {
	h := &hypothesis{basis: stated, confidence: ConfidenceHigh, urgency: urgent, culprit: culprits(failures), shownBy: failures,
		title: "etcd's disk refused a write", summary: "etcd could not write its log to the disk.", advice: "Check the free space of etcd's data folder, and the kernel's log for I/O errors."}
	h.citeLines(failures, "a write failed")
	return h
}

// blameCommits needs no slow sync, since etcd logs only those of over a second. It rules out the peer network instead.
func (e *episode) blameCommits(run facts) *hypothesis {
	h := e.slowEtcd(run)
	h.role = CauseEtcdConsensus // it shows no more than that etcd was slow
	switch m := e.measureRaft(run); {
	case m.showsDisk():
		h.culprit = e.membersOf(m.slowDisks)
		h.summary = "Raft was slow, and the metrics show slow syncs on " + h.culprit + "."
		e.citeReading(h, m.slowDisks[0])
	case m.disksWereQuick:
		return nil
	case run.voters() == 1:
		h.culprit = culprits(run)
		h.summary = "Commit latency on a single member: etcd waited for its disk, or less likely for a CPU."
		h.cite(nil, "the log's own start-up lines show a single member, so no peer network is involved")
	case isSlowLocally(run):
		h.culprit = culprits(run.where(func(f *fact) bool { return isSlowLocally(facts{f}) }))
		h.summary = "etcd waited for its local database to commit, which involves no peer network."
	default:
		return nil
	}
	return h
}

// isSlowLocally reports whether a good part of etcd's steps went on its own database.
func isSlowLocally(run facts) bool {
	local, raft := run.timeOn(onBackend, onRangeRead), run.timeOn(onRaft)
	return local > 0 && atLeast(local, aQuarter, local+raft)
}
