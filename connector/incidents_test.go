package hindspanconnector

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/live"
	"github.com/hindspan/hindspan/semconv"
)

// series words each series of a metric as "labels value".
func (r *rig) series(name string) string {
	metric, _ := r.telemetry.GetMetric(metricPrefix + name) // one with no series is not there
	var text strings.Builder
	add := func(labels attribute.Set, value float64) {
		fmt.Fprintf(&text, "%s %.0f\n", labels.Encoded(attribute.DefaultEncoder()), value)
	}
	eachPoint[int64](metric.Data, add)
	eachPoint[float64](metric.Data, add)
	return text.String()
}

func eachPoint[N int64 | float64](data metricdata.Aggregation, visit func(attribute.Set, float64)) {
	gauge, _ := data.(metricdata.Gauge[N])
	sum, _ := data.(metricdata.Sum[N])
	for _, point := range append(gauge.DataPoints, sum.DataPoints...) {
		visit(point.Attributes, float64(point.Value))
	}
}

func (r *rig) feedSlowWrites(from, to int) {
	for second := from; second < to; second++ {
		var log logtest.Log
		request := logtest.Request{Name: "Create", URL: "/api/v1/namespaces/shop/pods", Start: float64(second), End: float64(second) + 2,
			AuditID: fmt.Sprintf("%08x-0000-4000-8000-00000000abcd", second)}
		log.Audit(request, 201, "apiserver.latency.k8s.io/validating-webhook", "1.9s")
		sleepUntil(logtest.At(request.End))
		for r.ConsumeLogs(r.t.Context(), lineBatch(logtest.TimedLine{File: "audit.log", Text: log.String()})) != nil {
			time.Sleep(time.Second) // as an agent does
		}
	}
}

func TestAnIncidentShowsInTheMetricsAndKeepsItsIDThroughAKill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sleepUntil(logtest.At(0))
		d := newDisk()
		r := startWith(t, d)
		r.feedSlowWrites(0, 28)
		if got := r.series("incidents_total"); got != "cause=webhook,cluster=a 1\n" {
			t.Fatalf("the total is %q", got)
		}
		r.kill()
		id := r.diagnosis.Active()[0].ID

		r = startWith(t, d)
		r.feedSlowWrites(28, 40)
		if got := r.series("active_incidents"); !strings.HasPrefix(got, "cause=webhook,cluster=a,next=") || !strings.HasSuffix(got, ",severity=warning 1\n") {
			t.Errorf("active: %q", got)
		}
		time.Sleep(10 * time.Minute)
		got := r.series("active_incidents") + r.series("incidents_total") + r.series("slow_seconds_total") + r.series("newest_line_age_seconds")
		if want := "cause=webhook,cluster=a 80\ncluster=a 600\n"; got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
		causes := 0
		for _, n := range r.finish().All() {
			if n.Kind == semconv.KindCause && n.Str(semconv.Incident) == id {
				causes++
			}
		}
		if causes != 40 {
			t.Errorf("%d of 40 requests have a cause span of the incident", causes)
		}
	})
}

func TestEachLogThatIsSilentOrMissingHasAnAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sleepUntil(logtest.At(0))
		d := newDisk()
		r := startWith(t, d)
		send := func(node, pod, text string) {
			logs := batch("a", pod, text, text)
			logs.ResourceLogs().At(0).Resource().Attributes().PutStr("k8s.node.name", node)
			r.feed(logs)
		}
		compaction := func(second float64) string {
			var log logtest.Log
			log.Zap(second, "compact tree index")
			return log.String()
		}
		send("cp0", "kube-apiserver-cp0", "I0604 10:00:00.000000       1 controller.go:615] quota admission added evaluator for: pods")
		send("cp1", "etcd-cp1", compaction(365*24*3600))
		time.Sleep(time.Hour)
		r.kill()
		r = startWith(t, d)
		send("cp0", "etcd-cp0", compaction(3600))
		time.Sleep(10 * time.Second)
		got := slices.Sorted(strings.Lines(r.series("log_age_seconds")))
		want := []string{"cluster=a,log=audit,source=cp0 3610\n", "cluster=a,log=etcd,source=etcd-cp0 10\n", "cluster=a,log=etcd,source=etcd-cp1 3610\n"}
		if r.finish(); !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}

func TestLabelsAreBounded(t *testing.T) {
	tallies, seen := newTallies(), map[series]bool{}
	for n := range 100_000 {
		seen[tallies.seriesOf(&live.Incident{Cluster: fmt.Sprint(n / 100), Culprit: fmt.Sprint(n)})] = true
	}
	if len(seen) != mostCulprits+mostClusters+1 || !seen[series{cluster: "0", culprit: "19"}] || seen[series{cluster: "0", culprit: "20"}] {
		t.Errorf("there are %d series", len(seen))
	}
}
