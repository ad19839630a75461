package delivery

import (
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

func TestShiftMakesACopyWithIDsOfItsOwn(t *testing.T) {
	const by = int64(time.Hour)
	spans := spantest.Convert(t, converter.Options{}, spantest.Recording("k1.34-etcd3.7-ha"))
	once := spans.Changed(t, func(m ptrace.Traces) { Shift(m, by) }) // links still have targets
	for i, after := range once.All() {
		before := spans.All()[i]
		if after.Start != before.Start+by || after.End != before.End+by || after.Int(semconv.TrueStart) != before.Start ||
			after.TraceID() == before.TraceID() || after.SpanID() == before.SpanID() {
			t.Fatalf("%s was not shifted", before.Name())
		}
	}
	if twice := once.Changed(t, func(m ptrace.Traces) { Shift(m, by) }); !slices.Equal(twice.Shapes(), once.Shapes()) {
		t.Error("spans were shifted twice")
	}
}
