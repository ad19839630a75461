package diagnosis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
)

// CauseWebhook is a slow or unreachable webhook. The culprit is its name, or for a conversion the custom resource.
const CauseWebhook Cause = "webhook"

var webhook = detector{
	cause:  CauseWebhook,
	title:  "Slow or failing webhook",
	advice: "Check the webhook's pods and logs. Narrow its rules, and lower its timeoutSeconds.",
	detect: func(e *episode) (offered []*hypothesis) {
		for _, callers := range e.where(either(mostly(onWebhook), showsFailedWebhook)).by(bySubject) {
			offered = append(offered, forEach(callers.runs(), e.blameWebhook)...)
		}
		for _, ofOneResource := range e.where(isUnaccounted).by(func(f *fact) string { return f.resource + "." + f.group }) {
			offered = append(offered, forEach(ofOneResource.runs(), e.blameConversion)...)
		}
		return append(offered, e.blameByMetric(evidence.MetricWebhookTime, "Requests waited for an admission webhook, not for etcd.")...)
	},
}

// showsFailedWebhook leaves out a call that failed open at once, which neither delayed nor refused anything.
func showsFailedWebhook(f *fact) bool {
	didNoHarm := failure.FailedOpen(f.message) && !failure.GaveUp(f.message)
	wasRefused := f.signal == evidence.Refused && failure.Of(f.message) == failure.Webhook
	return wasRefused || f.signal == evidence.WebhookFailed && !didNoHarm
}

func (e *episode) blameWebhook(run facts) *hypothesis {
	requests, failures := run.where(isRequest), run.where(showsFailedWebhook)
	h := &hypothesis{basis: measured, confidence: ConfidenceHigh, culprit: run[0].subject, urgency: urgentIf(failures.times() >= manyRefusals), shownBy: run}
	h.citeShare(requests, onWebhook, "waiting for it")
	h.citeLines(failures, "a call to it failed")
	if h.culprit == "" {
		e.nameWebhook(h, requests)
	}
	h.summary = fmt.Sprintf("Requests waited for %s, not for etcd.", cmp.Or(h.culprit, "an admission webhook"))
	if len(requests) == 0 {
		h.summary = fmt.Sprintf("Calls to %s failed.", cmp.Or(h.culprit, "a webhook"))
	}
	return h
}

// nameWebhook asks the metrics, since the audit log does not say which webhook it was.
func (e *episode) nameWebhook(h *hypothesis, requests facts) {
	h.confidence = ConfidenceMedium
	slow := e.cluster.metrics.of(requests.start(), evidence.MetricWebhookTime).slowFor(requests.timeOn(onWebhook) / 2)
	if len(slow) == 0 || slices.ContainsFunc(slow, func(r reading) bool { return r.subject != slow[0].subject }) {
		h.advice = "The audit log does not name the webhook. apiserver_admission_webhook_admission_duration_seconds does, and so do the Trace blocks at -v=2."
		return
	}
	h.culprit = slow[0].subject
	e.citeReading(h, slow[0])
}

// blameConversion takes requests for one custom resource. Nothing is annotated for its conversion, so only a metric can show it.
func (e *episode) blameConversion(requests facts) *hypothesis {
	name := requests[0].resource + "." + requests[0].group
	for _, r := range e.cluster.metrics.of(requests.start(), evidence.MetricConversionTime).slowFor(requests.total() / 2) {
		if r.subject != name || !atLeast(requests.total(), mostOf, e.where(isUnaccounted).during(requests).total()) {
			continue
		}
		h := &hypothesis{basis: measured, confidence: ConfidenceMedium, culprit: name, shownBy: requests,
			summary: "Requests for " + name + " waited for its conversion webhook.",
			advice:  "Check the conversion webhook's pods and logs. Clients that ask for the stored version need no conversion."}
		h.cite(requests.worst(), "the slow requests were for this resource, and no annotation claims their time")
		e.citeReading(h, r)
		return h
	}
	return nil
}
