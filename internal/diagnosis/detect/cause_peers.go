package detect

import (
	"cmp"
	"slices"

	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var etcdPeerNetwork = detector{
	title:    "Slow network between etcd members",
	isInside: true,
	advice: "Check the paths between the members, on port 2380, for loss and delay, and etcd_network_peer_round_trip_time_seconds from both ends. " +
		"A peer that is short of CPU, or whose host is off, looks the same from outside.",
	detect: func(e *Episode) []*hypothesis {
		return slices.Concat(
			offer(EtcdPeerNetwork, e.slowPeerComplaints(), e.blamePeer),
			offer(EtcdPeerNetwork, e.slowEtcd(), e.blameRoundTrips))
	},
}

func (e *Episode) blamePeer(complaints list) *hypothesis {
	held := e.heldUpAround(complaints)
	if len(held) == 0 && complaints.Times() < repeatedFailures {
		return nil
	}
	h := stated(medium, "etcd's messages did not get through to a peer.")
	h.Explains = held
	h.UrgentIf(complaints.Lasted() >= persistent)
	h.Link(complaints.Start(), "a peer was hard to reach")
	peers := e.peersIn(complaints)
	// A member that reaches none of its peers may be the one that is cut off.
	if len(complaints.Names(fact.BySubject)) == 1 {
		h.Culprit = peers
	}
	h.CiteLines(complaints, members(complaints)+" complained of "+cmp.Or(peers, "a peer"))
	return h
}

func (e *Episode) blameRoundTrips(run list) *hypothesis {
	r := e.weighRaft(run)
	if !r.showsNetwork() {
		return nil
	}
	h := e.judgeSlowEtcd(run)
	if h != nil {
		h.Culprit, h.Summary = "", "Raft was slow. Every member's syncs were quick, and round trips between them were not."
		e.citeReading(h, r.slowLinks[0])
		e.citeReading(h, r.syncs[0])
	}
	return h
}
