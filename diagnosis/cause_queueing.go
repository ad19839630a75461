package diagnosis

import (
	"net/http"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/words"
)

// CauseQueueing is requests that waited, or were refused, before being served. The culprit is the client that filled the queue.
const CauseQueueing Cause = "queueing"

const queueingSummary = "Requests were queued or refused by API priority and fairness."

var isQueued = mostly(onQueue, beforeHandler)

var queueing = detector{
	cause:  CauseQueueing,
	title:  "Queueing in the API server",
	advice: "Check apiserver_flowcontrol_request_wait_duration_seconds by priority level, and which client fills that level.",
	detect: func(e *episode) []*hypothesis {
		offered := e.blameByMetric(evidence.MetricQueueTime, queueingSummary)
		for _, h := range offered {
			e.blameFiller(h)
		}
		return append(offered, forEach(e.queued().runs(), e.blameQueue)...)
	},
}

// wasRefusedByQueue reports a 429 that gives no other reason, as those of etcd and of the watch cache do.
func wasRefusedByQueue(f *fact) bool {
	return f.signal == evidence.Refused && f.status == http.StatusTooManyRequests && failure.Of(f.message) == failure.Other
}

// queued returns what shows a queue. Before 1.31 no annotation does, but a queue that refuses some requests is full of the others.
func (e *episode) queued() facts {
	queued := e.where(either(isQueued, wasRefusedByQueue))
	for _, refusals := range e.where(wasRefusedByQueue).runs() {
		isDense := int64(refusals.times()) > refusals.lasted()/second
		if refusals.times() >= manyRefusals && isDense {
			queued = queued.with(e.where(isUnaccounted).between(refusals.start()-second, refusals.end()+second))
		}
	}
	return queued
}

func (e *episode) blameQueue(run facts) *hypothesis {
	refusals, waits := run.where(wasRefusedByQueue), run.where(isQueued)
	h := &hypothesis{basis: measured, confidence: ConfidenceHigh, shownBy: run, summary: queueingSummary}
	e.blameFiller(h)
	waited := waits.timeOn(onQueue, beforeHandler)
	if len(waits) > 0 {
		h.cite(waits.worst(), words.Percent(waited, waits.total())+" of the requests' time passed before their handlers began")
	}
	h.citeLines(refusals, "a request from "+names(refusals, byClient)+" got a 429")
	switch {
	case len(waits) > 0 && atLeast(waits.timeOn(onQueue), half, waited):
	case len(refusals) > 0:
		h.confidence = ConfidenceMedium
		h.cite(nil, "a 429 with no other reason comes from priority and fairness or the in-flight limit, or from a server that is shutting down")
	default:
		h.confidence = ConfidenceLow
		h.summary = "Requests waited before being served: most likely in priority and fairness, or else in authentication or authorization."
	}
	return h
}

// blameFiller names the client whose rate rose. Where the rates before are known and none did, it is the serving that slowed.
func (e *episode) blameFiller(h *hypothesis) {
	h.culprit = e.cluster.traffic.riser(h.shownBy).client
	h.culpritRose = h.culprit != ""
	if !h.culpritRose && !e.cluster.traffic.knowsBefore(h.shownBy.start()) {
		h.culprit = busiestWaiter(h.shownBy)
	}
}

// busiestWaiter returns a client that had most of what waited, and much of it at once, or "".
func busiestWaiter(run facts) string {
	for _, own := range run.by(byClient) {
		isMany := mostAtOnce(own.where(isRequest)) >= aStorm || own.where(wasRefusedByQueue).times() >= manyRefusals
		if isMany && atLeast(own.times(), mostOf, run.times()) {
			return own[0].client
		}
	}
	return ""
}
