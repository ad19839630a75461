package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func promtool(t *testing.T, arguments ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), filepath.Join(fromMake(t, "HINDSPAN_PROMETHEUS"), "promtool"), arguments...).Output()
	must(t, err)
	return string(out)
}

// servePrometheus starts one on a folder of blocks.
func servePrometheus(t *testing.T, data, config string) (address string, stop func()) {
	address, file := freeAddress(t), filepath.Join(t.TempDir(), "config.yaml")
	writeFile(t, file, config)
	stop = serve(t, []string{}, filepath.Join(fromMake(t, "HINDSPAN_PROMETHEUS"), "prometheus"), "--config.file", file,
		"--storage.tsdb.path", data, "--storage.tsdb.retention.time", "100y", "--web.listen-address", address)
	awaitListener(t, address)
	eventually(t, "Prometheus is ready", func() bool {
		return strings.Contains(string(get(t, "http://"+address+"/api/v1/query?query=1")), "success")
	})
	return address, stop
}

// told words a report's findings with their evidence, but not the places of that.
func told(t *testing.T, arguments ...string) (lines []string) {
	t.Helper()
	var r diagnosis.Report
	must(t, json.Unmarshal([]byte(hindspan(t, append([]string{"report", "--quiet", "--format", "json"}, arguments...)...)), &r))
	for _, f := range r.Findings {
		lines = append(lines, fmt.Sprint(f.Name(), f.Start, f.End, f.Confidence, f.ActionNeeded))
		for _, e := range r.Incidents[f.WorstIncident].Evidence {
			lines = append(lines, e.Text)
		}
	}
	return append(lines, string(r.Verdict.Status))
}

const prometheusManifests = `apiVersion: v1
kind: Service
metadata: {name: prometheus-operated, namespace: default, labels: {operated-prometheus: "true"}}
spec: {clusterIP: None, selector: {app: prometheus}, ports: [{name: web, port: %s}]}
---
apiVersion: v1
kind: Pod
metadata: {name: prometheus-0, namespace: default, labels: {app: prometheus}}
spec: {nodeName: cp0, containers: [{name: prometheus, image: test}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
`

func TestARealPrometheusGivesWhatItsFileDoes(t *testing.T) {
	const since = "2026-12-30T06:00:00Z"
	incident, folder := spantest.Incident("k1.33-etcd3.6-pressure"), t.TempDir()
	file, data := filepath.Join(folder, "history.om"), filepath.Join(folder, "data")
	writeFile(t, file, spantest.ReadUnpacked(t, filepath.Join(incident, "prometheus.om.gz")))
	promtool(t, "tsdb", "create-blocks-from", "openmetrics", file, data)
	address, stop := servePrometheus(t, data, "")
	want := told(t, file)
	if !strings.Contains(strings.Join(want, "\n"), "Memory growth") {
		t.Fatalf("the file gives %q", want)
	}
	sameLines(t, told(t, "--prometheus", "http://"+address, "--since", since, "--until", "2026-12-30T07:00:00Z"), want)

	logs, err := filepath.Glob(filepath.Join(incident, "*.log.gz"))
	must(t, err)
	sameLines(t, told(t, append(logs, "--prometheus", "http://"+address)...), told(t, append(logs, file)...))
	if got := hindspan(t, "compare", "--quiet", "--prometheus", "http://"+address, "--since", since, "--split", "2026-12-30T06:12:00Z"); !strings.HasPrefix(got, "Worse: ") {
		t.Errorf("compare says %s", got)
	}

	c := startCluster(t)
	c.apply(fmt.Sprintf(nodeManifest, portOf(startKubelet(t, address).address)))
	c.apply(fmt.Sprintf(prometheusManifests, portOf(address)))
	c.collect(t).wantAdvice("--prometheus default/prometheus-operated:" + portOf(address))
	bundle := c.collect(t, "--prometheus", "default/prometheus-operated:web", "--since", since, "--prometheus-header", "Authorization=Bearer "+secret)
	bundle.wantFlaws(0)
	for name, content := range bundle.files() {
		if strings.Contains(content, secret) {
			t.Errorf("%s has the token", name)
		}
	}
	stop()
	sameLines(t, told(t, bundle.file), want)

	dump := filepath.Join(folder, "dump.txt")
	writeFile(t, dump, promtool(t, "tsdb", "dump", data))
	sameLines(t, told(t, dump), want)

	healthy := spantest.Incident("k1.34-etcd3.6-healthy")
	if got := hindspan(t, "report", healthy, "--prometheus", "http://"+address); !strings.Contains(got, "Verdict: Inconclusive") || !strings.Contains(got, "could not be") {
		t.Errorf("with the server gone, the report is:\n%s", got)
	}
}

