package diagnosis

import (
	"fmt"

	"github.com/hindspan/hindspan/internal/base/words"
)

// Webhook is a slow or unreachable webhook. The culprit is its name.
const Webhook Cause = "webhook"

var webhook = detector{
	cause:  Webhook,
	title:  "Slow admission webhook",
	advice: "Check the webhook's pods and logs. Narrow its rules, and lower its timeoutSeconds.",
	detect: func(e *episode) (offered []*hypothesis) {
		for _, callers := range e.where(mostly(onWebhook)).by(bySubject) {
			offered = append(offered, forEach(callers.runs(), blameWebhook)...)
		}
		return offered
	},
}

func blameWebhook(requests facts) *hypothesis {
	h := &hypothesis{basis: measured, confidence: High, culprit: requests[0].subject, shownBy: requests}
	name := h.culprit
	if name == "" {
		name, h.confidence = "an admission webhook", Medium
		h.advice = "The audit log does not name the webhook. apiserver_admission_webhook_admission_duration_seconds does, and so do the Trace blocks at -v=2."
	}
	h.summary = fmt.Sprintf("Requests waited for %s, not for etcd.", name)
	h.cite(requests.worst(), words.Percent(requests.timeOn(onWebhook), requests.total())+" of the requests' time was spent waiting for it")
	return h
}
