package diagnosis_test

import (
	"testing"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

func TestQueueing(t *testing.T) {
	check(t, stories{
		"lists that never left the queue": {func(s *scene) {
			for i := range 8 {
				s.other.Audit(logtest.Request{Name: "List", URL: "/api/v1/pods?limit=500", Agent: "app/v1", Start: float64(i), End: float64(i) + 15}, 429, latency+"apf-queue-wait", "14.99s")
			}
		}, "queueing app", nil},
		"queueing": {func(s *scene) {
			for i := range 5 {
				s.api.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/a", Agent: "eager/1", Start: float64(i), End: float64(i) + 2}, 200, latency+"total", "2s", latency+"apf-queue-wait", "1.9s")
			}
		}, "queueing eager", nil},
		"a queue behind stuck storage is an effect": {func(s *scene) {
			s.freeze(0, 3, false)
			for i := range 20 {
				s.api.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/a", Start: 1 + 0.01*float64(i), End: 3.1}, 200, latency+"total", "2s", latency+"apf-queue-wait", "1.9s")
			}
		}, "storage ", nil},
	})
}
