package hindspanconnector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/collector/component"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func batch(cluster, pod string, bodies ...string) plog.Logs {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("k8s.cluster.name", cluster)
	resource.Resource().Attributes().PutStr("k8s.pod.name", pod)
	records := resource.ScopeLogs().AppendEmpty().LogRecords()
	for _, body := range bodies {
		record := records.AppendEmpty()
		record.Body().SetStr(body)
		record.SetTimestamp(pcommon.NewTimestampFromTime(logtest.At(2))) // klog has no year
	}
	return logs
}

func lines(log string) []string { return strings.Split(strings.TrimSuffix(log, "\n"), "\n") }

// slowGet returns the two logs of one request that waited for etcd.
func slowGet() (apiServer, etcd string) {
	api, member := logtest.Log{}, logtest.Log{Serial: 100}
	api.Get("settings", 1, 2)
	member.Range("/registry/configmaps/shop/settings", "", 1.002, 1.998)
	return api.String(), member.String()
}

// rig is a running connector, with a next consumer that can be made to refuse.
type rig struct {
	*logsToTraces
	t         testing.TB
	telemetry *componenttest.Telemetry
	refusal   atomic.Pointer[error]
	spans     spantest.Spans
	// tooLarge, if set, is the answer to a message of more than mostSpans.
	tooLarge  error
	mostSpans int
}

func start(t testing.TB, config *Config) *rig { return startOn(t, config, componenttest.NewNopHost()) }

func startOn(t testing.TB, config *Config, host component.Host) *rig {
	r := &rig{t: t, telemetry: componenttest.NewTelemetry()}
	next, err := consumer.NewTraces(func(ctx context.Context, traces ptrace.Traces) error {
		if refusal := r.refusal.Load(); refusal != nil {
			return *refusal
		}
		if r.tooLarge != nil && traces.SpanCount() > r.mostSpans {
			return r.tooLarge
		}
		return r.spans.Consume(ctx, traces)
	})
	must(t, err)
	r.logsToTraces, err = newConnector(component.MustNewID("hindspan"), r.telemetry.NewTelemetrySettings(), config, next)
	must(t, err)
	must(t, r.Start(t.Context(), host))
	return r
}

func defaults() *Config { return defaultConfig().(*Config) }

func (r *rig) feed(logs plog.Logs) { must(r.t, r.ConsumeLogs(r.t.Context(), logs)) }

func (r *rig) feedSlowGet(cluster string) {
	api, etcd := slowGet()
	r.feed(batch(cluster, "etcd-0", etcd))
	r.feed(batch(cluster, "kube-apiserver-0", api))
}

func (r *rig) finish() *spantest.Spans {
	must(r.t, r.Shutdown(r.t.Context()))
	return &r.spans
}

func (r *rig) counter(name string) int64 {
	metric, err := r.telemetry.GetMetric(metricPrefix + name)
	must(r.t, err)
	return metric.Data.(metricdata.Sum[int64]).DataPoints[0].Value
}

func TestEveryFormOfBodyGivesWhatConvertGives(t *testing.T) {
	api, etcd := slowGet()
	want := spantest.ConvertFiles(t, converter.Options{}, "api.log", api, "etcd.log", etcd)
	if len(want.Roots) != 1 {
		t.Fatalf("the logs do not join:\n%s", want.Outline())
	}
	for name, feed := range map[string]func(*rig){
		"recombined": func(r *rig) { r.feedSlowGet("a") },
		"a line in each call": func(r *rig) {
			for i, line := range lines(api) {
				if r.feed(batch("a", "kube-apiserver-0", line)); i == 0 {
					r.feed(batch("a", "etcd-0", lines(etcd)...))
				}
			}
		},
		"parsed": func(r *rig) {
			var fields map[string]any // what pdata takes
			must(t, json.Unmarshal([]byte(etcd), &fields))
			logs := batch("a", "etcd-0", "")
			must(t, logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Body().SetEmptyMap().FromRaw(fields))
			r.feed(logs)
			r.feed(batch("a", "kube-apiserver-0", api))
		},
	} {
		r := start(t, defaults())
		feed(r)
		got := r.finish()
		if got.Outline() != want.Outline() {
			t.Errorf("%s: got\n%swant\n%s", name, got.Outline(), want.Outline())
		}
		for _, n := range got.All() {
			if attr.Str(n.Resource, "k8s.pod.name") != n.Service+"-0" || attr.Str(n.Resource, attr.Cluster) != "a" {
				t.Errorf("%s: %s has the resource %v", name, n.Name(), n.Resource.AsRaw())
			}
		}
	}
}

