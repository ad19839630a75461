package etcdlog

import (
	"testing"

	"github.com/hindspan/hindspan/converter/internal/record"
)

func TestKeysMayHoldSeparators(t *testing.T) {
	got := Describe(&record.Record{Kind: record.KindEtcdTrace, Etcd: &record.Etcd{Operation: "range", Detail: "{range_begin:/a; b:c; range_end:/d; response_count:2; response_revision:3; }"}})
	if got.Key != "/a; b:c" || got.RangeEnd != "/d" || got.Count != 2 || got.Failed {
		t.Errorf("got %+v", got)
	}
}
