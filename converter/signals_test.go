package converter_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func TestSignals(t *testing.T) {
	var api, etcd logtest.Log
	etcd.StartUp(0, 0, 1)
	etcd.Voters(30, 0, 2)
	api.Klog(40, "dispatcher.go:129", `Failed calling webhook, failing closed policy.example.com: connection refused`)
	api.Klog(50, "wrap.go:53", `"Timeout or abort while handling" method="GET" URI="/api/v1/nodes"`)
	api.Klog(60, "server.go:220", "leaderelection lost")
	spans := spantest.ConvertFiles(t, defaults, "api.log", api.String(), "api.log.1", api.String(), "etcd.log", etcd.String())
	var got []string
	for _, s := range spans.Signals {
		got = append(got, fmt.Sprint(s.Kind, " ", s.Start.Sub(logtest.Epoch), "-", s.End.Sub(logtest.Epoch), " ", s.Source.Service, " ", s.File, ":", s.Line, " ", s.Subject))
	}
	same(t, "signals", got, []string{
		"configured 20ms-20ms etcd logs/etcd.log:3 { }",
		"leader-known 1.01s-1.01s etcd logs/etcd.log:5 {member a000000000000000}",
		"serving 1.02s-1.02s etcd logs/etcd.log:6 { }",
		"configured 30s-30s etcd logs/etcd.log:7 { }",
		"started 0s-0s etcd logs/etcd.log:1 { }",
		"covered 0s-30s etcd logs/etcd.log:1 { }",
		"member-added 30s-30s etcd logs/etcd.log:7 { }",
		"covered 40s-1m0s kube-apiserver logs/api.log:1 { }",
		"lease-lost 1m0s-1m0s kube-apiserver logs/api.log:3 { }",
		"webhook-failed 40s-40s kube-apiserver logs/api.log:1 {webhook policy.example.com}",
		"request-timed-out 50s-50s kube-apiserver logs/api.log:2 {path /api/v1/nodes}",
	})
	same(t, "a notice's code", string(spans.Summary.Notices[0].Code), string(converter.NoticeFailuresUnplaced))
}

func TestNoSignalIsDroppedAtACap(t *testing.T) {
	const starts = 5000
	var log logtest.Log
	for i := range starts {
		log.Zap(float64(10*i), "starting an etcd server", "name", "cp0")
	}
	spans := spantest.ConvertText(t, defaults, log.String())
	counts := map[evidence.Kind]int{}
	for _, s := range spans.Signals {
		counts[s.Kind]++
	}
	same(t, "starts and periods", fmt.Sprint(counts[evidence.Started], counts[evidence.Covered]), "5000 5000")
}

func TestAnErrorOfTheSignalConsumerEndsTheRun(t *testing.T) {
	refused := errors.New("refused")
	options := converter.Options{Signals: func(context.Context, []evidence.Signal) error { return refused }}
	_, err := converter.ConvertReader(t.Context(), "a.log", strings.NewReader(handler("Get", 1)), options, new(spantest.Spans).Consume)
	same(t, "error", errors.Is(err, refused), true)
}
