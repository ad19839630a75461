package detect

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

func (e *Episode) detectEtcdMembers() {
	lost, leaderless := e.lostPeerComplaints(), e.Where(fact.IsLeaderless)
	e.offer(catalog.EtcdUnavailable, leaderless, func(stalls list) *hypothesis { return e.blameLostQuorum(stalls, lost) })
	e.offer(catalog.EtcdUnavailable, e.Where(fact.IsUnreachable), e.blameUnreachable)
	e.offer(catalog.EtcdUnavailable, e.Where(showsNoLeader), func(refusals list) *hypothesis { return e.blameNoLeader(refusals, lost) })
	e.offerBy(catalog.EtcdUnavailable, fact.BySubject, lost, e.blameAbsence)
	e.offer(catalog.EtcdUnavailable, e.Where(fact.IsSignal(evidence.DatabaseLocked)), blameLock)

	e.offer(catalog.EtcdLeaderChange, leaderless, e.blameElection)
}

func (e *Episode) outage(summary string) *hypothesis {
	h := stated(high, summary)
	h.Urgency = arbiter.Urgent
	h.Advice = e.outageAdvice()
	return h
}

func (e *Episode) blameLostQuorum(stalls, lost list) *hypothesis {
	// Even votes that are split again and again are over within longElection, if there is a quorum.
	const longElection = 10 * fact.Second
	unended, elections := stalls.Where(fact.Not(fact.IsElection)), stalls.Where(fact.IsElection)
	endsSo := len(unended) > 0 && len(elections) == 0 && e.stillGoing(unended)
	if unended.Covered() < noQuorum && elections.Longest() < longElection && !endsSo {
		return nil
	}
	h := e.outage("etcd had no quorum, so nothing could be read or written.")
	// It takes a majority to show that. One member may only have lost sight of the others.
	without, voters := len(stalls.Names(fact.ByMember))+len(lost.Around(stalls).Names(fact.BySubject)), stalls.Voters()
	if without <= max(voters/2, 1) && voters != 1 {
		h.Confidence, h.Summary = medium, members(stalls)+" had no leader, and could not serve. These logs do not show whether the other members had one."
		h.Advice = "etcdctl endpoint status --cluster shows which members have a leader. Check the hosts of the others, and the network between them."
	}
	h.Explains, h.IsOutage = e.heldUpByEtcd(stalls).With(e.Around(stalls).Where(showsNoLeader)), h.Confidence == high
	e.blameThoseGone(h, stalls, lost)
	if len(elections) > 0 {
		h.Link(elections.End(), "leader election")
	}
	worst := cmp.Or(unended.Worst(), elections.Worst())
	h.Cite(worst, fmt.Sprintf("%s found no leader for %s", worst.Member(), length(stalls.Covered())))
	return h
}

// blameThoseGone names the peers that were lost. The member that calls elections is a survivor.
func (e *Episode) blameThoseGone(h *hypothesis, leaderless, lost list) {
	gone := lost.Around(leaderless)
	if h.Culprit = e.peersIn(gone); h.Culprit != "" {
		h.ShownBy = leaderless.With(gone)
		h.Link(min(gone.Start(), leaderless.Start()), h.Culprit+" went away")
		h.Cite(gone[0], members(gone)+" could not connect to "+h.Culprit)
	}
	h.Link(leaderless.Start(), "no leader")
}

// blameNoLeader serves where no election is logged, as when only the API server's log is there.
func (e *Episode) blameNoLeader(refusals, lost list) *hypothesis {
	if refusals.Lasted() < noQuorum || e.During(refusals).Has(fact.IsLeaderless) {
		return nil
	}
	h := e.outage("An etcd member said that it had no leader, so nothing could be read or written through it.")
	h.Explains = e.heldUpAround(refusals)
	e.blameThoseGone(h, refusals, lost)
	h.CiteLines(refusals, "work was refused over "+length(refusals.Lasted()))
	return h
}

