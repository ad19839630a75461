package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/otlptest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

// jaeger is a real Jaeger with the configuration that we ship. Only Tempo is stood in for.
type jaeger struct {
	grpc, http, query string
	tempo             *otlptest.Server
}

func startJaeger(t *testing.T) *jaeger {
	t.Helper()
	j := &jaeger{freeAddress(t), freeAddress(t), freeAddress(t), otlptest.Start(t, "grpc", nil, nil)}
	health := freeAddress(t)
	serve(t, []string{"OTLP_GRPC=" + j.grpc, "OTLP_HTTP=" + j.http, "QUERY_HTTP=" + j.query, "QUERY_GRPC=" + freeAddress(t), "HEALTH=" + health,
		"TEMPO=" + strings.TrimPrefix(j.tempo.URL, "http://"), "OTEL_TRACES_SAMPLER=always_off"},
		fromMake(t, "HINDSPAN_JAEGER"), "--config", spantest.Path("deploy", "jaeger", "jaeger.yaml"))
	for _, address := range []string{health, j.grpc, j.http, j.query} {
		awaitListener(t, address)
	}
	eventually(t, "the health check of docker-compose.yaml", func() bool { return get(t, "http://"+health+"/status") != nil })
	return j
}

// get returns nil unless the answer is 200.
func get(t *testing.T, url string) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return nil
	}
	return body
}

// read returns the roots in an answer of Jaeger's API.
func (j *jaeger) read(t *testing.T, path string) []*spantree.Node {
	t.Helper()
	body := get(t, "http://"+j.query+"/api/v3/"+path)
	if body == nil {
		return nil
	}
	var answer struct{ Result json.RawMessage }
	if err := json.Unmarshal(body, &answer); err != nil {
		t.Fatal(err)
	}
	traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(answer.Result)
	if err != nil {
		t.Fatal(err)
	}
	return spantree.Build(traces)
}

func (j *jaeger) readBack(t *testing.T, sent *spantest.Spans) *spantest.Spans {
	t.Helper()
	stored := &spantest.Spans{}
	for _, root := range sent.Roots {
		stored.Roots = append(stored.Roots, j.read(t, "traces/"+root.TraceID().String())...)
	}
	return stored
}

// inFull describes each span with all its attributes, among which Jaeger would put its warnings.
func inFull(spans *spantest.Spans) (lines []string) {
	for _, n := range spans.All() {
		lines = append(lines, fmt.Sprintln(n.TraceID(), n.SpanID(), n.ParentSpanID(), n.Name(), n.Start, n.End, n.Status().Code(), n.Status().Message(),
			n.Events().Len(), n.Links().Len(), n.Attributes().AsRaw(), n.Resource.AsRaw()))
	}
	slices.Sort(lines)
	return lines
}

func TestJaegerReturnsEveryTraceAsItWasSent(t *testing.T) {
	for _, protocol := range otlptest.Protocols {
		t.Run(protocol, func(t *testing.T) {
			j := startJaeger(t)
			endpoint, total := j.http, 0
			if protocol == "grpc" {
				endpoint = j.grpc
			}
			for _, recording := range spantest.Recordings() {
				hindspan(t, "export", recording, "--protocol", protocol, "--endpoint", "http://"+endpoint)
				sent := spantest.Convert(t, converter.Options{}, recording)
				sameLines(t, inFull(j.readBack(t, sent)), inFull(sent))
				total += len(sent.All())
			}
			if _, passedOn := j.tempo.Spans(); passedOn != total {
				t.Errorf("Jaeger passed on %d spans of %d", passedOn, total)
			}
		})
	}
}

func TestAnAuditIDFindsTheRequestWithItsEtcdWork(t *testing.T) {
	j, recording := startJaeger(t), spantest.Recording("k1.29-etcd3.5")
	printed := hindspan(t, "export", recording, "--endpoint", "http://"+j.http, "--jaeger-url", "http://"+j.query)
	joins := spantest.Load(t, recording).Joins
	join := joins[len(joins)/2]
	roots := j.read(t, "traces/"+strings.ReplaceAll(join.AuditID, "-", ""))
	if len(roots) != 1 || roots[0].Service != "kube-apiserver" {
		t.Fatalf("got %d roots for audit id %s, want the API server's request", len(roots), join.AuditID)
	}
	found := false
	roots[0].Walk(func(n *spantree.Node) { found = found || n.IsEtcd() && n.Str(semconv.LogID) == join.LogID })
	if !found {
		t.Errorf("etcd's trace %s is not under the request", join.LogID)
	}
	_, link, ok := strings.Cut(printed, j.query+"/trace/")
	if !ok || len(j.read(t, "traces/"+link[:32])) != 1 {
		t.Errorf("no working link to a trace in:\n%s", printed)
	}
}

func TestALargeExportArrivesWholeAndASecondChangesNothing(t *testing.T) {
	j, folder := startJaeger(t), t.TempDir()
	recorded := spantest.Convert(t, converter.Options{}, spantest.Load(t, spantest.Recording("k1.29-etcd3.5")).Logs...)
	day := time.Unix(0, recorded.Roots[0].Start).UTC()
	for _, name := range []string{"etcd.log", "kube-apiserver.log"} {
		var log strings.Builder
		if err := logtest.Repeat(&log, []byte(spantest.Read(t, spantest.Recording("k1.29-etcd3.5", name))), day, 100_000/len(recorded.All())+1, 0); err != nil {
			t.Fatal(err)
		}
		writeFile(t, filepath.Join(folder, name), log.String())
	}
	sent := spantest.Convert(t, converter.Options{}, folder)
	if len(sent.All()) < 100_000 {
		t.Fatalf("the input has only %d spans", len(sent.All()))
	}
	for range 2 {
		hindspan(t, "export", folder, "--endpoint", "http://"+j.http)
		sameLines(t, j.readBack(t, sent).Shapes(), sent.Shapes())
	}
}
