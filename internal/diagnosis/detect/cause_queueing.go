package detect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

const queueingSummary = "Requests were queued or refused by API priority and fairness."

var queueing = detector{
	title:  "Queueing in the API server",
	advice: "Check apiserver_flowcontrol_request_wait_duration_seconds by priority level. hindspan top shows who sends the most.",
	detect: func(e *Episode) []*hypothesis {
		byMetric := e.offerByMetric(Queueing, evidence.MetricQueueTime, queueingSummary, func(h *hypothesis, _ *cluster.Reading) {
			e.blameFiller(h, h.ShownBy)
		})
		return slices.Concat(byMetric, offer(Queueing, e.queued(), e.blameQueue))
	},
}

func (e *Episode) blameQueue(run list) *hypothesis {
	refusals, waits := run.Where(wasRefusedByQueue), run.Where(isQueued)
	h := measured(high, queueingSummary)
	if level := e.priorityLevel(run); level != "" {
		h.Summary = strings.TrimSuffix(queueingSummary, ".") + ", at the priority level " + level + "."
	}
	e.blameFiller(h, run)
	waited := waits.TimeOn(fact.OnQueue, fact.BeforeHandler)
	if len(waits) > 0 {
		h.Cite(waits.Worst(), words.Percent(waited, waits.Total())+" of the requests' time passed before their handlers began")
	}
	h.CiteLines(refusals, "the API server answered "+cmp.Or(names(refusals, fact.ByClient), "a client")+" with a 429")
	switch {
	case len(waits) > 0 && fact.AtLeast(waits.TimeOn(fact.OnQueue), fact.Half, waited):
	case len(refusals) > 0:
		h.Confidence = medium
		h.Cite(nil, "a 429 with no other reason comes from priority and fairness, or from the limit on requests in flight")
	default:
		h.Confidence = low
		h.Summary = "Requests waited before being served: most likely in priority and fairness, or else in authentication or authorization."
	}
	return h
}

// priorityLevel asks the request lines, and then the dumps. The audit log does not have it.
func (e *Episode) priorityLevel(run list) string {
	if level := run.Tally(func(f *fact.Fact) string { return f.PriorityLevel }).Commonest().Name; level != "" {
		return level
	}
	suspects := canHold(e.Metrics.Of(evidence.MetricQueueTime), run, run.TimeOn(fact.OnQueue))
	if refused := int64(run.Where(wasRefusedByQueue).Times()); refused > 0 {
		suspects = e.Metrics.Of(evidence.MetricQueueRefusals).Where(func(r *cluster.Reading) bool { return fact.AtLeast(r.Count, fact.Half, refused) })
	}
	if suspect := soleSuspect(suspects); suspect != nil {
		return suspect.Subject
	}
	return ""
}

// blameFiller names the client whose rate rose. Where the rates before are known and none did, it is the serving that slowed.
func (e *Episode) blameFiller(h *hypothesis, run list) {
	h.Culprit = e.Traffic.Riser(run, cluster.Any).Client
	h.Provoked = h.Culprit != ""
	if !h.Provoked && !e.Traffic.KnowsBefore(run.Start()) {
		h.Culprit = busiestWaiter(run)
	}
	if h.Culprit != "" {
		h.Advice = "Find out why this client sends so much." + howToCap(h.Culprit)
	}
}

// busiestWaiter returns a client that had most of what waited, and much of it at once, or "".
func busiestWaiter(run list) string {
	for _, own := range run.By(fact.ByClient) {
		isMany := own.Where(fact.IsRequest).MostAtOnce() >= crowd || own.Where(wasRefusedByQueue).Times() >= ManyRefusals
		if isMany && fact.AtLeast(own.Times(), fact.Most, run.Times()) {
			return own[0].Client
		}
	}
	return ""
}
