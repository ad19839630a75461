package diagnosis

import (
	"cmp"
	"fmt"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/words"
)

// leaseDeadline is what the leader election of Kubernetes' own programs gives a request. They step down after twice that.
const leaseDeadline = 5 * second

// manyRefusals is how many quick failures call for action by themselves.
const manyRefusals = 10

// harm is what an incident did to requests. It is worded last, when all the incident's parts have been added up.
type harm struct{ failures, refusals, calls, renewals harmed }

// harmed counts requests, and describes the longest.
type harmed struct {
	count   int
	longest int64
	example string
}

func harmTo(all facts) (h harm) {
	if refused := all.where(isSignal(evidence.Refused)); len(refused) > 0 {
		commonest := refused.greatest(func(f *fact) int64 { return f.times })
		h.refusals = harmed{refused.times(), 0, cmp.Or(commonest.message, describeStatus(commonest.status))}
	}
	if calls := all.where(isCall).where(hasFailed); len(calls) > 0 {
		h.calls = harmed{len(calls), calls.longest(), calls.worst().message}
	}
	requests := all.where(isWholeRequest)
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
	return harm{h.failures.plus(other.failures), h.refusals.plus(other.refusals), h.calls.plus(other.calls), h.renewals.plus(other.renewals)}
}

func (h harmed) plus(other harmed) harmed {
	count := h.count + other.count
	if h.count == 0 || other.longest > h.longest {
		h = other
	}
	h.count = count
	return h
}

// isSerious lets a few quick refusals pass, since clients retry them.
func (h harm) isSerious() bool {
	return h.failures.count+h.renewals.count > 0 || h.refusals.count >= manyRefusals
}

func (h harm) lines() (lines []string) {
	failed := words.Count(h.failures.count+h.refusals.count, "request") + " failed"
	switch {
	case h.failures.count > 0 && h.refusals.count > 0:
		lines = append(lines, fmt.Sprintf("%s, %s of them at once (%s); %s", failed, words.Number(h.refusals.count), h.refusals.example, h.failures.example))
	case h.failures.count > 0:
		lines = append(lines, failed+"; "+h.failures.example)
	case h.refusals.count > 0:
		lines = append(lines, fmt.Sprintf("%s at once (%s)", failed, h.refusals.example))
	}
	if h.calls.count > 0 {
		lines = append(lines, fmt.Sprintf("%s failed (%s)", words.Count(h.calls.count, "etcd call"), h.calls.example))
	}
	if h.renewals.count > 0 {
		lines = append(lines, words.Count(h.renewals.count, "lease renewal")+" failed or took long enough to lose a leader election; "+h.renewals.example)
	}
	return lines
}
