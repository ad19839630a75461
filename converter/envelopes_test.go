package converter_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// requestsByServer counts the requests of each instance, and adds up their time and status.
func requestsByServer(spans *spantest.Spans) map[string]int64 {
	sums := map[string]int64{}
	for _, s := range spans.Signals {
		if s.Kind != evidence.Counted {
			continue
		}
		for _, call := range s.Calls.Calls {
			sums[s.Source.Instance] += call.Duration + int64(s.Calls.Requests[call.Request].Status+len(call.Name))
		}
	}
	return sums
}

func TestEventsInEnvelopesAreCountedForTheirOwnServers(t *testing.T) {
	events := slices.Collect(strings.Lines(spantest.ReadUnpacked(t, spantest.Recording("k1.29-etcd3.5", "audit.log.gz"))))
	var bare [2]strings.Builder
	for n, event := range events {
		bare[n%2].WriteString(event)
	}
	want := requestsByServer(spantest.ConvertFiles(t, converter.Options{}, "audit-api0.log", bare[0].String(), "audit-api1.log", bare[1].String()))
	for name, envelope := range map[string]string{
		"CloudWatch":           `{"logStreamName":"api%d","timestamp":17982%08d,"message":%s}`,
		"Azure":                `{"category":"kube-audit","properties":{"pod":"api%d","id":"%08d","log":%s}}`,
		"with a list of names": `{"tags":["a"],"instance":"api%d","id":"%08d","message":%s}`,
	} {
		var log strings.Builder
		for n, event := range events {
			fmt.Fprintf(&log, envelope+"\n", n%2, n, strconv.Quote(event))
		}
		if got := requestsByServer(spantest.ConvertText(t, converter.Options{}, log.String())); !maps.Equal(got, want) || len(want) != 2 {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}
