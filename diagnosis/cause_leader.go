package diagnosis

import (
	"fmt"

	"github.com/hindspan/hindspan/semconv"
)

// EtcdLeaderChange is an election, other than at start-up. The culprit is the leader that went silent.
const EtcdLeaderChange Cause = "etcd-leader-change"

const electionLink = "leader election"

var isLeaderless = isStall(semconv.StallElection, semconv.StallNoLeader)

var etcdLeaderChange = detector{
	cause: EtcdLeaderChange,
	title: "etcd leader change",
	advice: "Find out why the old leader went silent: its log, its host's CPU and disk, and the network between members. " +
		"etcd_server_leader_changes_seen_total shows how often it happens.",
	detect: func(e *episode) []*hypothesis { return forEach(e.where(isLeaderless).runs(), e.blameElection) },
}

func (e *episode) blameElection(stalls facts) *hypothesis {
	h := &hypothesis{basis: stated, confidence: High, shownBy: stalls, summary: "etcd lost its leader, and requests waited for a new one."}
	h.cite(stalls.worst(), "a leader election at "+at(stalls.start()).Format("15:04:05.000"))
	before := e.between(stalls.start()-calm, stalls.end())
	late, unreachable := before.where(isStall(semconv.StallHeartbeat)), before.where(isStall(semconv.StallUnreachable))
	switch {
	case len(late) > 0:
		h.culprit = late.worst().member
		trigger := fmt.Sprintf("leader %s silent for %s", h.culprit, length(late.longest()))
		h.cite(late.worst(), "the "+trigger+", with no slow sync logged")
		h.links = []string{trigger}
	case len(unreachable) > 0:
		h.cite(unreachable.worst(), "connections to a member failed")
		h.links = []string{"a member went down"}
	}
	h.links = append(h.links, electionLink)
	h.explains = e.heldUpByEtcd(stalls.with(late))
	return h
}
