package e2e

import (
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/otlptest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

// podLogs lays a recording out as the kubelet would, in CRI form.
func podLogs(t *testing.T) string {
	t.Helper()
	folder, recording := t.TempDir(), spantest.Recording("k1.29-etcd3.5")
	year := time.Unix(0, spantest.Load(t, recording).Faults[0].Start).UTC().Format("2006")
	for _, program := range []string{"etcd", "kube-apiserver"} {
		var log strings.Builder
		var now time.Time
		for line := range strings.Lines(spantest.Read(t, filepath.Join(recording, program+".log"))) {
			_, ts, _ := strings.Cut(line, `"ts":"`)
			ts, _, _ = strings.Cut(ts, `"`)
			if at, err := time.Parse(time.RFC3339Nano, ts); err == nil {
				now = at
			} else if at, err := time.Parse("20060102 15:04:05.000000", year+line[1:min(len(line), 21)]); err == nil {
				now = at
			}
			if !now.IsZero() {
				fmt.Fprintf(&log, "%s stderr F %s", now.Add(50*time.Microsecond).UTC().Format(time.RFC3339Nano), line)
			}
		}
		writeFile(t, filepath.Join(folder, "kube-system_"+program+"-cp0_0b5e7c1a9d3f4e62a8c07b1d5e9f3a24", program, "0.log"), log.String())
	}
	return folder
}

func collectorCommand(t *testing.T, config string, environment ...string) *exec.Cmd {
	t.Helper()
	command := exec.CommandContext(context.WithoutCancel(t.Context()), spantest.Path("bin", "hindspan-collector"),
		"--feature-gates=stanza.synchronousLogEmitter", "--config", spantest.Path("deploy", "collector", config),
		"--set", "service.telemetry.metrics.level=none")
	command.Env = append([]string{
		"HINDSPAN_STATE=" + t.TempDir(), "HINDSPAN_POD_LOGS=" + t.TempDir(), "HINDSPAN_AUDIT_LOG=" + filepath.Join(t.TempDir(), "none.log"),
	}, environment...)
	return command
}

func startCollector(t *testing.T, config string, environment ...string) (stop func()) {
	t.Helper()
	command := collectorCommand(t, config, environment...)
	return serve(t, command.Env, command.Path, command.Args[1:]...)
}

// kill ends a process at once, as SIGKILL does.
func kill(command *exec.Cmd) {
	_ = command.Process.Kill() // it may have ended already
	_ = command.Wait()         // which only says that it was killed
}

// lineage describes each span by its times and its ancestors. Ids cannot be compared, because a cluster's name goes into them.
func lineage(roots []*spantree.Node) (lines []string) {
	for _, root := range roots {
		root.Walk(func(n *spantree.Node) {
			line := ""
			for ; n != nil; n = n.Parent {
				line += fmt.Sprintf("%d-%d %s %q < ", n.Start, n.End, n.Service, n.Name())
			}
			lines = append(lines, line)
		})
	}
	slices.Sort(lines)
	return lines
}

func countSpans(roots []*spantree.Node) int { return len((&spantest.Spans{Roots: roots}).All()) }

func TestTheConnectorGivesJaegerWhatConvertGives(t *testing.T) {
	j, logs := startJaeger(t), podLogs(t)
	want := spantest.Convert(t, converter.Options{}, logs).Roots
	stop := startCollector(t, "node.yaml", "HINDSPAN_POD_LOGS="+logs, "HINDSPAN_BACKEND="+j.grpc)
	// The last etcd records wait for requests that may still come, until the Collector stops.
	eventually(t, "most spans", func() bool { n, _ := j.tempo.Spans(); return n*10 >= countSpans(want)*8 })
	stop()

	found := map[string]*spantree.Node{}
	for _, service := range []string{"etcd", "kube-apiserver"} {
		query := url.Values{"query.service_name": {service}, "query.search_depth": {"10000"}, "query.num_traces": {"10000"},
			"query.start_time_min": {"2000-01-01T00:00:00Z"}, "query.start_time_max": {"2100-01-01T00:00:00Z"}}
		for _, root := range j.read(t, "traces?"+query.Encode()) {
			if root.Kind != semconv.KindIncident {
				root.Walk(func(n *spantree.Node) {
					n.Children = slices.DeleteFunc(n.Children, func(child *spantree.Node) bool { return child.Kind == semconv.KindCause })
				})
				found[root.SpanID().String()] = root
			}
		}
	}
	var got []*spantree.Node
	for _, root := range found {
		if got = append(got, root); attr.Str(root.Resource, "k8s.pod.name") != root.Service+"-cp0" {
			t.Fatalf("a span of %s has the resource %v", root.Service, root.Resource.AsRaw())
		}
	}
	sameLines(t, lineage(got), lineage(want))
}

func TestTheCollectorMakesRequestsFromTheAuditLogAlone(t *testing.T) {
	var log logtest.Log
	log.Audit(logtest.Request{Name: "Create", URL: "/api/v1/namespaces/shop/pods", End: 2}, 201, "apiserver.latency.k8s.io/validating-webhook", "1.9s")
	log.Audit(logtest.Request{Name: "Get", URL: "/api/v1/namespaces/shop/pods/later", Start: 600, End: 601}, 200)
	audit := filepath.Join(t.TempDir(), "audit.log")
	writeFile(t, audit, log.String())

	backend := otlptest.Start(t, "grpc", nil, nil)
	stop := startCollector(t, "node.yaml", "HINDSPAN_POD_LOGS="+t.TempDir(), "HINDSPAN_AUDIT_LOG="+audit, "HINDSPAN_BACKEND="+strings.TrimPrefix(backend.URL, "http://"))
	eventually(t, "a request", func() bool { return len(backend.Accepted()) > 0 })
	stop()
	first := spantree.BuildOriginals(backend.Accepted()[0].Traces)[:1]
	sameLines(t, []string{(&spantest.Spans{Roots: first}).Outline()}, []string{"Create pods 0-2000\n  validating webhooks 0-1900\n"})
}

func TestAPoolOfConvertersKeepsIdenticalClustersApart(t *testing.T) {
	logs := podLogs(t)
	want := spantest.Convert(t, converter.Options{}, logs).Roots
	certificates := makeCertificates(t)
	var backends []*otlptest.Server
	var pool []string
	var stops []func()
	for range 2 {
		backend, address := otlptest.Start(t, "grpc", nil, nil), freeAddress(t)
		stops = append(stops, startCollector(t, "fleet-converter.yaml", certificates.of("converter"), "HINDSPAN_LISTEN="+address, "HINDSPAN_BACKEND="+strings.TrimPrefix(backend.URL, "http://")))
		backends, pool = append(backends, backend), append(pool, address)
		awaitListener(t, address)
	}
	received := func(cluster string) (roots []*spantree.Node) {
		for _, backend := range backends {
			for _, request := range backend.Accepted() {
				roots = append(roots, slices.DeleteFunc(spantree.BuildOriginals(request.Traces), func(n *spantree.Node) bool { return attr.Str(n.Resource, attr.Cluster) != cluster })...)
			}
		}
		return roots
	}
	// With three clusters, two share a converter however they are routed.
	clusters := []string{"east", "west", "north"}
	for _, cluster := range clusters {
		stop := startCollector(t, "fleet-agent.yaml", certificates.of("agent"), "HINDSPAN_POD_LOGS="+logs, "HINDSPAN_CLUSTER="+cluster, "HINDSPAN_CONVERTERS=["+strings.Join(pool, ", ")+"]")
		stops = slices.Insert(stops, 0, stop)
	}
	for _, cluster := range clusters {
		eventually(t, "most spans of "+cluster, func() bool { return countSpans(received(cluster))*10 >= countSpans(want)*8 })
	}
	for _, stop := range stops {
		stop()
	}
	for _, cluster := range clusters {
		got := received(cluster)
		sameLines(t, lineage(got), lineage(want))
		for _, n := range (&spantest.Spans{Roots: got}).All() {
			if other := attr.Str(n.Resource, attr.Cluster); other != cluster {
				t.Fatalf("%q of %s is in a trace of %s", n.Name(), other, cluster)
			}
		}
	}
}
