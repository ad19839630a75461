package converter_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

func join(t *testing.T, api, etcd *logtest.Log) *spantest.Spans {
	t.Helper()
	return spantest.ConvertFiles(t, defaults, "api.log", api.String(), "etcd.log", etcd.String())
}

func TestKeysFromURLs(t *testing.T) {
	for _, test := range []struct {
		url, key string
		joins    bool
	}{
		{"/api/v1/nodes/n1/status", "/registry/minions/n1", true},
		{"/api/v1/namespaces/a/endpoints/b", "/registry/services/endpoints/a/b", true},
		{"/api/v1/namespaces/a/endpoints/b", "/registry/services/specs/a/b", false},
		{"/api/v1/namespaces/a/status", "/registry/namespaces/a", true},
		{"/apis/apps/v1/namespaces/a/deployments/b/scale", "/kubernetes.io/deployments/a/b", true},
		{"/apis/example.com/v1/namespaces/a/widgets/b", "/tenants/blue/example.com/widgets/a/b", true},
		{"/apis/gateway.networking.k8s.io/v1/gatewayclasses/b", "/registry/gateway.networking.k8s.io/gatewayclasses/b", true},
		{"/api/v1/namespaces/a/pods/b", "/clusters/prod.example.com/pods/a/b", true},
		{"/api/v1/namespaces/a/pods/b", "/registry/example.com/pods/a/b", false},
		{"/apis/example.com/v1/namespaces/a/pods/b", "/registry/pods/a/b", false},
		{"/api/v1/namespaces/a/pods/b", "/registry/pods/a/c", false},
	} {
		var api, etcd logtest.Log
		api.Handler(logtest.Request{Name: "Get", URL: test.url, End: 1}, step("About to write a response", "", 0, 1))
		etcd.Range(test.key, "", 0.001, 0.999)
		same(t, test.url+" with "+test.key, join(t, &api, &etcd).Summary.EtcdJoined == 1, test.joins)
	}
}

func TestSeveralCallsInOneRequest(t *testing.T) {
	var api, etcd logtest.Log
	api.Handler(logtest.Request{Name: "List", URL: "/api/v1/namespaces/shop/pods", End: 1.5}, nested("List(recursive=true) etcd3", "key:/pods/shop,limit:500", 0, 1.5)+"]")
	for page, start := range []string{"/", "/a\x00", "/b\x00"} {
		etcd.Range("/registry/pods/shop"+start, "/registry/pods/shop0", 0.001+0.5*float64(page), 0.49+0.5*float64(page))
	}
	api.Handler(logtest.Request{Name: "Delete", URL: podURL, Start: 10, End: 11.2}, step("Object deleted from database", "", 10, 11.2))
	etcd.Range("/registry/pods/shop/web", "", 10.001, 11)
	etcd.Txn("", 11.002, 11.199)
	api.Handler(logtest.Request{Name: "Update", URL: podURL, Start: 20, End: 22}, nested("GuaranteedUpdate etcd3", podKey, 20, 22),
		" "+step("Txn call completed", "", 20, 21), " "+step("Txn call completed", "", 21.002, 22)+"]")
	etcd.Txn("/registry/pods/shop/web", 20.001, 20.999)
	etcd.Txn("/registry/pods/shop/web", 21.003, 21.999)
	spans := join(t, &api, &etcd)
	var got []string
	for _, n := range spans.All() {
		if n.IsEtcd() && n.Kind == semconv.KindTrace && n.Parent != nil {
			got = append(got, n.Parent.Name()+": "+n.Str(semconv.JoinEvidence))
		}
	}
	const list, txn = "List(recursive=true) etcd3: key and time", "Txn call completed: key and time"
	same(t, "joins", got, []string{list, list, list, "Object deleted from database: key and time", "Object deleted from database: time", txn, txn})
}

func TestAJoinSharpensTheEndOfANestedRead(t *testing.T) {
	var api, etcd logtest.Log
	api.Handler(logtest.Request{Name: "Delete", URL: podURL, End: 1.4}, nested("cacher.Get", podKey, 0, 1.4)+"]")
	same(t, "alone", spantest.ConvertText(t, defaults, api.String()).One(t, "cacher.Get").Duration()/ms, 1400)
	etcd.Range("/registry/pods/shop/web", "", 0.001, 1)
	same(t, "joined", join(t, &api, &etcd).One(t, "cacher.Get").Duration()/ms, 1001)
}

