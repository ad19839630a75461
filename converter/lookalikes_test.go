package converter_test

import (
	"strings"
	"testing"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

func TestAHungWebhookIsNotEndedByAParallelOne(t *testing.T) {
	for _, answered := range []float64{0.6, 0.002} {
		log := handler("Create", 10, nested("Call validating webhook", "webhook:a", 0, 10)+"]", nested("Call validating webhook", "webhook:b", 0, 10),
			" "+step("Request completed", "", 0, answered)+"]", step("Write to database call failed", "err:no", answered, 10))
		same(t, "duration", spantest.ConvertText(t, defaults, log).One(t, "Call validating webhook a").Duration()/ms, 10000)
	}
}

func TestWorkThatARequestCannotHaveDoneIsNotJoined(t *testing.T) {
	const latency = "apiserver.latency.k8s.io/"
	for name, build := range map[string]func(api, etcd *logtest.Log){
		"a keyless write in the middle": func(api, etcd *logtest.Log) {
			api.Audit(logtest.Request{Name: "Delete", URL: podURL, End: 3}, 200)
			etcd.Txn("", 1, 1.15)
		},
		"a review stores nothing": func(api, etcd *logtest.Log) {
			api.Audit(logtest.Request{Name: "Create", URL: "/apis/authorization.k8s.io/v1/subjectaccessreviews", End: 0.6}, 201)
			etcd.Txn("", 0.001, 0.599)
		},
		"a request that was turned away": func(api, etcd *logtest.Log) {
			api.Audit(logtest.Request{Name: "Update", URL: podURL, End: 1}, 429)
			etcd.Txn("/registry/pods/shop/web", 0.001, 0.999)
		},
		"more than the request spent on etcd": func(api, etcd *logtest.Log) {
			api.Audit(logtest.Request{Name: "Get", URL: podURL, End: 1}, 200, latency+"total", "1s", latency+"etcd", "2ms")
			etcd.Range("/registry/pods/shop/web", "", 0.001, 0.999)
		},
		"while the request was queued": func(api, etcd *logtest.Log) {
			api.Audit(logtest.Request{Name: "Get", URL: podURL, End: 8}, 200, latency+"apf-queue-wait", "7s")
			etcd.Range("/registry/pods/shop/web", "", 0.001, 0.9)
		},
	} {
		var api, etcd logtest.Log
		build(&api, &etcd)
		same(t, name, join(t, &api, &etcd).Summary.EtcdJoined, 0)
	}
}

func TestOrdinaryNamesAreNotTakenForPodsOrRotation(t *testing.T) {
	var first, second logtest.Log
	first.StartUp(-9, 0, 3)
	first.Range("/a", "", 0, 1)
	second.Range("/b", "", 2, 3)
	spans := spantest.ConvertFiles(t, defaults, "case_1_logs/x/etcd.log.cp0", first.String(), "case_1_logs/x/etcd.log.cp1", second.String(),
		"alice/Downloads/logs.txt", handler("Get", 9))
	var got []string
	for _, root := range spans.Roots {
		got = append(got, root.Service+" "+attr.Str(root.Resource, attr.ServiceInstance))
	}
	same(t, "resources", len(got) == 3 && strings.Count(strings.Join(got, ","), "cp0") == 1, true)
	same(t, "the API server", attr.Str(spans.One(t, "Get pods").Resource, attr.Pod), "")
}

func TestEverySpellingOfAWatchIsLeftOut(t *testing.T) {
	var log logtest.Log
	log.Get("dated", 0, 1)
	for i, uri := range []string{"/api/v1/pods?watch=True", "/api/v1/watch/pods", "/api/v1/pods?watch=1", "/api/v1/pods?watch=false"} {
		log.Klog(float64(400+i), "httplog.go:90", "GET "+uri+": (5m0s) 200 [x/1 192.0.2.7:4]")
	}
	same(t, "lists", spantest.ConvertText(t, defaults, log.String()).One(t, "List pods").Str(attr.URLQuery), "watch=false")
}

func TestLoggedTextIsNotMistakenForSyntax(t *testing.T) {
	for _, message := range []string{`said {"level":"error","msg":"no"}`, "said E0604 10:00:00.000000 1 a.go:1] no", "retry after 5s (10:00:00.300)\nplease", "not “allowed”"} {
		spans := spantest.ConvertText(t, defaults, handler("Create", 1, step("Write to database call failed", "err:"+message, 0, 1)))
		same(t, "message", spans.One(t, "Write to database call failed").Status().Message(), message)
	}
	var audit logtest.Log
	audit.Audit(logtest.Request{Name: "Get", URL: podURL, End: 1}, 200, "note", "6” nails", "apiserver.latency.k8s.io/etcd", "1s")
	same(t, "annotation", spantest.ConvertText(t, defaults, audit.String()).Roots[0].Int(semconv.LatencyPrefix+"etcd_ns"), 1000*ms)
}

func TestWordWrappedPastes(t *testing.T) {
	log := slowLines(t, "k1.29-etcd3.5")
	wrapped := eachLine(func(_ int, line string) string {
		out, width := "", 0
		for word := range strings.FieldsSeq(line) {
			if width > 0 && width+len(word) > 70 {
				out, width = out[:len(out)-1]+"\n", 0
			}
			out, width = out+word+" ", width+len(word)+1
		}
		return strings.TrimSpace(out)
	})(log)
	got, want := spantest.ConvertText(t, defaults, wrapped), spantest.ConvertText(t, defaults, log)
	same(t, "outline", got.Outline(), want.Outline())
}

func TestCutsThatLeaveAPlausibleLineAreReported(t *testing.T) {
	for _, log := range []string{
		`{"level":"warn","ts":"2026-06-04T10:00:00.000Z","caller":"etcdserver/util.go:170","msg":"apply request took t`,
		"Trace[1]: \"List\" url:/api/v1/pods (started: 2020-03-04 10:00:01.0001 +0000 UTC) (total time: 699.9ms):\nTrace[1]: [450.2ms] [450.1ms] Listing from sto",
	} {
		spans := spantest.ConvertText(t, defaults, log)
		same(t, log, len(spans.Summary.Skipped) == 1 && len(spans.All()) <= 1, true)
	}
}
