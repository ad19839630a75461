package inventory_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// describe words each instance as "name files runs", and marks those that are missing or no part of the control plane.
func describe(t *testing.T, files ...string) string {
	t.Helper()
	var all []string
	for _, i := range spantest.ConvertFiles(t, converter.Options{}, files...).Summary.Inventory {
		text := fmt.Sprint(cmp.Or(i.Name, i.Service), " ", len(i.Logs))
		for _, run := range i.Runs {
			text += " " + string(run.Ending)
		}
		if i.Missing {
			text = "missing"
		}
		if i.Bystander {
			text += " bystander"
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

// member returns the log of the nth of some voters, which has a slow call every ten seconds.
func member(n, voters int, hasStart bool, from, to float64) string {
	log := logtest.Log{Serial: 1000*n + int(from)}
	if hasStart {
		log.StartUp(from+float64(n)/7, n, voters)
	}
	for at := from + 5 + float64(n)/7; at < to; at += 10 {
		log.Range("/registry/pods/a/b", "", at, at+0.2)
	}
	return log.String()
}

func TestWhoIsWho(t *testing.T) {
	var stop logtest.Log
	stop.Zap(100, "received signal; shutting down", "signal", "terminated")
	first, later := member(0, 1, true, 0, 100), member(0, 1, false, 95, 200)
	for name, c := range map[string]struct {
		files []string
		want  string
	}{
		"a rotated file is the same member":     {[]string{"etcd.log.1", first, "etcd.log", later}, "cp0 2 unknown"},
		"so is a file that continues another":   {[]string{"a.log", first, "b.log", later}, "cp0 2 unknown"},
		"files that overlap in time are two":    {[]string{"a.log", first, "b.log", member(1, 1, false, 0, 100)}, "b 1 unknown; cp0 1 unknown"},
		"a copy does not stand in for a member": {[]string{"a.log", member(0, 3, true, 0, 100), "b.log", member(0, 3, true, 0, 100)}, "missing; missing; cp0 2 unknown"},
		"one file can hold two members":         {[]string{"all.log", member(0, 2, true, 0, 100) + member(1, 2, true, 0, 100)}, "cp0 1 unknown; cp1 1 unknown"},
		"a clean stop ends a run":               {[]string{"etcd.log", first + stop.String() + member(0, 1, true, 110, 200)}, "cp0 1 stopped unknown"},
		"so does a panic":                       {[]string{"etcd.log", first + "panic: freepages: failed\n\ngoroutine 1 [running]:\n"}, "cp0 1 crashed"},
		"an application's etcd is only a bystander": {
			[]string{"kube-system_etcd-cp0_1/etcd/0.log", first, "shop_etcd-0_2/etcd/0.log", strings.ReplaceAll(member(1, 1, true, 0, 100), "/registry", "/shop")},
			"etcd-0 1 unknown bystander; etcd-cp0 1 unknown"},
	} {
		if got := describe(t, c.files...); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatKeepsLogsApart(t *testing.T) {
	withID := func(n int, from, to float64) string {
		var log logtest.Log
		log.Zap(from, "starting local member", "local-member-id", logtest.MemberID(n), "cluster-id", "c1")
		return log.String() + member(n, 1, false, from, to)
	}
	namesake := strings.ReplaceAll(member(1, 1, true, 0, 100), "cp1", "cp0")
	var server, audit logtest.Log
	server.Get("a", 0, 1)
	audit.Serial = 50
	audit.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/a", End: 0.01}, 200)
	for name, c := range map[string]struct {
		files     []string
		instances int
	}{
		"one log continues another":          {[]string{"a.log", withID(0, 0, 100), "b.log", member(1, 1, false, 95, 200)}, 1},
		"but with another member id":         {[]string{"a.log", withID(0, 0, 100), "b.log", withID(1, 100, 200)}, 2},
		"two of one name that wrote at once": {[]string{"a.log", member(0, 1, true, 0, 100), "b.log", namesake}, 2},
		"the only server's audit log":        {[]string{"kube-system_kube-apiserver-cp0_1/kube-apiserver/0.log", server.String(), "audit.log", audit.String()}, 1},
		"an audit log from another pod": {[]string{"kube-system_kube-apiserver-cp0_1/kube-apiserver/0.log", server.String(),
			"kube-system_kube-apiserver-cp1_2/kube-apiserver/0.log", audit.String()}, 2},
	} {
		if got := describe(t, c.files...); strings.Count(got, ";")+1 != c.instances {
			t.Errorf("%s: got %q, want %d instances", name, got, c.instances)
		}
	}
}

func TestAKubeletThatTellsOfItsStartTwiceHasOneRun(t *testing.T) {
	for apart, runs := range map[float64]int{10: 1, 40: 2} {
		var log logtest.Log
		log.Klog(0, "server.go:1", `"Kubelet version" kubeletVersion="v1.30.0"`)
		log.Klog(apart, "server.go:1", `"Kubelet version" kubeletVersion="v1.30.0"`)
		if got := describe(t, "kubelet.log", log.String(), "etcd.log", member(0, 1, true, 0, 100)); !strings.HasSuffix(got, "kubelet 1"+strings.Repeat(" unknown", runs)) {
			t.Errorf("%v s apart: got %q, want %d runs", apart, got, runs)
		}
	}
}

func TestAnExitCodeSaysHowARunEnded(t *testing.T) {
	const pod = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"etcd-cp0","namespace":"kube-system"},` +
		`"status":{"containerStatuses":[{"name":"etcd","state":{"terminated":{"exitCode":%d,"finishedAt":%q}}}]}}` + "\n"
	for code, want := range map[int]string{0: "stopped", 143: "stopped", 137: "killed", 2: "crashed"} {
		status := fmt.Sprintf(pod, code, logtest.At(100).Format(time.RFC3339))
		if got := describe(t, "kube-system_etcd-cp0_1/etcd/0.log", member(0, 1, true, 0, 100), "pod.json", status); !strings.HasSuffix(got, want) {
			t.Errorf("exit code %d: got %q, want %s", code, got, want)
		}
	}
}

func TestWhereOneProgramsKlogEndsAndAnothersBegins(t *testing.T) {
	server := func(serial int, from, to float64) string {
		log := logtest.Log{Serial: serial}
		for at := from + float64(serial)/7000; at < to; at += 5 {
			log.Get("a", at, at+0.6)
		}
		return log.String()
	}
	var scheduler, late logtest.Log
	scheduler.Klog(1, "server.go:154", `"Starting Kubernetes Scheduler" version="v1.30.3"`)
	late.Get("b", 10, 11)
	printedLate := strings.Replace(late.String(), " 10:00:11.", " 10:01:40.", 1)
	for name, c := range map[string]struct{ text, want string }{
		"two servers at the same time":    {server(1000, 0, 100) + server(2000, 0, 100), "all 1 unknown; all (2) 1 unknown"},
		"one server's older file last":    {server(1000, 100, 200) + server(2000, 0, 100), "kube-apiserver 1 unknown"},
		"the scheduler after the server":  {server(1000, 0, 100) + scheduler.String(), "kube-apiserver 1 unknown; kube-scheduler 1 unknown"},
		"a block that is printed late":    {server(1000, 0, 100) + printedLate + server(3000, 100, 110), "kube-apiserver 1 unknown"},
		"the scheduler inside the server": {server(1000, -100, 0) + scheduler.String(), "kube-apiserver 1 unknown unknown"},
	} {
		if got := describe(t, "all.log", c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
