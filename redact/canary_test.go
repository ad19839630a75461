package redact_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/redact"
)

// canaries holds a record of every kind. Each @ is a place where a cluster can put a word or a number of its own.
const canaries = `==> /var/log/pods/@_@_1/kube-apiserver/0.log <==
I0604 10:00:00.000000       1 server.go:150] Version: v1.30.2-@
I0604 10:00:02.000000       1 trace.go:236] Trace[1]: "Update" accept:@,audit-id:@,client:@,api-group:@,api-version:@,name:@,subresource:@,namespace:@,protocol:@,resource:@,scope:@,url:/apis/@.k8s.io/@/namespaces/@/@/@/@,user-agent:@/@ (@),verb:@ (04-Jun-2026 10:00:00.000) (total time: 2000ms):
Trace[1]: ["GuaranteedUpdate etcd3" audit-id:@,key:/@.io/@/@/@,type:*@.@,resource:@.@,resourceVersion:@,operation:@,x@:@ 1999ms (10:00:00.001)
Trace[1]:  ---"@ step" @:@ 600ms (10:00:00.601)
Trace[1]:  ---"Txn call failed" err:pods "@" is forbidden: @ 600ms (10:00:01.201)]
Trace[1]: ["Call validating webhook" configuration:@,webhook:@,resource:@,subresource:@,operation:@,UID:@ 700ms (10:00:01.300)]
Trace[1]: [2s] [2s] END
I0604 10:00:05.000000       1 trace.go:236] Trace[2]: "@ of @" name:@ (04-Jun-2026 10:00:04.000) (total time: 1000ms):
Trace[2]: [1s] [1s] END
I0604 10:00:07.000000       1 trace.go:236] Trace[3]: "Proxy via @" address:@ (04-Jun-2026 10:00:06.000) (total time: 1000ms):
Trace[3]: [1s] [1s] END
I0604 10:00:09.000000       1 trace.go:116] Trace[4]: "Get /apis/@/@/@" (started: 2026-06-04 10:00:08.000 +0000 UTC m=+1.0) (total time: 1s):
Trace[4]: [1s] [1s] @ done
I0604 10:00:12.000000       1 httplog.go:132] "HTTP" verb="@" URI="/@/@?@=@" latency="1s" userAgent="@" audit-ID="@" srcIP="@:1" apf_pl="@" apf_fs="@" x@="@" resp=200
I0604 10:00:14.000000       1 wrap.go:47] GET /api/v1/namespaces/@/@/@: (1s) 200 [@/@ @:1]
W0604 10:00:16.000000       1 dispatcher.go:210] Failed calling webhook, failing open @: failed calling webhook "@": Post "https://@/@": @
E0604 10:00:17.000000       1 wrap.go:53] "Timeout or abort while handling" method="GET" URI="/@" auditID="@"
W0604 10:00:18.000000       1 logging.go:59] [core] grpc: addrConn.createTransport failed to connect to {Addr: "@"}. Err: dial tcp @:2379: connect: connection refused
E0604 10:00:19.000000       1 leaderelection.go:297] failed to renew lease @/@: @
I0604 10:00:24.000000       1 trace.go:236] Trace[7]: "Call conversion webhook" custom-resource-definition:@.@,desired-api-version:@/@,object-count:1,UID:@ (04-Jun-2026 10:00:23.000) (total time: 1000ms):
Trace[7]: [1s] [1s] END
I0604 10:00:26.000000       1 trace.go:236] Trace[8]: "List" url:/api/v1/secrets (04-Jun-2026 10:00:25.000) (total time: 1000ms):
Trace[8]: ["TransformFromStorage with envelopeTransformer" transformer.provider.name:@ 990ms (10:00:25.010)]
Trace[8]: [1s] [1s] END
E0604 10:00:27.000000       1 other.go:1] @ took too long
E0604 10:00:27.100000       1 controller.go:1] v1@.@.@ failed with: @
E0604 10:00:27.200000       1 cacher.go:1] @: conversion webhook for @/@, Kind=@ failed: @
E0604 10:00:27.300000       1 config.go:1] @ for KMS Provider @, error: @
I0604 10:00:27.400000       1 prober.go:1] "Probe failed" probeType="@" pod="@/etcd-@" output="@"
I0604 10:00:27.500000       1 nodes.go:1] "Node is NotReady. Adding it to the Taint queue" node="@"
{"kind":"Event","auditID":"quick","stage":"ResponseComplete","requestURI":"/apis/@/v1/@","verb":"list","userAgent":"@","responseStatus":{"code":500,"message":"failed calling webhook \"@\": @"},"requestReceivedTimestamp":"2026-06-04T10:00:20Z","stageTimestamp":"2026-06-04T10:00:20Z"}
{"level":"warn","ts":"2026-06-04T10:00:28.000000Z","caller":"rafthttp/a.go:1","msg":"prober detected unhealthy status","remote-peer-id":"@","error":"@"}
2026-06-04T10:00:29+0000 @ systemd[1]: Stopping etcd of @...
{"apiVersion":"v1","metadata":{"name":"@"},"status":{"containerStatuses":[{"name":"etcd","lastState":{"terminated":{"reason":"@","finishedAt":"2026-06-04T10:00:29Z"}}}]}}
==> @.kine.log <==
time="2026-06-04T10:00:28Z" level=info msg="Slow SQL: INSERT INTO @ values('/registry/@/@/@', '@')" duration=1s name=@ started="2026-06-04T10:00:27Z"
==> @.log <==
{"kind":"Event","auditID":"@","stage":"ResponseComplete","requestURI":"/apis/external.metrics.k8s.io/@/namespaces/@/@?labelSelector=@","verb":"@","user":{"username":"@"},"impersonatedUser":{"username":"@"},"sourceIPs":["@"],"userAgent":"@","objectRef":{"name":"@"},"responseStatus":{"code":500,"message":"failed calling webhook \"@\": @"},"requestReceivedTimestamp":"2026-06-04T10:00:20Z","stageTimestamp":"2026-06-04T10:00:22Z","annotations":{"x@":"@","authorization.k8s.io/reason":"@","authorization.k8s.io/decision":"@","apiserver.latency.k8s.io/@":"1s","failed-open.validating.webhook.admission.k8s.io/round_0_index_0":"@"}}
==== START logs for container @ of pod @/@ ====
{"level":"info","ts":"2026-06-04T10:00:00.000000Z","caller":"embed/etcd.go:1","msg":"starting an etcd server","etcd-version":"3.5.1-@","name":"@"}
{"level":"info","ts":"2026-06-04T10:00:00.100000Z","caller":"etcdserver/raft.go:1","msg":"starting local member","local-member-id":"@","cluster-id":"@"}
{"level":"info","ts":"2026-06-04T10:00:31.000000Z","caller":"traceutil/trace.go:171","msg":"trace[@] range","detail":"{range_begin:/@/@.com/@/@; range_end:/registry/@/@0; x@:@; }","duration":"1s","start":"2026-06-04T10:00:30.000000Z","steps":["trace[1] '@' {key:@; x@:@; } (duration: 900ms)"]}
{"level":"info","ts":"2026-06-04T10:00:33.000000Z","caller":"traceutil/trace.go:171","msg":"trace[6] @","detail":"{key:/coreos.com/network/@; read_only:@; }","duration":"1s","start":"2026-06-04T10:00:32.000000Z","steps":[]}
{"level":"warn","ts":"2026-06-04T10:00:35.000000Z","caller":"etcdserver/util.go:170","msg":"apply request took too long","took":"1s","expected-duration":"@","prefix":"","request":"header:<ID:1 username:\"@\" > x@:<key:\"/registry/@/pods/@/@\" >","response":"","error":"@"}
{"level":"warn","ts":"2026-06-04T10:00:37.000000Z","caller":"v3rpc/interceptor.go:197","msg":"request stats","start time":"2026-06-04T10:00:36.000000Z","time spent":"1s","remote":"@:1","response type":"/@.KV/@","response size":1,"request content":"key:\"@\" "}
{"level":"warn","ts":"2026-06-04T10:00:39.000000Z","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"1.5s","x@":"@","path":"/@"}
{"level":"info","ts":"2026-06-04T10:00:41.000000Z","caller":"backend/backend.go:1","msg":"finished defragmenting directory","took":"1s","path":"/@"}
{"level":"info","ts":"2026-06-04T10:00:43.000000Z","caller":"etcdserver/zap_raft.go:1","msg":"raft.node: 8e9e05c52164694d elected leader @ at term 3"}
2026-06-04 10:00:45.000000 W | etcdserver: read-only range request "key:\"/registry/masterleases/@\" " with result "error:@" took too long (1s) to execute
Trace[9]: "Get" url:/@ (04-Jun-2026 10:00:
`