// The real program scrapes this machine. A real etcd is said to run on it, since other hosts' series are left out.
func TestTheSeriesOfARealNodeExporterAreRead(t *testing.T) {
	exporter, etcd := freeAddress(t), startEtcd(t)
	serve(t, []string{}, filepath.Join(fromMake(t, "HINDSPAN_PROMETHEUS"), "prometheus-node-exporter"), "--web.listen-address", exporter,
		"--collector.disable-defaults", "--collector.cpu", "--collector.diskstats", "--collector.pressure", "--collector.uname", "--collector.vmstat")
	address, _ := servePrometheus(t, t.TempDir(), fmt.Sprintf(`global: {scrape_interval: 1s}
scrape_configs:
- {job_name: node, static_configs: [{targets: [%q], labels: {instance: "10.0.0.7:9100"}}]}
- {job_name: etcd, static_configs: [{targets: [%q], labels: {instance: "10.0.0.7:2381"}}]}
`, exporter, strings.TrimPrefix(etcd.members[0].clientURL, "http://")))
	p := prometheus{t, address}
	eventually(t, "some scrapes", func() bool {
		etcd.run("etcdctl put key value")
		return p.hasHad(`min(sum_over_time(up[1m])) > 4 and count(up) == 2`)
	})

	replies := get(t, "http://"+address+"/api/v1/query?query="+url.QueryEscape(`{job=~".+"}[5m]`))
	var read []evidence.Metric
	for _, s := range spantest.ConvertFiles(t, converter.Options{}, "reply.json", string(replies)).Signals {
		read = append(read, s.Series.Metric)
	}
	served, found := string(get(t, "http://"+exporter+"/metrics")), 0
	for _, row := range catalog.Metrics {
		// A kernel may lack pressure, and a sandbox disks or any write to them.
		if row.Of == catalog.Host && row.Form != catalog.Ratio && strings.Contains(served, "\n"+row.Metric.Name()) {
			if found++; !slices.Contains(read, row.Metric) {
				t.Errorf("%s was not read", row.Metric)
			}
		}
		if row.Metric == catalog.DiskWriteTime && strings.Contains(served, "\nnode_disk_") && !strings.Contains(served, "\n"+row.Metric.Name()+"{device=") {
			t.Errorf("node-exporter has no %s", row.Metric)
		}
	}
	t.Logf("%d series of the host were checked, among %v", found, read)
	if got := hindspan(t, "report", "--quiet", "--verbose", "--prometheus", "http://"+address); found < 2 || !strings.Contains(got, "history of etcd") || strings.Contains(got, "the hosts") {
		t.Errorf("%d series of the host, and the report is:\n%s", found, got)
	}
}

func TestThePageDrawsTheSeriesOnTheTimelinesAxis(t *testing.T) {
	p := openReport(t, spantest.Incident("k1.33-etcd3.6-pressure"))
	p.expect("#charts", "fsync")
	p.expect("#charts", "resident memory")
	const label, picture = `document.querySelector("#charts canvas").ariaLabel`, `document.querySelector("#charts canvas").toDataURL()`
	before := evaluate[string](p, picture)
	if got := evaluate[string](p, label); !strings.HasPrefix(got, "fsync, at most 44 ms") {
		t.Errorf("the first chart is %q", got)
	}
	p.click("#timeline", 0)
	p.do(chromedp.KeyEvent("+"), chromedp.KeyEvent("+"), chromedp.KeyEvent("+"))
	if got := evaluate[string](p, label); !strings.Contains(got, "µs") || evaluate[string](p, picture) == before {
		t.Errorf("narrowed to a calm time, the first chart is %q", got)
	}
}
