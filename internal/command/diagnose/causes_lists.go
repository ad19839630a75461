package diagnose

import (
	"fmt"

	"github.com/hindspan/hindspan/internal/base/words"
)

func (j *judgement) largeListRule() bool {
	const storm = 5
	lists, client := &j.lists, j.listClients.first()
	behindRaft := j.rangeTime[onRaft] > j.rangeTime[onRangeRead]+j.rangeTime[onCompute]+j.rangeTime[onBackend] && j.rangeTime[onRaft]*2 > lists.total
	if lists.count == 0 {
		return j.largeRangeRule()
	}
	if behindRaft || j.freezes.lists*10 >= lists.count*7 {
		return false // the lists are victims like the rest
	}
	mostly := lists.total*10 >= j.requests.total*6
	var what string
	confidence := High
	switch large := &j.largeLists; {
	case large.count > 0 && (large.total*10 >= j.requests.total*3 || large.covered*10 >= j.requests.covered*7):
		what = "Large lists"
		j.cite(large.worst, "a list of "+describeSize(large.worst)+": "+large.worst.object)
	case mostly && j.mostAtOnce >= storm && client.Count*2 >= lists.count:
		what = "Many lists at once"
		j.cite(lists.worst, fmt.Sprintf("up to %d lists were under way at once, though none need be large", j.mostAtOnce))
	case lists.total*10 >= j.requests.total*9 && client.Count*10 >= lists.count*8 && j.unpaginated*2 > lists.count &&
		(j.requestTime[onListing]*2 > lists.total || j.requestTime[onResponse]*4 > lists.total && lists.worst.size+lists.worst.count == 0 ||
			lists.count >= 3 && j.requestTime[onResponse]*2 < lists.total):
		what, confidence = "Unpaginated lists", Medium
		j.cite(lists.worst, "only lists were slow, such as "+lists.worst.object+"; their size was not logged")
	default:
		return false
	}
	if client.Name != "" {
		what += " from " + client.Name
		j.cite(nil, fmt.Sprintf("%s sent %d of the %s; %s had no limit", client.Name, client.Count, words.Count(j.requests.count, "slow request"), words.Count(j.unpaginated, "list")))
	}
	return j.conclude(LargeList, confidence, client.Name, what+" took the time.")
}

func (j *judgement) largeRangeRule() bool {
	ranges := &j.largeRanges
	if ranges.count == 0 || ranges.total*3 < j.calls.total || j.rangeTime[onRaft]*2 > ranges.total {
		return false
	}
	j.cite(ranges.worst, "a range of "+describeSize(ranges.worst)+": "+ranges.worst.object)
	j.incident.Next = "etcd's log does not name the client. The API server's log or the audit log for this time does."
	return j.conclude(LargeList, Medium, "", "etcd spent its time reading large ranges.")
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
