package diagnosis_test

import (
	"testing"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

func TestResponse(t *testing.T) {
	check(t, stories{
		"a slow reader": {func(s *scene) {
			s.api.Handler(logtest.Request{Name: "List", URL: "/api/v1/nodes", Agent: "far/1", End: 4}, logtest.Step("Writing http response done", "count:3", 0.01, 4))
		}, "response-write far", nil},
		"a large response is the list's fault, not the reader's": {func(s *scene) {
			s.api.Handler(logtest.Request{Name: "List", URL: "/api/v1/nodes", Agent: "far/1", End: 4}, logtest.Step("Writing http response done", "count:3000", 0.01, 4))
		}, "large-list far", nil},
	})
}
