package known

import (
	"testing"

	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

func FuzzEtcd(f *testing.F) {
	f.Add("trace[1] range", `"detail":"{range_begin:/a; range_end:; }","duration":"1s","start":"2024-03-04T10:00:01Z","steps":["trace[1] 'a's' {key:b; } (duration: 1ms)"]}`)
	f.Add("apply request took too long", `"took":"1s","request":"header:<ID:1 > txn:<compare:<key:\"/a\\000\" mod_revision:0 > failure:<request_range:{key:\"\\x00\"}>>"}`)
	f.Add(`etcdserver: read-only range request "key:\"/a\" " with result "error:x" took too long (1s) to execute`, "}")
	f.Add("a000000000000000 switched to configuration voters=(1 2)", "}")
	f.Fuzz(func(t *testing.T, message, fields string) {
		at := stamp.Time{Nanos: 1e18, Form: stamp.Zoned}
		members, _, how := jsonscan.Scan("{"+fields, nil)
		for _, p := range []record.Parsed{Etcd(&logline.Line{Time: at, Message: message, Members: members, Cut: how != jsonscan.Closed}), Etcd(etcdlog.TextLine(at, message))} {
			if r := p.Record; r != nil && r.Etcd != nil {
				spare := r.Duration
				for _, step := range r.Etcd.Steps {
					spare -= step.Duration
				}
				if call := etcdlog.Describe(r); spare < 0 || call.Operation == "" {
					t.Fatalf("steps outlast their trace, or it has no name: %+v", r.Etcd)
				}
			}
		}
	})
}

func FuzzKlog(f *testing.F) {
	f.Add(`httplog.go:1] "HTTP" verb="GET" URI="/x" latency="1s" resp=200`)
	f.Add(`wrap.go:1] GET /api/v1/pods: (1.2s) 200 [demo/v1 192.0.2.7:41000]`)
	f.Add(`a.go:1] Failed calling webhook, failing open a: b`)
	f.Add(`a.go:1] timeout or abort while handling: GET "/x"`)
	f.Fuzz(func(t *testing.T, text string) {
		line := "I0304 10:00:01.700100       1 " + text
		m, n := kubelog.ParseKlogHeader(line)
		m.Message = line[n:]
		p := Klog(&m)
		if p.Record == nil {
			return
		}
		if p.Record.Duration < 0 || p.Time.Form == stamp.None || RoutineKlog(m.Caller, m.Message, true) {
			t.Fatalf("a record with no time, or one that would be passed over: %+v", p.Record)
		}
	})
}
