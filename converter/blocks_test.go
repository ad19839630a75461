package converter_test

import (
	"strings"
	"testing"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

var step, nested = logtest.Step, logtest.Nested

const podURL, podKey = "/api/v1/namespaces/shop/pods/web", "key:/pods/shop/web"

func handler(name string, end float64, lines ...string) string {
	var log logtest.Log
	log.Handler(logtest.Request{Name: name, URL: podURL, Agent: "kubelet/v1", End: end}, lines...)
	return log.String()
}

func TestLayout(t *testing.T) {
	for name, test := range map[string]struct{ log, want string }{
		"a nested trace ends with its last step, and a hidden one leaves a gap": {
			handler("Create", 2, nested("Call mutating webhook", "webhook:a", 0.01, 2), " "+step("Request completed", "", 0.01, 1.2)+"]", step("Writing http response done", "", 1.6, 2)), `
Create pods 0-2000
  Call mutating webhook a 10-1200
    Request completed 10-1200
  Writing http response done 1600-2000
`},
		"a stepless nested trace ends where the next step begins": {
			handler("List", 1.5, nested("List(recursive=true) etcd3", "key:/pods", 0, 1.5)+"]", step("Writing http response done", "count:9", 0.8, 1.5)), `
List pods 0-1500
  List(recursive=true) etcd3 0-800
  Writing http response done 800-1500
`},
		"a webhook goes inside the update, and covered steps become events": {
			handler("Patch", 2, nested("GuaranteedUpdate etcd3", podKey, 0, 2), " "+step("About to Encode", "", 0, 1), " "+step("Txn call completed", "", 1, 1.9)+"]",
				step("About to apply patch", "", 1.9, 0.001), nested("Call validating webhook", "webhook:a", 0.002, 2), " "+step("Request completed", "", 0.002, 1)+"]",
				step("Object stored in database", "", 1, 1.95)), `
Patch pods 0-2000 (About to apply patch)
  GuaranteedUpdate etcd3 0-1900 (About to Encode)
    Call validating webhook a 2-1000
      Request completed 2-1000
    Txn call completed 1000-1900
  Object stored in database 1900-1950
`},
		"validating webhooks run in parallel": {
			handler("Create", 2, nested("Call validating webhook", "webhook:a", 0, 2), " "+step("Request completed", "", 0, 1.9)+"]",
				nested("Call validating webhook", "webhook:b", 0.001, 2), " "+step("Request completed", "", 0.001, 0.7)+"]", step("Write to database call succeeded", "", 0.7, 2)), `
Create pods 0-2000
  Call validating webhook a 0-1900
    Request completed 0-1900
  Call validating webhook b 1-700
    Request completed 1-700
  Write to database call succeeded 1900-2000
`},
		"a failure marks the step and what holds it": {
			handler("Update", 5, nested("GuaranteedUpdate etcd3", podKey, 0, 5), " "+step("Txn call failed", "err:context deadline exceeded", 0, 5)+"]"), `
Update pods 0-5000 !
  GuaranteedUpdate etcd3 0-5000 !
    Txn call failed 0-5000 !
`},
		"a nil error is no failure": {handler("Update", 1, step("Write to database call finished", "len:9,err:<nil>", 0, 1)), `
Update pods 0-1000
  Write to database call finished 0-1000
`},
		"brackets give the depth when spaces are squeezed": {
			strings.ReplaceAll(handler("List", 1, nested("cacher.GetList", "", 0, 1), " "+nested("List(recursive=false) etcd3", "key:/pods", 0, 1)+"]]", step("Writing http response done", "", 0.9, 1)), "  ", " "), `
List pods 0-1000
  cacher.GetList 0-900
    List(recursive=false) etcd3 0-900
  Writing http response done 900-1000
`},
		"zeroed seconds are worked out": {spantest.Read(t, spantest.Path("testdata/cases/k120-zeroed-step-seconds.log")), `
GuaranteedUpdate etcd3 events 0-9703
  initial value restored 1-2301
  Transaction committed 2303-9703
Get endpoints 0-940
  About to write a response 1-940
`},
	} {
		t.Run(name, func(t *testing.T) { outline(t, spantest.ConvertText(t, defaults, test.log), test.want) })
	}
}

func TestUnescapedFields(t *testing.T) {
	const agent = `my tool/1 (a, b:c,verb:NO) "quoted" Trace[7]: x (01-Jan-2020 00:00:00.000)`
	var log logtest.Log
	log.Block("Get", "accept:application/json;v=1, */*,audit-id:x,client:::1,api-group:rbac.authorization.k8s.io,api-version:v1,name:system:a,subresource:,namespace:,"+
		"protocol:HTTP/2.0,resource:clusterroles,scope:resource,url:/apis/rbac.authorization.k8s.io/v1/clusterroles/system:a,user-agent:"+agent+",verb:GET", 0, 1)
	log.Block("Update", "url:/api/v1/nodes/n/status,user-agent:a,client:b/1,audit-id:y,client:192.0.2.1,accept:a, b,protocol:HTTP/1.1", 2, 3)
	spans := spantest.ConvertText(t, defaults, log.String())
	get, update := spans.One(t, "Get clusterroles"), spans.One(t, "Update nodes/status")
	for key, want := range map[string]string{attr.UserAgent: agent, attr.ClientAddress: "::1", semconv.K8sName: "system:a", attr.ProtocolVersion: "2",
		attr.HTTPMethod: "GET", semconv.FieldPrefix + "accept": "application/json;v=1, */*", semconv.AuditID: "x"} {
		same(t, key, get.Str(key), want)
	}
	same(t, "older layout", []string{update.Str(attr.UserAgent), update.Str(attr.ClientAddress), update.Str(semconv.K8sName)}, []string{"a,client:b/1", "192.0.2.1", "n"})
}

func TestAnErrorMayHoldNewlinesAndBrackets(t *testing.T) {
	const message = "denied: [a, b:c]\n\nrule \"x\" (see docs)\n  failed"
	clean := handler("Create", 1, step("Write to database call failed", "len:412,err:"+message, 0, 1))
	for name, log := range map[string]string{"plain": clean, "cri": wrappers["cri"](clean), "journal": wrappers["journal"](clean), "docker": wrappers["docker"](clean)} {
		spans := spantest.ConvertText(t, defaults, log)
		failed := spans.One(t, "Write to database call failed")
		same(t, name, failed.Status().Message(), message)
		same(t, name+" size", failed.Int(semconv.RequestSize), 412)
		same(t, name+" skipped", len(spans.Summary.Skipped), 0)
	}
}

func TestTraceIDs(t *testing.T) {
	const id = "0f8fad5b-d9cb-469f-a165-70867728950e"
	var log logtest.Log
	for i, auditID := range []string{id, id, "00000000-0000-0000-0000-000000000000", "not-a-uuid"} {
		log.Serial = 0 // the logged number repeats too
		log.Handler(logtest.Request{Name: "Get", URL: podURL, Start: float64(1000 * i), End: float64(1000*i + 1), AuditID: auditID})
	}
	roots := spantest.ConvertText(t, defaults, log.String()).Roots
	same(t, "traces", len(roots), 4)
	same(t, "the first use of a UUID", roots[0].TraceID().String(), strings.ReplaceAll(id, "-", ""))
}

func TestServiceNames(t *testing.T) {
	var reflector logtest.Log
	reflector.Block("Reflector ListAndWatch", "name:x.go:1", 0, 11)
	get := handler("Get", 1)
	for _, test := range []struct{ file, prefix, log, want string }{
		{"a.log", "", get, "kube-apiserver"},
		{"a.log", "", reflector.String(), "unknown_service"},
		{"kube-scheduler.log", "", reflector.String(), "kube-scheduler"},
		{"kube-apiserver.log.1", "", reflector.String(), "kube-apiserver"},
		{"pods/shop_widgets-1_uid/manager/0.log", "", reflector.String(), "widgets"},
		{"a.log", "Jun  4 10:00:01 cp k3s[1]: ", get, "kube-apiserver"},
		{"a.log", "Jun  4 10:00:01 cp kubelet[1]: ", reflector.String(), "kubelet"},
		{"a.log", "[pod/metrics-server-1/metrics-server] ", get, "metrics-server"},
	} {
		spans := spantest.ConvertFiles(t, defaults, test.file, prefixed(test.prefix)(test.log))
		same(t, test.file+" "+test.prefix, spans.Roots[0].Service, test.want)
	}
}

func TestSilenceIsExplained(t *testing.T) {
	var modern, etcd logtest.Log
	modern.Klog(0, "server.go:1", "Version: v1.33.1")
	modern.Klog(1, "options.go:1", "external host was not specified, using 10.0.0.1")
	etcd.StartUp(0, 1, 1)
	s := spantest.ConvertFiles(t, defaults, "a.log", modern.String(), "b.log", etcd.String(), "c.log", spantest.Read(t, spantest.Recording("k1.18-etcd3.4", "etcd.log"))).Summary
	for _, part := range []string{"only at -v=2", "no etcd trace records", "--logger=zap"} {
		same(t, part, hasNotice(s, part), true)
	}
}