func TestEqualCandidatesGetLinksAndNoParent(t *testing.T) {
	var api, etcd logtest.Log
	const requests = 300
	for range requests {
		api.Get("hot", 0, 3)
	}
	for i := range requests / 2 {
		etcd.Range("/registry/configmaps/shop/hot", "", 0.001+float64(i)/100, 2.9)
	}
	spans := join(t, &api, &etcd)
	same(t, "joined", spans.Summary.EtcdJoined, 0)
	for _, name := range []string{"range configmaps", "About to write a response"} {
		for _, n := range spans.Named(name) {
			if !n.HasLink(semconv.LinkCandidate) {
				t.Fatalf("a %q has no link to its candidates", name)
			}
		}
	}
}

func TestShortWorkThatFitsBadlyIsNotJoined(t *testing.T) {
	var api, etcd logtest.Log
	api.Get("a", 0, 3)
	etcd.Range("/registry/configmaps/shop/a", "", 1, 1.2)
	same(t, "joined", join(t, &api, &etcd).Summary.EtcdJoined, 0)
}

func TestWorkThatOutlivesItsRequestIsLinked(t *testing.T) {
	var api, etcd logtest.Log
	api.Handler(logtest.Request{Name: "Update", URL: podURL, End: 5}, nested("GuaranteedUpdate etcd3", podKey, 0, 5), " "+step("Txn call failed", "err:context deadline exceeded", 0, 5)+"]")
	etcd.Txn("/registry/pods/shop/web", 0.001, 6)
	write := join(t, &api, &etcd).One(t, "transaction pods")
	same(t, "a root with a link", write.Parent == nil && write.HasLink(semconv.LinkOutlived), true)
}

func TestTheWindowMovesWithoutLosingJoins(t *testing.T) {
	var api, etcd logtest.Log
	const requests = 400
	for i := range requests {
		at := 2.5 * float64(i)
		api.Handler(logtest.Request{Name: "Delete", URL: podURL + fmt.Sprint(i), Start: at, End: at + 60}, step("Object deleted from database", "", at, at+60))
		etcd.Range(fmt.Sprint("/registry/pods/shop/web", i), "", at+0.001, at+1)
	}
	same(t, "joined", join(t, &api, &etcd).Summary.EtcdJoined, requests)
}

func TestEachAPIServerHasItsOwnOffset(t *testing.T) {
	var a, b, etcd logtest.Log
	b.Serial = 500
	for i := range 20 {
		at, length := 3.7*float64(i), 0.6+0.13*float64(i)
		api, skew := &a, 0.0
		if i%3 == 0 {
			api, skew = &b, 2
		}
		api.Get(fmt.Sprint("c", i), at+skew, at+skew+length)
		etcd.Range(fmt.Sprint("/registry/configmaps/shop/c", i), "", at+0.001, at+length-0.001)
	}
	same(t, "joined", spantest.ConvertFiles(t, defaults, "a.log", a.String(), "b.log", b.String(), "etcd.log", etcd.String()).Summary.EtcdJoined, 20)
}

func TestSeparateKeepsPathsApart(t *testing.T) {
	logs := spantest.Load(t, spantest.Recording("k1.23-etcd3.4-zap")).Logs
	spans := spantest.Convert(t, converter.Options{Separate: true}, logs...)
	same(t, "joined", spans.Summary.EtcdJoined+spans.Summary.EtcdLinked, 0)
	for _, root := range spans.Roots {
		same(t, "cluster", attr.Str(root.Resource, attr.Cluster), filepath.Base(root.File()))
	}
}

func TestAuditEventsAlone(t *testing.T) {
	var audit, etcd logtest.Log
	audit.Audit(logtest.Request{Name: "Update", URL: podURL + "?dryRun=All", Agent: "x/1", End: 2}, 500,
		"apiserver.latency.k8s.io/etcd", "1.5s", "apiserver.latency.k8s.io/apf-queue-wait", "400ms", "patch.webhook.admission.k8s.io/round_0_index_0", "hunter2")
	audit.Audit(logtest.Request{Name: "Get", URL: podURL, Start: 3, End: 3.4}, 200)
	audit.Audit(logtest.Request{Name: "Watch", URL: "/api/v1/pods?watch=true", End: 300}, 200)
	audit.Audit(logtest.Request{Name: "Get", URL: podURL + "/log", End: 30}, 200)
	audit.Audit(logtest.Request{Name: "Create", URL: podURL + "/exec?command=hunter2", End: 30}, 101)
	etcd.Txn("/registry/pods/shop/web", 0.45, 1.998)
	etcd.Range("/registry/pods/shop/web", "", 3.001, 3.399)
	spans := join(t, &audit, &etcd)
	outline(t, spans, `
Update pods 0-2000 !
  queue 0-400
  storage 450-1998
    transaction pods 450-1998
      process raft request 450-1997
range pods 0-398
  agreement among raft nodes before linearized reading 0-397
`)
	update := spans.Roots[0]
	same(t, "attributes", fmt.Sprint(update.Str(attr.UserName), update.Int(attr.HTTPStatus), update.Int(semconv.QueueWait)/ms, update.Int(semconv.LatencyPrefix+"etcd_ns")/ms), "alice500 400 1500")
	same(t, "a body was copied", strings.Contains(string(encode(t, spans)), "hunter2"), false)
}

