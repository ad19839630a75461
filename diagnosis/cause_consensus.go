package diagnosis

// EtcdConsensus is slow raft, where the logs cannot tell a slow disk from a slow network between members.
const EtcdConsensus Cause = "etcd-consensus"

var etcdConsensus = detector{
	cause: EtcdConsensus,
	title: "Slow etcd consensus",
	advice: "Compare etcd_disk_wal_fsync_duration_seconds with etcd_network_peer_round_trip_time_seconds on each member; " +
		"the one that rose is the cause. Logs that include each member's start-up also help.",
	detect: func(e *episode) []*hypothesis { return forEach(e.slowEtcdRuns(), e.blameRaft) },
}

func (e *episode) blameRaft(run facts) *hypothesis {
	if run.voters() == 1 || isSlowLocally(run) {
		return nil
	}
	h := e.slowEtcd(run)
	h.summary = "Raft was slow. These logs cannot tell a slow disk from a slow network between members."
	return h
}
