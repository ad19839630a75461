package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

// prometheus is a real one, with the rules that we ship.
type prometheus struct {
	*testing.T
	address string
}

func startPrometheus(t *testing.T, target string) prometheus {
	t.Helper()
	p, folder := prometheus{t, freeAddress(t)}, t.TempDir()
	writeFile(t, filepath.Join(folder, "config.yaml"), fmt.Sprintf(`global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: hindspan, honor_labels: true, static_configs: [{targets: [%q]}]}]
`, spantest.Path("deploy", "prometheus", "alerts.yaml"), target))
	serve(t, []string{}, filepath.Join(fromMake(t, "HINDSPAN_PROMETHEUS"), "prometheus"), "--config.file", filepath.Join(folder, "config.yaml"),
		"--storage.tsdb.path", folder, "--web.listen-address", p.address)
	awaitListener(t, p.address)
	return p
}

type alert struct {
	State       string
	Labels      struct{ Alertname, Cluster, Cause, Culprit string }
	Annotations struct{ Summary, Description string }
}

func (p prometheus) firing() []alert {
	var answer struct{ Data struct{ Alerts []alert } }
	_ = json.Unmarshal(get(p.T, "http://"+p.address+"/api/v1/alerts"), &answer) // it may still be starting
	return slices.DeleteFunc(answer.Data.Alerts, func(a alert) bool { return a.State != "firing" })
}

// hasHad reports whether a query has had a result in the last ten minutes.
func (p prometheus) hasHad(query string) bool {
	var answer struct {
		Data struct{ Result []json.RawMessage }
	}
	must(p.T, json.Unmarshal(get(p.T, "http://"+p.address+"/api/v1/query?query="+url.QueryEscape("last_over_time(("+query+")[10m:1s])")), &answer))
	return len(answer.Data.Result) > 0
}

