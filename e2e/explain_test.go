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
	search := url.Values{"service": {"hindspan"}, "tags": {`{"hindspan.cause":"etcd-disk","hindspan.kind":"incident"}`}, "start": {"1"}, "end": {"4000000000000000"}}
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
	if !strings.Contains(link, "east") || len(j.searchAsTheUI(t, link)) < 100 {
		t.Errorf("the search %s does not find the cluster's slow requests", link)
	}
}

func TestExportsAddToEachOtherOrStayApart(t *testing.T) {
	j, folder := startJaeger(t), spantest.Incident("k1.37-etcd3.7-queue")
	fewer := []string{filepath.Join(folder, "audit.log.gz"), filepath.Join(folder, "kube-apiserver.log.gz")}
	export := func(arguments ...string) string { return j.export(t, arguments...) }
	// find checks each trace that a search finds, and returns those that are requests.
	find := func(service, tags string) (requests []*spantree.Node) {
		search := url.Values{"service": {service}, "tags": {tags}, "start": {"1"}, "end": {"4000000000000000"}, "limit": {"10000"}}
		for _, trace := range j.searchAsTheUI(t, search.Encode()) {
			roots := j.read(t, "traces/"+trace.TraceID)
			ids := map[string]bool{}
			for _, span := range trace.Spans {
				if len(span.Warnings)+len(trace.Warnings) > 0 || ids[span.SpanID] || len(roots) != 1 {
					t.Fatalf("%s has %d roots, or a span twice, or warnings: %q %q", trace.TraceID, len(roots), span.Warnings, trace.Warnings)
				}
				ids[span.SpanID] = true
			}
			if roots[0].Kind == semconv.KindRequest {
				requests = append(requests, roots[0])
			}
		}
		return requests
	}
	const byWebhook, byDisk = `{"hindspan.cause":"webhook"}`, `{"hindspan.cause":"etcd-disk"}`

	if printed := export(fewer...); !strings.Contains(printed, "--fresh-ids") {
		t.Errorf("without etcd's log, export does not mention --fresh-ids:\n%s", printed)
	}
	plain := len(find("kube-apiserver", "{}"))
	export(append(fewer, "--explain")...)
	if all, explained := len(find("kube-apiserver", "{}")), len(find("hindspan", byWebhook)); all != plain || explained < 10 {
		t.Errorf("--explain made %d requests of %d, of which a search by cause finds %d", all, plain, explained)
	}

	printed := export(folder, "--explain", "--fresh-ids")
	byCause := find("hindspan", byDisk)
	if all := len(find("kube-apiserver", "{}")); all != 2*plain || len(byCause) < 10 {
		t.Errorf("--fresh-ids made %d requests of %d, of which a search by cause finds %d", all, plain, len(byCause))
	}
	if !slices.ContainsFunc(byCause, func(root *spantree.Node) bool {
		return root.Has(func(n *spantree.Node) bool { return n.Name() == "Slow etcd disk (cp0)" })
	}) {
		t.Error("no request shows the slow disk")
	}
	_, link, _ := strings.Cut(printed, "All incidents in Jaeger: ")
	_, link, _ = strings.Cut(strings.Fields(link)[0], "?")
	if incidents := len(j.searchAsTheUI(t, link)); incidents != 6 {
		t.Errorf("the link finds %d incidents, want three from each explained export", incidents)
	}
}

type uiTrace struct {
	TraceID  string
	Warnings []string
	Spans    []struct {
		SpanID   string
		Warnings []string
	}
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
