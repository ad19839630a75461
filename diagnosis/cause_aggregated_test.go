package diagnosis_test

import "testing"

func TestAggregatedAPI(t *testing.T) {
	check(t, stories{
		"slow":                     {func(s *scene) { s.slowIn("none", "/apis/metrics.k8s.io/v1beta1/nodes/a") }, "aggregated-api metrics.k8s.io", nil},
		"a custom resource is not": {func(s *scene) { s.slowIn("serialize-response-object", "/apis/toys.example/v1/widgets/a") }, "response-write app", nil},
	})
}
