package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/words"
)

// reading is one metric of one process. It has no date: it shows only that something happened since the process began.
type reading struct {
	evidence.Reading
	service, memberID, subject string
	started                    int64
	file                       string
	line                       int
	// isDifference is set if an earlier dump has been subtracted.
	isDifference bool
	// instance is set where one dump holds the series of several processes.
	instance string
}

type metrics []reading

// newMetrics keeps, of several readings of one metric in one process, the difference between the last and the first.
func newMetrics(signals []evidence.Signal) (all metrics) {
	type series struct {
		service, instance, memberID, subject, file string
		started                                    int64
		metric                                     evidence.Metric
	}
	var order []series
	dumps := map[series][]reading{}
	for _, s := range signals {
		r := reading{s.Reading, s.Source.Service, s.Source.MemberID, s.Subject.Name, s.Start.UnixNano(), s.File, s.Line, false, s.Source.Instance}
		key := series{r.service, r.instance, r.memberID, r.subject, "", r.started, r.Metric}
		if r.started == 0 {
			key.file = r.file // nothing shows two dumps to be of one process
		}
		if dumps[key] == nil {
			order = append(order, key)
		}
		dumps[key] = append(dumps[key], r)
	}
	for _, key := range order {
		all = append(all, difference(dumps[key]))
	}
	slices.SortStableFunc(all, func(a, b reading) int {
		return cmp.Or(cmp.Compare(b.SlowTime, a.SlowTime), cmp.Compare(a.file, b.file))
	})
	return all
}

// difference goes by the count, since it only grows. Of a gauge it returns the worst.
func difference(readings []reading) reading {
	byCount := func(a, b reading) int { return cmp.Compare(a.Count, b.Count) }
	first, last := slices.MinFunc(readings, byCount), slices.MaxFunc(readings, byCount)
	if first.Metric == evidence.MetricHasLeader {
		return first
	}
	if last.Bound > 0 && last.Count > first.Count {
		last.Count, last.Slow, last.SlowTime = last.Count-first.Count, last.Slow-first.Slow, max(last.SlowTime-first.SlowTime, 0)
		last.isDifference = true
	}
	return last
}

// of returns the readings of some metrics from the processes that were running at a time.
func (ms metrics) of(when int64, names ...evidence.Metric) (found metrics) {
	for _, r := range ms {
		if r.started <= when && r.Bound > 0 && slices.Contains(names, r.Metric) {
			found = append(found, r)
		}
	}
	return found
}

// slowFor returns the readings whose slow observations can add up to a length.
func (ms metrics) slowFor(length int64) metrics {
	return slices.DeleteFunc(slices.Clone(ms), func(r reading) bool { return r.Slow == 0 || int64(r.SlowTime) < length })
}

func (r *reading) describe(ms *members) string {
	text := string(r.Metric)
	if r.memberID != "" {
		text += " of " + ms.nameOf(r.memberID)
	}
	if r.subject != "" {
		text += " for " + ms.nameOf(r.subject)
	}
	when := "since its process began"
	switch {
	case r.isDifference:
		when = "between its dumps"
	case r.started > 0:
		when += " at " + at(r.started).Format(time.DateTime)
	}
	return fmt.Sprintf("%s has %s of %s over %s %s", text, words.Number(r.Slow), words.Number(r.Count), length(int64(r.Bound)), when)
}

func (e *episode) citeReading(h *hypothesis, r reading) {
	h.evidence = append(h.evidence, Evidence{Text: r.describe(&e.cluster.usual.members) + "; a dump cannot date them", File: r.file, Line: r.line})
}

// alarms words the gauges that show a cluster to be broken at the moment of the dump.
func (ms metrics) alarms(all *members) (alarms []string) {
	// etcd refuses writes once mostUnapplied are waiting.
	const nearlyFull, mostUnapplied = 0.95, 5000
	for _, r := range ms {
		member := cmp.Or(all.nameOf(r.memberID), r.instance, "etcd")
		var text string
		switch {
		case r.Metric == evidence.MetricHasLeader && r.Count == 0:
			text = member + " had no leader"
		case r.Metric == evidence.MetricAlarms && r.Count > 0:
			text = member + " had the alarm " + r.subject
		case r.Metric == evidence.MetricProposalsApplied && ms.gaugeBeside(r, evidence.MetricProposalsCommitted)-r.Count > mostUnapplied:
			text = member + " was so far behind in applying writes that it refused new ones"
		case r.Metric == evidence.MetricAPIServiceDown && r.Count > 0:
			text = "the aggregated API " + r.subject + " was down"
		case r.Metric == evidence.MetricDatabaseBytes && ms.quotaOf(r) > 0 && atLeast(r.Count, nearlyFull, ms.quotaOf(r)):
			text = fmt.Sprintf("the database of %s held %s of its quota of %s", member, words.Bytes(r.Count), words.Bytes(ms.quotaOf(r)))
		default:
			continue
		}
		alarms = append(alarms, fmt.Sprintf("When its metrics were dumped, %s (%s:%d).", text, r.file, r.line))
	}
	return alarms
}

func (ms metrics) quotaOf(size reading) int64 { return ms.gaugeBeside(size, evidence.MetricQuotaBytes) }

// gaugeBeside returns another gauge of the process that a reading is from, or 0.
func (ms metrics) gaugeBeside(known reading, name evidence.Metric) int64 {
	for _, r := range ms {
		isSameProcess := r.memberID == known.memberID && r.instance == known.instance && r.started == known.started && (r.started > 0 || r.file == known.file)
		if r.Metric == name && isSameProcess {
			return r.Count
		}
	}
	return 0
}

// apiServerSuspects are the histograms of the parts of a request that a log may leave unaccounted for.
var apiServerSuspects = []evidence.Metric{evidence.MetricQueueTime, evidence.MetricAuthenticationTime, evidence.MetricAuthorizationTime, evidence.MetricKMSTime, evidence.MetricWebhookTime, evidence.MetricAdmissionTime}

// blameByMetric offers the runs of requests whose time no log accounts for, where one metric, and no rival, is slow enough to.
func (e *episode) blameByMetric(metric evidence.Metric, summary string) []*hypothesis {
	if len(e.cluster.metrics) == 0 {
		return nil
	}
	return forEach(e.where(isUnaccounted).runs(), func(run facts) *hypothesis {
		suspects := e.cluster.metrics.of(run.start(), apiServerSuspects...).slowFor(run.total() / 2)
		storageWasSlow := len(e.whole.where(either(isEtcdWork, isStatement, mostly(onStorage))).during(run)) > 0
		isOnlySuspect := len(suspects) == 1 && suspects[0].Metric == metric
		if !isOnlySuspect || storageWasSlow || len(run) < aPattern {
			return nil
		}
		// No log says that the two are the same time.
		h := &hypothesis{basis: inferred, confidence: ConfidenceMedium, shownBy: run, summary: summary}
		if metric == evidence.MetricWebhookTime || metric == evidence.MetricKMSTime {
			h.culprit = suspects[0].subject
		}
		h.cite(run.worst(), "the logs do not say where these requests' time went, and only one of the API server's metrics is slow enough to hold it")
		e.citeReading(h, suspects[0])
		return h
	})
}
