package diagnosis

import (
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/words"
)

// CauseStorage is a wait for storage whose reason the logs do not show.
const CauseStorage Cause = "storage"

var storage = detector{
	cause:  CauseStorage,
	title:  "Slow storage",
	advice: "Add the log of every etcd member for this time, or kine's if there is no etcd. On a managed cluster, look at etcd_request_duration_seconds or ask the provider.",
	detect: func(e *episode) []*hypothesis {
		offered := append(forEach(e.where(isRequest).where(mayWaitForStorage).runs(), e.blameStorage), forEach(e.where(isStorageError).runs(), blameErrors)...)
		if e.cluster.usual.hasKine {
			for _, h := range offered {
				h.advice = "kine logs only statements of a second or more, and on SQLite not all of those. Check the datastore's disk or server, and kine_sql_time_seconds."
			}
		}
		return offered
	},
}

func (e *episode) blameStorage(requests facts) *hypothesis {
	waits, freezes := requests.where(mostly(onStorage)), freezesIn(requests)
	froze := freezes.requests >= aPattern && atLeast(freezes.requests, half, len(requests))
	waited := len(waits) > 0 && atLeast(waits.total(), aThird, requests.total())
	if !froze && !waited {
		return nil
	}
	h := &hypothesis{basis: inferred, confidence: ConfidenceMedium, shownBy: requests, explains: e.where(isEtcdWork).with(e.where(isStatement)).during(requests),
		summary: "Requests waited for storage. These logs do not show why."}
	switch {
	case !waited:
		h.confidence = ConfidenceLow
		h.summary = "Something froze: unrelated requests stopped, then all finished at once. Storage is the usual reason, but the API server may have been paused."
	case freezes.instants > 0:
		h.summary = "Storage froze: unrelated requests stopped, then all finished at once. These logs do not show why."
	}
	if len(waits) > 0 {
		h.cite(waits.worst(), words.Percent(requests.timeOn(onStorage), requests.total())+" of the requests' time was spent waiting for storage")
	}
	h.citeFreezes(requests)
	if e.cluster.usual.hasEtcdLog {
		h.cite(nil, "the etcd logs given do not account for it: they miss this time or a member, or would not have logged it")
	}
	return h
}

// isStorageError reports a line or a quick failure that quotes an error of storage's.
func isStorageError(f *fact) bool {
	return f.signal == evidence.StorageFailed || f.signal == evidence.Refused && failure.Of(f.message).ShowsSickStorage()
}

func blameErrors(errors facts) *hypothesis {
	// One change of leader fails whatever was under way, and the clients retry.
	onlyNewLeader := len(errors.where(failedWith(failure.LeaderChanged))) == len(errors)
	h := &hypothesis{basis: inferred, confidence: ConfidenceMedium, urgency: urgentIf(errors.times() > 1 && !onlyNewLeader), shownBy: errors,
		summary: "Calls to storage failed. These logs do not show why."}
	h.citeLines(errors, "a call was reported as failed")
	return h
}
