package detect

import (
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var storage = detector{
	title:    "Slow or failing storage",
	isInside: true,
	detect: func(e *Episode) []*hypothesis {
		isError := func(f *fact.Fact) bool {
			return f.Signal == evidence.StorageFailed || f.Kind == fact.Refusal && f.Failure.ShowsSickStorage()
		}
		return slices.Concat(
			offer(Storage, e.requests().Where(fact.MayWaitForStorage), e.blameStorage),
			offer(Storage, e.Where(isError), e.blameErrors))
	},
}

func (e *Episode) blameStorage(requests list) *hypothesis {
	// Two requests can end together by chance.
	const fewestFrozen = 3
	waits, freezes := requests.Where(fact.Mostly(fact.OnStorage)), freezesIn(requests)
	froze := freezes.requests >= fewestFrozen && fact.AtLeast(freezes.requests, fact.Half, len(requests))
	waited := len(waits) > 0 && fact.AtLeast(waits.Total(), fact.AThird, requests.Total())
	if !froze && !waited {
		return nil
	}
	h := inferred(medium, "Requests waited for storage. These logs do not show why.")
	h.Explains, h.Advice = e.During(requests).Where(fact.Either(fact.IsEtcdWork, fact.IsStatement)), e.storageAdvice()
	switch {
	case !waited:
		h.Confidence = low
		h.Summary = "Something froze: unrelated requests stopped, then all finished at once. " +
			"Storage is the usual reason, but the API server may have been paused."
	case freezes.instants > 0:
		h.Summary = "Storage froze: unrelated requests stopped, then all finished at once. These logs do not show why."
	}
	if len(waits) > 0 {
		h.Cite(waits.Worst(), words.Percent(requests.TimeOn(fact.OnStorage), requests.Total())+" of the requests' time was spent waiting for storage")
	}
	citeFreezes(h, requests)
	if server := e.loneServer(requests); server != "" {
		h.Cite(nil, "only the API server "+server+" was slow, so look at its own path to etcd, and the member that it uses")
	}
	if e.Logs.ShowsStorage {
		h.Cite(nil, "etcd's logs do not account for it: they miss this time or a member, or would not have logged it")
	}
	return h
}

func (e *Episode) blameErrors(errors list) *hypothesis {
	h := inferred(medium, "Calls to storage failed. These logs do not show why.")
	h.Advice = e.storageAdvice()
	// One change of leader fails whatever was under way, and the clients retry.
	h.UrgentIf(errors.Times() > 1 && errors.Has(fact.Not(fact.FailedWith(failure.LeaderChanged))))
	h.CiteLines(errors, "a call was reported as failed")
	return h
}

func (e *Episode) storageAdvice() string {
	if e.Logs.HasKine {
		return "kine logs only statements of a second or more, and on SQLite not all of those. Check the datastore's disk or server, and kine_sql_time_seconds."
	}
	if e.lacksEtcdLog() {
		return "Run hindspan again with the log of every etcd member for this time. On a managed cluster, ask the provider."
	}
	return "Check etcd_request_duration_seconds on the API server, and the CPU and the disk of the control plane's hosts at this time."
}
