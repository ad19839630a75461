package detect

import (
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var watchCache = detector{
	title: "Watch cache behind",
	advice: "Look in the API server's log for why the cache of this resource was rebuilt. " +
		"If only one client's requests wait, it may be asking for a resourceVersion from another cluster or from before a restore.",
	detect: func(e *Episode) []*hypothesis {
		return offer(WatchCache, e.Where(fact.Either(waitedForCache, fact.IsSignal(evidence.CacheFailed))), blameCache)
	},
}

func blameCache(run list) *hypothesis {
	lines, waits := run.Where(fact.Is(fact.Signal)), run.Where(fact.IsRequest)
	h := measured(high, "The API server's watch cache was behind etcd, or was being filled again.")
	h.Culprit = names(run, fact.ByResource)
	// A cache that is being filled turns requests away by design, and their clients try again.
	switch {
	case run.Lasted() >= persistent && run.Times() >= repeatedFailures:
		h.Urgency = arbiter.Urgent
	case len(waits) == 0:
		h.Urgency = arbiter.Harmless
	}
	h.CiteLines(lines, "the cache had to be filled again")
	h.CiteLines(waits, "a request waited for the cache to reach its resourceVersion, and read nothing")
	h.CiteLines(run.Where(fact.IsRefusal), "a request was turned away")
	return h
}
