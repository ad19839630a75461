package detect

import (
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

const cutOff = "An etcd member was cut off"

func cutOffAdvice(member string) string {
	return "Check the network between " + member + " and its peers on port 2380, in both directions: firewall rules, routes and packet loss. The member itself needs no repair."
}

var showsNoLeader = fact.Either(fact.IsSignal(evidence.NoLeader), fact.FailedWith(failure.NoLeader))

var (
	isPeerSlow = fact.IsSignal(evidence.PeerSlow)
	isPeerLost = fact.IsSignal(evidence.PeerLost)
)

// oddOneOut returns the member that all complaints have in common. One that disagrees with all its peers is itself off.
func (e *Episode) oddOneOut(complaints list) string {
	for _, own := range complaints.By(fact.ByMember) {
		if len(own.Names(fact.BySubject)) > 1 {
			return instances(own)
		}
	}
	return e.peersIn(complaints)
}

// isAboutDeadPeer returns a test for the complaints about a peer that was not running. Its probes time out and
// the messages for it pile up, just as on a slow network. But it also refuses connections, or its own log shows its end.
func (e *Episode) isAboutDeadPeer() fact.Test {
	refusing := map[string]period.List{}
	for _, own := range e.Where(isPeerLost).Where(fact.FailedWith(failure.Unreachable)).By(fact.BySubject) {
		for _, run := range own.Where(fact.Not((*fact.Fact).GaveUp)).Runs() {
			peer := run[0].Subject
			refusing[peer] = refusing[peer].Add(period.Period{Start: run.Start() - fact.Calm, End: run.End() + persistent})
		}
	}
	return func(f *fact.Fact) bool {
		peer := e.Inventory.Member(f.Subject)
		n := cluster.RunAt(peer, f.Start)
		hasEnded := n >= 0 && peer.Runs[n].Ending != evidence.EndUnknown && peer.Runs[n].End.UnixNano() <= f.Start
		hasEnded = hasEnded || peer != nil && e.Downtime(peer).Overlap(f.Start-persistent, f.Start) > 0
		return isPeerSlow(f) && (hasEnded || refusing[f.Subject].Holds(f.Start, f.Start))
	}
}

// slowPeerComplaints returns the complaints about peers that may have been running.
func (e *Episode) slowPeerComplaints() list {
	if !e.Has(isPeerSlow) {
		return nil
	}
	return e.Where(isPeerSlow).Where(fact.Not(e.isAboutDeadPeer()))
}

// lostPeerComplaints returns the complaints about peers that were gone.
func (e *Episode) lostPeerComplaints() list {
	if !e.Has(isPeerSlow) {
		return e.Where(isPeerLost)
	}
	return e.Where(fact.Either(isPeerLost, e.isAboutDeadPeer()))
}
