package detect

var etcdConsensus = detector{
	title:    "Slow etcd consensus",
	isInside: true,
	advice: "On each member, compare etcd_disk_wal_fsync_duration_seconds with etcd_network_peer_round_trip_time_seconds. " +
		"The one that rose at this time is the cause.",
	detect: func(e *Episode) []*hypothesis { return offer(EtcdConsensus, e.slowEtcd(), e.blameRaft) },
}

func (e *Episode) blameRaft(run list) *hypothesis {
	r := e.weighRaft(run)
	if r.showsDisk() || r.showsNetwork() {
		return nil
	}
	h := e.judgeSlowEtcd(run)
	switch {
	case h == nil:
	case r.disksWereQuick:
		h.Summary = "etcd was slow, but its metrics show no slow fsync."
		h.Advice = "Check the CPU of etcd's hosts, and the size of what is read and written."
		e.citeReading(h, r.syncs[0])
	case len(r.late) > 0:
		h.Summary = "The leader was late with its heartbeats, so every member waited for it. Its disk or its CPU held it up."
		h.Advice = "On the leader, check etcd_disk_wal_fsync_duration_seconds, and if that is quick its CPU. " +
			"If etcdctl endpoint health --cluster shows every member healthy, etcdctl move-leader gives relief meanwhile."
	default:
		h.Summary = "Raft was slow. These logs cannot tell a slow disk from a slow network between members."
	}
	return h
}
