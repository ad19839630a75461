package diagnosis_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

// exit adds a list of pods as kubectl prints it, in which a container of the control plane has ended.
func (s *scene) exit(container, reason string, code int, at float64) {
	list := fmt.Sprintf(`{"apiVersion":"v1","items":[{"metadata":{"name":"%[1]s-cp0"},"spec":{"containers":[{"name":%[1]q}]},"status":{"containerStatuses":[`+
		`{"name":%[1]q,"lastState":{"terminated":{"exitCode":%d,"reason":%q,"finishedAt":%q}}}]}}],"kind":"List"}`, container, code, reason, logtest.At(at).Format(time.RFC3339))
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, []byte(list), "", "    "); err != nil {
		panic(err)
	}
	s.files = append(s.files, container+".json", pretty.String())
}

func TestDamage(t *testing.T) {
	check(t, stories{
		"the chain from a slow disk to an exit": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.etcd.Zap(12, "slow fdatasync", "took", "12s")
			s.timeOut(0.5, 5.5)
			s.files = []string{"kube-scheduler.log", "E0604 10:00:10.500000       1 server.go:310] \"Leaderelection lost\"\n"}
			s.exit("kube-scheduler", "Error", 1, 10)
		}, "etcd-disk cp0", []string{"Chain:[slow sync of 12.0 s on cp0 time-outs kube-scheduler-cp0 lost its lease kube-scheduler-cp0 exited with code 1]"}},
		"a restart that follows an incident": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.etcd.Txn("", 0, 3)
			s.etcd.StartUp(20, 0, 1)
		}, "etcd-disk cp0", []string{"etcd cp0 restarted at 10:00:20"}},
		"a brief slow moment explains no restart": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.etcd.Txn("", 0, 0.3)
			s.etcd.StartUp(20, 0, 1)
		}, "etcd-disk cp0", []string{"With no incident to explain it, etcd cp0 restarted"}},
		"a kill for want of memory": {func(s *scene) { s.exit("kube-apiserver", "OOMKilled", 137, 0) }, "host-starved kube-apiserver-cp0", []string{"Status:action"}},
		"the same in the kernel's words": {func(s *scene) {
			s.other.WriteString("2026-06-04T10:00:00+0000 cp0 kernel: Out of memory: Killed process 812 (etcd) total-vm:11218632kB\n")
		}, "host-starved etcd", nil},
		"an exit of last month": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.exit("etcd", "Error", 2, -3e6)
		}, "", []string{"Status:ok", "Outside the time of these logs, etcd-cp0 exited with code 2"}},
		"a crash loop, whenever it last exited": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.exit("kube-apiserver", "Completed", 0, 3000)
			s.files[1] = strings.Replace(s.files[1], `"lastState"`, `"restartCount": 40, "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState"`, 1)
		}, "crash kube-apiserver-cp0", []string{"Status:action", "CrashLoopBackOff after 40 restarts"}},
		"an application's own etcd": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.exit("etcd", "OOMKilled", 137, -59)
			s.files[1] = strings.Replace(s.files[1], `"name": "etcd-cp0"`, `"name": "etcd-0", "namespace": "search"`, 1)
		}, "", []string{"Status:ok"}},
		"a workload's exit": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.exit("web", "OOMKilled", 137, -59)
		}, "", []string{"Status:ok"}},
		"a node that is not ready": {func(s *scene) {
			s.other.WriteString(`{"apiVersion":"v1","metadata":{"name":"n1"},"status":{"nodeInfo":{},"conditions":[{"type":"Ready","status":"Unknown","lastTransitionTime":"2026-06-04T10:00:00Z"}]}}`)
		}, "", []string{"the node n1 went NotReady"}},
	})
}
