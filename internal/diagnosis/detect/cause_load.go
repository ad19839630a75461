package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

func (e *Episode) detectLargeList() []*hypothesis {
	return slices.Concat(
		offer(e.costlyLists(), e.blameLists),
		offer(e.Where(fact.IsCall).Where(isLarge), e.blameRanges))
}

// costlyLists leaves out the lists that have cost nothing, since they were queued, forwarded or turned away.
func (e *Episode) costlyLists() list {
	lists := e.requests().Where(fact.IsList)
	if len(lists) == 0 {
		return nil
	}
	isQueued := map[*fact.Fact]bool{}
	for _, f := range e.queued() {
		isQueued[f] = true
	}
	didNoWork := fact.Either(waitedForCache, wasTurnedAwayByAggregator, fact.Mostly(fact.OnAggregatedAPI))
	return lists.Where(func(f *fact.Fact) bool { return !isQueued[f] && !didNoWork(f) })
}

func (e *Episode) blameLists(lists list) *hypothesis {
	// The less that is known of the lists' size, the more of the slow time they must have.
	const shareOfLarge, shareOfStorm, shareOfUnsized = 0.3, 0.6, fact.NearlyAll
	meanwhile := e.During(lists)
	if areVictims(lists, meanwhile) {
		return nil
	}
	requests := meanwhile.Where(fact.IsRequest).Where(fact.Not(fact.Mostly(fact.OnWebhook)))
	senders := lists.Tally(fact.ByClient)
	client, large := senders.Heaviest(), lists.Where(isLarge)
	dominate := func(some list, share float64) bool { return fact.AtLeast(some.Total(), share, requests.Total()) }
	isFromOneClient := func(share float64) bool { return fact.AtLeast(client.Count, share, senders.Count) }

	h := measured(high, "")
	h.Culprit, h.Explains = client.Name, meanwhile.Where(fact.MayWaitForStorage).HeldUpBy(lists)
	switch atOnce := lists.MostAtOnce(); {
	case len(large) > 0 && (dominate(large, shareOfLarge) || fact.AtLeast(large.Covered(), fact.Most, requests.Covered())):
		h.Summary = "Large lists"
		h.Cite(large.Worst(), "a list of "+describeSize(large.Worst())+": "+large.Worst().Object)
	case atOnce >= crowd && dominate(lists, shareOfStorm) && isFromOneClient(fact.Half):
		h.Summary = "Many lists at once"
		h.Cite(lists.Worst(), fmt.Sprintf("up to %d lists were under way at once, such as %s", atOnce, lists.Worst().Object))
	case dominate(lists, shareOfUnsized) && client.Name != "" && isFromOneClient(fact.Most) && lookExpensive(lists):
		h.Summary, h.Confidence = "Unpaginated lists", medium
		h.Cite(lists.Worst(), "only lists were slow, such as "+lists.Worst().Object+"; their size was not logged")
	default:
		return nil
	}
	if client.Name != "" {
		h.Summary += " from " + client.Name
		h.Advice = catalog.ListAdvice + howToCap(client.Name)
		h.Cite(nil, fmt.Sprintf("%s sent %d of the %s; %s had no limit",
			client.Name, client.Count, words.Count(len(requests), "slow request"), words.Count(len(lists.Where(isUnpaginated)), "list")))
	}
	h.Summary += " took the time."
	return h
}

func isUnpaginated(f *fact.Fact) bool { return f.Unpaginated }

// areVictims reports lists that waited for raft, or were released together with everything else.
func areVictims(lists, meanwhile list) bool {
	ranges := meanwhile.Where(fact.IsEtcdWork).Where(fact.IsList)
	raft := ranges.TimeOn(fact.OnRaft)
	wereBehindRaft := raft > ranges.TimeOn(fact.OnRangeRead, fact.OnCompute, fact.OnBackend) && fact.AtLeast(raft, fact.Half, lists.Total())
	return wereBehindRaft || fact.AtLeast(freezesIn(meanwhile.Where(fact.IsRequest)).lists, fact.Most, len(lists))
}

// lookExpensive judges lists whose size was not logged. One that is slow only to send may as well have a slow reader.
func lookExpensive(lists list) bool {
	// With only one or two slow lists, there may just have been no other request at the time.
	const fewestRepeats = 3
	total, sending := lists.Total(), lists.TimeOn(fact.OnResponse)
	waitedForReader := lists.Where(func(f *fact.Fact) bool { return f.SlowReader })
	areMostlyPaged := fact.AtLeast(len(lists.Where(fact.Not(isUnpaginated))), fact.Half, len(lists))
	if areMostlyPaged || fact.AtLeast(waitedForReader.Total(), fact.Half, total) {
		return false
	}
	wereSlowToBuild := fact.AtLeast(lists.TimeOn(fact.OnListing), fact.Half, total)
	wereSlowToSend := fact.AtLeast(sending, fact.AThird, total) && lists.Worst().Size+lists.Worst().Count == 0
	return wereSlowToBuild || wereSlowToSend || len(lists) >= fewestRepeats && !fact.AtLeast(sending, fact.Half, total)
}

