package diagnosis

import "github.com/hindspan/hindspan/internal/base/words"

// Queueing is requests that waited, or were refused, before being served. The culprit is a client.
const Queueing Cause = "queueing"

var isQueued = mostly(onQueue, beforeHandler)

var queueing = detector{
	cause:  Queueing,
	title:  "Queueing in the API server",
	advice: "Check apiserver_flowcontrol_request_wait_duration_seconds by priority level, and which client fills that level.",
	detect: func(e *episode) []*hypothesis { return forEach(e.where(isQueued).runs(), blameQueue) },
}

func blameQueue(queued facts) *hypothesis {
	h := &hypothesis{basis: measured, confidence: High, culprit: queued.tally(byClient).first().Name, shownBy: queued,
		summary: "Requests were queued by API priority and fairness."}
	waited := queued.timeOn(onQueue, beforeHandler)
	h.cite(queued.worst(), words.Percent(waited, queued.total())+" of the requests' time passed before their handlers began")
	if !atLeast(queued.timeOn(onQueue), half, waited) {
		h.confidence = Low
		h.summary = "Requests waited before being served: most likely in priority and fairness, or else in authentication or authorization."
	}
	return h
}
