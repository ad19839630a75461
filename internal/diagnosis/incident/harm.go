package incident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/detect"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// Harm is what an incident did to requests.
type Harm struct {
	// Requests and EtcdCalls count the slow ones. AllRequests counts all in its time, if a log has them.
	Requests, EtcdCalls, AllRequests int
	// WorstRequest and WorstCall are the longest of those.
	WorstRequest, WorstCall int64
	// Unanswered counts those of Requests that never got an answer.
	Unanswered int
	// Failures failed slowly, Refusals at once, and Timeouts left only a line.
	Failures, Refusals, Timeouts, FailedCalls Harmed
	// Renewals are the lease renewals that failed or were dangerously late.
	Renewals Harmed
	// ByClient and ByResource count the failed requests.
	ByClient, ByResource bounded.Tally
	// byKind counts the slow and the failed requests, by [fact.ByKind].
	byKind bounded.Tally
}

// Harmed counts requests, and describes the longest.
type Harmed struct {
	Count   int
	longest int64
	example string
}

func harmTo(all fact.List) (h Harm) {
	requests := all.Where(fact.IsWholeRequest)
	h.Requests, h.EtcdCalls = len(requests), len(all.Where(isSlowCall))
	h.WorstRequest, h.WorstCall = requests.Longest(), all.Where(isSlowCall).Longest()
	h.Unanswered = len(requests.Where(fact.IsUnfinished))
	h.Timeouts.Count = all.Where(fact.IsTimeout).Times()
	if refused := all.Where(fact.IsRefusal); len(refused) > 0 {
		reason := func(f *fact.Fact) string { return cmp.Or(f.Message, fact.DescribeStatus(f.Status)) }
		h.Refusals = Harmed{refused.Times(), 0, refused.Tally(reason).Commonest().Name}
	}
	if calls := all.Where(fact.IsCall).Where(fact.HasFailed); len(calls) > 0 {
		h.FailedCalls = Harmed{len(calls), calls.Longest(), calls.Worst().Message}
	}
	if failed := requests.Where(fact.HasFailed); len(failed) > 0 {
		worst := failed.Worst()
		h.Failures = Harmed{len(failed), worst.Duration(), fmt.Sprintf("the longest %s (%s)", outcome(worst), worst.Message)}
	}
	renewals := requests.Where(func(f *fact.Fact) bool { return f.RenewsLease && (f.Failed || f.Duration() >= kube.RenewalTimeout) })
	if worst := renewals.Worst(); worst != nil {
		h.Renewals = Harmed{len(renewals), worst.Duration(), fmt.Sprintf("one from %s %s", worst.Client, outcome(worst))}
	}
	h.byKind = *all.Where(fact.Either(fact.IsWholeRequest, fact.IsRefusal)).Tally(fact.ByKind)
	failed := all.Where(fact.IsFailedRequest)
	h.ByClient, h.ByResource = *failed.Tally(fact.ByClient), *failed.Tally(fact.ByResource)
	return h
}

// Failed counts the failed requests.
func (h *Harm) Failed() int { return h.Failures.Count + h.Refusals.Count + h.Timeouts.Count }

func (h *Harm) add(other *Harm) {
	h.Requests, h.EtcdCalls, h.AllRequests = h.Requests+other.Requests, h.EtcdCalls+other.EtcdCalls, h.AllRequests+other.AllRequests
	h.Unanswered += other.Unanswered
	h.WorstRequest, h.WorstCall = max(h.WorstRequest, other.WorstRequest), max(h.WorstCall, other.WorstCall)
	h.Failures.add(other.Failures)
	h.Refusals.add(other.Refusals)
	h.Timeouts.add(other.Timeouts)
	h.FailedCalls.add(other.FailedCalls)
	h.Renewals.add(other.Renewals)
	h.byKind.AddAll(&other.byKind)
	h.ByClient.AddAll(&other.ByClient)
	h.ByResource.AddAll(&other.ByResource)
}

func (h *Harmed) add(other Harmed) {
	count := h.Count + other.Count
	if h.Count == 0 || other.longest > h.longest {
		*h = other
	}
	h.Count = count
}

// isSerious reports harm that no client's retry hides.
func (h *Harm) isSerious() bool { return h.Failures.Count+h.Renewals.Count > 0 }

// HealthyShare is the part of all requests that a healthy API server does not fail, by Kubernetes' own objective for availability.
const HealthyShare = 0.99