func TestNothingJoinsAcrossClusters(t *testing.T) {
	api, etcd := slowGet()
	for attribute, roots := range map[string]int{"k8s.cluster.name": 2, "unset": 1} {
		config := defaults()
		config.ClusterAttribute = attribute
		r := start(t, config)
		r.feed(batch("a", "etcd-0", etcd))
		r.feed(batch("b", "kube-apiserver-0", api))
		if got := r.finish(); len(got.Roots) != roots {
			t.Errorf("by %s, got\n%s", attribute, got.Outline())
		}
	}
}

func TestConcurrentCalls(t *testing.T) {
	const clusters = 16
	synctest.Test(t, func(t *testing.T) {
		r := start(t, defaults())
		var callers sync.WaitGroup
		for i := range clusters {
			callers.Go(func() { r.feedSlowGet(fmt.Sprint("cluster-", i)) })
		}
		callers.Wait()
		if got := r.finish(); len(got.Roots) != clusters || len(got.Named("range configmaps")) != clusters {
			t.Errorf("got\n%s", got.Outline())
		}
	})
}

func TestTracesLeaveWhileTheInputIsQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, defaults())
		r.feedSlowGet("a")
		time.Sleep(r.config.JoinWait + time.Second)
		sent, joined := r.counter("sent_spans"), r.counter("joined_etcd_calls")
		if all := len(r.finish().All()); sent != int64(all) || joined != 1 {
			t.Errorf("%d spans of %d left before shutdown, with %d joins", sent, all, joined)
		}
	})
}

func TestAFullQueueRefusesWholeBatchesAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := defaults()
		config.MaxQueuedSpans = 1
		r := start(t, config)
		r.refusal.Store(new(errors.New("busy")))
		r.feedSlowGet("a")
		time.Sleep(time.Minute)
		api, _ := slowGet()
		taken, later := r.counter("lines"), batch("b", "kube-apiserver-0", lines(api)...)
		if err := r.ConsumeLogs(t.Context(), later); err == nil || consumererror.IsPermanent(err) {
			t.Errorf("a full queue answered %v", err)
		}
		if r.counter("lines") != taken || r.counter("refused_log_records") != int64(later.LogRecordCount()) {
			t.Error("the refused batch was not refused whole")
		}
		r.refusal.Store(nil)
		time.Sleep(time.Second)
		r.feed(later)
		if got := r.finish(); len(got.Roots) != 2 || len(got.Named("range configmaps")) != 1 {
			t.Errorf("got\n%s", got.Outline())
		}
	})
}

func TestLostSpansAreReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, defaults())
		r.refusal.Store(new(consumererror.NewPermanent(errors.New("never"))))
		r.feedSlowGet("a")
		if time.Sleep(time.Minute); r.counter("dropped_spans") == 0 {
			t.Error("rejected spans were not counted")
		}
		r.refusal.Store(new(errors.New("busy")))
		r.feedSlowGet("b")
		if err := r.Shutdown(t.Context()); err == nil || !strings.Contains(err.Error(), "spans are lost") {
			t.Errorf("shutdown returned %v", err)
		}
	})
}

func TestARateLimitLosesNothingAndItsDelayIsObeyed(t *testing.T) {
	for name, test := range map[string]struct {
		refusal error
		delay   time.Duration
	}{
		"Tempo 2":  {consumererror.NewPermanent(errors.New("rpc error: code = ResourceExhausted desc = RATE_LIMITED: ingestion rate limit exceeded")), 0},
		"throttle": {exporterhelper.NewThrottleRetry(errors.New("busy"), time.Minute), time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, defaults())
				r.refusal.Store(&test.refusal)
				r.feedSlowGet("a")
				time.Sleep(10 * time.Second)
				r.refusal.Store(nil)
				time.Sleep(10 * time.Second)
				if waiting := r.counter("sent_spans") == 0; waiting != (test.delay > 0) {
					t.Errorf("still waiting = %v", waiting)
				}
				time.Sleep(test.delay)
				if sent, dropped := r.counter("sent_spans"), r.counter("dropped_spans"); sent == 0 || dropped != 0 {
					t.Errorf("%d spans were sent and %d dropped", sent, dropped)
				}
				r.finish()
			})
		})
	}
}

func TestAMessageThatIsTooLargeIsSplit(t *testing.T) {
	for _, refusal := range []string{
		"rpc error: code = ResourceExhausted desc = grpc: received message larger than max (5000000 vs. 4194304)",
		"error exporting items, request to http://tempo/v1/traces responded with HTTP Status Code 413",
	} {
		r := start(t, defaults())
		r.mostSpans, r.tooLarge = 3, consumererror.NewPermanent(errors.New(refusal))
		var log logtest.Log
		for i := range 20 {
			log.Get("settings", float64(i), float64(i)+0.9)
		}
		r.feed(batch("a", "kube-apiserver-0", log.String()))
		if got := r.finish(); len(got.Roots) != 20 || len(got.All()) != 40 {
			t.Errorf("after %q, %d spans came in %d traces", refusal, len(got.All()), len(got.Roots))
		}
	}
}
