package detect

import (
	"fmt"
	"slices"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

const listAdvice = "Have the client page its lists with limit, select by label or field, or use an informer."

var largeList = detector{
	title:  "Expensive lists",
	advice: listAdvice,
	detect: func(e *Episode) []*hypothesis {
		return slices.Concat(
			offer(LargeList, e.costlyLists(), e.blameLists),
			offer(LargeList, e.Where(fact.IsCall).Where(isLarge), e.blameRanges))
	},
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
		h.Advice = listAdvice + howToCap(client.Name)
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
