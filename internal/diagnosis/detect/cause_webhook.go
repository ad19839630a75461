package detect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var webhook = detector{
	title: "Slow or failing webhook",
	advice: "Check the webhook's pods and their logs. Ask its owner before you narrow its rules, since it may enforce a policy. " +
		"Do not lower timeoutSeconds: with failurePolicy Fail, slow writes would then be refused.",
	detect: func(e *Episode) []*hypothesis {
		byCustomResource := func(f *fact.Fact) string { return f.Resource + "." + f.Group }
		offered := slices.Concat(
			offerBy(fact.BySubject, Webhook, e.Where(fact.Either(fact.Mostly(fact.OnWebhook), showsFailedWebhook)), e.blameWebhook),
			e.offerByMetric(Webhook, evidence.MetricWebhookTime, "Requests waited for an admission webhook, not for etcd.", blameSubject))
		if len(e.Metrics.Of(evidence.MetricConversionTime)) > 0 {
			offered = append(offered, offerBy(byCustomResource, Webhook, e.Where(fact.IsUnaccounted), e.blameConversion)...)
		}
		return offered
	},
}

// showsFailedWebhook leaves out a call that failed open at once, which neither delayed nor refused anything.
func showsFailedWebhook(f *fact.Fact) bool {
	didNoHarm := f.Marks.Has(failure.FailedOpen) && !f.GaveUp()
	return f.Kind == fact.Refusal && f.Failure == failure.Webhook || f.Signal == evidence.WebhookFailed && !didNoHarm
}

func (e *Episode) blameWebhook(run list) *hypothesis {
	requests, failures := run.Where(fact.IsRequest), run.Where(showsFailedWebhook)
	h := measured(high, "")
	h.Culprit = run[0].Subject
	h.UrgentIf(failures.Times() >= ManyRefusals || failures.Times() >= repeatedFailures && failures.Lasted() >= persistent)
	h.CiteShare(requests, fact.OnWebhook, "waiting for it")
	h.CiteLines(failures, "a call to it failed")
	if h.Culprit == "" {
		e.nameWebhook(h, requests)
	}
	h.Summary = fmt.Sprintf("Requests waited for %s, not for etcd.", cmp.Or(h.Culprit, "an admission webhook"))
	if len(requests) == 0 {
		h.Summary = fmt.Sprintf("Calls to %s failed.", cmp.Or(h.Culprit, "a webhook"))
	}
	return h
}

// nameWebhook asks the metrics, since the audit log does not say which webhook it was.
func (e *Episode) nameWebhook(h *hypothesis, requests list) {
	h.Confidence = medium
	suspect := soleSuspect(canHold(e.Metrics.Of(evidence.MetricWebhookTime), requests, requests.TimeOn(fact.OnWebhook)))
	if suspect == nil {
		h.Advice = "The audit log does not name the webhook. " +
			"Graph apiserver_admission_webhook_admission_duration_seconds by name for this time, or run the API server at -v=2."
		return
	}
	h.Culprit = suspect.Subject
	e.citeReading(h, suspect)
}

// blameConversion takes requests for one custom resource. Nothing is annotated for its conversion, so only a metric can show it.
func (e *Episode) blameConversion(requests list) *hypothesis {
	name := requests[0].Resource + "." + requests[0].Group
	own := e.Metrics.Of(evidence.MetricConversionTime).Where(func(r *cluster.Reading) bool { return r.Subject == name })
	own = canHold(own, requests, requests.Total())
	if len(own) == 0 || !fact.AtLeast(requests.Total(), fact.Most, e.During(requests).Where(fact.IsUnaccounted).Total()) {
		return nil
	}
	h := measured(medium, "Requests for "+name+" waited for its conversion webhook.")
	h.Culprit = name
	h.Advice = "Check the conversion webhook's pods and their logs. Clients that ask for the stored version need no conversion."
	h.Cite(requests.Worst(), "the slow requests were for this resource, and the logs put their time down to nothing else")
	e.citeReading(h, own[0])
	return h
}
