package detect

import (
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// apiServerSuspects are the histograms of the parts of a request that a log may leave unaccounted for.
var apiServerSuspects = []evidence.Metric{
	evidence.MetricQueueTime, evidence.MetricAuthenticationTime, evidence.MetricAuthorizationTime,
	evidence.MetricKMSTime, evidence.MetricWebhookTime, evidence.MetricAdmissionTime,
}

// canHold returns the readings that have enough slow time to be some requests'. A bucket gives only a bound, so half is enough.
func canHold(readings cluster.Readings, requests list, length int64) cluster.Readings {
	return readings.RunningAt(requests.Start()).SlowFor(length / 2)
}

// soleSuspect returns the first of some readings if they are all of one metric and subject, or else nil.
func soleSuspect(readings cluster.Readings) *cluster.Reading {
	isRival := func(r *cluster.Reading) bool {
		return r.Metric != readings[0].Metric || r.Subject != readings[0].Subject
	}
	if len(readings) == 0 || slices.ContainsFunc(readings, isRival) {
		return nil
	}
	return readings[0]
}

// offerByMetric offers the runs of requests whose time no log accounts for, where one metric, and no rival, is slow enough to.
// refine may be nil.
func (e *Episode) offerByMetric(cause arbiter.Cause, metric evidence.Metric, summary string, refine func(*hypothesis, *cluster.Reading)) []*hypothesis {
	// A dump has no date, so one or two requests could match it by chance.
	const fewestRequests = 3
	if len(e.Metrics.Of(metric)) == 0 {
		return nil
	}
	suspects := e.Metrics.Of(apiServerSuspects...).SlowFor(0)
	return offer(cause, e.Where(fact.IsUnaccounted), func(run list) *hypothesis {
		suspect := soleSuspect(canHold(suspects, run, run.Total()))
		storageWasSlow := e.During(run).Has(fact.Either(fact.IsEtcdWork, fact.IsStatement, fact.Mostly(fact.OnStorage)))
		if suspect == nil || suspect.Metric != metric || storageWasSlow || len(run) < fewestRequests {
			return nil
		}
		h := inferred(medium, summary)
		h.ShownBy = run
		h.Cite(run.Worst(), "the logs do not say where these requests' time went, and only one of the API server's metrics is slow enough to hold it")
		e.citeReading(h, suspect)
		if refine != nil {
			refine(h, suspect)
		}
		return h
	})
}

// blameSubject makes the subject of a reading the culprit.
func blameSubject(h *hypothesis, r *cluster.Reading) { h.Culprit = r.Subject }

func (e *Episode) citeReading(h *hypothesis, r *cluster.Reading) {
	citation := e.Cite(r)
	citation.Text += "; metrics are totals, so they may be from another time"
	h.Evidence = append(h.Evidence, citation)
}
