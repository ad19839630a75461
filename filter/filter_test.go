package filter_test

import (
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/filter"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func TestFiltersKeepWholeTraces(t *testing.T) {
	var log logtest.Log
	log.Get("a", 0, 1)
	log.Range("/registry/configmaps/shop/a", "", 0.001, 0.999)
	log.Handler(logtest.Request{Name: "Patch", URL: "/api/v1/nodes/n/status", Agent: "Kubelet/v1", Start: 10, End: 13}, logtest.Step("Txn call failed", "err:no", 10, 13))
	spans := spantest.ConvertText(t, converter.Options{}, log.String())
	const get, patch = 4, 2 // spans in each trace
	for _, test := range []struct {
		filter filter.Filter
		want   int
	}{
		{filter.Filter{Since: logtest.At(12)}, patch},
		{filter.Filter{Until: logtest.At(0.5)}, get},
		{filter.Filter{MinDuration: 2 * time.Second}, patch},
		{filter.Filter{Services: []string{"etcd"}}, get},
		{filter.Filter{Resources: []string{"nodes/status", "configmaps"}}, get + patch},
		{filter.Filter{Clients: []string{"kubelet"}}, patch},
		{filter.Filter{Clients: []string{"192.0.2.7"}}, get + patch},
		{filter.Filter{Verbs: []string{"PATCH", "list"}}, patch},
		{filter.Filter{Errors: true}, patch},
		{filter.Filter{Errors: true, Services: []string{"etcd"}}, 0},
	} {
		if got := len(spans.Changed(t, func(m ptrace.Traces) { test.filter.Traces(m) }).All()); got != test.want {
			t.Errorf("%+v kept %d spans, want %d", test.filter, got, test.want)
		}
	}
}
