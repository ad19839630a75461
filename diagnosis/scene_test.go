package diagnosis_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func judge(t spantest.Reporter, spans *spantest.Spans) *diagnosis.Report {
	t.Helper()
	return judgeWith(t, diagnosis.Options{}, spans)
}

func judgeWith(t spantest.Reporter, options diagnosis.Options, spans *spantest.Spans) *diagnosis.Report {
	t.Helper()
	a := diagnosis.New(options)
	defer a.Close()
	err := a.AddSignals(context.Background(), spans.Signals)
	for _, message := range spans.Messages {
		err = errors.Join(err, a.AddTraces(context.Background(), message))
	}
	r, reportErr := a.Report(spans.Summary)
	if err = errors.Join(err, reportErr); err != nil {
		t.Fatalf("%v", err)
	}
	return r
}

const latency = "apiserver.latency.k8s.io/"
const refused = `[core] [Channel #1 SubChannel #2] grpc: addrConn.createTransport failed to connect to {Addr: "10.0.0.3:2379", ServerName: "10.0.0.3:2379", }. Err: connection error: desc = "transport: Error while dialing: dial tcp 10.0.0.3:2379: connect: connection refused"`

// scene is a cluster's logs under construction.
type scene struct {
	api, etcd, peer, other logtest.Log
	random                 *rand.Rand
	// files holds further names and contents in turn.
	files []string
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

// throttle adds calls, about gap seconds apart, that all end in the same part of a 100 ms cycle.
func (s *scene) throttle(calls int, gap float64) {
	for i := range calls {
		end := gap*float64(i) + 0.1*float64(s.random.IntN(3)) + s.between(0.04, 0.07)
		s.etcd.Txn("", end-s.between(0.11, 0.6), end)
	}
}

func (s *scene) failedWrite(message string) {
	s.api.Handler(logtest.Request{Name: "Create", URL: "/api/v1/namespaces/shop/pods", End: 0.6}, logtest.Step("Write to database call failed", "err:"+message, 0, 0.6))
}

func newScene(seed uint64) *scene {
	s := &scene{random: rand.New(rand.NewPCG(seed, 2))}
	s.etcd.Serial, s.peer.Serial, s.other.Serial = 100000, 200000, 300000
	return s
}

func (s *scene) convert(t *testing.T) *spantest.Spans {
	logs := []string{"api.log", s.api.String(), "etcd.log", inOrder(s.etcd.String()), "peer.log", inOrder(s.peer.String()), "dump.txt", s.other.String()}
	return spantest.ConvertFiles(t, converter.Options{}, append(logs, s.files...)...)
}

// stories holds, by name, how to build a scene and what its report must say.
type stories map[string]struct {
	build func(*scene)
	// findings lists each cause and culprit, worst first.
	findings string
	// says is text that the report, printed with its field names, must hold.
	says []string
}

func check(t *testing.T, all stories) {
	for name, story := range all {
		t.Run(name, func(t *testing.T) {
			s := newScene(1)
			story.build(s)
			r := judge(t, s.convert(t))
			var findings []string
			for _, f := range r.Findings {
				findings = append(findings, string(f.Cause)+" "+f.Culprit)
			}
			if got := strings.Join(findings, "; "); got != story.findings {
				t.Errorf("findings = %q, want %q", got, story.findings)
			}
			for _, part := range story.says {
				if text := fmt.Sprintf("%+v", r); !strings.Contains(text, part) {
					t.Errorf("the report does not say %q:\n%.2500s", part, text)
				}
			}
		})
	}
}

// steadily adds quick requests to the audit log, so many a second.
func (s *scene) steadily(agent string, start, end float64, rate, status int) {
	for i := range int(end-start) * rate {
		at := start + float64(i)/float64(rate)
		s.other.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/a", Agent: agent, Start: at, End: at + 0.002}, status)
	}
}

// explainFailures gives a message to every response in the audit log so far.
func (s *scene) explainFailures(message string) {
	log := strings.ReplaceAll(s.other.String(), `"responseStatus":{`, fmt.Sprintf(`"responseStatus":{"message":%q,`, message))
	s.other.Reset()
	s.other.WriteString(log)
}

// warn adds a warning to etcd's log.
func (s *scene) warn(at float64, message string) {
	var line logtest.Log
	line.Zap(at, message)
	s.etcd.WriteString(strings.Replace(line.String(), `"info"`, `"warn"`, 1))
}

// fail adds errors to the API server's log, a second apart.
func (s *scene) fail(start float64, times int, message string) {
	s.etcd.StartUp(start-600, 0, 1) // which gives the input a year
	s.api.Klog(start-600, "alloc.go:1", "allocated clusterIPs")
	for i := range times {
		var line logtest.Log
		line.Klog(start+float64(i), "handler.go:1", message)
		s.api.WriteString("E" + line.String()[1:])
	}
}

// slowIn adds audit events whose time went on one annotated layer.
func (s *scene) slowIn(layer, url string) {
	for i := range 4 {
		s.other.Audit(logtest.Request{Name: "Get", URL: url, Agent: "app/1", Start: float64(i), End: float64(i) + 1.3}, 200, latency+"total", "1.3s", latency+layer, "1.29s")
	}
}

// dump adds a file of metrics from a process that began an hour before the scene.
func (s *scene) dump(memberID string, histograms ...string) {
	text := fmt.Sprintf("# TYPE process_start_time_seconds gauge\nprocess_start_time_seconds %d\n", logtest.At(-3600).Unix())
	if memberID != "" {
		text += fmt.Sprintf("etcd_server_id{server_id=%q} 1\n", memberID)
	}
	s.files = append(s.files, fmt.Sprint("metrics", len(s.files), ".txt"), text+strings.Join(histograms, ""))
}

// histogram has observations that took no time, and others that took 2 s. labels ends in a comma.
func histogram(name evidence.Metric, labels string, quick, slow int) (text string) {
	for _, bound := range []string{"0.128", "0.512"} {
		text += fmt.Sprintf("%s_bucket{%sle=%q} %d\n", name, labels, bound, quick)
	}
	text += fmt.Sprintf("%s_bucket{%sle=\"+Inf\"} %d\n", name, labels, quick+slow)
	return text + fmt.Sprintf("%s_sum{%s} %d\n", name, labels, 2*slow)
}

// inOrder sorts etcd's lines by their times, as a real log has them.
func inOrder(log string) string {
	if strings.Contains(log, "==> ") {
		return log
	}
	timeOf := func(line string) string {
		_, rest, _ := strings.Cut(line, `"ts":"`)
		at, _, _ := strings.Cut(rest, `"`)
		return at
	}
	return strings.Join(slices.SortedStableFunc(strings.Lines(log), func(a, b string) int { return strings.Compare(timeOf(a), timeOf(b)) }), "")
}