func (e *Episode) blameUnreachable(stalls list) *hypothesis {
	meanwhile := e.Around(stalls)
	requests, calls := meanwhile.Where(fact.IsRequest), meanwhile.Where(fact.IsCall)
	noneFailed := !meanwhile.Has(fact.IsFailedRequest)
	noneGaveUp := !requests.Has(fact.FailedWith(failure.Unreachable, failure.Timeout, failure.Cancelled))
	isBrief := stalls.Lasted() < fact.Calm && !stalls[0].GaveUp() // a dial that timed out has waited for long
	switch {
	case len(requests)+len(calls) == 0 && isBrief && !meanwhile.Has(fact.IsSignal(evidence.StorageFailed)):
		return nil // a restart that held up nothing
	case isBrief && noneGaveUp && servesWaits(meanwhile.Where(fact.Either(fact.IsCall, fact.IsStatement)), requests):
		return nil // storage was back at once, and then slow for a reason of its own
	case noneFailed && e.othersServed(stalls, requests):
		return e.blameOneEndpoint(stalls)
	case meanwhile.Has(fact.IsElection):
		return nil // others were up to vote, so a refused connection to one is a symptom
	case noneFailed && calls.Voters() != 1 && servesWaits(calls, requests):
		return nil // etcd logs only what it serves, so another member was up
	}
	h := e.outage("etcd was down or unreachable. The durations are waits and deadlines, not slow storage.")
	h.Explains, h.IsOutage = e.heldUpByEtcd(stalls), !isBrief
	h.Link(stalls.Start(), "etcd unreachable")
	if e.Logs.HasKine {
		h.Title, h.Advice = "kine unavailable", "Read kine's log and the journal for this time, for a restart or a lost connection to its database."
		h.Summary = "kine was down or unreachable. The durations are waits and deadlines, not slow storage."
	}
	text := strings.TrimSuffix("the API server could not connect to etcd at "+listAll(stalls.Names(fact.BySubject)), " at ")
	if stalls.Lasted() >= kube.SlowCall {
		text += " for " + length(stalls.Lasted())
	}
	h.Cite(stalls.Worst(), text+" ("+stalls.Worst().Message+")")
	return h
}

// othersServed reports whether requests were answered well inside the time of some failed dials, which took another endpoint.
func (e *Episode) othersServed(stalls, requests list) bool {
	from, to := stalls.Start(), stalls.End()-fact.Calm
	if worst := requests.Worst(); worst != nil && from < worst.Start && worst.End < to {
		return true
	}
	return e.Traffic.ByClient(from+fact.Second, to, cluster.Writes).Count > 0
}

// blameOneEndpoint takes dials that failed while no request did. A rolling restart logs thousands of those.
func (e *Episode) blameOneEndpoint(stalls list) *hypothesis {
	if stalls.Lasted() <= cluster.LongestStart {
		e.ruleOut(stalls[0], "connections to one etcd address failed throughout, but requests succeeded, so the others were up")
		return nil
	}
	h := e.outage("One of the API server's etcd addresses stayed away, while the others served its requests.")
	h.Title = "An etcd member is down"
	h.Cite(stalls.Worst(), "the API server could not connect to "+cmp.Or(listAll(stalls.Names(fact.BySubject)), "it")+" for "+length(stalls.Lasted())+" ("+stalls.Worst().Message+")")
	return h
}

// servesWaits reports whether storage logged work for much of the time for which requests waited for it.
func servesWaits(work, requests list) bool {
	return len(work) > 0 && fact.AtLeast(work.Covered(), fact.Half, requests.Where(fact.Mostly(fact.OnStorage)).Covered())
}

// blameAbsence reports a member that stayed away, while the others went on.
func (e *Episode) blameAbsence(complaints list) *hypothesis {
	if complaints.Lasted() < persistent {
		return nil
	}
	id := complaints[0].Subject
	h := e.outage("A member was down, which leaves the cluster nearer to losing its quorum.")
	h.Title, h.Culprit = "An etcd member is down", e.peersIn(complaints)
	lacksOwnLog := cluster.RunAt(e.Inventory.Member(id), complaints.Start()) < 0
	mayHaveRestarted := lacksOwnLog && complaints.Lasted() <= cluster.LongestStart && !e.stillGoing(complaints)
	switch {
	case e.Inventory.IsLearner(id):
		h.Title, h.Summary = "An etcd learner is down", "A learner could not be reached. It has no vote, so the quorum is safe."
		h.Advice = "Start the learner. If it is no longer wanted, check in etcdctl member list that this id is a learner's before you run etcdctl member remove."
	case mayHaveRestarted:
		h.Urgency, h.Summary = arbiter.ByItsEffects, "A member was away for no longer than a restart takes. Its own log would say whether that was planned."
	}
	h.CiteLines(complaints, fmt.Sprintf("%s could not connect to it for %s", members(complaints), length(complaints.Lasted())))
	return h
}

func blameLock(waits list) *hypothesis {
	h := stated(medium, "etcd could not open its database, and never came up. Another process holds the file's lock, or the file is very slow to load.")
	h.Title, h.Culprit, h.Urgency = "etcd cannot open its database", instances(waits), arbiter.Urgent
	h.Advice = "Look for an older etcd that is still running, with fuser on the file member/snap/db. Do not delete that file."
	h.CiteLines(waits, "it waited")
	return h
}

func (e *Episode) blameElection(stalls list) *hypothesis {
	if !stalls.Has(fact.IsElection) {
		return nil
	}
	h := stated(high, "etcd lost its leader, and requests waited for a new one.")
	h.Urgency = arbiter.Urgent
	h.Cite(stalls.Worst(), "a leader election at "+period.At(stalls.Start()).Format("15:04:05.000"))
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
