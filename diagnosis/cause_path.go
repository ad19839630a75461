package diagnosis

import "slices"

// CauseEtcdPath is time that was lost between the API server and an etcd that shows no sign of it.
const CauseEtcdPath Cause = "apiserver-etcd-path"

var etcdPath = detector{
	cause: CauseEtcdPath,
	title: "Slow path between API server and etcd",
	advice: "Compare the API server's etcd_request_duration_seconds with etcd's grpc_server_handling_seconds. " +
		"Check the network and any proxy between them, and the API server's CPU.",
	detect: func(e *episode) []*hypothesis { return forEach(e.where(isPlainWait).runs(), e.blamePath) },
}

// isPlainWait leaves out lists. etcd 3.7 logs nothing for a streamed one, and the API server's time to decode any counts as storage's.
func isPlainWait(f *fact) bool { return mostly(onStorage)(f) && !f.list }

func (e *episode) blamePath(waits facts) *hypothesis {
	hasReads := slices.ContainsFunc(waits, func(f *fact) bool { return f.read })
	witnesses, voters := e.cluster.logs.etcdWitnesses(waits.start(), waits.end(), hasReads)
	allMembersSawIt := len(witnesses) > 0 && len(witnesses) >= voters
	// What etcd logged may have gone to another cause by now, and still speaks against the path.
	etcd := e.whole.where(isEtcdWork).during(waits)
	etcdWasSlow := len(etcd) > 0 && accountsForWaits(etcd, waits)
	if e.cluster.filtered || !allMembersSawIt || etcdWasSlow {
		return nil
	}
	h := &hypothesis{basis: inferred, confidence: ConfidenceHigh, shownBy: waits, explains: e.where(mayWaitForStorage).during(waits),
		summary: "The time was lost between the API server and etcd: in the network, a proxy, or the API server itself."}
	if len(etcd) > 0 {
		h.confidence = ConfidenceMedium
	}
	if voters == 0 {
		h.confidence = ConfidenceLow
		h.cite(nil, "the logs do not show how many members there are; one whose log is missing may have been slow")
	}
	h.cite(waits.worst(), "the API server waited up to "+length(waits.longest())+" for storage")
	if len(etcd) > 0 {
		h.cite(etcd.worst(), "etcd's log covers this time, and its longest call took only "+length(etcd.longest()))
	} else {
		h.cite(nil, "etcd's log covers this time, would have logged any such call over 100 ms, and shows nothing to match")
	}
	return h
}
