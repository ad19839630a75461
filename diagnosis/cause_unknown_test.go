package diagnosis_test

import (
	"testing"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

func TestUnknown(t *testing.T) {
	check(t, stories{
		"no evidence": {func(s *scene) { s.api.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/a", End: 2}, 200) }, "unknown ", []string{"again with the log of every etcd member, the API server's log and Prometheus' history"}},
		"another program alone": {func(s *scene) {
			s.other.WriteString("==> kube-scheduler [1] <==\n")
			s.other.Block("Scheduling", "", 0, 2)
		}, "unknown ", []string{"no request to the control plane", "Status:inconclusive"}},
	})
}
