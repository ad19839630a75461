package transform_test

import (
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/command/transform"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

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
		if got := len(spans.Changed(t, func(m ptrace.Traces) { test.filter.Apply(m) }).All()); got != test.want {
			t.Errorf("%+v kept %d spans, want %d", test.filter, got, test.want)
		}
	}
}

func TestShiftMakesACopyWithIDsOfItsOwn(t *testing.T) {
	const by = int64(time.Hour)
	spans := spantest.Convert(t, converter.Options{}, spantest.Recording("k1.34-etcd3.7-ha"))
	once := spans.Changed(t, func(m ptrace.Traces) { transform.Shift(m, by) }) // links still have targets
	for i, after := range once.All() {
		before := spans.All()[i]
		if after.Start != before.Start+by || after.End != before.End+by || after.Int(semconv.TrueStart) != before.Start ||
			after.TraceID() == before.TraceID() || after.SpanID() == before.SpanID() {
			t.Fatalf("%s was not shifted", before.Name())
		}
	}
	if twice := once.Changed(t, func(m ptrace.Traces) { transform.Shift(m, by) }); !slices.Equal(twice.Shapes(), once.Shapes()) {
		t.Error("spans were shifted twice")
	}
}
