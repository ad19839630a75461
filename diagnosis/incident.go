package diagnosis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/semconv"
)

const (
	// Kubernetes aims to answer single-object requests within a second.
	tooSlow      = second
	manyRequests = 20
)

// newIncident words an explanation.
func (c *cluster) newIncident(x *explanation) *Incident {
	requests, calls := x.facts.where(isRequest), x.facts.where(isCall)
	// Maintenance runs beside the requests, and may go on long after they recover.
	timed := x.facts.where(func(f *fact) bool { return !isStall(semconv.StallCompaction, semconv.StallSnapshot)(f) })
	if len(timed) == 0 {
		timed = x.facts
	}
	i := &Incident{
		Start: at(timed.start()), End: at(timed.end()), Cluster: c.name,
		Cause: x.detector.cause, Culprit: strings.Clone(x.culprit), Confidence: x.confidence,
		Summary: x.summary, Members: x.members, Chain: x.chain(), Next: cmp.Or(x.advice, x.detector.advice),
		Requests: len(requests), EtcdCalls: len(calls), Failed: len(requests.where(hasFailed)),
		Worst:    cmp.Or(requests.longest(), calls.longest(), x.facts.longest()),
		Evidence: x.evidence, harm: harmTo(requests),
		title: x.detector.title,
	}
	if c.filtered {
		i.Confidence = Low
	}
	for _, symptom := range x.symptoms {
		if symptom.role == Webhook {
			text := "calls to the webhook " + symptom.culprit + " were slow only while everything was"
			i.Evidence = append(i.Evidence, symptom.shownBy.worst().evidence(text))
		}
	}
	if worst := cmp.Or(requests.worst(), calls.worst(), x.facts.where(isProgram).worst()); worst != nil {
		i.Evidence = append(i.Evidence, worst.evidence("the worst: "+describe(worst)))
	}
	lostLeader := i.Cause == EtcdLeaderChange || i.Cause == EtcdUnavailable
	i.serious = lostLeader || i.harm != harm{} || isBadlySlow(i)
	return i
}

func isBadlySlow(i *Incident) bool { return i.Worst >= tooSlow || i.Requests >= manyRequests }

// chain lists what set the incident off and what followed. One link alone is no chain, but a trigger may yet be added.
func (x *explanation) chain() (links []string) {
	symptoms := slices.Clone(x.symptoms)
	slices.SortStableFunc(symptoms, func(a, b *hypothesis) int { return cmp.Compare(a.shownBy.start(), b.shownBy.start()) })
	for _, h := range slices.Concat([]*hypothesis{x.hypothesis}, symptoms) {
		for _, link := range h.links {
			if !slices.Contains(links, link) {
				links = append(links, link)
			}
		}
	}
	timedOut := len(x.facts.where(isRequest).where(hasFailed))+len(x.facts.where(isStall(semconv.StallReadIndex))) > 0
	if len(links) > 0 && timedOut {
		links = append(links, "time-outs")
	}
	return links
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
	case !f.failed:
		return "took " + length(f.duration())
	case f.gaveUp:
		return "gave up after " + length(f.duration())
	}
	return "failed after " + length(f.duration())
}
