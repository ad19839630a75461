package diagnosis

import "github.com/hindspan/hindspan/internal/base/failure"

// CauseEtcdOverloaded is an etcd that refuses writes because it is too far behind in applying them. The culprit is the client whose rate rose.
const CauseEtcdOverloaded Cause = "etcd-overloaded"

var etcdOverloaded = detector{
	cause:  CauseEtcdOverloaded,
	title:  "etcd overloaded",
	advice: "Find the client that writes most, and cap it with a FlowSchema. etcd_disk_backend_commit_duration_seconds shows whether the disk is why etcd cannot keep up.",
	detect: func(e *episode) []*hypothesis {
		return forEach(e.where(failedWith(failure.EtcdBusy)).runs(), e.blameLoad)
	},
}

func (e *episode) blameLoad(refusals facts) *hypothesis {
	h := &hypothesis{basis: stated, confidence: ConfidenceHigh, urgency: urgent, culprit: e.cluster.traffic.riser(refusals).client,
		shownBy: refusals, explains: e.where(mayWaitForStorage).during(refusals),
		summary: "etcd refused writes, because more than 5,000 were waiting to be applied.", links: []link{{refusals.start(), "etcd refused writes"}}}
	h.citeLines(refusals, "a call was reported as refused")
	return h
}
