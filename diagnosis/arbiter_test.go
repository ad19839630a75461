package diagnosis_test

import (
	"fmt"
	"testing"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

func TestArbiter(t *testing.T) {
	check(t, stories{
		"a webhook beside a slow disk": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.freeze(0, 2, true)
			s.api.Handler(logtest.Request{Name: "Create", URL: "/api/v1/namespaces/a/pods", End: 10}, logtest.Nested("Call mutating webhook", "webhook:slow.example", 0, 10)+"]")
		}, "webhook slow.example; etcd-disk cp0", nil},
		"one sync does not explain ten minutes of lists": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			for at := 0.0; at < 600; at += 4 {
				s.list("backup/1", "count:20000", at, at+1, at+3)
			}
			s.etcd.Zap(300, "slow fdatasync", "took", "1.05s")
		}, "large-list backup; etcd-disk cp0", []string{"150 slow requests"}},
		"a cluster with no calm has several causes": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			for at := 0.0; at < 3600; at += 3 {
				s.etcd.Txn("", at+s.between(0, 1), at+s.between(1.2, 1.5))
			}
			s.freeze(600, 603, true)
			s.etcd.Zap(603, "slow fdatasync", "took", "3s")
			s.list("backup/1", "count:20000", 1500, 1502, 1505)
			s.freeze(2400.2, 2404, true)
			s.etcd.Zap(2404, "finished defragmenting directory", "took", "4s")
		}, "etcd-consensus ; etcd-maintenance defragmentation on cp0; etcd-disk cp0; large-list backup", nil},
		"a sync that follows an election did not cause it": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			s.election(0, 2)
			s.etcd.Zap(5, "slow fdatasync", "took", "1.5s")
		}, "etcd-leader-change ; etcd-disk cp0", nil},
		"a calm of 6 s parts two incidents": {func(s *scene) {
			s.api.Get("a", 0, 1)
			s.api.Get("b", 7, 8)
		}, "storage ", []string{"Incidents:2"}},
		"a calm of 4 s does not": {func(s *scene) {
			s.api.Get("a", 0, 1)
			s.api.Get("b", 5, 6)
		}, "storage ", []string{"Incidents:1"}},
		"a stall explains its victims on both sides of a cut": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			for i := range 9000 {
				s.etcd.Range(fmt.Sprint("/registry/pods/a/p", i), "", 0.002*float64(i), 20)
			}
			s.etcd.Zap(20, "slow fdatasync", "took", "20s")
		}, "etcd-disk cp0", []string{"Incidents:1", "EtcdCalls:9000"}},
		"a cause that comes back a hundred times does not crowd out another": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			for at := 0.0; at < 800; at += 2 {
				s.etcd.Txn("", at+s.between(0, 1), at+s.between(1.2, 1.3))
			}
			for at := 0.0; at < 800; at += 8 {
				s.api.Handler(logtest.Request{Name: "Create", URL: "/api/v1/namespaces/a/pods", Start: at, End: at + 2},
					logtest.Nested("Call mutating webhook", "webhook:slow.example", at, at+2)+"]")
			}
		}, "etcd-consensus ; webhook slow.example", []string{"Incidents:100"}},
		"failures are counted across a cut": {func(s *scene) {
			for at := 0.0; at < 2000; at += 4 {
				s.timeOut(at, at+1)
			}
		}, "storage ", []string{"500 requests failed", "500 lease renewals"}},
		"an incident that outlasts an episode stays one": {func(s *scene) {
			for at := 0.0; at < 2000; at += 4 {
				s.api.Get("a", at, at+1)
			}
		}, "storage ", []string{"Incidents:1", "500 slow requests"}},
	})
}
