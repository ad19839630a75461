package diagnosis

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/semconv"
)

const (
	// Kubernetes aims to answer single-object requests within a second.
	tooSlow      = second
	manyRequests = 20
	// shortestLogged is the least that any component logs as slow.
	shortestLogged = 100 * millisecond
	// apiDeadline is how long the API server gives a request, and deadlineNoticed how soon after that it is over.
	apiDeadline, deadlineNoticed = minute, 100 * millisecond
)

// newIncident words an explanation.
func (c *cluster) newIncident(x *explanation) *Incident {
	requests, calls := x.facts.where(isWholeRequest), x.facts.where(isCall)
	refused, timed := x.facts.where(isSignal(evidence.Refused)), x.timed()
	worst := cmp.Or(x.facts.where(isRequest).longest(), calls.longest(), x.facts.where(isNoRetry).longest(), x.facts.longestPeriod())
	i := &Incident{
		Start: at(timed.start()), End: at(timed.end()), Cluster: c.name,
		Cause: x.detector.cause, Culprit: strings.Clone(x.culprit), Confidence: x.confidence,
		Summary: x.summary, Scope: x.members, Next: cmp.Or(x.advice, x.detector.advice),
		Requests: len(requests), EtcdCalls: len(calls),
		Failed: len(requests.where(hasFailed)) + refused.times(), FailedEtcdCalls: len(calls.where(hasFailed)),
		Worst:    time.Duration(worst),
		Evidence: x.evidence,
		harm:     harmTo(x.facts), chain: x.chain(), Title: cmp.Or(x.title, x.detector.title), Events: c.eventsIn(x.facts),
	}
	if i.Worst < time.Millisecond {
		i.Worst = 0 // a refusal, or the least length that a span can have
	}
	if x.sign != "" {
		i.signs = harmed{len(x.shownBy), x.shownBy.longest(), x.sign}
	}
	if c.filtered {
		i.Confidence = ConfidenceLow
	}
	i.Evidence = append(i.Evidence, x.symptomEvidence()...)
	i.Evidence = append(i.Evidence, c.traffic.evidence(timed, i)...)
	if worst := cmp.Or(x.facts.where(isRequest).worst(), calls.worst(), x.facts.where(isProgram).worst()); worst != nil && worst.duration() >= shortestLogged {
		i.Evidence = append(i.Evidence, worst.evidence("the worst: "+describe(worst)))
	}
	isUrgent := x.urgency == urgent || slices.ContainsFunc(x.symptoms, func(h *hypothesis) bool { return h.urgency == urgent })
	slownessMatters := x.urgency != harmless && isBadlySlow(i)
	i.ActionNeeded = isUrgent || i.harm.isSerious() || slownessMatters
	return i
}

// timed returns the facts that give an incident its time. Maintenance runs beside the
// requests and may go on long after they recover, and an error may be repeated long after its cause.
func (x *explanation) timed() facts {
	isBeside := isStall(semconv.StallCompaction, semconv.StallSnapshot)
	echoes := x.facts.where(func(f *fact) bool { return f.kind == signalFact }).without(x.shownBy)
	timed := x.facts.without(echoes).where(func(f *fact) bool { return !isBeside(f) })
	if len(timed) == 0 {
		return x.facts
	}
	return timed
}

// symptomEvidence says why what might have been blamed was not.
func (x *explanation) symptomEvidence() (all []Evidence) {
	for _, symptom := range x.symptoms {
		if calls := symptom.shownBy.where(isRequest); symptom.role == CauseWebhook && len(calls) > 0 {
			text := strings.TrimSpace("calls to the webhook "+symptom.culprit) + " were slow only while everything was"
			all = append(all, calls.worst().evidence(text))
		}
	}
	return all
}

// isNoRetry leaves out the lines of a read that is tried again and again, each of which shows only the interval.
func isNoRetry(f *fact) bool { return f.signal != evidence.ReadDelayed }

func isBadlySlow(i *Incident) bool {
	return i.Worst.Nanoseconds() >= tooSlow || i.Requests >= manyRequests
}

func describe(f *fact) string {
	text := f.name + " " + outcome(f)
	if f.client != "" {
		text += ", from " + f.client
	}
	return text
}

// outcome words how a request ended. A deadline says how long the client waited, not how slow the work was.
func outcome(f *fact) string {
	switch {
	case f.kind == requestFact && f.duration() > apiDeadline-deadlineNoticed && f.duration() < apiDeadline+deadlineNoticed:
		return "ran into the API server's deadline of " + length(apiDeadline)
	case !f.failed:
		return "took " + length(f.duration())
	case f.gaveUp:
		return "gave up after " + length(f.duration())
	}
	return "failed after " + length(f.duration())
}
