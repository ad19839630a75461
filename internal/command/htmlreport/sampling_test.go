package htmlreport

import (
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/spantree"
)

func request(start, length time.Duration) *spantree.Node {
	return &spantree.Node{Span: ptrace.NewSpan(), Start: int64(start), End: int64(start + length)}
}

func TestEachIncidentsWorstComesBeforeAnyOtherRequest(t *testing.T) {
	var storm, small, minor diagnosis.Incident
	storm.Traces, storm.Worst, storm.ActionNeeded = 100, time.Minute, true
	small.Traces, small.Worst, small.ActionNeeded = 2, time.Second, true
	minor.Traces, minor.Worst = 2, 2*time.Second
	w := newWanted(&diagnosis.Report{Incidents: []diagnosis.Incident{storm, small, minor}})

	inOrder := []int64{
		w.rank(request(0, time.Minute), 0),
		w.rank(request(0, time.Second), 1),
		w.rank(request(0, 2*time.Second), 2),
		w.rank(request(0, time.Minute), 0),
		w.rank(request(0, time.Minute), 0),
	}
	for n := 1; n < len(inOrder); n++ {
		if inOrder[n] >= inOrder[n-1] {
			t.Errorf("request %d does not rank below the one before it: %v", n, inOrder)
		}
	}
}

func TestShadingLeavesQuietTimeEmptyHoweverCoarseItGets(t *testing.T) {
	// There is one burst each hour, and enough of them that the cells must widen.
	const bursts, secondsInBurst = 4000, 10
	var s shading
	for hour := range bursts {
		for second := range secondsInBurst {
			s.add(request(time.Duration(hour)*time.Hour+time.Duration(second)*time.Second, time.Second))
		}
	}
	cells, _ := s.export()
	var counted int64
	for _, c := range cells {
		start, count, length := c[0], c[2], c[3]
		counted += count
		if start%time.Hour.Milliseconds()+length > secondsInBurst*time.Second.Milliseconds() {
			t.Fatalf("the cell %v reaches into a quiet time", c)
		}
	}
	if len(cells) > mostCells || counted != bursts*secondsInBurst {
		t.Errorf("%d cells count %d requests", len(cells), counted)
	}
}