const canaryMetrics = `etcd_server_id{server_id="@"} 1
etcd_network_peer_round_trip_time_seconds_sum{To="@"} 1
apiserver_admission_webhook_admission_duration_seconds_sum{name="@"} 1
apiserver_crd_conversion_webhook_duration_seconds_sum{crd_name="@.@"} 1
apiserver_flowcontrol_request_wait_duration_seconds_sum{priority_level="@"} 1
aggregator_unavailable_apiservice{name="@.@"} 1
`

func everything(t *testing.T, spans *spantest.Spans) []byte {
	t.Helper()
	all := fmt.Append(nil, spans.Summary, spans.Signals)
	for _, message := range spans.Messages {
		encoded, err := (&ptrace.JSONMarshaler{}).MarshalTraces(message)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, encoded...)
	}
	return all
}

func TestNoCanarySurvives(t *testing.T) {
	for _, canary := range []string{"canary", "471147114711471"} {
		t.Run(canary, func(t *testing.T) {
			spans := spantest.ConvertFiles(t, converter.Options{Cluster: canary}, canary+"/"+canary+".log", strings.ReplaceAll(canaries, "@", canary),
				canary+".txt", strings.ReplaceAll(canaryMetrics, "@", canary))
			const records = 18
			if len(spans.Roots) != records {
				t.Fatalf("%d of the %d records became traces:\n%s", len(spans.Roots), records, spans.Outline())
			}
			redactor := redact.New()
			redactor.Summary(&spans.Summary)
			redacted := spans.Changed(t, redactor.Traces)
			redacted.Summary, redacted.Signals = spans.Summary, spans.Signals
			redactor.Signals(redacted.Signals)
			for _, leak := range regexp.MustCompile(`.{0,80}`+canary).FindAll(everything(t, redacted), -1) {
				t.Errorf("survives: %s", leak)
			}
		})
	}
}

