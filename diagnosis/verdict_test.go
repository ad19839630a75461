package diagnosis_test

import (
	"testing"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

func TestVerdict(t *testing.T) {
	check(t, stories{
		"nothing slow": {func(s *scene) {
			s.etcd.StartUp(0, 0, 1)
			s.etcd.Zap(300, "finished scheduled compaction", "took", "9ms")
			s.api.Handler(logtest.Request{Name: "Get", URL: "/api/v1/namespaces/a/pods/b/log", End: 3600})
		}, "", []string{"Nothing slow"}},
		"an outage with no year is no all-clear": {func(s *scene) {
			s.api.Klog(0, "logging.go:59", refused)
		}, "", []string{"No verdict", "--timestamps"}},
		"failures with no slow request": {func(s *scene) {
			s.etcd.StartUp(0, 0, 1)
			s.api.Klog(5, "dispatcher.go:129", `Failed calling webhook, failing closed policy.example.com: connection refused`)
			s.api.Klog(9, "server.go:220", "leaderelection lost")
		}, "unknown ", []string{"A leader lease was lost", "not in these logs: 1, the first on line 1"}},
		"a client's own error is no failure":       {func(s *scene) { s.failedWrite(`pods "web" already exists`) }, "storage ", []string{"Nothing needs action"}},
		"a failure asks for action, however brief": {func(s *scene) { s.failedWrite("etcdserver: leader changed") }, "storage ", []string{"Verdict:{ActionNeeded:true", "1 failed"}},
		"so does a restart that follows": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.etcd.Txn("", 0, 0.3)
			s.etcd.StartUp(20, 0, 1)
		}, "etcd-disk cp0", []string{"Verdict:{ActionNeeded:true", "etcd cp0 restarted at 10:00:20"}},
		"the 1,001st event counts too": {func(s *scene) {
			for i := range 1000 {
				s.other.Klog(float64(i-2000), "server.go:1", "Version: v1.30.0")
			}
			s.api.Get("a", 0, 0.6)
			s.other.Klog(5, "server.go:220", "leaderelection lost")
		}, "storage ", []string{"lost its lease at 10:00:05"}},
	})
}
