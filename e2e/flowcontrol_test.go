package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func TestTheOfferedFlowSchemaCapsItsClient(t *testing.T) {
	var report diagnosis.Report
	must(t, json.Unmarshal([]byte(hindspan(t, "report", "-q", "--format", "json", spantest.Incident("k1.34-etcd3.6-floods"))), &report))
	manifest := ""
	for _, f := range report.Findings {
		manifest = max(manifest, f.FlowControl)
	}
	names := regexp.MustCompile(`(?s)name: (cap-\S+).*user: \{name: "(.*?)"`).FindStringSubmatch(manifest)
	if names == nil {
		t.Fatalf("no manifest is offered: %q", manifest)
	}
	level, user := names[1], names[2]

	c := startCluster(t)
	c.apply(manifest)
	must(t, c.kubectl("create", "clusterrolebinding", "client", "--clusterrole", "cluster-admin", "--user", user).Run())
	eventually(t, "the client's rights", func() bool { return c.kubectl("auth", "can-i", "create", "configmaps", "--as", user).Run() == nil })
	c.addWebhook().Store(int64(8 * time.Second))

	const sent, mostSeats = 60, 15
	for range sent {
		go func() {
			body := strings.NewReader(`{"metadata": {"generateName": "flood-"}}`)
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+c.address+"/api/v1/namespaces/default/configmaps", body)
			request.Header = http.Header{"Authorization": {"Bearer admin"}, "Impersonate-User": {user}, "Content-Type": {"application/json"}}
			if response, err := c.transport().RoundTrip(request); err == nil {
				_ = response.Body.Close()
			}
		}()
	}
	eventually(t, "a few requests to run while the rest wait", func() bool {
		metrics, _ := c.kubectl("get", "--raw", "/metrics").Output()
		gauge := func(name string) (n int) {
			if found := regexp.MustCompile(fmt.Sprintf(`current_%s_requests\{flow_schema="%s".* (\d+)`, name, level)).FindSubmatch(metrics); found != nil {
				n, _ = strconv.Atoi(string(found[1]))
			}
			return n
		}
		return gauge("executing") > 0 && gauge("executing") <= mostSeats && gauge("inqueue") >= sent-mostSeats
	})
}
