package diagnosis_test

import "testing"

func TestStorage(t *testing.T) {
	check(t, stories{
		"trap: lists that are released with everything else": {func(s *scene) {
			for i := range 10 {
				s.list("helm/3", "count:3", 0.1*float64(i), 2, 2.002)
			}
			s.freeze(0.3, 2, false)
			s.api.Klog(2.5, "dispatcher.go:210", `Failed calling webhook, failing open a.example: failed calling webhook "a.example": connection refused`)
		}, "storage ", []string{"Storage froze"}},
	})
}
