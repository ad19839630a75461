package detect

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

func (e *Episode) detectDependencies() {
	e.offerBy(catalog.Webhook, fact.BySubject, e.Where(fact.Either(fact.Mostly(fact.OnWebhook), showsFailedWebhook)), e.blameWebhook)
	e.offerByMetric(catalog.Webhook, evidence.MetricWebhookTime, "Requests waited for an admission webhook, not for etcd.", blameSubject)
	if len(e.Metrics.Of(evidence.MetricConversionTime)) > 0 {
		byCustomResource := func(f *fact.Fact) string { return f.Resource + "." + f.Group }
		e.offerBy(catalog.Webhook, byCustomResource, e.Where(fact.IsUnaccounted), e.blameConversion)
	}

	aggregated := e.Where(fact.Either(fact.Mostly(fact.OnAggregatedAPI), isFailedCheck, wasTurnedAwayByAggregator))
	e.offerBy(catalog.AggregatedAPI, aggregatedGroup, aggregated, e.blameAggregatedAPI)

	e.offer(catalog.Admission, e.Where(fact.Mostly(fact.OnAdmission)), e.blameAdmission)
	e.offerByMetric(catalog.Admission, evidence.MetricAdmissionTime, admissionSummary, nil)

	e.offer(catalog.Audit, e.Where(fact.Mostly(fact.OnAudit)), blameAuditWrites)
	e.offer(catalog.Audit, e.namedFaults(failure.AuditLost), blameLostEvents)

	isDial := func(f *fact.Fact) bool { return strings.HasPrefix(f.Name, kube.ProxyPrefix) }
	e.offer(catalog.NodePath, e.namedFaults(failure.NoAgent), blameAgents)
	e.offer(catalog.NodePath, e.Where(isDial), blameProxy)
}

// showsFailedWebhook leaves out a call that failed open at once, which neither delayed nor refused anything.
func showsFailedWebhook(f *fact.Fact) bool {
	didNoHarm := f.Marks.Has(failure.FailedOpen) && !f.GaveUp()
	return f.Kind == fact.Refusal && f.Failure == failure.Webhook || f.Signal == evidence.WebhookFailed && !didNoHarm
}

func (e *Episode) blameWebhook(run list) *hypothesis {
	requests, failures := run.Where(fact.IsRequest), run.Where(showsFailedWebhook).Once()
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

var isFailedCheck = fact.IsSignal(evidence.AggregatedAPIFailed)

func aggregatedGroup(f *fact.Fact) string {
	if isFailedCheck(f) {
		_, group, _ := strings.Cut(f.Subject, ".")
		return group
	}
	return f.Group
}

func (e *Episode) blameAggregatedAPI(run list) *hypothesis {
	checks, forwarded := run.Where(isFailedCheck), run.Where(fact.Mostly(fact.OnAggregatedAPI))
	h := measured(high, "The API server only forwards these requests, so the trouble is in the server behind it.")
	h.Culprit = aggregatedGroup(run[0])
	if len(checks) > 0 {
		h.Culprit = checks[0].Subject
		h.UrgentIf(checks.Times() >= repeatedFailures && !e.isPodStarting(checks))
	}
	if len(checks)+len(forwarded) == 0 {
		h.Confidence = medium
	}
	h.CiteShare(forwarded, fact.OnAggregatedAPI, "waiting for it")
	h.CiteLines(checks, "the API server's check of it failed")
	h.CiteLines(run.Where(fact.Not(fact.Either(isFailedCheck, fact.Mostly(fact.OnAggregatedAPI)))), "a request for it got a 503")
	return h
}

// isPodStarting reports failed checks that can be those of a pod that was starting. Such a pod starts after the API server does.
func (e *Episode) isPodStarting(checks list) bool {
	if checks.Lasted() > cluster.LongestStart {
		return false
	}
	return !e.stillGoing(checks) || cluster.IsBooting(e.Inventory.Writer(checks[0]), checks.Start())
}

const admissionSummary = "Writes waited in admission inside the API server, and no slow webhook call was logged."

func (e *Episode) blameAdmission(requests list) *hypothesis {
	// Before 1.26 a webhook's block stands apart, and its time shows in the request as admission.
	if e.During(requests).Has(fact.Mostly(fact.OnWebhook)) {
		return nil
	}
	h := measured(medium, admissionSummary)
	h.CiteShare(requests, fact.OnAdmission, "in admission")
	return h
}

func blameAuditWrites(requests list) *hypothesis {
	h := measured(high, "Requests waited while the API server wrote its audit log.")
	h.CiteShare(requests, fact.OnAudit, "writing the audit log")
	return h
}

func blameLostEvents(run list) *hypothesis {
	h := byItsOwnWords(run, "The API server could not write some audit events. The audit log has holes for this time.")
	h.Title = "Lost audit events"
	h.Advice = "Check the disk under --audit-log-path, or the audit webhook. apiserver_audit_error_total counts the events that were lost."
	return h
}

func blameAgents(run list) *hypothesis {
	h := byItsOwnWords(run, "No konnectivity agent was connected, so nothing that the API server sent reached a kubelet or a service.")
	if run.Times() < repeatedFailures {
		h.Urgency = arbiter.ByItsEffects
	}
	return h
}

func blameProxy(dials list) *hypothesis {
	h := measured(medium, "The API server was slow to connect to nodes or services through its egress proxy.")
	h.Title = "Slow path from API server to nodes"
	h.Cite(dials.Worst(), words.Count(len(dials), "slow connection")+" through the proxy, the longest "+length(dials.Longest()))
	return h
}
