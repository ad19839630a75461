package hindspanconnector

import (
	"context"

	"go.opentelemetry.io/otel/metric"

	"github.com/hindspan/hindspan/converter"
)

const metricPrefix = "otelcol_connector_hindspan_"

// reading is the connector's state at one moment.
type reading struct {
	converter.Summary
	counts
	held   int
	queued int64
}

var instruments = []struct {
	name, unit, description string
	gauge                   bool
	value                   func(*reading) int64
}{
	{"lines", "{line}", "Log lines taken", false, func(r *reading) int64 { return r.Lines }},
	{"records", "{record}", "Records of slow work found in the lines", false, func(r *reading) int64 { return int64(r.Records) }},
	{"skipped_records", "{record}", "Records that were cut or broken", false, func(r *reading) (n int64) {
		for _, skipped := range r.Skipped {
			n += int64(skipped.Count)
		}
		return n
	}},
	{"refused_log_records", "{record}", "Log records refused because the queue was full, or storage could not be written", false, func(r *reading) int64 { return r.refused }},
	{"etcd_calls", "{call}", "etcd calls that a request could have waited for", false, func(r *reading) int64 { return int64(r.EtcdCalls) }},
	{"joined_etcd_calls", "{call}", "etcd calls put under a request", false, func(r *reading) int64 { return int64(r.EtcdJoined) }},
	{"sent_spans", "{span}", "Spans that the next consumer took", false, func(r *reading) int64 { return r.delivered }},
	{"dropped_spans", "{span}", "Spans that the next consumer rejected for good, or that were given up while it was down", false, func(r *reading) int64 { return r.dropped }},
	{"repeated_lines", "{line}", "Lines that were left out, because an agent had sent them before", false, func(r *reading) int64 { return r.repeated }},
	{"held_records", "{record}", "Records waiting to be joined", true, func(r *reading) int64 { return int64(r.held) }},
	{"queued_spans", "{span}", "Spans waiting for the next consumer", true, func(r *reading) int64 { return r.queued }},
}

func (c *logsToTraces) registerMetrics(provider metric.MeterProvider) error {
	meter := provider.Meter("github.com/hindspan/hindspan/connector")
	for _, register := range []func(metric.Meter) (metric.Registration, error){c.registerOwnMetrics, c.registerClusterMetrics} {
		registration, err := register(meter)
		if err != nil {
			return err
		}
		c.metrics = append(c.metrics, registration)
	}
	return nil
}

func (c *logsToTraces) registerOwnMetrics(meter metric.Meter) (metric.Registration, error) {
	observed, all := make([]metric.Int64Observable, len(instruments)), make([]metric.Observable, len(instruments))
	for i, each := range instruments {
		var err error
		name, unit, description := metricPrefix+each.name, metric.WithUnit(each.unit), metric.WithDescription(each.description)
		if each.gauge {
			observed[i], err = meter.Int64ObservableGauge(name, unit, description)
		} else {
			observed[i], err = meter.Int64ObservableCounter(name, unit, description)
		}
		if err != nil {
			return nil, err
		}
		all[i] = observed[i]
	}
	return meter.RegisterCallback(func(_ context.Context, observer metric.Observer) error {
		c.mu.Lock()
		now := reading{c.converter.Summary(), c.counts, c.converter.Held(), c.queue.spans}
		c.mu.Unlock()
		for i, each := range instruments {
			observer.ObserveInt64(observed[i], each.value(&now))
		}
		return nil
	}, all...)
}
