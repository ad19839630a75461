package diagnose_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/command/diagnose"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func judge(t *testing.T, spans *spantest.Spans) *diagnose.Report {
	t.Helper()
	a := diagnose.New()
	defer a.Close()
	for _, root := range spans.Roots {
		if err := a.Add(root); err != nil {
			t.Fatal(err)
		}
	}
	r, err := a.Report(&spans.Summary, false)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestInjectedFaultsAreNamed(t *testing.T) {
	for _, path := range spantest.Recordings() {
		f := spantest.Load(t, path)
		r := judge(t, spantest.Convert(t, converter.Options{}, path))
		for _, fault := range f.Faults {
			var named []string
			for _, i := range r.Incidents {
				if i.Start.UnixNano() < fault.End && i.End.UnixNano() > fault.Start {
					named = append(named, string(i.Cause)+" "+i.Culprit)
				}
			}
			if len(named) != 1 || !strings.HasPrefix(named[0], fault.Cause+" "+fault.Culprit) {
				t.Errorf("%s: %s %s was reported as %q", f.Name, fault.Cause, fault.Culprit, named)
			}
		}
	}
}

func TestSamplesAlone(t *testing.T) {
	if len(spantest.Samples()) == 0 {
		t.Skip("the samples are not here")
	}
	for _, path := range spantest.Samples() {
		r, want := judge(t, spantest.Convert(t, converter.Options{}, path)), "Storage froze"
		if strings.HasPrefix(filepath.Base(path), "etcd") {
			want = "Commit latency on a single member"
		}
		if got := r.Incidents[r.Findings[0].Example].Summary; len(r.Findings) != 1 || !strings.HasPrefix(got, want) {
			t.Errorf("%s: %d findings, the first %q; want only %q", path, len(r.Findings), got, want)
		}
	}
}

// scene is a cluster's logs under construction.
type scene struct {
	api, etcd, peer, other logtest.Log
	random                 *rand.Rand
}

func (s *scene) between(low, high float64) float64 { return low + (high-low)*s.random.Float64() }

// freeze adds reads that begin at different times and are released together, with etcd's records of them if logged is set.
func (s *scene) freeze(start, end float64, logged bool) {
	for i := range 4 {
		name, at := fmt.Sprint("c", i), start+0.08*float64(i)
		if s.api.Get(name, at, end+0.001*float64(i)); logged {
			s.etcd.Range("/registry/configmaps/shop/"+name, "", at+0.001, end-0.001)
		}
	}
}

func (s *scene) list(agent, fields string, start, stored, end float64) {
	s.api.Handler(logtest.Request{Name: "List", URL: "/api/v1/pods", Agent: agent, Start: start, End: end},
		logtest.Nested("List(recursive=true) etcd3", "key:/pods,limit:0", start, end)+"]", logtest.Step("Writing http response done", fields, stored, end))
}

func (s *scene) election(lost, elected float64) {
	s.etcd.Zap(lost, "raft.node: "+logtest.MemberID(0)+" lost leader "+logtest.MemberID(1)+" at term 2")
	s.etcd.Zap(elected, "raft.node: "+logtest.MemberID(0)+" elected leader "+logtest.MemberID(0)+" at term 3")
}

func (s *scene) timeOut(start, end float64) {
	s.api.Handler(logtest.Request{Name: "Update", URL: "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler", Agent: "kube-scheduler/v1/leader-election", Start: start, End: end},
		logtest.Nested("GuaranteedUpdate etcd3", "key:/leases/kube-system/kube-scheduler", start, end), " "+logtest.Step("Txn call failed", "err:context deadline exceeded", start, end)+"]")
}

