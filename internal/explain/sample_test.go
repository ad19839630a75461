package explain

import (
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

func node(kind string, length int64) *spantree.Node {
	return &spantree.Node{Span: ptrace.NewSpan(), Resource: pcommon.NewMap(), Kind: kind, End: length}
}

func TestASampleKeepsTheLongestStallsAndRequestsApart(t *testing.T) {
	var s Sample
	for length := int64(1); length <= 100; length++ {
		s.Offer(node(semconv.KindStall, length))
		s.Offer(node("", 1000+length))
	}
	if len(s.stalls) != 20 || s.stalls[0].duration != 100 || s.stalls[19].duration != 81 {
		t.Errorf("the stalls are %v", s.stalls)
	}
	if len(s.requests) != 30 || s.requests[0].duration != 1100 || s.requests[29].duration != 1071 {
		t.Errorf("the requests are %v", s.requests)
	}
}

func TestASampleLeavesOutAHugeTrace(t *testing.T) {
	for spans, want := range map[int]int{200: 1, 201: 0} {
		root := node("", 1)
		for range spans - 1 {
			root.Adopt(root.Resource, ptrace.NewSpan())
		}
		var s Sample
		if s.Offer(root); len(s.requests) != want {
			t.Errorf("with %d spans, %d traces are kept", spans, len(s.requests))
		}
	}
}
