package diagnosis_test

import (
	"testing"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

func TestUnavailable(t *testing.T) {
	check(t, stories{
		"one dead member is a bystander": {func(s *scene) {
			for at := 0.0; at < 120; at += 4 {
				s.api.Klog(at, "logging.go:59", refused)
				if at == 40 {
					s.list("backup/v1", "count:50000", 35, 38, 41)
				}
			}
		}, "large-list backup", []string{"the others were up"}},
		"trap: etcd down for 45 s": {func(s *scene) {
			for i := range 200 {
				s.api.Klog(0.225*float64(i), "logging.go:59", "[core] grpc: addrConn.createTransport failed: dial tcp 127.0.0.1:2379: connect: connection refused")
			}
			for _, deadline := range []float64{5, 10, 34} {
				s.timeOut(1, 1+deadline)
			}
			s.other.WriteString("==> kube-scheduler [1] <==\n")
			s.other.Klog(12, "server.go:252", `"Leaderelection lost"`)
		}, "etcd-unavailable etcd", []string{"gave up after 34.0 s", "3 lease renewals", "kube-scheduler lost its lease at 10:00:12"}},
		"lost quorum": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			for i := range 15 {
				s.etcd.Zap(1.5*float64(i), logtest.MemberID(0)+" is starting a new election at term 2")
			}
			s.timeOut(1, 6)
		}, "etcd-unavailable cp0", []string{"no quorum"}},
	})
}
