package diagnosis_test

import (
	"testing"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

func TestStarved(t *testing.T) {
	check(t, stories{
		"trap: a CPU quota, and a sync from the previous container": {func(s *scene) {
			s.etcd.Zap(-40000, "slow fdatasync", "took", "1.1s")
			s.etcd.StartUp(-600, 0, 1)
			for i := range 39 {
				end := 3*float64(i) + 0.1*float64(s.random.IntN(9)) + s.between(0.04, 0.07)
				s.etcd.Txn("", end-s.between(0.11, 0.6), end)
			}
		}, "host-starved cp0; etcd-disk cp0", []string{"39 of 39 slow operations"}},
		"a steady disk is no CPU quota": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			for i := range 30 {
				end := 0.601 * float64(i)
				s.etcd.Txn("", end-s.between(0.2, 0.6), end)
			}
		}, "etcd-disk cp0", nil},
		"steps that do no I/O": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.etcd.Trace("range", "{range_begin:/registry/a/b; range_end:; response_count:1; response_revision:9; }", "assemble the response", 0, 0.9)
		}, "host-starved cp0", nil},
		"unrelated programs are slow together": {func(s *scene) {
			s.freeze(0, 2, true)
			s.other.WriteString("==> kube-scheduler [1] <==\n")
			s.other.Block("Scheduling", "", 0.2, 1.9)
		}, "host-starved the host", nil},
		"an old container's calls do not hide today's throttling": {func(s *scene) {
			s.etcd.Zap(-40000, "slow fdatasync", "took", "1.6s")
			for i := range 12 {
				at := -39950 + 47*float64(i) + s.between(0, 1)
				s.etcd.Txn("", at, at+s.between(0.11, 0.3))
			}
			s.throttle(24, 8)
		}, "host-starved ; etcd-disk ", []string{"24 of 24 slow operations"}},
		"a read round alone, after throttling": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			s.throttle(39, 3)
			s.etcd.Trace("linearizableReadLoop", "{}", "read index received", 500, 500.3)
		}, "host-starved cp0", nil},
		"a webhook that is no slower than the rest is a victim": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.throttle(60, 0.5)
			s.api.Get("a", 10, 11.5)
			s.api.Handler(logtest.Request{Name: "Create", URL: "/api/v1/nodes", Start: 10, End: 11}, logtest.Nested("Call mutating webhook", "webhook:quick.example", 10, 11)+"]")
		}, "host-starved cp0", []string{"quick.example were slow only while everything was"}},
	})
}
