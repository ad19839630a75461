package diagnosis

import (
	"fmt"

	"github.com/hindspan/hindspan/internal/base/words"
)

// leaseDeadline is what the leader election of Kubernetes' own programs gives a request. They step down after twice that.
const leaseDeadline = 5 * second

// harm is what an incident did to requests. It is worded last, when all the incident's parts have been added up.
type harm struct{ failures, renewals harmed }

// harmed counts requests, and describes the longest.
type harmed struct {
	count   int
	longest int64
	example string
}

func harmTo(requests facts) (h harm) {
	failed := requests.where(hasFailed)
	if worst := failed.worst(); worst != nil {
		h.failures = harmed{len(failed), worst.duration(), fmt.Sprintf("the longest %s (%s)", outcome(worst), worst.message)}
	}
	renewals := requests.where(func(f *fact) bool { return f.leaderLease && (f.failed || f.duration() >= leaseDeadline) })
	if worst := renewals.worst(); worst != nil {
		h.renewals = harmed{len(renewals), worst.duration(), fmt.Sprintf("one from %s %s", worst.client, outcome(worst))}
	}
	return h
}

func (h harm) plus(other harm) harm {
	return harm{h.failures.plus(other.failures), h.renewals.plus(other.renewals)}
}

func (h harmed) plus(other harmed) harmed {
	count := h.count + other.count
	if h.count == 0 || other.longest > h.longest {
		h = other
	}
	h.count = count
	return h
}

func (h harm) lines() (lines []string) {
	if h.failures.count > 0 {
		lines = append(lines, words.Count(h.failures.count, "request")+" failed; "+h.failures.example)
	}
	if h.renewals.count > 0 {
		lines = append(lines, words.Count(h.renewals.count, "lease renewal")+" failed or took long enough to lose a leader election; "+h.renewals.example)
	}
	return lines
}
