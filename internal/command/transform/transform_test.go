package transform_test

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/command/transform"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

// changed applies a transform and checks that the rules still hold.
func changed(t *testing.T, spans *spantest.Spans, change func(ptrace.Traces)) *spantest.Spans {
	t.Helper()
	var out spantest.Spans
	for _, message := range spans.Messages {
		copied := ptrace.NewTraces()
		message.CopyTo(copied)
		change(copied)
		_ = out.Consume(t.Context(), copied)
	}
	if faults := out.Faults(); len(faults) > 0 {
		t.Fatal(faults[0])
	}
	return &out
}

func TestFiltersKeepWholeTraces(t *testing.T) {
	var log logtest.Log
	log.Get("a", 0, 1)
	log.Range("/registry/configmaps/shop/a", "", 0.001, 0.999)
	log.Handler(logtest.Request{Name: "Patch", URL: "/api/v1/nodes/n/status", Agent: "Kubelet/v1", Start: 10, End: 13}, logtest.Step("Txn call failed", "err:no", 10, 13))
	spans := spantest.ConvertText(t, converter.Options{}, log.String())
	const get, patch = 4, 2 // spans in each trace
	for _, test := range []struct {
		filter transform.Filter
		want   int
	}{
		{transform.Filter{Since: logtest.At(12)}, patch},
		{transform.Filter{Until: logtest.At(0.5)}, get},
		{transform.Filter{MinDuration: 2 * time.Second}, patch},
		{transform.Filter{Services: []string{"etcd"}}, get},
		{transform.Filter{Resources: []string{"nodes/status", "configmaps"}}, get + patch},
		{transform.Filter{Clients: []string{"kubelet"}}, patch},
		{transform.Filter{Clients: []string{"192.0.2.7"}}, get + patch},
		{transform.Filter{Errors: true}, patch},
		{transform.Filter{Errors: true, Services: []string{"etcd"}}, 0},
	} {
		if got := len(changed(t, spans, func(m ptrace.Traces) { test.filter.Apply(m) }).All()); got != test.want {
			t.Errorf("%+v kept %d spans, want %d", test.filter, got, test.want)
		}
	}
}

func TestShiftMakesACopyWithIDsOfItsOwn(t *testing.T) {
	const by = int64(time.Hour)
	spans := spantest.Convert(t, converter.Options{}, spantest.Recording("k1.34-etcd3.7-ha"))
	once := changed(t, spans, func(m ptrace.Traces) { transform.Shift(m, by) }) // links still have targets
	for i, after := range once.All() {
		before := spans.All()[i]
		if after.Start != before.Start+by || after.End != before.End+by || after.Int(semconv.TrueStart) != before.Start ||
			after.TraceID() == before.TraceID() || after.SpanID() == before.SpanID() {
			t.Fatalf("%s was not shifted", before.Name())
		}
	}
	if twice := changed(t, once, func(m ptrace.Traces) { transform.Shift(m, by) }); !slices.Equal(twice.Shapes(), once.Shapes()) {
		t.Error("spans were shifted twice")
	}
}

func TestNoNameSurvivesRedaction(t *testing.T) {
	names := regexp.MustCompile(`shop|depot|bulk|kube-system|cfg-\d|web[-.]\w|node-\d|cp-?[0-2ab]\b|admin"|ingress-leader|-lock|-key|till|widget-operator|backup-agent|` +
		`example\.com|127\.0\.0\.1|192\.0\.2|2001:db8|inventory|orders/|prod-eu|k1\.\d\d-|sidecar|testdata`)
	for _, path := range slices.Concat(spantest.Recordings(), spantest.Cases()) {
		spans, redactor := spantest.Convert(t, converter.Options{Cluster: "prod-eu"}, path), transform.NewRedactor()
		text := func(s *spantest.Spans) []byte {
			all := fmt.Append(nil, spans.Summary)
			for _, message := range s.Messages {
				encoded, _ := (&ptrace.JSONMarshaler{}).MarshalTraces(message)
				all = append(all, encoded...)
			}
			// Each distinct string once, since the expression is slow.
			pieces := bytes.SplitAfter(all, []byte(`"`))
			slices.SortFunc(pieces, bytes.Compare)
			return bytes.Join(slices.CompactFunc(pieces, bytes.Equal), []byte("\n"))
		}
		if len(spans.Roots) > 0 && !names.Match(text(spans)) {
			t.Fatalf("%s has no name to lose", path)
		}
		redactor.Summary(&spans.Summary)
		redacted := text(changed(t, spans, redactor.Apply))
		if at := names.FindIndex(redacted); at != nil {
			t.Errorf("%s: a name survives in %s", path, redacted[max(at[0]-80, 0):at[1]])
		}
	}
}

func TestStandInsAreConsistentWithinARunOnly(t *testing.T) {
	var log logtest.Log
	log.Get("secret", 0, 1)
	log.Range("/registry/configmaps/shop/secret", "", 0.001, 0.999)
	spans := spantest.ConvertText(t, converter.Options{}, log.String())
	first, second := changed(t, spans, transform.NewRedactor().Apply), changed(t, spans, transform.NewRedactor().Apply)
	request, read := first.One(t, "Get configmaps"), first.One(t, "range configmaps")
	name := request.Str(semconv.K8sName)
	if !strings.HasSuffix(request.Str(attr.URLPath), "/configmaps/"+name) || !strings.HasSuffix(read.Str(semconv.EtcdKey), "/"+name) {
		t.Errorf("%s is not the stand-in in %s and %s", name, request.Str(attr.URLPath), read.Str(semconv.EtcdKey))
	}
	if second.One(t, "Get configmaps").Str(semconv.K8sName) == name {
		t.Error("two runs share a key")
	}
}
