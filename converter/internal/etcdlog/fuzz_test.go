package etcdlog

import (
	"testing"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

func TestKeysMayHoldSeparators(t *testing.T) {
	got := Describe(&record.Record{Kind: record.KindEtcdTrace, Etcd: &record.Etcd{Operation: "range", Detail: "{range_begin:/a; b:c; range_end:/d; response_count:2; response_revision:3; }"}})
	if got.Key != "/a; b:c" || got.RangeEnd != "/d" || got.Count != 2 || got.Failed {
		t.Errorf("got %+v", got)
	}
}

func FuzzRecords(f *testing.F) {
	f.Add("trace[1] range", `"detail":"{range_begin:/a; range_end:; }","duration":"1s","start":"2024-03-04T10:00:01Z","steps":["trace[1] 'a's' {key:b; } (duration: 1ms)"]}`)
	f.Add("apply request took too long", `"took":"1s","request":"header:<ID:1 > txn:<compare:<key:\"/a\\000\" mod_revision:0 > failure:<request_range:{key:\"\\x00\"}>>"}`)
	f.Add(`etcdserver: read-only range request "key:\"/a\" " with result "error:x" took too long (1s) to execute`, "}")
	f.Add("a000000000000000 switched to configuration voters=(1 2)", "}")
	f.Fuzz(func(t *testing.T, message, fields string) {
		at := stamp.Time{Nanos: 1e18, Form: stamp.Zoned}
		members, _, how := jsonscan.Scan("{"+fields, nil)
		for _, p := range []record.Parsed{Parse(&Line{Time: at, Message: message, Fields: members, Cut: how != jsonscan.Closed}), ParseText(at, message)} {
			if r := p.Record; r != nil && r.Etcd != nil {
				spare := r.Duration
				for _, step := range r.Etcd.Steps {
					spare -= step.Duration
				}
				if call := Describe(r); spare < 0 || call.Operation == "" {
					t.Fatalf("steps outlast their trace, or it has no name: %+v", r.Etcd)
				}
			}
		}
	})
}
