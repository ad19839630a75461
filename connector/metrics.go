package hindspanconnector

import (
	"context"

	"go.opentelemetry.io/otel/metric"

	"github.com/hindspan/hindspan/converter"
)

const metricPrefix = "otelcol_connector_hindspan_"

// reading is the connector at one moment, with its lock held.
type reading struct {
	*logsToTraces
	converter.Summary
}

// values holds the value of each series of one metric.
type values map[series]float64

// only is for a metric that has no labels.
func only[N int | int64](n N) values { return values{{}: float64(n)} }

// instrument is one metric. Seconds have fractions, and all other units are whole numbers.
type instrument struct {
	name, unit, description string
	gauge                   bool
	read                    func(*reading) values
}

var instruments = []instrument{
	{"lines", "{line}", "Log lines taken", false, func(r *reading) values { return only(r.Lines) }},
	{"records", "{record}", "Records of slow work found in the lines", false, func(r *reading) values { return only(r.Records) }},
	{"skipped_records", "{record}", "Records that were cut or broken", false, func(r *reading) values {
		count := 0
		for _, skipped := range r.Skipped {
			count += skipped.Count
		}
		return only(count)
	}},
	{"refused_log_records", "{record}", "Log records refused because the queue was full, or storage could not be written", false, func(r *reading) values { return only(r.counts.refused) }},
	{"etcd_calls", "{call}", "etcd calls that a request could have waited for", false, func(r *reading) values { return only(r.EtcdCalls) }},
	{"joined_etcd_calls", "{call}", "etcd calls put under a request", false, func(r *reading) values { return only(r.EtcdJoined) }},
	{"sent_spans", "{span}", "Spans that the next consumer took", false, func(r *reading) values { return only(r.counts.delivered) }},
	{"dropped_spans", "{span}", "Spans that the next consumer rejected for good, or that were given up while it was down", false, func(r *reading) values { return only(r.counts.dropped) }},
	{"repeated_lines", "{line}", "Lines that were left out, because an agent had sent them before", false, func(r *reading) values { return only(r.counts.repeated) }},
	{"held_records", "{record}", "Records waiting to be joined", true, func(r *reading) values { return only(r.converter.Held()) }},
	{"queued_spans", "{span}", "Spans waiting for the next consumer", true, func(r *reading) values { return only(r.queue.spans) }},
	{"active_incidents", "{incident}", "Incidents that need action now", true, (*reading).active},
	{"incidents_total", "{incident}", "Incidents that needed action, by the cause with which they were announced", false, func(r *reading) values { return r.tallies.incidents }},
	{"slow_seconds_total", "s", "Time of slow requests, by its settled cause", false, func(r *reading) values { return r.tallies.slowTime }},
	{"newest_line_age_seconds", "s", "Time since the newest line of a cluster was written", true, func(r *reading) values { return r.tallies.clusterAges() }},
	{"log_age_seconds", "s", "Time since the newest line of one etcd log or audit log, or since a missing audit log was first awaited", true, func(r *reading) values { return r.tallies.logAges() }},
}

func (i instrument) create(meter metric.Meter) (metric.Observable, error) {
	name, unit, description := metricPrefix+i.name, metric.WithUnit(i.unit), metric.WithDescription(i.description)
	switch {
	case i.unit == "s" && i.gauge:
		return meter.Float64ObservableGauge(name, unit, description)
	case i.unit == "s":
		return meter.Float64ObservableCounter(name, unit, description)
	case i.gauge:
		return meter.Int64ObservableGauge(name, unit, description)
	}
	return meter.Int64ObservableCounter(name, unit, description)
}

func (c *logsToTraces) registerMetrics(provider metric.MeterProvider) (err error) {
	meter := provider.Meter("github.com/hindspan/hindspan/connector")
	all := make([]metric.Observable, len(instruments))
	for n, each := range instruments {
		if all[n], err = each.create(meter); err != nil {
			return err
		}
	}
	c.metrics, err = meter.RegisterCallback(func(_ context.Context, observer metric.Observer) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		now := &reading{c, c.converter.Summary()}
		for n, each := range instruments {
			for s, value := range each.read(now) {
				switch observable := all[n].(type) {
				case metric.Int64Observable:
					observer.ObserveInt64(observable, int64(value), s.labels())
				case metric.Float64Observable:
					observer.ObserveFloat64(observable, value, s.labels())
				}
			}
		}
		return nil
	}, all...)
	return err
}
