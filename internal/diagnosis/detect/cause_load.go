package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

func (e *Episode) detectLoad() {
	e.offer(catalog.LargeList, e.costlyLists(), e.blameLists)
	e.offer(catalog.LargeList, e.requests().With(e.Where(wasRefusedByQueue)), e.blameStreamedLists)
	e.offer(catalog.LargeList, e.Where(fact.IsCall).Where(isLarge), e.blameRanges)

	e.offerBy(catalog.WriteConflict, func(f *fact.Fact) string { return f.Object }, e.Where(fact.IsSignal(catalog.Conflicted)), blameConflicts)

	e.offerByMetric(catalog.Queueing, evidence.MetricQueueTime, queueingSummary, func(h *hypothesis, _ *cluster.Reading) {
		e.blameFiller(h, h.ShownBy)
	})
	e.offer(catalog.Queueing, e.queued(), e.blameQueue)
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
	return lists.Where(func(f *fact.Fact) bool { return !isQueued[f] && !didNoWork(f) && !f.IsByName })
}

func (e *Episode) blameLists(lists list) *hypothesis {
	// The less that is known of the lists' size, the more of the slow time they must have.
	const shareOfLarge, shareOfStorm, shareOfUnsized = 0.3, 0.6, fact.NearlyAll
	meanwhile := e.During(lists)
	if areVictims(lists, meanwhile) || !lists.Has(isLarge) && beganInEtcd(lists, e.Around(lists)) {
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
		own := lists.Where(func(f *fact.Fact) bool { return f.Client == client.Name })
		h.Client, h.Advice = client.Name, adviceOnLists(own)+howToCap(client.Name)
		h.Cite(nil, fmt.Sprintf("%s sent %s of the %s; %s of its lists were not paged",
			client.Name, words.Number(len(own)), words.Count(len(requests), "slow request"), words.Number(len(own.Where(isUnpaginated)))))
	}
	h.Summary += " took the time."
	return h
}

func isUnpaginated(f *fact.Fact) bool { return f.Unpaginated }

// relistAdvice is for a client that has an informer already, so that paging cannot help.
const relistAdvice = "Find out why it lists again so often, as after restarts or broken watches. Have it select by label or field, or ask for metadata only."

func adviceOnLists(own list) string {
	are := func(test fact.Test) bool { return fact.AtLeast(len(own.Where(test)), fact.Half, len(own)) }
	switch {
	case are(func(f *fact.Fact) bool { return f.Verb == "watch" }):
		return relistAdvice
	case are(func(f *fact.Fact) bool { return f.IsCached }):
		return "The client lists at resourceVersion=0, as an informer does, and the watch cache then ignores its limit. " + relistAdvice
	case are(isUnpaginated):
		return catalog.LargeList.Row().Advice
	}
	return "The client pages its lists already. Have it list less often, select by label or field, or use an informer."
}

// blameStreamedLists takes the requests that were slow meanwhile. A streamed list is a watch, so its own time is not logged.
func (e *Episode) blameStreamedLists(slow list) *hypothesis {
	// storm is more informers for one resource than a client's replicas have, unless it runs on every node or is stuck in a loop.
	const storm = 4 * crowd
	var streams bounded.Tally
	e.Traffic.Each(slow.Start()-fact.Calm, slow.End(), func(_ string, s fact.Sent) {
		if s.IsStreamedList {
			streams.Add(s.Client+" "+s.Resource, s.Count, 0)
		}
	})
	most := streams.Commonest()
	cameBefore := e.Traffic.ByClient(slow.Start()-fact.Calm, slow.Start()+fact.Second, func(s *fact.Sender) bool { return s.IsStreamedList }).Count > 0
	if most.Count < storm || !cameBefore || beganInEtcd(slow, e.Around(slow)) {
		return nil
	}
	client, resource, _ := strings.Cut(most.Name, " ")
	h := measured(medium, "A storm of streamed lists of "+resource+" from "+cmp.Or(client, "one client")+" began as other requests slowed.")
	h.Culprit, h.Client, h.HasOwnReason, h.Advice = client, client, true, relistAdvice+howToCap(client)
	h.Cite(slow.Worst(), fmt.Sprintf("it opened %s with sendInitialEvents=true, each of which is sent every object", words.Count(most.Count, "watch")))
	return h
}

// beganInEtcd reports requests that were slow only once etcd's other work was, for most of their time.
func beganInEtcd(requests, meanwhile list) bool {
	others := meanwhile.Where(fact.Either(fact.IsEtcdWork, fact.IsSync, fact.IsLateBeat)).Where(fact.Not(fact.IsList))
	return len(others) > 0 && others.Start() <= requests.Start()+arbiter.Simultaneous && fact.AtLeast(others.Covered(), fact.Half, requests.Covered())
}

func blameConflicts(run list) *hypothesis {
	// A rollout gives its Deployment some dozens of conflicts within seconds. A fight has more, and at least one a second for longer.
	const manyConflicts, shortestFight = 60, 10 * fact.Second
	if run.Times() < manyConflicts || run.Lasted() < shortestFight || int64(run.Times()) < run.Lasted()/fact.Second {
		return nil
	}
	first := run[0]
	h := measured(high, "Writes to "+first.Resource+" "+first.Subject+" kept getting 409, because another write had come first.")
	h.Culprit, h.Urgency, h.Signs, h.SignName = first.Resource+" "+first.Subject, arbiter.Urgent, run, "conflict"
	if first.Resource == "resourcequotas" {
		h.Title, h.Culprit = "A contended ResourceQuota", first.Subject
		h.Summary = "Each creation in the namespace " + first.Subject + " must update its ResourceQuota, and those updates kept conflicting."
		h.Advice = "Have the client create objects more slowly, or over several namespaces. Ask the quota's owner before you narrow what it counts."
	}
	clients := run.By(fact.ByClient)
	slices.SortStableFunc(clients, func(a, b list) int { return b.Times() - a.Times() })
	for _, own := range clients[:min(len(clients), mostNames)] {
		who := strings.TrimSuffix(cmp.Or(own[0].Client, "a client")+", as "+own[0].User, ", as ")
		h.Cite(own[0], words.Count(own.Times(), "write")+" conflicted from "+who)
	}
	return h
}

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
		h.Client, h.Advice = h.Culprit, "Find out why this client sends so much."+howToCap(h.Culprit)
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
