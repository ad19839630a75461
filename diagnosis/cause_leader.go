package diagnosis

import (
	"fmt"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/semconv"
)

// CauseEtcdLeaderChange is an election, other than at start-up. The culprit is the leader that went silent.
const CauseEtcdLeaderChange Cause = "etcd-leader-change"

const electionLink = "leader election"

var isLeaderless = isStall(semconv.StallElection, semconv.StallNoLeader)

var etcdLeaderChange = detector{
	cause: CauseEtcdLeaderChange,
	title: "etcd leader change",
	advice: "Find out why the old leader went silent: its log, its host's CPU and disk, and the network between members. " +
		"etcd_server_leader_changes_seen_total shows how often it happens.",
	detect: func(e *episode) []*hypothesis { return forEach(e.where(isLeaderless).runs(), e.blameElection) },
}

func (e *episode) blameElection(stalls facts) *hypothesis {
	h := &hypothesis{basis: stated, confidence: ConfidenceHigh, urgency: urgent, shownBy: stalls, summary: "etcd lost its leader, and requests waited for a new one."}
	h.cite(stalls.worst(), "a leader election at "+at(stalls.start()).Format("15:04:05.000"))
	before := e.between(stalls.start()-calm, stalls.end())
	late, unreachable := before.where(isStall(semconv.StallHeartbeat)), before.where(isStall(semconv.StallUnreachable))
	transfers, gone := before.where(isSignal(evidence.LeadershipTransferred)), before.where(isSignal(evidence.PeerLost))
	switch {
	case len(transfers) > 0:
		h.urgency, h.summary = byItsEffects, "etcd's leader handed over on purpose, as it does when it is stopped."
		h.advice = "If nobody meant to stop or move the leader, find out who did."
	case len(late) > 0:
		h.culprit = culprits(facts{late.worst()})
		trigger := fmt.Sprintf("leader %s silent for %s", late.worst().member, length(late.longest()))
		h.cite(late.worst(), "the "+trigger+", with no slow sync logged")
		h.links = []link{{min(late.worst().start, stalls.start()), trigger}}
	case len(unreachable) > 0:
		h.cite(unreachable.worst(), "connections to a member failed")
		h.links = []link{{min(unreachable.start(), stalls.start()), "a member went down"}}
		h.culprit, h.explains = e.peersIn(gone), unreachable
	}
	h.links = append(h.links, link{stalls.start(), electionLink})
	h.explains = h.explains.with(e.heldUpByEtcd(stalls.with(late)))
	if len(h.explains.where(isWork)) == 0 && len(transfers) == 0 {
		h.summary = "etcd changed its leader. No request is logged as having waited for that."
	}
	return h
}
