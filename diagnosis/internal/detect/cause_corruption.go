package detect

import (
	"strings"

	"github.com/hindspan/hindspan/diagnosis/internal/fact"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/failure"
)

var etcdCorruption = detector{
	title:    "Damaged etcd data",
	isInside: true,
	advice: "Copy the member's data folder first. If the other members still have a quorum, remove this one and add it again with an empty folder. " +
		"Otherwise restore from a snapshot.",
	detect: func(e *Episode) []*hypothesis {
		return offer(EtcdCorruption, e.namedFaults(failure.Corruption), e.blameData)
	},
}

func (e *Episode) blameData(run list) *hypothesis {
	h := byItsOwnWords(run, "An etcd member's database or write-ahead log is damaged, or its data differs from its peers'.")
	// Once the alarm is raised every member refuses calls, whichever one is damaged.
	isEcho := func(f *fact.Fact) bool {
		return strings.Contains(f.Message, "CORRUPT") || strings.Contains(f.Message, "corrupt cluster")
	}
	firstHand := run.Where(func(f *fact.Fact) bool { return f.Service == attr.Etcd && f.Kind == fact.Signal && !isEcho(f) })
	// A member that does not come up is the one that differs, whichever peer it compared itself with.
	h.Culprit = instances(firstHand)
	if peers := e.peersIn(firstHand); peers != "" && !run.Has(fact.IsLastWord) {
		h.Culprit = peers
	}
	return h
}
