package diagnosis_test

import (
	"testing"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

func TestUnavailable(t *testing.T) {
	check(t, stories{
		"the members that are gone are blamed, not the survivor": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			s.peer.StartUp(-60, 1, 3)
			s.etcd.Zap(0, "peer became inactive (message send to peer failed)", "peer-id", logtest.MemberID(1))
			s.etcd.Zap(0.1, "peer became inactive (message send to peer failed)", "peer-id", logtest.MemberID(2))
			s.election(1, 12.5)
		}, "etcd-unavailable " + logtest.MemberID(2) + ", cp1", nil},
		"a member that stays away": {func(s *scene) {
			for at := 0.0; at < 60; at += 5.01 {
				s.etcd.Zap(at, "prober detected unhealthy status", "remote-peer-id", "b2", "error", "dial tcp: connect: connection refused")
			}
		}, "etcd-unavailable b2", []string{"Status:action", "Incidents:1"}},
		"one dead member is a bystander": {func(s *scene) {
			for at := 0.0; at < 120; at += 4 {
				s.api.Klog(at, "logging.go:59", refused)
				if at == 40 {
					s.list("backup/v1", "count:50000", 35, 38, 41)
				}
			}
		}, "large-list backup", []string{"the others were up"}},
		"trap: one refused connection, and then an etcd that is up but slow": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.api.Klog(0, "logging.go:59", refused)
			s.freeze(1, 3, true)
		}, "etcd-disk cp0", nil},
		"trap: etcd down for 45 s": {func(s *scene) {
			for i := range 200 {
				s.api.Klog(0.225*float64(i), "logging.go:59", "[core] grpc: addrConn.createTransport failed: dial tcp 127.0.0.1:2379: connect: connection refused")
			}
			for _, deadline := range []float64{5, 10, 34} {
				s.timeOut(1, 1+deadline)
			}
			s.other.WriteString("==> kube-scheduler [1] <==\n")
			s.other.Klog(12, "server.go:252", `"Leaderelection lost"`)
		}, "etcd-unavailable ", []string{"gave up after 34.0 s", "3 lease renewals", "kube-scheduler lost its lease at 10:00:12"}},
		"one member's elections do not show that the quorum was lost": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			for i := range 15 {
				s.etcd.Zap(1.5*float64(i), logtest.MemberID(0)+" is starting a new election at term 2")
			}
			s.timeOut(1, 6)
		}, "etcd-unavailable ", []string{"cp0 had no leader", "do not show whether the other members had one"}},
	})
}
