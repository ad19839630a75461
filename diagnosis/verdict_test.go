package diagnosis_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/dev/logtest"
)

func TestVerdict(t *testing.T) {
	check(t, stories{
		"a second finding that goes on is named": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 1)
			s.etcd.Zap(1, "alarm raised", "alarm", "NOSPACE", "from", logtest.MemberID(0))
			s.api.Klog(9, "hooks.go:1", "all system priority classes are created")
			s.api.WriteString("panic: no sprocket\n\ngoroutine 1 [running]:\n")
		}, "crash kube-apiserver; etcd-quota cp0", []string{"One more finding needs action: etcd's database is full (cp0), which is not over when the logs end."}},
		"a member's complaint as the leader hands over is planned": {func(s *scene) {
			s.etcd.StartUp(-60, 0, 3)
			s.etcd.Zap(100, "leadership transfer starting")
			s.etcd.Zap(100.5, "leadership transfer finished")
			s.etcd.Zap(101, "waiting for ReadIndex response took too long, retrying", "retry-timeout", "500ms")
			s.etcd.Zap(300, "compact tree index")
		}, "", []string{"Status:ok"}},
		"nothing slow": {func(s *scene) {
			s.etcd.StartUp(0, 0, 1)
			s.etcd.Zap(300, "finished scheduled compaction", "took", "9ms")
			s.api.Handler(logtest.Request{Name: "Get", URL: "/api/v1/namespaces/a/pods/b/log", End: 3600})
		}, "", []string{"Status:ok", "Nothing needs action in etcd from 2026-06-04 10:00:00 to 10:05:00 UTC"}},
		"an outage with no year is no all-clear": {func(s *scene) {
			s.api.Klog(0, "logging.go:59", refused)
		}, "", []string{"No verdict", "--timestamps"}},
		"failures with no slow request": {func(s *scene) {
			s.etcd.StartUp(0, 0, 1)
			s.api.Klog(5, "dispatcher.go:129", `Failed calling webhook, failing closed policy.example.com: connection refused`)
			s.api.Klog(9, "server.go:220", "leaderelection lost")
		}, "unknown ; webhook policy.example.com", []string{"A leader lease was lost"}},
		"a client's own error is no failure":       {func(s *scene) { s.failedWrite(`pods "web" already exists`) }, "storage ", []string{"Status:ok", "Nothing needs action", "Next:Nothing, unless"}},
		"a failure asks for action, however brief": {func(s *scene) { s.failedWrite("etcdserver: leader changed") }, "storage ", []string{"Status:action ActionNeeded:true", "1 request failed"}},
		"an API server's log that would not show slow requests": {func(s *scene) {
			s.api.Klog(0, "server.go:150", "Version: v1.33.0")
			s.api.Klog(1, "alloc.go:1", "allocated clusterIPs")
		}, "", []string{"Status:inconclusive", "could not have shown"}},
		"an alarming line that is not understood": {func(s *scene) {
			s.etcd.StartUp(0, 0, 1)
			for _, at := range []float64{100, 200} {
				s.warn(at, fmt.Sprint("flushing segment ", at, " took too long"))
			}
		}, "", []string{"Status:inconclusive", "Text:flushing segment 100 took too long Service:etcd Count:2 Alarming:true"}},
		"the same during a start, and a routine one later": {func(s *scene) {
			s.etcd.StartUp(0, 0, 1)
			s.warn(2, "flushing took too long")
			s.warn(200, "this flag is odd")
		}, "", []string{"Status:ok", "this flag is odd"}},
		"steady failures, with calm between them": {func(s *scene) {
			for at := 0.0; at < 200; at += 10 {
				s.steadily("app/1", at, at+1, 1, 500)
			}
		}, "unknown ", []string{"Status:action", "Incidents:1"}},
		"a kubelet that gets no answer": {func(s *scene) {
			s.fail(0, 20, `"Failed to ensure lease exists, will retry" err="dial tcp 192.0.2.1:6443: connect: connection refused"`)
		}, "unknown ", []string{"Status:action", "No answer from the API server"}},
		"a lease that is given up at a stop": {func(s *scene) {
			s.etcd.StartUp(-600, 0, 1)
			s.other.Klog(0, "server.go:1", `"Requested to terminate, exiting"`)
			s.other.Klog(0.1, "server.go:2", "leaderelection lost")
		}, "", []string{"Status:ok"}},
		"a console is a stream": {func(s *scene) {
			s.other.Audit(logtest.Request{Name: "Get", URL: "/apis/subresources.kubevirt.io/v1/namespaces/a/machines/b/vnc", End: 20}, 101)
		}, "", []string{"Status:ok"}},
		"a list that waited for the cache is not expensive": {func(s *scene) {
			s.other.Audit(logtest.Request{Name: "List", URL: "/api/v1/pods", Agent: "app/1", End: 3}, 504)
			s.explainFailures("Timeout: Too large resource version: 9, current: 7")
		}, "storage ", nil},
		"two etcd clusters": {func(s *scene) {
			s.etcd.StartUp(0, 0, 1)
			s.peer.Zap(0, "starting local member", "local-member-id", "b1", "cluster-id", "c2")
		}, "", []string{"more than one etcd cluster", "--separate"}},
		"the 1,001st event counts too": {func(s *scene) {
			for i := range 1000 {
				s.other.Klog(float64(i-2000), "server.go:1", "Version: v1.30.0")
			}
			s.api.Get("a", 0, 1.6)
			s.other.Klog(5, "server.go:220", "leaderelection lost")
		}, "storage ", []string{"lost its lease at 10:00:05"}},
	})
}

func TestInputThatWasNotAllReadPreventsOK(t *testing.T) {
	for name, spoil := range map[string]func(*converter.Summary){
		"nothing":            func(*converter.Summary) {},
		"an unreadable file": func(s *converter.Summary) { s.Unreadable = 1 },
		"an early stop":      func(s *converter.Summary) { s.Stopped = true },
		"a bad record":       func(s *converter.Summary) { s.Skipped = append(s.Skipped, converter.Skipped{Count: 1}) },
		"a log not fetched":  func(s *converter.Summary) { s.Notices = []converter.Notice{{Code: converter.NoticeNotCollected}} },
		"a file not read":    func(s *converter.Summary) { s.Notices = []converter.Notice{{Code: converter.NoticeNotRead}} },
	} {
		s := newScene(1)
		s.steadily("app/1", 0, 60, 1, 200)
		spans := s.convert(t)
		spoil(&spans.Summary)
		if got := judge(t, spans).Verdict.Status; (got == diagnosis.StatusOK) != (name == "nothing") {
			t.Errorf("with %s the status is %s", name, got)
		}
	}
}

func TestTroubleBesideAFilterThatPassesNothing(t *testing.T) {
	s := newScene(1)
	s.etcd.StartUp(-60, 0, 1)
	s.etcd.Zap(1, "alarm raised", "alarm", "NOSPACE", "from", logtest.MemberID(0))
	v := judgeWith(t, diagnosis.Options{Filtered: true}, s.convert(t)).Verdict
	if !v.ActionNeeded || !strings.HasPrefix(v.Text, "No trace passed the filters. The logs' other lines show trouble") {
		t.Errorf("got %+v", v)
	}
}
