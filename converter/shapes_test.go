package converter_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func noticed(spans *spantest.Spans, code converter.NoticeCode) bool {
	return slices.ContainsFunc(spans.Summary.Notices, func(n converter.Notice) bool { return n.Code == code })
}

func TestLinesWithAnotherHeaderOrNone(t *testing.T) {
	for name, want := range map[string]string{
		"etcd-text-journald": "5 from etcd, first slow fdatasync 2716",
		"etcd-text-sensu":    "1 from etcd, first range 1604",
		"pd-bracketed":       "2 from etcd, first slow fdatasync 2409",
		"gke-request-lines":  "6 from kube-apiserver, first List pods 8200",
		"aks-audit-table":    "3 from kube-apiserver, first Create pods 4204",
	} {
		roots := convertCase(t, name).Roots
		same(t, name, fmt.Sprintf("%d from %s, first %s %d", len(roots), roots[0].Service, roots[0].Name(), roots[0].Duration()/ms), want)
	}
}

const requestLine = `"HTTP" verb="LIST" URI="/api/v1/pods" latency="2s" userAgent="tap/v1" audit-ID="a" srcIP="192.0.2.7:1" resp=200`

func TestARequestLineMayComeFromAnyCaller(t *testing.T) {
	var log logtest.Log
	log.Klog(2, "handler_logging.go:7", requestLine)
	outline(t, spantest.ConvertText(t, converter.Options{NotAfter: logtest.At(60)}, log.String()), "List pods 0-2000\n")
}

func TestTheAzurePortalsTable(t *testing.T) {
	const table = `"TimeGenerated [UTC]",AuditId,Stage,RequestUri,Verb,UserAgent,ResponseStatus,"RequestReceivedTime [UTC]","StageReceivedTime [UTC]",Annotations
"6/4/2026, 1:00:03.000 PM",a,ResponseComplete,/api/v1/pods,list,tap/v1,"{""code"":200}","6/4/2026, 1:00:00.250 PM","6/4/2026, 1:00:02.750 PM","{
""apiserver.latency.k8s.io/etcd"":""2s""}"
`
	spans := spantest.ConvertText(t, defaults, "\ufeff"+table)
	outline(t, spans, "List pods 0-2500\n  storage 0-2000\n")
	same(t, "start", starts(spans), []string{"2026-06-04 13:00:00"})
}

func TestCloudAuditLogsAreRefusedWithTheReason(t *testing.T) {
	const entry = `{"protoPayload":{"@type":"type.googleapis.com/google.cloud.audit.AuditLog","methodName":"io.k8s.core.v1.pods.list"},"timestamp":"2026-06-04T10:00:00Z"}`
	summary, err := converter.Convert(t.Context(), []string{spantest.Folder(t, "gke.json", entry)}, defaults, (&spantest.Spans{}).Consume)
	same(t, "refused", errors.Is(err, converter.ErrNoLogs), true)
	same(t, "the reason", summary.Skipped[0].Code, "cloud-audit-log")
}

func TestALogWithNoYear(t *testing.T) {
	const log = "I0604 10:00:02.000000       1 httplog.go:132] " + requestLine + "\n"
	for today, want := range map[string]string{"2031-06-05": "2031-06-04 10:00:00", "2031-06-01": "2030-06-04 10:00:00"} {
		notAfter, err := time.Parse(time.DateOnly, today)
		check(t, err)
		spans := spantest.ConvertText(t, converter.Options{NotAfter: notAfter}, log)
		same(t, "start", starts(spans), []string{want})
		same(t, "a note", noticed(spans, converter.NoticeYearAssumed), true)
	}
}

func TestAProgramIsTheAPIServerOnlyOnEvidence(t *testing.T) {
	var runner logtest.Log
	runner.Klog(1, "framework.go:12", "Waiting for pods")
	spans := spantest.ConvertFiles(t, converter.Options{NotAfter: logtest.At(60)}, "run.log", runner.String())
	same(t, "a note", noticed(spans, converter.NoticeUnknownProgram), true)
	same(t, "advice for an API server", noticed(spans, converter.NoticeNoTraces), false)

	runner.Block("Reflector ListAndWatch", "name:informers/factory.go:150", 2, 14)
	same(t, "service", spantest.ConvertFiles(t, defaults, "run.log", runner.String()).Roots[0].Service, attr.UnknownService)
}
