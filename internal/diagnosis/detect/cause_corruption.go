package detect

import (
	"cmp"
	"fmt"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var etcdCorruption = detector{
	title:    "Damaged etcd data",
	isInside: true,
	advice: "Confirm which member is damaged with etcdctl endpoint hashkv --cluster, and take a snapshot from one of the majority. " +
		"Go on only if the others have a quorum. " + rejoinSafely + " Then run etcdctl alarm disarm. " +
		"With no quorum, back up every data folder, and restore a snapshot with --bump-revision and --mark-compacted." + seeProcedure("Procedures"),
	detect: func(e *Episode) []*hypothesis {
		return offer(EtcdCorruption, e.namedFaults(failure.Corruption), e.blameData)
	},
}

var isDifferingHash = fact.IsSignal(evidence.HashDiffers)

// blameData names a member only if it found its own files damaged, or if a majority's data differs from its.
// A member that compares itself with one peer cannot tell which of the two is damaged.
func (e *Episode) blameData(run list) *hypothesis {
	h := byItsOwnWords(run, "An etcd member's database or write-ahead log is damaged.")
	lines := run.Where(func(f *fact.Fact) bool { return f.Service == attr.Etcd && f.Kind == fact.Signal })
	ownFiles := lines.Where(fact.Not(fact.Marked(failure.CorruptAlarm | failure.HashesDiffer)))
	if len(ownFiles) > 0 {
		h.Culprit = instances(ownFiles)
		return h
	}
	differences := lines.Where(isDifferingHash)
	outvotedByEtcdsCount := e.peersIn(lines.Where(fact.Not(isDifferingHash)))
	h.Culprit = cmp.Or(outvotedByEtcdsCount, instances(outvoted(differences)))
	h.Summary = "The data of one etcd member differs from that of the majority."
	if h.Culprit == "" {
		h.Summary = "etcd found that its members' data differs. These logs do not show which member is the damaged one."
	}
	for _, own := range differences.By(fact.ByMember) {
		h.Cite(own[0], "the hash of "+members(own)+" differs from that of "+e.peersIn(own))
	}
	return h
}

// outvoted returns the lines of the members that found a majority of the cluster to agree on another hash than their own.
func outvoted(differences list) (found list) {
	byWriterAndHash := func(f *fact.Fact) string { return fmt.Sprint(f.Member(), " ", f.Amount) }
	for _, agreeing := range differences.By(byWriterAndHash) {
		voters, hasHash := agreeing.Voters(), agreeing[0].Amount != 0
		if voters > 0 && hasHash && len(agreeing.Names(fact.BySubject)) > voters/2 {
			found = found.With(agreeing)
		}
	}
	return found
}
