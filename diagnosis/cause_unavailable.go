package diagnosis

import (
	"cmp"
	"fmt"

	"github.com/hindspan/hindspan/semconv"
)

// EtcdUnavailable is an etcd that is down, unreachable or without a quorum.
const EtcdUnavailable Cause = "etcd-unavailable"

const (
	// A cluster with a quorum has a leader again within noQuorum, even if the first vote is split within longElection.
	noQuorum     = 3 * second
	longElection = 10 * second
)

var etcdUnavailable = detector{
	cause:  EtcdUnavailable,
	title:  "etcd unavailable",
	advice: "Read the end of the previous etcd container's log (kubectl logs --previous), and the kubelet's and the kernel's, for a kill or a failed probe.",
	detect: func(e *episode) []*hypothesis {
		return append(forEach(e.where(isLeaderless).runs(), e.blameLostQuorum),
			forEach(e.where(isStall(semconv.StallUnreachable)).runs(), e.blameUnreachable)...)
	},
}

func (e *episode) blameLostQuorum(stalls facts) *hypothesis {
	unended, elections := stalls.where(isStall(semconv.StallNoLeader)), stalls.where(isStall(semconv.StallElection))
	if unended.covered() < noQuorum && elections.longest() < longElection {
		return nil
	}
	worst := cmp.Or(unended.worst(), elections.worst())
	h := &hypothesis{basis: stated, confidence: High, culprit: worst.member, shownBy: stalls, explains: e.heldUpByEtcd(stalls),
		summary: "etcd had no quorum, so nothing could be read or written.", links: []string{"no leader"}}
	if len(elections) > 0 {
		h.links = append(h.links, electionLink)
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
	otherMembersServed := calls.voters() != 1 && len(calls) > 0 && atLeast(calls.covered(), half, requests.where(mostly(onStorage)).covered())
	switch {
	case len(requests)+len(calls) == 0 && stalls.end()-stalls.start() < calm:
		return nil // a restart that held up nothing
	case noneFailed && servedThroughout:
		e.ruleOut(cmp.Or(stalls.during(facts{worst}).worst(), stalls[0]), "connections to one etcd address failed throughout, but requests succeeded, so the others were up")
		return nil
	// With other members up, a refused connection to one is a symptom or a bystander.
	case len(meanwhile.where(isStall(semconv.StallElection))) > 0:
		return nil
	case noneFailed && otherMembersServed:
		return nil
	}
	h := &hypothesis{basis: stated, confidence: High, culprit: "etcd", shownBy: stalls, explains: e.heldUpByEtcd(stalls),
		summary: "etcd was down or unreachable. The durations are waits and deadlines, not slow storage.", links: []string{"etcd unreachable"}}
	h.cite(stalls.worst(), fmt.Sprintf("the API server could not connect to etcd for %s (%s)", length(stalls.end()-stalls.start()), stalls.worst().message))
	return h
}
