package diagnosis

import (
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
)

// CauseEtcdQuota is a database that has reached its quota. The culprit is the member, if its own log says so.
const CauseEtcdQuota Cause = "etcd-quota"

var showsNoSpace = either(isSignal(evidence.NoSpace), failedWith(failure.NoSpace))

var etcdQuota = detector{
	cause: CauseEtcdQuota,
	title: "etcd's database is full",
	advice: "Compact, defragment each member, then run etcdctl alarm disarm; writes fail until then. " +
		"apiserver_storage_objects shows what filled it, and --quota-backend-bytes raises the limit.",
	detect: func(e *episode) []*hypothesis {
		return forEach(e.where(showsNoSpace).runs(), blameQuota)
	},
}

func blameQuota(run facts) *hypothesis {
	alarms := run.where(isSignal(evidence.NoSpace))
	h := &hypothesis{basis: stated, confidence: ConfidenceHigh, urgency: urgent, shownBy: run,
		summary: "etcd raised its NOSPACE alarm, and refuses every write until that is disarmed."}
	if len(alarms) > 0 {
		h.culprit = culprits(alarms[:1]) // the others only repeat it
	}
	h.citeLines(alarms, "etcd reported its quota")
	h.citeLines(run.without(alarms), "a write was reported as refused")
	return h
}