// hasManyRefusals lets quick failures pass that are a trickle in a busy cluster, since clients retry them.
func (h *Harm) hasManyRefusals(lasted int64) bool {
	quick := h.Refusals.Count + h.Timeouts.Count
	isTrickle := int64(quick) < lasted/fact.Second && fact.AtLeast(h.AllRequests-quick, HealthyShare, h.AllRequests)
	return quick >= detect.ManyRefusals && !isTrickle
}

// Effects words the harm.
func (h *Harm) Effects() (all []Effect) {
	say := func(kind catalog.EffectKind, count int, text string) {
		if count > 0 {
			all = append(all, Effect{Kind: kind, Count: count, Text: text})
		}
	}
	requests := func(some Harmed) string { return words.Count(some.Count, "request") }
	say(catalog.FailedRequests, h.Failures.Count, requests(h.Failures)+" failed; "+h.Failures.example)
	say(catalog.FailedRequests, h.Refusals.Count, requests(h.Refusals)+" failed immediately ("+h.Refusals.example+")")
	say(catalog.FailedRequests, h.Timeouts.Count, requests(h.Timeouts)+" timed out or lost their client, by the API server's log")
	say(catalog.FailedCalls, h.FailedCalls.Count, words.Count(h.FailedCalls.Count, "etcd call")+" failed ("+strings.TrimPrefix(h.FailedCalls.example, "failed; ")+")")
	say(catalog.LateRenewals, h.Renewals.Count,
		words.Count(h.Renewals.Count, "lease renewal")+" failed or took long enough to lose a leader election; "+h.Renewals.example)
	return all
}

// outcome words how a request ended. A deadline says how long the client waited, not how slow the work was.
func outcome(f *fact.Fact) string {
	// apiDeadline is how long the API server gives a request.
	const apiDeadline = fact.Minute
	took := words.Duration(f.Duration())
	switch {
	case f.Unfinished:
		return "had no answer after " + took
	case f.Kind == fact.Request && max(f.Duration()-apiDeadline, apiDeadline-f.Duration()) < arbiter.Simultaneous:
		return "ran into the API server's deadline of " + words.Duration(apiDeadline)
	case !f.Failed:
		return "took " + took
	case f.GaveUp():
		return "gave up after " + took
	}
	return "failed after " + took
}

// countTimeoutsOnce drops the lines that tell of a failed request for the second time.
//
// One request that runs out of time can leave a span or an audit event, a line "timeout or abort while
// handling", and a line "Post-timeout activity". The last has no id, so they are matched by resource and time.
func countTimeoutsOnce(facts fact.List) fact.List {
	if !facts.Has(fact.IsTimeout) {
		return facts
	}
	left := map[*fact.Fact]int64{}
	for _, same := range facts.Where(fact.IsFailedRequest).By(fact.ByResource) {
		requests := same.Where(fact.Not(fact.IsTimeout))
		gaveUp := same.Where(fact.IsSignal(evidence.RequestTimedOut))
		match(gaveUp, requests.Where(fact.IsRefusal), left) // the converter has put the others on their spans
		match(same.Where(fact.IsSignal(evidence.RequestAbandoned)), requests.With(gaveUp), left)
	}
	var kept fact.List
	for _, f := range facts {
		switch times, isMatched := left[f]; {
		case !isMatched:
			kept = append(kept, f)
		case times > 0:
			rest := *f
			rest.Times = times
			kept = append(kept, &rest)
		}
	}
	return kept
}

// match pairs lines with the failures that ended just before them. left gets how many of each line's requests are its alone.
func match(lines, failures fact.List, left map[*fact.Fact]int64) {
	// A handler may go on for this long after its request has ended.
	const handlerLag = 10 * fact.Second
	failures = slices.SortedStableFunc(slices.Values(failures), func(a, b *fact.Fact) int { return cmp.Compare(a.End, b.End) })
	unused := make([]int64, len(failures))
	for i, f := range failures {
		unused[i] = f.Times
		if times, isMatched := left[f]; isMatched {
			unused[i] = times
		}
	}
	next := 0
	for _, line := range lines {
		times := line.Times
		for ; times > 0 && next < len(failures) && failures[next].End <= line.End+fact.Second; next++ {
			if failures[next].End < line.End-handlerLag {
				continue
			}
			used := min(times, unused[next])
			times, unused[next] = times-used, unused[next]-used
			if unused[next] > 0 {
				break
			}
		}
		left[line] = times
	}
}
