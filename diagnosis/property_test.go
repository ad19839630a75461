package diagnosis_test

import (
	"fmt"
	"testing"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/dev/logtest"
)

// pieces adds each kind of record to a scene, between two times.
var pieces = []func(s *scene, start, end float64){
	func(s *scene, start, end float64) { s.freeze(start, end+0.3, s.random.IntN(2) == 0) },
	func(s *scene, start, end float64) {
		s.list("a/1", fmt.Sprint("count:", s.random.IntN(2000)), start, (start+end)/2, end)
	},
	func(s *scene, start, end float64) { s.timeOut(start, end) },
	func(s *scene, start, end float64) { s.election(start, end) },
	func(s *scene, start, end float64) { s.etcd.Txn("", start, end) },
	func(s *scene, start, end float64) { s.peer.Range("/registry/pods/", "/registry/pods0", start, end) },
	func(s *scene, start, end float64) {
		s.etcd.Trace("linearizableReadLoop", "{}", "read index received", start, end)
	},
	func(s *scene, start, end float64) { s.peer.Trace("range", "{}", "assemble the response", start, end) },
	func(s *scene, start, end float64) { s.etcd.Stats("Range", `key:"/registry/a/b" `, 0, start, end) },
	func(s *scene, start, end float64) { s.other.Block("Scheduling", "", start, end) },
	func(s *scene, start, end float64) { s.api.Block("Call validating webhook", "webhook:w", start, end) },
	func(s *scene, start, end float64) {
		layer := []string{"apf-queue-wait", "etcd", "response-write", "mutating-webhook", "authentication"}[s.random.IntN(5)]
		status := []int{200, 409, 429, 500, 504}[s.random.IntN(5)]
		s.other.Audit(logtest.Request{Name: "List", URL: "/api/v1/pods", Start: start, End: end}, status, latency+layer, fmt.Sprint(end-start, "s"))
	},
	func(s *scene, start, end float64) {
		messages := []string{"slow fdatasync", "finished scheduled compaction", "defragmented", "sent merged snapshot",
			"timed out waiting for read index response (local node might have slow network)", "leader failed to send out heartbeat on time"}
		took := fmt.Sprintf("%.3fs", end-start)
		s.peer.Zap(end, messages[s.random.IntN(len(messages))], "took", took, "timeout", took, "expected-duration", "0s", "exceeded-duration", took)
	},
	func(s *scene, start, _ float64) {
		s.etcd.Zap(start, logtest.MemberID(0)+" is starting a new election at term 2")
	},
	func(s *scene, start, _ float64) { s.etcd.StartUp(start, 0, 1+2*s.random.IntN(2)) },
	func(s *scene, start, _ float64) { s.peer.Voters(start, 1, s.random.IntN(5)) },
	func(s *scene, start, _ float64) { s.api.Klog(start, "logging.go:59", refused) },
	func(s *scene, start, _ float64) { s.other.Klog(start, "server.go:220", "leaderelection lost") },
	func(s *scene, _, _ float64) { s.throttle(14, 3) },
}

func TestAnyMixtureOfRecordsGivesASoundReport(t *testing.T) {
	for seed := range uint64(300) {
		s := newScene(seed)
		s.etcd.Zap(-100, "compact tree index") // which gives klog's lines a year
		// Sparse scenes have single records, which is where a rule finds nothing to cite.
		spread := []float64{5, 60, 600}[seed%3]
		for range 1 + s.random.IntN(25) {
			start := s.between(0, spread)
			pieces[s.random.IntN(len(pieces))](s, start, start+s.between(0.1, 12))
		}
		if fault := unsound(judge(t, s.convert(t))); fault != "" {
			t.Errorf("seed %d: %s", seed, fault)
		}
	}
}

func unsound(r *diagnosis.Report) string {
	requests := 0
	for _, i := range r.Incidents {
		requests += i.Requests
		if i.End.Before(i.Start) || i.Summary == "" || i.Next == "" {
			return fmt.Sprintf("a malformed incident: %+v", i)
		}
	}
	for _, f := range r.Findings {
		if r.Incidents[f.WorstIncident].Cause != f.Cause {
			return fmt.Sprintf("the worst incident of %s is another's", f.Cause)
		}
	}
	if requests < r.Totals.Requests {
		return fmt.Sprintf("only %d of %d requests are in an incident", requests, r.Totals.Requests)
	}
	return ""
}
