package diagnosis

import (
	"fmt"
	"slices"

	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/words"
)

// CauseLargeList is lists that are large, or many at once. The culprit is their client.
const CauseLargeList Cause = "large-list"

const (
	manyObjects = 1000
	manyBytes   = 5 << 20
	// A count alone does not give the size, but someObjects that take slowToSend must be big.
	someObjects, slowToSend = 100, 250 * millisecond
	// aStorm is how many lists must be under way at once.
	aStorm = 5
	// The shares of the slow requests' time that large lists, a storm, and lists of unknown size must have.
	shareOfLarge, shareOfStorm, shareOfUnsized = 0.3, 0.6, 0.9
	// shareOfOneClient is the part of the lists of unknown size that one client must have sent.
	shareOfOneClient = 0.8
)

var largeList = detector{
	cause:  CauseLargeList,
	title:  "Expensive lists",
	advice: "Have the client page its lists with limit, select by label or field, or use an informer. A FlowSchema can cap it meanwhile.",
	detect: func(e *episode) []*hypothesis {
		// What a queued request asked for has cost nothing, and nor has one that the cache turned away.
		lists := e.where(isRequest).where(isList).without(e.queued()).without(e.where(failedWith(failure.CacheNotReady)))
		return append(forEach(lists.runs(), e.blameLists), forEach(e.where(isCall).where(isLarge).runs(), e.blameRanges)...)
	},
}

// isLarge reports a response that takes real time to read, encode and send.
func isLarge(f *fact) bool {
	isSlowToSend := f.size == 0 && f.count >= someObjects && f.time[onResponse] >= slowToSend
	isBig := f.count >= manyObjects || f.size >= manyBytes
	return f.list && (isBig || isSlowToSend)
}

func (e *episode) blameLists(lists facts) *hypothesis {
	meanwhile := e.during(lists)
	requests := meanwhile.where(isRequest).without(meanwhile.where(mostly(onWebhook)))
	if areVictims(lists, meanwhile) {
		return nil
	}
	h := &hypothesis{basis: measured, confidence: ConfidenceHigh, shownBy: lists, explains: meanwhile.where(mayWaitForStorage).heldUpBy(lists)}
	client, large := lists.tally(byClient).first(), lists.where(isLarge)
	largeDominate := atLeast(large.total(), shareOfLarge, requests.total()) || atLeast(large.covered(), mostOf, requests.covered())
	oneClientDominates := atLeast(lists.total(), shareOfStorm, requests.total()) && atLeast(client.Count, half, len(lists))
	var what string
	switch atOnce := mostAtOnce(lists); {
	case len(large) > 0 && largeDominate:
		what = "Large lists"
		h.cite(large.worst(), "a list of "+describeSize(large.worst())+": "+large.worst().object)
	case atOnce >= aStorm && oneClientDominates:
		what = "Many lists at once"
		h.cite(lists.worst(), fmt.Sprintf("up to %d lists were under way at once, though none need be large", atOnce))
	case atLeast(lists.total(), shareOfUnsized, requests.total()) && atLeast(client.Count, shareOfOneClient, len(lists)) && lookExpensive(lists):
		what, h.confidence = "Unpaginated lists", ConfidenceMedium
		h.cite(lists.worst(), "only lists were slow, such as "+lists.worst().object+"; their size was not logged")
	default:
		return nil
	}
	if client.Name != "" {
		what += " from " + client.Name
		h.cite(nil, fmt.Sprintf("%s sent %d of the %s; %s had no limit",
			client.Name, client.Count, words.Count(len(requests), "slow request"), words.Count(len(lists.where(isUnpaginated)), "list")))
	}
	h.culprit, h.summary = client.Name, what+" took the time."
	return h
}

func isUnpaginated(f *fact) bool { return f.unpaginated }

// areVictims reports lists that waited for raft, or were released together with everything else.
func areVictims(lists, meanwhile facts) bool {
	ranges := meanwhile.where(isEtcdWork).where(isList)
	raft := ranges.timeOn(onRaft)
	behindRaft := raft > ranges.timeOn(onRangeRead, onCompute, onBackend) && atLeast(raft, half, lists.total())
	return behindRaft || atLeast(freezesIn(meanwhile.where(isRequest)).lists, mostOf, len(lists))
}

// lookExpensive judges lists whose size was not logged. One that is slow only to send may as well have a slow reader.
func lookExpensive(lists facts) bool {
	waitedForReader := lists.where(func(f *fact) bool { return f.slowReader })
	if len(lists.where(isUnpaginated))*2 <= len(lists) || atLeast(waitedForReader.total(), half, lists.total()) {
		return false
	}
	total, sending := lists.total(), lists.timeOn(onResponse)
	slowToBuild := atLeast(lists.timeOn(onListing), half, total)
	slowToSendUnsized := atLeast(sending, aQuarter, total) && lists.worst().size+lists.worst().count == 0
	repeatedlySlow := len(lists) >= aPattern && !atLeast(sending, half, total)
	return slowToBuild || slowToSendUnsized || repeatedlySlow
}

func mostAtOnce(fs facts) (most int) {
	var ends []int64 // of those under way, sorted
	for _, f := range fs {
		over, _ := slices.BinarySearch(ends, f.start+1)
		ends = ends[over:]
		at, _ := slices.BinarySearch(ends, f.end)
		ends = slices.Insert(ends, at, f.end)
		most = max(most, len(ends))
	}
	return most
}

// blameRanges serves when only etcd's log shows the lists.
func (e *episode) blameRanges(ranges facts) *hypothesis {
	meanwhile := e.during(ranges)
	hasRequests := len(meanwhile.where(isRequest).where(isList)) > 0
	if hasRequests || !atLeast(ranges.total(), aThird, meanwhile.where(isCall).total()) || atLeast(ranges.timeOn(onRaft), half, ranges.total()) {
		return nil
	}
	h := &hypothesis{basis: measured, confidence: ConfidenceMedium, shownBy: ranges, explains: e.heldUpByEtcd(ranges),
		summary: "etcd spent its time reading large ranges.",
		advice:  "etcd's log does not name the client. The API server's log or the audit log for this time does."}
	h.cite(ranges.worst(), "a range of "+describeSize(ranges.worst())+": "+ranges.worst().object)
	return h
}

func describeSize(f *fact) string {
	switch {
	case f.size == 0:
		return words.Count(f.count, "object")
	case f.count == 0:
		return words.Bytes(f.size)
	}
	return words.Count(f.count, "object") + " and " + words.Bytes(f.size)
}
