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
		"a client that only waited is not blamed": {func(s *scene) {
			for i := range 5 {
				s.api.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/a", Agent: "eager/1", Start: float64(i), End: float64(i) + 2}, 200, latency+"total", "2s", latency+"apf-queue-wait", "1.9s")
			}
		}, "queueing ", nil},
		"the client whose rate rose is, although its own requests were quick": {func(s *scene) {
			s.steadily("storefront/1", -60, 0, 1, 200)
			s.steadily("scanner/1", 0, 5, 40, 200)
			for i := range 5 {
				s.other.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/a", Agent: "storefront/1", Start: float64(i), End: float64(i) + 2}, 200, latency+"total", "2s", latency+"apf-queue-wait", "1.9s")
			}
		}, "queueing scanner", []string{"scanner went from 0.0 to", "AllRequests:265"}},
		"refusals that took no time":       {func(s *scene) { s.steadily("census/1", 0, 3, 10, 429) }, "queueing census", []string{"Status:action", "30 requests failed immediately"}},
		"a few of them call for no action": {func(s *scene) { s.steadily("census/1", 0, 3, 1, 429) }, "queueing ", []string{"Status:ok"}},
		"a 429 from a cache that is refilling is no queue": {func(s *scene) {
			s.steadily("census/1", 0, 3, 10, 429)
			s.explainFailures("storage is (re)initializing")
		}, "watch-cache nodes", nil},
		"a queue behind stuck storage is an effect": {func(s *scene) {
			s.freeze(0, 3, false)
			for i := range 20 {
				s.api.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/a", Start: 1 + 0.01*float64(i), End: 3.1}, 200, latency+"total", "2s", latency+"apf-queue-wait", "1.9s")
			}
		}, "storage ", nil},
	})
}