func TestTheAlertRulesPassTheirOwnTests(t *testing.T) {
	promtool := filepath.Join(fromMake(t, "HINDSPAN_PROMETHEUS"), "promtool")
	if output, err := exec.CommandContext(t.Context(), promtool, "test", "rules", spantest.Path("deploy", "prometheus", "alerts_test.yaml")).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

// served is a Collector as the manifests run it, which can be killed.
type served struct {
	*testing.T
	config, health, metrics string
	environment             []string
	command                 *exec.Cmd
	logFile                 string
}

func startServed(t *testing.T, config string, environment ...string) *served {
	t.Helper()
	s := &served{T: t, config: config, health: freeAddress(t), metrics: freeAddress(t), logFile: filepath.Join(t.TempDir(), "log")}
	s.environment = append(environment, "HINDSPAN_STATE="+t.TempDir(), "HINDSPAN_ADDRESS=127.0.0.1",
		"HINDSPAN_HEALTH_PORT="+portOf(s.health), "HINDSPAN_METRICS_PORT="+portOf(s.metrics))
	t.Cleanup(func() {
		if kill(s.command); t.Failed() {
			log := spantest.Read(t, s.logFile)
			t.Logf("%s:\n%s", config, log[max(len(log)-6000, 0):])
		}
	})
	s.start()
	return s
}

func (s *served) start() {
	log, err := os.OpenFile(s.logFile, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(s.T, err)
	defer log.Close()
	s.command = exec.CommandContext(context.WithoutCancel(s.Context()), spantest.Path("bin", "hindspan-collector"), "--feature-gates=stanza.synchronousLogEmitter",
		"--config", spantest.Path("deploy", "collector", s.config), "--config", spantest.Path("deploy", "collector", "serve.yaml"))
	s.command.Env, s.command.Stderr = s.environment, log
	must(s.T, s.command.Start())
	awaitListener(s.T, s.health)
	eventually(s.T, "the health probe", func() bool { return get(s.T, "http://"+s.health+"/") != nil })
}

func (s *served) killAndRestart() {
	kill(s.command)
	time.Sleep(2 * time.Second)
	s.start()
}

func TestASlowWebhookRaisesAnAlertAndKillsLoseNothing(t *testing.T) {
	c, j, certificates, lines := startCluster(t), startJaeger(t), makeCertificates(t), freeAddress(t)
	delay := c.addWebhook()
	c.turnBlocksOn() // this version's audit log does not say where the time went
	conv := startServed(t, "fleet-converter.yaml", certificates.of("converter"), "HINDSPAN_LISTEN="+lines, "HINDSPAN_BACKEND="+j.grpc)
	agent := startServed(t, "fleet-agent.yaml", certificates.of("agent"), "HINDSPAN_CLUSTER=east", "HINDSPAN_CONVERTERS=["+lines+"]",
		"HINDSPAN_POD_LOGS="+c.podLogs, "HINDSPAN_AUDIT_LOG="+c.auditLog)
	p := startPrometheus(t, conv.metrics)
	// On a busy machine the API server's start can be an incident too.
	alertOfWebhook := func() (found alert) {
		for _, a := range p.firing() {
			if a.Labels.Alertname == "HindspanIncident" && a.Labels.Cause == "webhook" {
				found = a
			}
		}
		return found
	}

	delay.Store(int64(1200 * time.Millisecond))
	stopWriting := c.keepWriting()
	var fired alert
	eventually(t, "the alert", func() bool { fired = alertOfWebhook(); return fired.State != "" })
	if fired.Labels.Culprit != webhookName || !strings.Contains(fired.Annotations.Summary, webhookName) || !strings.HasPrefix(fired.Annotations.Description, "Next: ") {
		t.Errorf("the alert is %+v", fired)
	}
	for _, s := range []*served{agent, conv} {
		s.killAndRestart()
		time.Sleep(6 * time.Second)
	}
	eventually(t, "the alert after the kills", func() bool { return alertOfWebhook().State != "" })
	slow := stopWriting()
	delay.Store(0)
	eventually(t, "the alert to resolve", func() bool { return alertOfWebhook().State == "" })

	incident := checkOnceInJaeger(t, j, slow)
	eventually(t, "the incident's trace", func() bool { return len(j.read(t, "traces/"+incident)) == 1 })
	for _, news := range []string{"began", "ended"} {
		if count := strings.Count(spantest.Read(t, conv.logFile), "Incident "+incident+" in east "+news); count != 1 {
			t.Errorf("the converter said %d times that %s %s", count, incident, news)
		}
	}
	for _, match := range regexp.MustCompile(`"expr": "(.*)"`).FindAllStringSubmatch(spantest.Read(t, spantest.Path("deploy", "grafana", "dashboards", "hindspan.json")), -1) {
		eventually(t, "a result of the dashboard's "+match[1], func() bool { return p.hasHad(match[1]) })
	}
	if !p.hasHad("otelcol_connector_hindspan_refused_log_records") || !p.hasHad("otelcol_connector_hindspan_dropped_spans") {
		t.Error("a metric that the rules use is missing")
	}
}

// keepWriting creates ConfigMaps until stop is called, which returns the requests' audit ids.
func (c *cluster) keepWriting() (stop func() []string) {
	var mu sync.Mutex
	var ids []string
	var writers sync.WaitGroup
	ctx, cancel := context.WithCancel(c.Context())
	for range 4 {
		writers.Go(func() {
			for ctx.Err() == nil {
				id := c.createConfigMap(c.Context())
				mu.Lock()
				ids = append(ids, id)
				mu.Unlock()
			}
		})
	}
	return func() []string {
		cancel()
		writers.Wait()
		return ids
	}
}

// checkOnceInJaeger wants each request once, with one cause span. It returns the incident that those all name.
func checkOnceInJaeger(t *testing.T, j *jaeger, auditIDs []string) (incident string) {
	t.Helper()
	for _, id := range auditIDs {
		var spans *spantest.Spans
		var causes []*spantree.Node
		eventually(t, "the cause span of "+id, func() bool {
			spans = &spantest.Spans{Roots: j.read(t, "traces/"+strings.ReplaceAll(id, "-", ""))}
			causes = slices.DeleteFunc(spans.All(), func(n *spantree.Node) bool { return n.Kind != semconv.KindCause })
			return len(causes) > 0
		})
		incident = cmp.Or(incident, causes[0].Str(semconv.Incident))
		if len(spans.Roots) != 1 || len(causes) != 1 || causes[0].Str(semconv.Incident) != incident || !strings.Contains(causes[0].Name(), webhookName) {
			t.Fatalf("request %s is in Jaeger as:\n%s", id, strings.Join(inFull(spans), ""))
		}
	}
	t.Logf("all %d slow requests are in Jaeger once", len(auditIDs))
	return incident
}

// installCRDs takes them from a project's own Go module.
func (c *cluster) installCRDs(module, pattern string) {
	download := exec.CommandContext(c.Context(), "go", "mod", "download", "-json", module)
	download.Dir = c.TempDir()
	output, err := download.Output()
	var found struct{ Dir string }
	must(c.T, errors.Join(err, json.Unmarshal(output, &found)))
	files, _ := filepath.Glob(filepath.Join(found.Dir, pattern))
	for _, file := range files {
		c.await(`created`, "create", "--filename", file)
		c.await(`condition met`, "wait", "--for", "condition=Established", "--filename", file)
	}
}

func TestTheAPIServerAcceptsTheManifests(t *testing.T) {
	c := startCluster(t)
	// A dry run does not create the namespace for the rest. This level makes the API server check the converter's privileges.
	c.apply("{apiVersion: v1, kind: Namespace, metadata: {name: hindspan, labels: {pod-security.kubernetes.io/warn: restricted}}}")
	c.apply(makeCertificates(t).renew(t))
	for module, pattern := range map[string]string{
		"github.com/prometheus-operator/prometheus-operator@v0.85.0": "example/prometheus-operator-crd/*.yaml",
		"github.com/cert-manager/cert-manager@v1.21.3":               "deploy/crds/cert-manager.io_*.yaml",
	} {
		c.installCRDs(module, pattern)
	}
	for _, folder := range []string{"prometheus-operator", "cert-manager"} {
		if output, err := c.kubectl("apply", "--validate=strict", "--kustomize", spantest.Path("deploy", "kubernetes", folder)).CombinedOutput(); err != nil {
			t.Errorf("%s: %v: %s", folder, err, output)
		}
	}
	if err := c.kubectl("auth", "can-i", "watch", "endpointslices", "--namespace", "hindspan", "--as", "system:serviceaccount:monitoring:prometheus-k8s").Run(); err != nil {
		t.Error("kube-prometheus may not find the converter")
	}
	stored, err := c.kubectl("get", "prometheusrule", "hindspan", "--namespace", "hindspan", "--output", "jsonpath={.spec}").Output()
	must(t, err)
	if want, _ := yaml.YAMLToJSON([]byte(spantest.Read(t, spantest.Path("deploy", "prometheus", "alerts.yaml")))); string(stored) != string(want) {
		t.Error("the PrometheusRule is not alerts.yaml; run make rules")
	}
	for _, folder := range []string{"cluster", "agent", "pool"} {
		output, err := c.kubectl("apply", "--dry-run=server", "--validate=strict", "--kustomize", spantest.Path("deploy", "kubernetes", folder)).CombinedOutput()
		if err != nil || strings.Contains(string(output), "Warning") != (folder != "pool") {
			t.Errorf("%s: %v: %s", folder, err, output)
		}
	}
}