func TestCausesOnConstructedLogs(t *testing.T) {
	const latency = "apiserver.latency.k8s.io/"
	const refused = `[core] [Channel #1 SubChannel #2] grpc: addrConn.createTransport failed to connect to {Addr: "10.0.0.3:2379", ServerName: "10.0.0.3:2379", }. Err: connection error: desc = "transport: Error while dialing: dial tcp 10.0.0.3:2379: connect: connection refused"`
	for name, test := range map[string]struct {
		build func(*scene)
		// findings lists each cause and culprit; says is text that the report must hold.
		findings string
		says     []string
	}{
		"nothing slow": {func(s *scene) {
			s.etcd.StartUp(0, 0, 1)
			s.etcd.Zap(300, "finished scheduled compaction", "took", "9ms")
			s.api.Handler(logtest.Request{Name: "Get", URL: "/api/v1/namespaces/a/pods/b/log", End: 3600})
		}, "", []string{"Nothing slow"}},
		"an outage with no year is no all-clear": {func(s *scene) {
			s.api.Klog(0, "logging.go:59", refused)
		}, "", []string{"No verdict", "--timestamps"}},
		"one dead member is a bystander": {func(s *scene) {
			for at := 0.0; at < 120; at += 4 {
				s.api.Klog(at, "logging.go:59", refused)
				if at == 40 {
					s.list("backup/v1", "count:50000", 35, 38, 41)
				}
			}
		}, "large-list backup", []string{"the others were up"}},
		"lists that never left the queue": {func(s *scene) {
			for i := range 8 {
				s.other.Audit(logtest.Request{Name: "List", URL: "/api/v1/pods?limit=500", Agent: "app/v1", Start: float64(i), End: float64(i) + 15}, 429, latency+"apf-queue-wait", "14.99s")
			}
		}, "queueing app", nil},
		"a webhook's time-out with no block of its own": {func(s *scene) {
			s.api.Klog(10.001, "dispatcher.go:129", `Failed calling webhook, failing open policy.example.com: failed calling webhook "policy.example.com": Post "https://policy.svc:443/validate?timeout=10s": context deadline exceeded`)
			s.api.Block("Create", "url:/api/v1/namespaces/shop/pods,user-agent:app/v1,client:192.0.2.7", 0, 10.012, logtest.Step("Object stored in database", "", 0.001, 10.011))
			s.api.Get("c", 500, 500.6)
		}, "webhook policy.example.com; storage ", nil},
		"failures with no slow request": {func(s *scene) {
			s.etcd.StartUp(0, 0, 1)
			s.api.Klog(5, "dispatcher.go:129", `Failed calling webhook, failing closed policy.example.com: connection refused`)
			s.api.Klog(9, "server.go:220", "leaderelection lost")
		}, "", []string{"A leader lease was lost", "not in these logs: 1, the first on line 1"}},
		"one file does not prove one member": {func(s *scene) { s.freeze(0, 2, true) }, "etcd-consensus logs/etcd.log", []string{"cannot tell", "round_trip"}},
		"one slow member": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			s.peer.StartUp(-60, 1, 3)
			s.freeze(0, 2, true)
			s.etcd.Zap(2, "slow fdatasync", "took", "2s")
			s.peer.Zap(100, "compact tree index")
		}, "etcd-disk cp0", []string{"1 member (cp0), and not the other 1"}},
		"trap: a CPU quota, and a sync from the previous container": {func(s *scene) {
			s.etcd.Zap(-40000, "slow fdatasync", "took", "1.1s")
			s.etcd.StartUp(-600, 0, 1)
			for i := range 39 {
				end := 3*float64(i) + 0.1*float64(s.random.IntN(9)) + s.between(0.04, 0.07)
				s.etcd.Txn("", end-s.between(0.11, 0.6), end)
			}
		}, "etcd-disk cp0; host-starved cp0", []string{"39 of 39 releases"}},
		"a steady disk is no CPU quota": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			for i := range 30 {
				end := 0.601 * float64(i)
				s.etcd.Txn("", end-s.between(0.2, 0.6), end)
			}
		}, "etcd-disk cp0", nil},
		"trap: requests that fall between two sections of etcd's log": {func(s *scene) {
			for i, at := range []float64{-100, 100} {
				fmt.Fprintf(&s.etcd, "==> etcd [%d] <==\n", i)
				s.etcd.Zap(at, "compact tree index")
				s.etcd.Zap(at+50, "compact tree index")
			}
			s.freeze(0, 2, false)
		}, "storage ", []string{"do not cover this time"}},
		"etcd covers the time and shows nothing": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.etcd.Zap(240, "compact tree index")
			s.freeze(0, 2, false)
		}, "apiserver-etcd-path ", nil},
		"but one quiet member of three proves nothing": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			s.etcd.Zap(240, "compact tree index")
			s.freeze(0, 2, false)
		}, "storage ", nil},
		"trap: a storm of small lists": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			for i := range 69 {
				start := 5*float64(i/25) + s.between(0, 0.3)
				stored := start + s.between(3, 6)
				s.list("dashboard/v2", "count:60", start, stored, stored+0.2)
				s.etcd.Trace("range", "{range_begin:/registry/pods/; range_end:/registry/pods0; response_count:60; response_revision:9; }",
					"range keys from bolt db", start+s.between(0.1, 2), stored-s.between(0.1, 0.8))
			}
			for i := range 8 {
				s.api.Get(fmt.Sprint("c", i), float64(i), float64(i)+0.7)
			}
		}, "large-list dashboard", []string{"Many lists at once", "69 of the 77", "etcd, linked but not joined"}},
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
		"trap: two outages that both look like a leader change": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.etcd.Voters(0, 0, 2)
			s.election(2, 6)
			s.timeOut(0.5, 5.5)
			s.etcd.Zap(601.6, "slow fdatasync", "took", "1.6s")
			s.election(601.7, 603)
			s.timeOut(600.1, 605.1)
		}, "etcd-leader-change ; etcd-disk cp0", []string{"[a member was added leader election time-outs]", "[slow sync of 1.60 s on cp0 leader election time-outs]", "learners"}},
		"trap: a laptop, whose compaction is a victim": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			for i := range 214 {
				at, took := 33*float64(i)+s.between(0, 5), "10ms"
				s.etcd.Txn("", at, at+s.between(0.3, 0.7))
				if i == 90 || i == 180 {
					took = "300ms"
				}
				if i%9 == 0 {
					s.etcd.Zap(at+0.29, "finished scheduled compaction", "took", took)
				}
			}
		}, "etcd-disk cp0", []string{"Nothing needs action. 214 brief", "it is a victim"}},
		"compaction as the cause": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			for i := range 4 {
				at := 300*float64(i) + s.between(0, 1)
				s.freeze(at+0.1, at+2, true)
				s.etcd.Zap(at+2, "finished scheduled compaction", "took", "2s")
			}
		}, "etcd-maintenance compaction on cp0", nil},
		"defragmentation": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.freeze(0.2, 4, true)
			s.etcd.Zap(4, "finished defragmenting directory", "took", "4s")
		}, "etcd-maintenance defragmentation on cp0", nil},
		"trap: lists that are released with everything else": {func(s *scene) {
			for i := range 10 {
				s.list("helm/3", "count:3", 0.1*float64(i), 2, 2.002)
			}
			s.freeze(0.3, 2, false)
			s.api.Klog(2.5, "dispatcher.go:210", `Failed calling webhook, failing open a.example: failed calling webhook "a.example": connection refused`)
		}, "storage ", []string{"Storage froze"}},
		"one large list": {func(s *scene) { s.list("backup/1", "count:20000", 0, 2, 5) }, "large-list backup", []string{"20,000 objects"}},
		"a slow reader": {func(s *scene) {
			s.api.Handler(logtest.Request{Name: "List", URL: "/api/v1/nodes", Agent: "far/1", End: 4}, logtest.Step("Writing http response done", "count:3", 0.01, 4))
		}, "response-write far", nil},
		"queueing": {func(s *scene) {
			for i := range 5 {
				s.api.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/a", Agent: "eager/1", Start: float64(i), End: float64(i) + 2}, 200, latency+"total", "2s", latency+"apf-queue-wait", "1.9s")
			}
		}, "queueing eager", nil},
		"a queue behind stuck storage is an effect": {func(s *scene) {
			s.freeze(0, 3, false)
			for i := range 20 {
				s.api.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/a", Start: 1 + 0.01*float64(i), End: 3.1}, 200, latency+"total", "2s", latency+"apf-queue-wait", "1.9s")
			}
		}, "storage ", nil},
		"steps that do no I/O": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.etcd.Trace("range", "{range_begin:/registry/a/b; range_end:; response_count:1; response_revision:9; }", "assemble the response", 0, 0.9)
		}, "host-starved cp0", nil},
		"unrelated programs are slow together": {func(s *scene) {
			s.freeze(0, 2, true)
			s.other.WriteString("==> kube-scheduler [1] <==\n")
			s.other.Block("Scheduling", "", 0.2, 1.9)
		}, "host-starved the host", nil},
		"a webhook beside a slow disk": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.freeze(0, 2, true)
			s.api.Handler(logtest.Request{Name: "Create", URL: "/api/v1/namespaces/a/pods", End: 10}, logtest.Nested("Call mutating webhook", "webhook:slow.example", 0, 10)+"]")
		}, "webhook slow.example; etcd-disk cp0", nil},
		"no evidence": {func(s *scene) { s.api.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/a", End: 2}, 200) }, "unknown ", []string{"-v=2"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := &scene{random: rand.New(rand.NewPCG(1, 2))}
			s.peer.Serial, s.other.Serial = 5000, 6000
			test.build(s)
			r := judge(t, spantest.ConvertFiles(t, converter.Options{}, "api.log", s.api.String(), "etcd.log", s.etcd.String(), "peer.log", s.peer.String(), "dump.txt", s.other.String()))
			var findings []string
			for _, f := range r.Findings {
				findings = append(findings, string(f.Cause)+" "+f.Culprit)
			}
			if got := strings.Join(findings, "; "); got != test.findings {
				t.Errorf("findings = %q, want %q", got, test.findings)
			}
			for _, part := range test.says {
				if text := fmt.Sprint(r); !strings.Contains(text, part) {
					t.Errorf("the report does not say %q:\n%.1500s", part, text)
				}
			}
		})
	}
}

func TestNoTimeCountsTwice(t *testing.T) {
	var api, etcd logtest.Log
	api.Get("joined", 0, 1)
	etcd.Range("/registry/configmaps/shop/joined", "", 0.001, 0.999)
	for range 2 {
		api.Get("hot", 0, 2)
		etcd.Range("/registry/configmaps/shop/hot", "", 0.001, 1.999)
	}
	etcd.Trace("linearizableReadLoop", "{}", "read index received", 0, 0.99)
	etcd.Zap(1, "slow fdatasync", "took", "1s")
	api.Handler(logtest.Request{Name: "Create", URL: "/api/v1/nodes", End: 3}, logtest.Nested("Call validating webhook", "webhook:a", 0, 3)+"]", logtest.Nested("Call validating webhook", "webhook:b", 0, 3)+"]")
	var total int64
	for _, row := range judge(t, spantest.ConvertFiles(t, converter.Options{}, "api.log", api.String(), "etcd.log", etcd.String())).Time {
		total += row.Total
	}
	if total != 8e9 {
		t.Errorf("the table adds up to %d ns, want the 8 s that the four requests took", total)
	}
}
