package diagnosis_test

import "testing"

func TestClientThrottling(t *testing.T) {
	check(t, stories{
		"a burst of discovery calls for no action": {func(s *scene) {
			s.etcd.StartUp(-600, 0, 1)
			s.other.Klog(2, "request.go:1", "Waited for 1.2s due to client-side throttling, not priority and fairness, request: GET:https://a")
		}, "client-throttling ", []string{"Status:ok"}},
	})
}
