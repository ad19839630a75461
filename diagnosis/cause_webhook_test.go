package diagnosis_test

import (
	"testing"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

func TestWebhook(t *testing.T) {
	check(t, stories{
		"a webhook's time-out with no block of its own": {func(s *scene) {
			s.api.Klog(10.001, "dispatcher.go:129", `Failed calling webhook, failing open policy.example.com: failed calling webhook "policy.example.com": Post "https://policy.svc:443/validate?timeout=10s": context deadline exceeded`)
			s.api.Block("Create", "url:/api/v1/namespaces/shop/pods,user-agent:app/v1,client:192.0.2.7", 0, 10.012, logtest.Step("Object stored in database", "", 0.001, 10.011))
			s.api.Get("c", 500, 500.6)
		}, "webhook policy.example.com; storage ", nil},
		"each webhook is a finding of its own": {func(s *scene) {
			for i, name := range []string{"a.example", "b.example"} {
				end := float64(3 - i)
				s.api.Handler(logtest.Request{Name: "Create", URL: "/api/v1/nodes", End: end}, logtest.Nested("Call mutating webhook", "webhook:"+name, 0, end)+"]")
			}
		}, "webhook a.example; webhook b.example", nil},
	})
}
