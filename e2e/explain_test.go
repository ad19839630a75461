package e2e

import (
	"encoding/json"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

func TestJaegerFindsAnIncidentByItsCause(t *testing.T) {
	j := startJaeger(t)
	printed := hindspan(t, "export", spantest.Incident("k1.34-etcd3.5-damage"), "--explain", "--cluster", "east",
		"--endpoint", "http://"+j.http, "--jaeger-url", "http://"+j.query)
	verdict, incidents, slowest := strings.Index(printed, "Verdict: "), strings.Index(printed, "Incidents:"), strings.Index(printed, "Slowest traces:")
	if !slices.IsSorted([]int{0, verdict, incidents, slowest}) || strings.Contains(printed, "Tempo") {
		t.Errorf("want the verdict, the incidents and the slowest, and no word of Tempo:\n%s", printed)
	}

	// The API of Jaeger's own UI is the one that adds warnings.
	search := url.Values{"service": {"hindspan"}, "tags": {`{"hindspan.cause":"etcd-disk"}`}, "start": {"1"}, "end": {"4000000000000000"}}
	found := j.searchAsTheUI(t, search.Encode())
	if len(found) != 2 {
		t.Fatalf("found %d incidents of a slow disk, want 2", len(found))
	}
	for _, trace := range found {
		for _, span := range trace.Spans {
			if len(span.Warnings)+len(trace.Warnings) > 0 {
				t.Errorf("Jaeger warns: %q %q", span.Warnings, trace.Warnings)
			}
		}
		root := j.read(t, "traces/"+trace.TraceID)[0]
		if root.Kind != semconv.KindIncident || !root.Has((*spantree.Node).IsEtcd) || !strings.Contains(printed, "/trace/"+trace.TraceID) {
			t.Errorf("%s is not a printed incident with etcd's work under it", root.Name())
		}
	}

	_, link, _ := strings.Cut(printed, "/search?")
	link, _, _ = strings.Cut(link, "\n")
	if !strings.Contains(link, "minDuration=") || !strings.Contains(link, "east") || len(j.searchAsTheUI(t, link)) < 100 {
		t.Errorf("the search %s does not find the cluster's slow requests", link)
	}
}

type uiTrace struct {
	TraceID  string
	Warnings []string
	Spans    []struct{ Warnings []string }
}

func (j *jaeger) searchAsTheUI(t *testing.T, query string) []uiTrace {
	t.Helper()
	var answer struct{ Data []uiTrace }
	if err := json.Unmarshal(get(t, "http://"+j.query+"/api/traces?"+query), &answer); err != nil {
		t.Fatal(err)
	}
	return answer.Data
}

func TestPprofOpensAndComparesProfiles(t *testing.T) {
	before, after := filepath.Join(t.TempDir(), "before.pprof"), filepath.Join(t.TempDir(), "after.pprof")
	hindspan(t, "convert", spantest.Recording("k1.23-etcd3.4-zap"), "-o", before)
	hindspan(t, "convert", spantest.Recording("k1.29-etcd3.5"), "-o", after)
	for want, arguments := range map[string][]string{
		"policy\u2024example\u2024com": {"-top", "-tagfocus", "cause=webhook", after},
		"shop-operator":                {"-tags", after},
		" -":                           {"-top", "-diff_base", after, before},
	} {
		printed, err := exec.CommandContext(t.Context(), "go", append([]string{"tool", "pprof"}, arguments...)...).CombinedOutput()
		if err != nil || !strings.Contains(string(printed), want) {
			t.Errorf("pprof %q: %v; want %q in:\n%s", arguments, err, want, printed)
		}
	}
}
