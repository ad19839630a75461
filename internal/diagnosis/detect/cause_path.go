package detect

import (
	"cmp"
	"slices"

	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var etcdPath = detector{
	title:    "Slow path between API server and etcd",
	isInside: true,
	advice: "Check the network and any proxy between the API server and etcd, and the API server's CPU. " +
		"etcd_request_duration_seconds shows the wait as the API server sees it.",
	detect: func(e *Episode) []*hypothesis {
		// etcd 3.7 logs nothing for a streamed list, and the API server's time to decode any list counts as storage's.
		single := e.requests().Where(fact.Not(fact.IsList))
		return slices.Concat(
			offer(EtcdPath, single.Where(fact.Mostly(fact.OnStorage)), e.blamePath),
			offer(EtcdPath, single.Where(fact.MayWaitForStorage), e.blameOneServersPath))
	},
}

func (e *Episode) blamePath(waits list) *hypothesis {
	witnesses := e.Logs.EtcdWitnesses(waits.Start(), waits.End(), waits.Has(func(f *fact.Fact) bool { return f.Read }))
	meanwhile := e.During(waits)
	etcd := meanwhile.Where(fact.IsEtcdWork)
	if e.Filtered || !witnesses.AreAll() || len(etcd) > 0 && accountsForWaits(etcd, waits) {
		return nil
	}
	// This rests on etcd's silence, which never gives high confidence.
	h := inferred(medium, "The time was lost between the API server and etcd: in the network, a proxy, or the API server itself.")
	h.Culprit, h.Explains = e.loneServer(waits), meanwhile.Where(fact.MayWaitForStorage)
	if witnesses.Voters == 0 {
		h.Confidence = low
		h.Cite(nil, "the logs do not show how many members there are; one whose log is missing may have been slow")
	}
	h.Cite(waits.Worst(), cmp.Or(h.Culprit, "the API server")+" waited up to "+length(waits.Longest())+" for storage")
	if len(etcd) > 0 {
		h.Cite(etcd.Worst(), "etcd's log covers this time, and its longest call took only "+length(etcd.Longest()))
	} else {
		h.Cite(nil, "etcd's log covers this time, would have logged any such call over 100 ms, and shows nothing to match")
	}
	if h.Culprit != "" {
		h.Cite(nil, "the other API servers were quick meanwhile")
	}
	return h
}

// blameOneServersPath needs no time to be logged as storage's. That other API servers were quick shows that etcd was.
func (e *Episode) blameOneServersPath(slow list) *hypothesis {
	if len(slow) < crowd || e.Filtered || e.During(slow).Has(fact.IsEtcdWork) {
		return nil
	}
	server := e.loneServer(slow)
	if server == "" {
		return nil
	}
	h := inferred(medium, "Only "+server+" was slow, whatever it was asked for. The time was lost on its way to etcd, or in that API server itself.")
	h.Culprit, h.Explains = server, e.During(slow).Where(fact.MayWaitForStorage)
	h.Cite(slow.Worst(), "its requests took up to "+length(slow.Longest())+", and not in any queue, filter or webhook")
	h.Cite(nil, "the other API servers were quick meanwhile")
	// A healthy etcd logs only at each compaction, so its log seems to end that much early.
	const usualSilence = 5 * fact.Minute
	if e.lacksEtcdLog() || !e.Logs.AllEtcdLogged(slow.Start()-usualSilence, slow.Start()) {
		h.Confidence = low
		h.Cite(nil, "without every member's log, the etcd member that it uses may have been slow instead")
	}
	return h
}