func TestSpansOfAnotherProgramKeepNothing(t *testing.T) {
	const canary = "canary"
	fill := func(m pcommon.Map) {
		for key := range attr.Declared {
			m.PutStr(key, canary)
		}
		m.PutInt(canary, 1)
		m.PutEmptyMap("map").PutStr(canary, canary)
	}
	traces := ptrace.NewTraces()
	resource := traces.ResourceSpans().AppendEmpty()
	resource.SetSchemaUrl(canary)
	fill(resource.Resource().Attributes())
	scope := resource.ScopeSpans().AppendEmpty()
	scope.SetSchemaUrl(canary)
	scope.Scope().SetName(canary)
	scope.Scope().SetVersion(canary)
	fill(scope.Scope().Attributes())
	span := scope.Spans().AppendEmpty()
	span.SetName("Get " + canary)
	span.Status().SetMessage(canary)
	span.TraceState().FromRaw(canary)
	fill(span.Attributes())
	span.Events().AppendEmpty().SetName(canary)
	fill(span.Events().At(0).Attributes())
	span.Links().AppendEmpty().TraceState().FromRaw(canary)
	fill(span.Links().At(0).Attributes())

	redact.New().Traces(traces)
	if all := everything(t, &spantest.Spans{Messages: []ptrace.Traces{traces}}); bytes.Contains(all, []byte(canary)) {
		t.Errorf("survives in %s", all)
	}
}
