package detect

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// judgeFilter serves the filters before a request's handler that can call a webhook.
func judgeFilter(run list, name string, kind fact.Spent) *hypothesis {
	requests, failures := run.Where(fact.IsRequest), run.Where(fact.Is(fact.Signal))
	h := measured(high, "Requests waited for "+name+", before any handler or storage.")
	h.Culprit = names(failures, fact.BySubject)
	if len(requests) == 0 {
		h.Summary = "Calls to the " + name + " webhook or provider failed."
	}
	h.UrgentIf(failures.Times() >= repeatedFailures)
	h.CiteShare(requests, kind, "in "+name)
	h.CiteLines(failures, "a call to it failed")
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
	return f.List && !f.IsByName && (f.Count >= manyObjects || f.Size >= manyBytes || isSlowToSend)
}

// freezes counts requests that began at different times but ended in the same
// instant. They all waited for one thing, and none of them was its cause.
type freezes struct{ instants, requests, lists, biggest int }

// instant is how close together the ends of such requests are. It is what an API server needs to answer a backlog of some dozens.
const instant = 30 * fact.Millisecond

func freezesIn(requests list) (found freezes) {
	rest := requests.Where(fact.MayWaitForStorage)
	slices.SortFunc(rest, func(a, b *fact.Fact) int { return cmp.Compare(a.Released, b.Released) })
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && rest[n].Released-rest[0].Released <= instant {
			n++
		}
		if together := rest[:n]; isFreeze(together) {
			found.instants++
			found.requests += n
			found.lists += len(together.Where(fact.IsList))
			found.biggest = max(found.biggest, n)
		}
		rest = rest[n:]
	}
	return found
}

func isFreeze(together list) bool {
	// Two lists can end together by chance.
	const fewestUnrelatedLists = 3
	byStart := func(a, b *fact.Fact) int { return cmp.Compare(a.Start, b.Start) }
	// Requests that began together and took equally long show only a steady delay.
	if slices.MaxFunc(together, byStart).Start-slices.MinFunc(together, byStart).Start <= 2*instant {
		return false
	}
	if together.Has(fact.Not(fact.IsList)) {
		return true
	}
	// Lists of one collection may simply share its read.
	areUnrelated := together.Has(func(f *fact.Fact) bool { return f.Object != together[0].Object })
	return areUnrelated && len(together) >= fewestUnrelatedLists
}

func citeFreezes(h *hypothesis, requests list) {
	if f := freezesIn(requests); f.instants > 0 {
		h.Cite(nil, fmt.Sprintf("%d of %d requests ended in the same instant as unrelated ones, up to %d at once, so they all waited for one thing",
			f.requests, len(requests), f.biggest))
	}
}

// apiServerSuspects are the histograms of the parts of a request that a log may leave unaccounted for.
var apiServerSuspects = []evidence.Metric{
	evidence.MetricQueueTime, evidence.MetricAuthenticationTime, evidence.MetricAuthorizationTime,
	evidence.MetricKMSTime, evidence.MetricWebhookTime, evidence.MetricAdmissionTime,
}

// canHold returns the readings that have enough slow time to be some requests'. A bucket gives only a bound, so half is enough.
func canHold(readings cluster.Readings, requests list, length int64) cluster.Readings {
	return readings.RunningAt(requests.Start()).SlowFor(length / 2)
}

// soleSuspect returns the first of some readings if they are all of one metric and subject, or else nil.
func soleSuspect(readings cluster.Readings) *cluster.Reading {
	isRival := func(r *cluster.Reading) bool {
		return r.Metric != readings[0].Metric || r.Subject != readings[0].Subject
	}
	if len(readings) == 0 || slices.ContainsFunc(readings, isRival) {
		return nil
	}
	return readings[0]
}

// offerByMetric offers the runs of requests whose time no log accounts for, where one metric, and no rival, is slow enough to.
// refine may be nil.
func (e *Episode) offerByMetric(cause catalog.Cause, metric evidence.Metric, summary string, refine func(*hypothesis, *cluster.Reading)) {
	// A dump has no date, so one or two requests could match it by chance.
	const fewestRequests = 3
	if len(e.Metrics.Of(metric)) == 0 {
		return
	}
	suspects := e.Metrics.Of(apiServerSuspects...).SlowFor(0)
	e.offer(cause, e.Where(fact.IsUnaccounted), func(run list) *hypothesis {
		suspect := soleSuspect(canHold(suspects, run, run.Total()))
		storageWasSlow := e.During(run).Has(fact.Either(fact.IsEtcdWork, fact.IsStatement, fact.Mostly(fact.OnStorage)))
		if suspect == nil || suspect.Metric != metric || storageWasSlow || len(run) < fewestRequests {
			return nil
		}
		h := inferred(medium, summary)
		h.ShownBy = run
		h.Cite(run.Worst(), "the logs do not say where these requests' time went, and only one of the API server's metrics is slow enough to hold it")
		e.citeReading(h, suspect)
		if refine != nil {
			refine(h, suspect)
		}
		return h
	})
}

// blameSubject makes the subject of a reading the culprit.
func blameSubject(h *hypothesis, r *cluster.Reading) { h.Culprit = r.Subject }

func (e *Episode) citeReading(h *hypothesis, r *cluster.Reading) {
	citation := e.Cite(r)
	citation.Text += "; metrics are totals, so they may be from another time"
	h.Evidence = append(h.Evidence, citation)
}
