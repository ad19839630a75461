package diagnosis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/semconv"
)

// CauseEtcdUnavailable is an etcd that is down, unreachable or without a quorum. The culprit is the members that are gone.
const CauseEtcdUnavailable Cause = "etcd-unavailable"

const (
	// A cluster with a quorum has a leader again within noQuorum, even if the first vote is split within longElection.
	noQuorum     = 3 * second
	longElection = 10 * second
)

var etcdUnavailable = detector{
	cause:  CauseEtcdUnavailable,
	title:  "etcd unavailable",
	advice: "Read the end of the previous etcd container's log (kubectl logs --previous), and the kubelet's and the kernel's, for a kill or a failed probe.",
	detect: func(e *episode) []*hypothesis {
		return slices.Concat(
			forEach(e.where(isLeaderless).runs(), e.blameLostQuorum),
			forEach(e.where(isStall(semconv.StallUnreachable)).runs(), e.blameUnreachable),
			forEach(e.where(either(isSignal(evidence.NoLeader), failedWith(failure.NoLeader))).runs(), e.blameNoLeader),
			forEach(e.where(isSignal(evidence.PeerLost)).runs(), e.blameAbsence))
	},
}

func (e *episode) blameLostQuorum(stalls facts) *hypothesis {
	unended, elections := stalls.where(isStall(semconv.StallNoLeader)), stalls.where(isStall(semconv.StallElection))
	if unended.covered() < noQuorum && elections.longest() < longElection {
		return nil
	}
	worst := cmp.Or(unended.worst(), elections.worst())
	h := &hypothesis{basis: stated, confidence: ConfidenceHigh, urgency: urgent, shownBy: stalls,
		summary: "etcd had no quorum, so nothing could be read or written.", links: []link{{stalls.start(), "no leader"}}}
	if len(elections) > 0 {
		h.links = append(h.links, link{elections.end(), electionLink})
	}
	// The member that calls elections is a survivor. It says of the others that it lost them.
	around := e.between(stalls.start()-calm, stalls.end())
	gone := around.where(isSignal(evidence.PeerLost))
	h.explains = e.heldUpByEtcd(stalls).with(gone).with(around.where(either(isSignal(evidence.NoLeader), failedWith(failure.NoLeader))))
	h.culprit = e.peersIn(gone)
	if h.culprit != "" {
		h.shownBy = stalls.with(gone)
		h.links = slices.Insert(h.links, 0, link{min(gone.start(), stalls.start()), h.culprit + " went away"})
		h.cite(gone[0], memberNames(gone)+" lost its connection to "+h.culprit)
	}
	h.cite(worst, fmt.Sprintf("%s found no leader for %s", worst.member, length(stalls.covered())))
	return h
}

func (e *episode) blameUnreachable(stalls facts) *hypothesis {
	meanwhile := e.whole.between(stalls.start()-calm, stalls.end()+calm)
	requests, calls := meanwhile.where(isRequest), meanwhile.where(isCall)
	noneFailed := len(requests.where(hasFailed)) == 0
	worst := requests.worst()
	servedThroughout := worst != nil && stalls.start() < worst.start && worst.end+calm < stalls.end()
	// etcd logs only what it serves, so its calls show that another member was up.
	otherMembersServed := calls.voters() != 1 && servesWaits(calls, requests)
	noneGaveUp := len(requests.where(failedWith(failure.Unreachable, failure.Timeout, failure.Cancelled))) == 0
	isBrief := stalls.lasted() < calm && !failure.GaveUp(stalls[0].message) // a dial that timed out has waited for long
	switch {
	case len(requests)+len(calls) == 0 && isBrief:
		return nil // a restart that held up nothing
	case isBrief && noneGaveUp && servesWaits(meanwhile.where(either(isCall, isStatement)), requests):
		return nil // storage was back at once, and then slow for a reason of its own
	case noneFailed && servedThroughout:
		e.ruleOut(cmp.Or(stalls.during(facts{worst}).worst(), stalls[0]), "connections to one etcd address failed throughout, but requests succeeded, so the others were up")
		return nil
	// With other members up, a refused connection to one is a symptom or a bystander.
	case len(meanwhile.where(isStall(semconv.StallElection))) > 0:
		return nil
	case noneFailed && otherMembersServed:
		return nil
	}
	h := &hypothesis{basis: stated, confidence: ConfidenceHigh, urgency: urgent, shownBy: stalls, explains: e.heldUpByEtcd(stalls),
		summary: "etcd was down or unreachable. The durations are waits and deadlines, not slow storage.", links: []link{{stalls.start(), "etcd unreachable"}}}
	if e.cluster.usual.hasKine {
		h.title, h.advice = "kine unavailable", "Read kine's log and the journal for this time, for a restart or a lost connection to its database."
		h.summary = "kine was down or unreachable. The durations are waits and deadlines, not slow storage."
	}
	text := "the API server could not connect to etcd"
	if stalls.lasted() >= shortestLogged {
		text += " for " + length(stalls.lasted())
	}
	h.cite(stalls.worst(), text+" ("+stalls.worst().message+")")
	return h
}

// servesWaits reports whether storage logged work for much of the time for which requests waited for it.
func servesWaits(work, requests facts) bool {
	return len(work) > 0 && atLeast(work.covered(), half, requests.where(mostly(onStorage)).covered())
}

// blameNoLeader serves where no election is logged, as when only the API server's log is there.
func (e *episode) blameNoLeader(refusals facts) *hypothesis {
	if refusals.lasted() < noQuorum || len(e.whole.where(isLeaderless).during(refusals)) > 0 {
		return nil
	}
	h := &hypothesis{basis: stated, confidence: ConfidenceHigh, urgency: urgent, shownBy: refusals, explains: e.heldUpAround(refusals),
		summary: "etcd had no leader, so nothing could be read or written.", links: []link{{refusals.start(), "no leader"}}}
	h.citeLines(refusals, "work was refused over "+length(refusals.lasted()))
	return h
}

// blameAbsence reports a member that stayed away for longer than a restart takes, while the others went on.
func (e *episode) blameAbsence(complaints facts) *hypothesis {
	if complaints.lasted() < settling {
		return nil
	}
	h := &hypothesis{basis: stated, confidence: ConfidenceHigh, urgency: urgent, culprit: e.peersIn(complaints), shownBy: complaints,
		title: "An etcd member is down", summary: "A member was down, which leaves the cluster nearer to losing its quorum."}
	h.citeLines(complaints, fmt.Sprintf("%s could not connect to it for %s", memberNames(complaints), length(complaints.lasted())))
	return h
}
