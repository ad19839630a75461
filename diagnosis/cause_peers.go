package diagnosis

import (
	"cmp"
	"strings"

	"github.com/hindspan/hindspan/evidence"
)

// CauseEtcdPeerNetwork is a slow or broken network between etcd's members. The culprit is the peer that is hard to reach, if one is.
const CauseEtcdPeerNetwork Cause = "etcd-peer-network"

var etcdPeerNetwork = detector{
	cause: CauseEtcdPeerNetwork,
	title: "Slow network between etcd members",
	advice: "Check the path to the peer's port 2380 for loss and delay, and etcd_network_peer_round_trip_time_seconds from both ends. " +
		"A peer that is short of CPU looks the same from outside, so read its own log too.",
	detect: func(e *episode) []*hypothesis {
		return append(forEach(e.where(isSignal(evidence.PeerSlow)).runs(), e.blamePeer), forEach(e.slowEtcdRuns(), e.blameRoundTrips)...)
	},
}

func (e *episode) blamePeer(complaints facts) *hypothesis {
	held := e.heldUpAround(complaints)
	if len(held) == 0 && complaints.times() < aPattern {
		return nil
	}
	h := &hypothesis{basis: stated, confidence: ConfidenceMedium, urgency: urgentIf(complaints.lasted() >= settling), shownBy: complaints, explains: held,
		summary: "etcd's messages did not get through to a peer.", links: []link{{complaints.start(), "a peer was hard to reach"}}}
	peers := e.peersIn(complaints)
	// A member that reaches none of its peers may be the one that is cut off.
	if len(complaints.tally(bySubject).rows) == 1 {
		h.culprit = peers
	}
	h.citeLines(complaints, strings.TrimSpace(memberNames(complaints)+" complained of "+cmp.Or(peers, "a peer")))
	return h
}

// heldUpAround returns the waits for storage that overlap signals, which have no length of their own.
func (e *episode) heldUpAround(signals facts) facts {
	return e.where(either(mayWaitForStorage, isReadTimeout)).during(signals)
}

// peersIn names the members that some signals are about.
func (e *episode) peersIn(signals facts) string {
	return names(signals, func(f *fact) string { return e.cluster.usual.members.nameOf(f.subject) })
}

func (e *episode) blameRoundTrips(run facts) *hypothesis {
	m := e.measureRaft(run)
	if !m.showsNetwork() {
		return nil
	}
	h := e.slowEtcd(run)
	h.role, h.culprit = CauseEtcdConsensus, ""
	h.summary = "Raft was slow. Every member's syncs were quick, and round trips between them were not."
	e.citeReading(h, m.slowLinks[0])
	e.citeReading(h, m.syncs[0])
	return h
}
