package semconv_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

func matches(pattern, text string) map[string]bool {
	found := map[string]bool{}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found[match[1]] = true
	}
	return found
}

func constants(t *testing.T) map[string]bool {
	return matches(`(?m)^\t\w+ = "(.*)"$`, spantest.Read(t, "semconv.go"))
}

func TestTheSpanPageListsEveryKeyAndValue(t *testing.T) {
	documented := matches("`([^`\n]+)`", spantest.Read(t, spantest.Path("docs", "spans.md")))
	for _, constant := range slices.Sorted(maps.Keys(constants(t))) {
		if !documented[constant] {
			t.Errorf("docs/spans.md lacks %q", constant)
		}
	}
	check := func(m pcommon.Map) {
		for key := range m.All() {
			if !documented[key] && !strings.HasPrefix(key, semconv.FieldPrefix) && !strings.HasPrefix(key, semconv.LatencyPrefix) {
				t.Fatalf("docs/spans.md lacks %q, which spans carry", key)
			}
		}
	}
	for _, path := range slices.Concat(spantest.Recordings(), spantest.Cases()) {
		for _, n := range spantest.Convert(t, converter.Options{Cluster: "c"}, path).All() {
			check(n.Attributes())
			check(n.Resource)
		}
	}
}

func TestDocsAndTheDashboardNameOnlyKeysThatExist(t *testing.T) {
	known := constants(t)
	for _, file := range []string{"docs/spans.md", "docs/tempo.md", "docs/join.md", "docs/export.md", "docs/logs.md", "docs/live.md", "deploy/grafana/dashboards/hindspan.json"} {
		for key := range matches(`(hindspan\.[a-z0-9_.]*[a-z0-9_])`, spantest.Read(t, spantest.Path(file))) {
			if !known[key] && !known[key+"."] {
				t.Errorf("%s names %q, which semconv lacks", file, key)
			}
		}
	}
}
