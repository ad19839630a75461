package diagnosis

// CauseEtcdConsensus is slow raft, where the logs cannot tell a slow disk from a slow network between members.
// The culprit is a leader whose heartbeats were late, or a member that was slow while others were not.
const CauseEtcdConsensus Cause = "etcd-consensus"

var etcdConsensus = detector{
	cause: CauseEtcdConsensus,
	title: "Slow etcd consensus",
	advice: "Compare etcd_disk_wal_fsync_duration_seconds with etcd_network_peer_round_trip_time_seconds on each member; " +
		"the one that rose is the cause. Logs that include each member's start-up also help.",
	detect: func(e *episode) []*hypothesis { return forEach(e.slowEtcdRuns(), e.blameRaft) },
}

func (e *episode) blameRaft(run facts) *hypothesis {
	m := e.measureRaft(run)
	h := e.slowEtcd(run)
	switch {
	case m.showsDisk() || m.showsNetwork():
		return nil
	case m.disksWereQuick:
		h.summary, h.advice = "etcd was slow, but its metrics show no slow sync.", "Check the CPU of etcd's hosts, and the size of what is read and written."
		e.citeReading(h, m.syncs[0])
	case run.voters() == 1 || isSlowLocally(run):
		return nil
	case len(m.late) > 0:
		h.summary = "The leader was late with its heartbeats, so every member waited for it. Its disk or its CPU held it up."
		h.advice = "On the leader, check etcd_disk_wal_fsync_duration_seconds, and if that is quick its CPU. etcdctl move-leader gives relief meanwhile."
	default:
		h.summary = "Raft was slow. These logs cannot tell a slow disk from a slow network between members."
	}
	return h
}
