package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/command/delivery"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func TestTheComposeFileIsValidAndStaysOnLoopback(t *testing.T) {
	words := append(strings.Fields(fromMake(t, "HINDSPAN_COMPOSE")), "--file", spantest.Path("docker-compose.yaml"), "config", "--format", "json")
	output, err := exec.CommandContext(t.Context(), words[0], words[1:]...).Output()
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Services map[string]struct {
			Image string
			Ports []struct {
				HostIP    string `json:"host_ip"`
				Published string
			}
			Volumes     []struct{ Type, Source string }
			Healthcheck struct{ Test []string }
		}
	}
	if err := json.Unmarshal(output, &file); err != nil {
		t.Fatal(err)
	}
	var published []string
	for name, service := range file.Services {
		if !regexp.MustCompile(`:\d+\.\d+\.\d+$`).MatchString(service.Image) || len(service.Healthcheck.Test) == 0 {
			t.Errorf("%s needs a pinned image and a health check", name)
		}
		for _, port := range service.Ports {
			published = append(published, name+" "+port.HostIP+":"+port.Published)
		}
		for _, volume := range service.Volumes {
			if _, err := os.Stat(volume.Source); volume.Type == "bind" && err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	slices.Sort(published)
	want := []string{"grafana 127.0.0.1:3000", "jaeger 127.0.0.1:16686", "jaeger 127.0.0.1:4317", "jaeger 127.0.0.1:4318", "tempo 127.0.0.1:3200"}
	if !slices.Equal(published, want) {
		t.Errorf("published %q, want %q", published, want)
	}
}

func TestGrafanaAsksForWhatWeSend(t *testing.T) {
	sources := spantest.Read(t, spantest.Path("deploy", "grafana", "datasources", "datasources.yaml"))
	for _, want := range []string{"uid: " + delivery.TempoDataSource, "url: http://tempo:3200", "url: http://jaeger:16686"} {
		if !strings.Contains(sources, want) {
			t.Errorf("the data sources lack %q", want)
		}
	}
	sent := keysSent(t)
	var dashboard struct {
		Panels []struct {
			Title      string
			Datasource struct{ UID string }
			Targets    []struct{ Query string }
		}
	}
	if err := json.Unmarshal([]byte(spantest.Read(t, spantest.Path("deploy", "grafana", "dashboards", "hindspan.json"))), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("the dashboard has no panels: %v", err)
	}
	for _, panel := range dashboard.Panels {
		if uid := panel.Datasource.UID; uid != delivery.TempoDataSource && uid != "${prometheus}" {
			t.Errorf("%s uses the data source %q", panel.Title, panel.Datasource.UID)
		}
		for _, name := range regexp.MustCompile(`\b(span|resource)\.[\w.]+`).FindAllString(panel.Targets[0].Query, -1) {
			if !sent[name] {
				t.Errorf("%s asks for %s, which no span has", panel.Title, name)
			}
		}
	}
}

// keysSent returns the attributes of an explained recording, as TraceQL names them.
func keysSent(t *testing.T) map[string]bool {
	t.Helper()
	sent := map[string]bool{}
	for line := range strings.Lines(hindspan(t, "convert", "--quiet", "--explain", spantest.Recording("k1.34-etcd3.7-ha"))) {
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		spantree.Each(traces, func(resource pcommon.Map, span ptrace.Span) {
			for key := range span.Attributes().All() {
				sent["span."+key] = true
			}
			for key := range resource.All() {
				sent["resource."+key] = true
			}
		})
	}
	return sent
}
