package diagnosis

import (
	"github.com/hindspan/hindspan/evidence"
)

// CauseAuthentication is time spent finding out who a client is, and CauseAuthorization time spent checking what it may do.
const (
	CauseAuthentication Cause = "authentication"
	CauseAuthorization  Cause = "authorization"
)

var authentication = detector{
	cause:  CauseAuthentication,
	title:  "Slow authentication",
	advice: "Check the token webhook or the OIDC provider, and the path to it. --authentication-token-webhook-cache-ttl decides how often it is asked.",
	detect: func(e *episode) []*hypothesis {
		return e.blameFilter("authentication", onAuthentication, evidence.AuthenticationFailed, evidence.MetricAuthenticationTime)
	},
}

var authorization = detector{
	cause:  CauseAuthorization,
	title:  "Slow authorization",
	advice: "Check the authorization webhook and the path to it. apiserver_authorization_webhook_duration_seconds names it.",
	detect: func(e *episode) []*hypothesis {
		return e.blameFilter("authorization", onAuthorization, evidence.AuthorizationFailed, evidence.MetricAuthorizationTime)
	},
}

func (e *episode) blameFilter(name string, kind spent, failed evidence.Kind, metric evidence.Metric) []*hypothesis {
	summary := "Requests waited for " + name + ", before any handler or storage."
	offered := forEach(e.where(either(mostly(kind), isSignal(failed))).runs(), func(run facts) *hypothesis {
		failures := run.where(isSignal(failed))
		h := &hypothesis{basis: measured, confidence: ConfidenceHigh, urgency: urgentIf(failures.times() >= aPattern), shownBy: run, summary: summary}
		if len(failures) == len(run) {
			h.summary = "Calls to the " + name + " webhook failed."
		}
		h.citeShare(run.where(isRequest), kind, "in "+name)
		h.citeLines(failures, "a call to its webhook failed")
		return h
	})
	return append(offered, e.blameByMetric(metric, summary)...)
}
