package detect

import (
	"cmp"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/semconv"
)

func (e *Episode) detectEtcdNetwork() {
	isolations := e.Where(fact.Either(fact.IsStall(semconv.StallNoLeader), isIgnoredVote))
	e.offerBy(catalog.EtcdPeerNetwork, e.isolatedMember, isolations, e.blameIsolation)
	e.offer(catalog.EtcdPeerNetwork, e.slowPeerComplaints(), e.blamePeer)
	e.offer(catalog.EtcdPeerNetwork, e.slowEtcd(), e.blameRoundTrips)

	e.offer(catalog.NameLookup, e.Where(fact.IsSignal(evidence.LookupFailed)), e.blameLookup)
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
		h.Culprit, h.Summary = "", "Raft was slow. By the metrics, syncs were quick and round trips between members were not."
		e.citeReading(h, r.slowLinks[0])
		e.citeReading(h, r.syncs[0])
	}
	return h
}

var isIgnoredVote = fact.IsSignal(evidence.VoteIgnored)

// isolatedMember names the member that had no leader, by its own word or by that of the peers who heard it call for an election.
func (e *Episode) isolatedMember(f *fact.Fact) string {
	if isIgnoredVote(f) {
		return e.Members.NameOf(f.Subject)
	}
	return f.Member()
}

// blameIsolation takes one member's time without a leader. It was cut off if the others had one meanwhile.
func (e *Episode) blameIsolation(run list) *hypothesis {
	member, stalls, ignored := e.isolatedMember(run[0]), run.Where(fact.Is(fact.Stall)), run.Where(isIgnoredVote)
	around := e.Around(run)
	regained := e.History.Sightings.Where(func(seen *fact.Fact) bool {
		return seen.Member() == member && stalls.Has(func(stall *fact.Fact) bool { return max(stall.End-seen.End, seen.End-stall.End) <= fact.Millisecond })
	})
	// The others may have elected another leader, which this member did not learn of.
	unseen := e.History.Leaders.Between(run.Start()-fact.Calm, stalls.End()-noQuorum).Where(func(f *fact.Fact) bool { return f.Member() != member })
	witnesses := e.Logs.EtcdWitnesses(run.Start(), run.End(), true)
	leaderless := around.Where(fact.IsStall(semconv.StallNoLeader)).Names(fact.ByMember)
	quiet := slices.DeleteFunc(witnesses.Names, func(name string) bool { return slices.Contains(leaderless, name) })
	majorityWasQuiet := witnesses.Voters > 0 && len(quiet) > witnesses.Voters/2 && stalls.Covered() >= noQuorum && !around.Has(fact.IsElection)
	// The first call for an election is often ignored, since the others have not missed the leader yet.
	wasIgnored := len(ignored) > 0 && (ignored.Lasted() >= noQuorum || !around.Has(fact.IsLeaderless) && ignored.Times() >= repeatedFailures)
	leaderStalled := around.Where(fact.IsLateBeat).Longest() >= TooSlow || len(leaderless) > 1 && len(unseen) == 0 && !wasIgnored
	if leaderStalled || len(regained)+len(unseen) == 0 && !wasIgnored && !majorityWasQuiet {
		return nil
	}

	h := stated(high, member+" lost touch with etcd's leader while the other members kept one. Requests through it waited or failed.")
	h.Title, h.Culprit, h.Urgency = cutOff, member, arbiter.Urgent
	h.Advice = cutOffAdvice(member)
	h.Explains = e.heldUpAround(run).With(e.heldUpByEtcd(stalls)).With(around.Where(showsNoLeader))
	h.Link(run.Start(), member+" lost touch with the leader")
	if len(stalls) > 0 {
		h.Cite(stalls.Worst(), member+" found no leader for "+length(stalls.Covered()))
	}
	if len(regained) > 0 {
		h.Cite(regained[0], "it then found the same leader in the same term, so there was no election")
	}
	if majorityWasQuiet {
		h.Cite(nil, "the logs of "+listAll(quiet)+" cover this time, and show no loss of the leader")
	}
	h.CiteLines(ignored, members(ignored)+" had a leader, and ignored its call for an election")
	// Calls that were held back all arrive when the link returns, so only those before the last second show that it was heard.
	heard := ignored.Between(run.Start(), run.End()-fact.Second)
	switch {
	case heard.Lasted() >= fact.Second:
		h.Summary += " Its messages reached the others, so what failed is the direction from the leader to " + member + "."
	case len(regained) > 0 && len(ignored)+len(quiet) == 0 && stalls.Covered() < noQuorum:
		h.Confidence = medium // a leader that paused so briefly would have kept its term too
	}
	return h
}

func (e *Episode) blameLookup(run list) *hypothesis {
	h := stated(high, "The DNS server did not resolve the names of etcd's members, so no connection to them was tried.")
	byResolver := run.Where(fact.Marked(failure.ResolverFailed))
	h.Culprit = names(byResolver, fact.BySubject)
	if len(byResolver) == 0 {
		// The name of a StatefulSet's pod is gone while that pod is.
		if len(run.Names(fact.BySubject)) == 1 && run[0].Service == attr.Etcd {
			return nil
		}
		h.Culprit, h.Summary = names(run, fact.BySubject), "DNS did not know the names of etcd's members, so no connection to them was tried. A pod's name is also gone while the pod is."
	}
	h.UrgentIf(run.Times() >= repeatedFailures && (run.Lasted() >= persistent || e.stillGoing(run)))
	h.CiteLines(run, run[0].Actor()+" could not look a name up")
	return h
}
