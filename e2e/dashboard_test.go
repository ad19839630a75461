package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/cog/plugins"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func TestTheDashboardFitsGrafanasTypesAndCountsNoCopies(t *testing.T) {
	plugins.RegisterDefaultPlugins()
	text := []byte(spantest.Read(t, spantest.Path("deploy", "grafana", "dashboards", "hindspan.json")))
	var typed dashboard.Dashboard //nolint:staticcheck // the file has the first schema, which every Grafana can provision
	for _, err := range []error{typed.UnmarshalJSONStrict(text), typed.Validate()} {
		if err != nil && err.Error() != "" { // the SDK returns an empty list of errors for none
			t.Error(err)
		}
	}
	var queries struct {
		Panels []struct {
			Title   string
			Targets []struct{ Query, Expr string }
		}
	}
	if err := json.Unmarshal(text, &queries); err != nil || len(queries.Panels) == 0 {
		t.Fatalf("no panels: %v", err)
	}
	for _, panel := range queries.Panels {
		query := panel.Targets[0].Query
		if panel.Targets[0].Expr != "" {
			continue // the test of the alert runs these in Prometheus
		}
		asksForRoots := strings.Contains(query, "nestedSetParent < 0") || strings.Contains(query, `kind = "incident"`)
		if !asksForRoots && !strings.Contains(query, "span.hindspan.copy = nil") {
			t.Errorf("%q counts the copies in incidents' traces", panel.Title)
		}
	}
}
