package detect

import (
	"net/http"
	"slices"

	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// judgeFilter serves the filters before a request's handler that can call a webhook.
func judgeFilter(run list, name string, kind fact.Spent) *hypothesis {
	requests, failures := run.Where(fact.IsRequest), run.Where(fact.Is(fact.Signal))
	h := measured(high, "Requests waited for "+name+", before any handler or storage.")
	if len(requests) == 0 {
		h.Summary = "Calls to the " + name + " webhook failed."
	}
	h.UrgentIf(failures.Times() >= repeatedFailures)
	h.CiteShare(requests, kind, "in "+name)
	h.CiteLines(failures, "a call to its webhook failed")
	return h
}

var isQueued = fact.Mostly(fact.OnQueue, fact.BeforeHandler)

// wasRefusedByQueue reports a 429 that gives no other reason, as those of etcd and of the watch cache do.
func wasRefusedByQueue(f *fact.Fact) bool {
	hasNoOtherReason := f.Message == "" || f.Failure == failure.Other && f.Marks.Has(failure.QueueFull)
	return f.Kind == fact.Refusal && f.Status == http.StatusTooManyRequests && hasNoOtherReason
}

// queued returns what shows a queue. Before 1.31 no annotation does, but a queue that refuses some requests is full of the others.
func (e *Episode) queued() list {
	queued := e.Where(fact.Either(isQueued, wasRefusedByQueue))
	for _, refusals := range e.Where(wasRefusedByQueue).Runs() {
		isDense := int64(refusals.Times()) > refusals.Lasted()/fact.Second
		if refusals.Times() >= ManyRefusals && isDense {
			from, to := refusals.Start()-fact.Second, refusals.End()+fact.Second
			// One that went on long after the refusals was being served.
			wasInQueue := func(f *fact.Fact) bool {
				return fact.AtLeast(min(f.End, to)-max(f.Start, from), fact.Most, f.Duration())
			}
			queued = queued.With(e.Between(from, to).Where(fact.IsUnaccounted).Where(wasInQueue))
		}
	}
	return queued
}

// waitedForCache reports a request that the watch cache turned away. It read nothing, whatever it asked for.
func waitedForCache(f *fact.Fact) bool {
	// The cache waits this long for a version that it has not reached. A request line has no message to say so.
	const cacheWait = 3 * fact.Second
	isTimedSo := f.Duration() >= cacheWait && f.Duration() < cacheWait+arbiter.Simultaneous
	isBareTimeout := f.Read && f.Status == http.StatusGatewayTimeout && f.Failure == failure.Other
	return fact.FailedWith(failure.CacheNotReady)(f) || isBareTimeout && isTimedSo
}

// wasTurnedAwayByAggregator reports a 503 with no other reason, for a group that the API server does not serve by itself.
func wasTurnedAwayByAggregator(f *fact.Fact) bool {
	hasNoOtherReason := slices.Contains([]failure.Kind{failure.Other, failure.Unreachable, failure.Timeout}, f.Failure)
	return f.Status == http.StatusServiceUnavailable && !kube.IsBuiltInGroup(f.Group) && hasNoOtherReason
}

// isLarge reports a response that takes real time to read, encode and send.
func isLarge(f *fact.Fact) bool {
	const (
		// manyObjects is two of client-go's pages, and manyBytes what so many ordinary pods come to.
		manyObjects, manyBytes = 1000, 5 << 20
		// A count alone does not give the size, but someObjects that take slowToSend must be big.
		someObjects, slowToSend = 100, 250 * fact.Millisecond
	)
	isSlowToSend := f.Size == 0 && f.Count >= someObjects && f.Time[fact.OnResponse] >= slowToSend
	return f.List && (f.Count >= manyObjects || f.Size >= manyBytes || isSlowToSend)
}
