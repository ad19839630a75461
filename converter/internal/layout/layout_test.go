package layout

import (
	"fmt"
	"testing"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

const ms = stamp.Millisecond

func timed(start, end int64) *Span {
	return Of(&record.Record{Start: start, Duration: end - start}, Trace)
}

func TestASpanMovesOnlyAsFarAsRoundingExplains(t *testing.T) {
	for name, test := range map[string]struct {
		early, moved int64
		fits         bool
	}{
		"1 ms":                  {ms, 0, true},
		"2 ms":                  {2 * ms, 0, false},
		"3 ms after a zone":     {3 * ms, stamp.Hour, false},
		"3 ms after a skew":     {3 * ms, 250 * ms, true},
		"5 ms, even after that": {5 * ms, 250 * ms, false},
	} {
		parent, child := timed(0, 1000*ms), timed(-test.early, 500*ms)
		child.Record.Moved = test.moved
		if fits := Insert(parent, child); fits != test.fits {
			t.Errorf("%s: fits = %v", name, fits)
		} else if fits && (child.Start != 0 || child.Duration() != child.Record.Duration) {
			t.Errorf("%s: it lies from %d to %d", name, child.Start, child.End)
		}
	}
}

func TestNoTimeIsGivenTwice(t *testing.T) {
	parent := timed(0, 1000*ms)
	if !Insert(parent, timed(100*ms, 500*ms)) || Insert(parent, timed(400*ms, 800*ms)) || !Insert(parent, timed(500*ms, 800*ms)) {
		t.Errorf("the parent has %d children, want the first and the third", len(parent.Children))
	}
}

func TestWhereANestedTraceEnds(t *testing.T) {
	nested := record.Item{Name: "GuaranteedUpdate etcd3", Nested: true, Duration: 2000 * ms}
	inner := func(name string) record.Item {
		return record.Item{Name: name, Depth: 1, At: 600 * ms, Duration: 600 * ms}
	}
	later := record.Item{Name: "Writing http response done", At: 2000 * ms, Duration: 500 * ms}
	for name, test := range map[string]struct {
		items []record.Item
		want  string
	}{
		"with its last step, if nothing can follow that": {[]record.Item{nested, inner("Txn call completed"), later}, "600 false"},
		"else at most where the next step begins":        {[]record.Item{nested, inner("initial value restored"), later}, "1500 true"},
		"or with the block":                              {[]record.Item{nested}, "2000 true"},
	} {
		span := Block(&record.Record{Duration: 2000 * ms, Block: &record.Block{Name: "Update", Items: test.items}}).Children[0]
		if got := fmt.Sprint(span.End/ms, span.Open); got != test.want {
			t.Errorf("%s: its end and whether that is open are %s, want %s", name, got, test.want)
		}
	}
}
