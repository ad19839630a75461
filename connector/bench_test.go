package hindspanconnector

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/extension/extensiontest"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// These give the figures in docs/performance.md. They move the connector's time themselves, so that all of its work is done and counted.

// recording returns a recording that is dense with slow requests, in batches of at most 100 lines from one step of time.
func recording(b *testing.B, cluster string, step time.Duration) (batches []plog.Logs, times []time.Time, count int) {
	b.Helper()
	var all []logtest.TimedLine
	for _, pod := range []string{"etcd", "kube-apiserver"} {
		all = append(all, logtest.Timed(pod, []byte(spantest.Read(b, spantest.Recording("k1.29-etcd3.5", pod+".log"))), 2026)...)
	}
	slices.SortStableFunc(all, func(x, y logtest.TimedLine) int {
		return x.At.Truncate(step).Compare(y.At.Truncate(step))
	})
	for rest := all; len(rest) > 0; {
		var texts []string
		first := rest[0]
		for len(rest) > 0 && len(texts) < 100 && rest[0].File == first.File && rest[0].At.Truncate(step).Equal(first.At.Truncate(step)) {
			texts, rest = append(texts, strings.TrimSuffix(rest[0].Text, "\n")), rest[1:]
		}
		logs := batch(cluster, first.File, texts...)
		for _, record := range logs.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().All() {
			record.SetTimestamp(0)
		}
		batches, times = append(batches, logs), append(times, first.At.Truncate(step))
	}
	return batches, times, len(all)
}

// driven is a connector whose time moves only when it is told to.
type driven struct {
	*logsToTraces
	b *testing.B
}

func drive(b *testing.B, isFull bool, start time.Time) driven {
	b.Helper()
	config, extensions := defaults(), host{}
	if isFull {
		factory := filestorage.NewFactory()
		settings := factory.CreateDefaultConfig().(*filestorage.Config)
		settings.Directory = b.TempDir()
		extension, err := factory.Create(b.Context(), extensiontest.NewNopSettings(factory.Type()), settings)
		must(b, err)
		config.Explain, config.Storage, extensions[storageID] = true, &storageID, extension
	}
	c, err := newConnector(component.MustNewID("hindspan"), componenttest.NewNopTelemetrySettings(), config, consumertest.NewNop())
	must(b, err)
	c.paused = time.Since(start)
	must(b, c.Start(b.Context(), extensions))
	c.stop()
	c.running.Wait()
	return driven{c, b}
}

func (d driven) waitUntil(t time.Time) {
	for t.Sub(d.clock) >= time.Second/2 {
		d.paused = time.Since(d.clock.Add(time.Second))
		d.advance(d.b.Context())
		must(d.b, d.drain(d.b.Context()))
	}
}

func (d driven) play(clusters [][]plog.Logs, times []time.Time) {
	for n, at := range times {
		d.waitUntil(at)
		for _, batches := range clusters {
			must(d.b, d.ConsumeLogs(d.b.Context(), batches[n]))
		}
	}
}

const clusterCount = 20

func recordings(b *testing.B, step time.Duration) (clusters [][]plog.Logs, times []time.Time, lines int) {
	b.Helper()
	for n := range clusterCount {
		batches, at, count := recording(b, fmt.Sprint("cluster-", n), step)
		clusters, times, lines = append(clusters, batches), at, lines+count
	}
	return clusters, times, lines
}

func (d driven) finish() {
	for range 3 { // for every incident to be found and to end
		d.paused = time.Since(d.clock.Add(4 * time.Minute))
		d.advance(d.b.Context())
	}
	must(d.b, d.Shutdown(context.Background()))
}

// BenchmarkRate gives the lines as fast as they are taken.
func BenchmarkRate(b *testing.B) {
	clusters, times, lines := recordings(b, 24*time.Hour)
	for _, isFull := range []bool{false, true} {
		b.Run(map[bool]string{false: "plain", true: "explain+storage"}[isFull], func(b *testing.B) {
			for b.Loop() {
				d := drive(b, isFull, times[0])
				d.play(clusters, make([]time.Time, len(times)))
				d.finish()
			}
			b.ReportMetric(float64(lines*b.N)/b.Elapsed().Seconds(), "lines/s")
		})
	}
}

// BenchmarkCluster gives the lines at their own times, with a judgement every few seconds, and says what one cluster in trouble costs.
func BenchmarkCluster(b *testing.B) {
	clusters, times, _ := recordings(b, time.Second)
	var held int64
	for b.Loop() {
		before := heap()
		d := drive(b, true, times[0])
		d.play(clusters, times)
		held = heap() - before
		d.finish()
	}
	b.ReportMetric(float64(held)/clusterCount/(1<<20), "MiB/cluster")
	b.ReportMetric(100*b.Elapsed().Seconds()/float64(b.N*clusterCount)/times[len(times)-1].Sub(times[0]).Seconds(), "%core/cluster")
}

func heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