func TestRequestLines(t *testing.T) {
	for name, line := range map[string]string{
		"1.17": `GET ` + podURL + `: (1.2s) 200 [kubelet/v1 (linux) 192.0.2.7:41000]`,
		"1.18": `verb="GET" URI="` + podURL + `" latency=1.2s resp=200 UserAgent="kubelet/v1 (linux)" srcIP="192.0.2.7:41000": `,
		"1.23": `"HTTP" verb="GET" URI="` + podURL + `" latency="1.2s" userAgent="kubelet/v1 (linux)" audit-ID="a" srcIP="192.0.2.7:41000" fl_priorityandfairness="199ms" resp=200`,
	} {
		var log logtest.Log
		log.Block("Get", "url:"+podURL, 0.2, 1.199)
		log.Klog(1.2, "httplog.go:90", line)
		spans := spantest.ConvertText(t, defaults, log.String())
		queue := map[string]string{"1.23": "  queue 0-199\n"}[name]
		outline(t, spans, "Get pods 0-1200\n"+queue+"  Get handler 200-1199\n")
		request := spans.Roots[0]
		same(t, name, fmt.Sprint(request.Str(attr.UserAgent), request.Int(attr.ClientPort), request.Int(attr.HTTPStatus)), "kubelet/v1 (linux)41000 200")
		same(t, name+" queue", request.Int(semconv.QueueWait) == 199*ms, name == "1.23")
	}
}

func TestFailureLinesMarkTheirRequests(t *testing.T) {
	var log logtest.Log
	slow := log.Get("slow", 0, 60)
	log.Get("bystander", 0.5, 60)
	log.Klog(59.999, "wrap.go:54", `timeout or abort while handling: method=GET URI="/api/v1/namespaces/shop/configmaps/slow" audit-ID="`+slow+`"`)
	log.Klog(72, "dispatcher.go:205", `Failed calling webhook, failing open a.example: failed calling webhook "a.example": Post "https://a/?timeout=2s": context deadline exceeded`)
	log.Handler(logtest.Request{Name: "Create", URL: podURL, Start: 70, End: 72.4}, nested("Call validating webhook", "webhook:a.example", 70, 72.4)+"]")
	spans := spantest.ConvertText(t, defaults, log.String())
	outline(t, spans, `
Get configmaps 0-60000 !
  About to write a response 0-60000
Get configmaps 0-59500
  About to write a response 0-59500
Create pods 0-2400
  Call validating webhook a.example 0-2000 !
`)
	same(t, "timed out", spans.Roots[0].Bool(semconv.TimedOut), true)
	same(t, "failed webhook", spans.Roots[2].Str(semconv.FailedWebhook), "a.example")
}

func TestAStorageBlockPairsByItsEdgesNotByContainment(t *testing.T) {
	var log logtest.Log
	for i := range 20 {
		start, stored := 0.01*float64(i), 3-0.05*float64(i)
		log.Block("List(recursive=true) etcd3", "key:/pods,limit:0", start+0.0001, stored)
		log.Block("List", "url:/api/v1/pods,user-agent:dashboard/1,client:192.0.2.1", start, 4, step("Listing from storage done", "", start, stored), step("Writing http response done", "", stored, 4))
	}
	for _, n := range spantest.ConvertText(t, defaults, log.String()).Named("List(recursive=true) etcd3 pods") {
		if n.Parent == nil || distance(n.Start, n.Parent.Start) > 2*ms || distance(n.End, n.Parent.End) > 2*ms {
			t.Fatalf("a storage block is not under its own request")
		}
	}
}

func TestTheCommandOfAnExecIsHidden(t *testing.T) {
	var log logtest.Log
	const exec = podURL + "/exec?command=mysql&command=-phunter2&stdin=true"
	request := logtest.Request{Name: "Create", URL: exec, End: 2}
	request.AuditID = log.Audit(request, 101)
	request.URL = podURL + "/exec"
	log.Handler(request)
	log.Klog(9, "wrap.go:53", `"Timeout or abort while handling" method="POST" URI="`+exec+`"`)
	spans := spantest.ConvertText(t, defaults, log.String())
	same(t, "query", spans.Roots[0].Str(attr.URLQuery), "command=REDACTED&command=REDACTED&stdin=true")
	same(t, "in a signal", strings.Contains(fmt.Sprint(spans.Signals), "hunter2"), false)
}
