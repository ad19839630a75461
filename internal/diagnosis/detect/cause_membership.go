package detect

import (
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var etcdMembership = detector{
	title:    "etcd membership",
	isInside: true,
	advice: "Confirm it with etcdctl member list on a healthy member, and take a snapshot there. Go on only if the others have a quorum. " +
		rejoinSafely + seeProcedure("Replace a member"),
	detect: func(e *Episode) []*hypothesis {
		return offer(EtcdMembership, e.namedFaults(failure.Membership), e.blameMembership)
	},
}

func (e *Episode) blameMembership(run list) *hypothesis {
	h := byItsOwnWords(run, "A member's data folder does not fit what the cluster knows of that member, so it cannot join.")
	h.Culprit = instances(run.Where(func(f *fact.Fact) bool { return f.Service == attr.Etcd }))
	switch mismatches := run.Where(fact.Marked(failure.OtherCluster)); {
	case len(mismatches) > 0:
		h.Summary = "etcd members belong to different clusters, and turn each other away. One was started as a new cluster, or restored alone."
		h.Advice = "Find out with etcdctl endpoint status which side has the cluster's data. Take a snapshot of both before you change either."
		h.Culprit = e.stranger(mismatches)
	case run.Has(fact.Marked(failure.Removed)):
		h.Summary = "This member has been removed from the etcd cluster, but it is still being run."
	}
	return h
}

// stranger returns the member that disagrees with all the others, or else the peers that were turned away.
func (e *Episode) stranger(mismatches list) string {
	for _, own := range mismatches.By(fact.ByMember) {
		if len(own.Names(fact.BySubject)) > 1 {
			return instances(own)
		}
	}
	return e.peersIn(mismatches)
}