// blameRanges serves when only etcd's log shows the lists.
func (e *Episode) blameRanges(ranges list) *hypothesis {
	meanwhile := e.During(ranges)
	dominate := fact.AtLeast(ranges.Total(), fact.AThird, meanwhile.Where(fact.IsCall).Total())
	waitedForRaft := fact.AtLeast(ranges.TimeOn(fact.OnRaft), fact.Half, ranges.Total())
	if meanwhile.Where(fact.IsRequest).Has(fact.IsList) || !dominate || waitedForRaft {
		return nil
	}
	h := measured(medium, "etcd spent its time reading large ranges.")
	h.Explains = e.heldUpByEtcd(ranges)
	if !e.Logs.Has(attr.APIServer, true) {
		h.Advice = "etcd's log does not name the client. Run hindspan again with the audit log for this time, which does."
	}
	h.Cite(ranges.Worst(), "a range of "+describeSize(ranges.Worst())+": "+ranges.Worst().Object)
	return h
}

func describeSize(f *fact.Fact) string {
	switch {
	case f.Size == 0:
		return words.Count(f.Count, "object")
	case f.Count == 0:
		return words.Bytes(f.Size)
	}
	return words.Count(f.Count, "object") + " and " + words.Bytes(f.Size)
}

const queueingSummary = "Requests were queued or refused by API priority and fairness."

func (e *Episode) detectQueueing() []*hypothesis {
	byMetric := e.offerByMetric(evidence.MetricQueueTime, queueingSummary, func(h *hypothesis, _ *cluster.Reading) {
		e.blameFiller(h, h.ShownBy)
	})
	return slices.Concat(byMetric, offer(e.queued(), e.blameQueue))
}

func (e *Episode) blameQueue(run list) *hypothesis {
	refusals, waits := run.Where(wasRefusedByQueue), run.Where(isQueued)
	h := measured(high, queueingSummary)
	if level := e.priorityLevel(run); level != "" {
		h.Summary = strings.TrimSuffix(queueingSummary, ".") + ", at the priority level " + level + "."
	}
	e.blameFiller(h, run)
	waited := waits.TimeOn(fact.OnQueue, fact.BeforeHandler)
	if len(waits) > 0 {
		h.Cite(waits.Worst(), words.Percent(waited, waits.Total())+" of the requests' time passed before their handlers began")
	}
	h.CiteLines(refusals, "the API server answered "+cmp.Or(names(refusals, fact.ByClient), "a client")+" with a 429")
	switch {
	case len(waits) > 0 && fact.AtLeast(waits.TimeOn(fact.OnQueue), fact.Half, waited):
	case len(refusals) > 0:
		h.Confidence = medium
		h.Cite(nil, "a 429 with no other reason comes from priority and fairness, or from the limit on requests in flight")
	default:
		h.Confidence = low
		h.Summary = "Requests waited before being served: most likely in priority and fairness, or else in authentication or authorization."
	}
	return h
}

// priorityLevel asks the request lines, and then the dumps. The audit log does not have it.
func (e *Episode) priorityLevel(run list) string {
	if level := run.Tally(func(f *fact.Fact) string { return f.PriorityLevel }).Commonest().Name; level != "" {
		return level
	}
	suspects := canHold(e.Metrics.Of(evidence.MetricQueueTime), run, run.TimeOn(fact.OnQueue))
	if refused := int64(run.Where(wasRefusedByQueue).Times()); refused > 0 {
		suspects = e.Metrics.Of(evidence.MetricQueueRefusals).Where(func(r *cluster.Reading) bool { return fact.AtLeast(r.Count, fact.Half, refused) })
	}
	if suspect := soleSuspect(suspects); suspect != nil {
		return suspect.Subject
	}
	return ""
}

// blameFiller names the client whose rate rose. Where the rates before are known and none did, it is the serving that slowed.
func (e *Episode) blameFiller(h *hypothesis, run list) {
	h.Culprit = e.Traffic.Riser(run, cluster.Any).Client
	h.HasOwnReason = h.Culprit != ""
	if !h.HasOwnReason && !e.Traffic.KnowsBefore(run.Start()) {
		h.Culprit = busiestWaiter(run)
	}
	if h.Culprit != "" {
		h.Advice = "Find out why this client sends so much." + howToCap(h.Culprit)
	}
}

// busiestWaiter returns a client that had most of what waited, and much of it at once, or "".
func busiestWaiter(run list) string {
	for _, own := range run.By(fact.ByClient) {
		isMany := own.Where(fact.IsRequest).MostAtOnce() >= crowd || own.Where(wasRefusedByQueue).Times() >= ManyRefusals
		if isMany && fact.AtLeast(own.Times(), fact.Most, run.Times()) {
			return own[0].Client
		}
	}
	return ""
}
