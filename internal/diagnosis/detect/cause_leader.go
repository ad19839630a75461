package detect

import (
	"fmt"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var etcdLeaderChange = detector{
	title:    "etcd leader change",
	isInside: true,
	advice: "Find out why the old leader went silent: its log, its host's CPU and disk, and the network between members. " +
		"etcd_server_leader_changes_seen_total shows how often it happens.",
	detect: func(e *Episode) []*hypothesis {
		return offer(EtcdLeaderChange, e.Where(fact.IsLeaderless), e.blameElection)
	},
}

func (e *Episode) blameElection(stalls list) *hypothesis {
	h := stated(high, "etcd lost its leader, and requests waited for a new one.")
	h.Urgency = arbiter.Urgent
	h.Cite(stalls.Worst(), "a leader election at "+fact.At(stalls.Start()).Format("15:04:05.000"))
	before := e.Between(stalls.Start()-fact.Calm, stalls.End())
	late, unreachable := before.Where(fact.IsLateBeat), before.Where(fact.IsUnreachable)
	isDeliberate := len(e.History.Transfers.Around(stalls)) > 0
	switch {
	case isDeliberate:
		h.Urgency, h.Summary = arbiter.ByItsEffects, "etcd's leader handed over on purpose, as it does when it is stopped."
		h.Advice = "If nobody meant to stop or move the leader, find out who did."
	case len(late) > 0:
		h.Culprit = late.Worst().Instance
		trigger := fmt.Sprintf("leader %s silent for %s", late.Worst().Member(), length(late.Longest()))
		h.Cite(late.Worst(), "the "+trigger+", with no slow sync logged")
		h.Link(min(late.Worst().Start, stalls.Start()), trigger)
	case len(unreachable) > 0:
		h.Cite(unreachable.Worst(), "connections to a member failed")
		h.Link(min(unreachable.Start(), stalls.Start()), "a member went down")
		h.Culprit, h.Explains = e.peersIn(before.Where(fact.IsSignal(evidence.PeerLost))), unreachable
	}
	h.Link(stalls.Start(), "leader election")
	// A call that began while there was no leader can be lost, and then waits out its deadline long after the election.
	lost := e.During(stalls).Where(fact.MayWaitForStorage).Where((*fact.Fact).GaveUp)
	h.Explains = h.Explains.With(e.heldUpByEtcd(stalls.With(late))).With(lost)
	if !e.Around(stalls).Has(fact.IsWork) && !isDeliberate {
		h.Summary = "etcd changed its leader. No request is logged as having waited for that."
	} else if !h.Explains.Has(fact.IsWork) && !isDeliberate {
		h.Summary = "etcd lost its leader, and elected a new one."
	}
	return h
}
