package diagnosis

import "github.com/hindspan/hindspan/internal/base/words"

// Storage is a wait for storage whose reason the logs do not show.
const Storage Cause = "storage"

var storage = detector{
	cause:  Storage,
	title:  "Slow storage",
	advice: "Add the log of every etcd member for this time. On a managed cluster, look at etcd_request_duration_seconds or ask the provider.",
	detect: func(e *episode) []*hypothesis {
		return forEach(e.where(isRequest).where(mayWaitForStorage).runs(), e.blameStorage)
	},
}

func (e *episode) blameStorage(requests facts) *hypothesis {
	waits, freezes := requests.where(mostly(onStorage)), freezesIn(requests)
	froze := freezes.requests >= aPattern && atLeast(freezes.requests, half, len(requests))
	waited := len(waits) > 0 && atLeast(waits.total(), aThird, requests.total())
	if !froze && !waited {
		return nil
	}
	h := &hypothesis{basis: inferred, confidence: Medium, shownBy: requests, explains: e.where(isEtcdWork).with(e.where(isStatement)).during(requests),
		summary: "Requests waited for storage. Without etcd's log for this time the reason is open."}
	if freezes.instants > 0 {
		h.summary = "Storage froze: unrelated requests stopped, then all finished at once. Without etcd's log for this time the reason is open."
	}
	if len(waits) > 0 {
		h.cite(waits.worst(), words.Percent(requests.timeOn(onStorage), requests.total())+" of the requests' time was spent waiting for storage")
	}
	h.citeFreezes(requests)
	if e.cluster.usual.hasEtcdLog {
		h.cite(nil, "the etcd logs given do not cover this time for every member, or would not have logged it")
	}
	return h
}
