package top

import (
	"slices"
	"testing"
	"time"

	"github.com/hindspan/hindspan/evidence"
)

// steadily makes a request a second, from one minute to another.
func steadily(from, to int, takes time.Duration) (calls []evidence.Call) {
	for second := 60 * from; second < 60*to; second++ {
		calls = append(calls, evidence.Call{End: int64(second) * int64(time.Second), Duration: int64(takes)})
	}
	return calls
}

func missedBy(t *testing.T, batches ...[]evidence.Signal) []Row {
	t.Helper()
	top := New(Query{})
	if err := top.AddSignals(t.Context(), slices.Concat(batches...)); err != nil {
		t.Fatal(err)
	}
	return top.Result().Missed
}

var getNodes = evidence.Request{Verb: "get", Resource: "nodes", Status: 200}

func TestAShortOutageInALongLogMissesTheObjective(t *testing.T) {
	day := slices.Concat(steadily(0, 600, 0), steadily(600, 606, 8*time.Second), steadily(606, 1440, 0))
	missed := missedBy(t, counted(getNodes, day...))
	want := Miss{Start: time.Unix(600*60, 0).UTC(), End: time.Unix(605*60, 0).UTC(), Requests: 300, Late: 300}
	if len(missed) != 1 || *missed[0].Miss != want {
		t.Errorf("got %+v, want %+v", missed, want)
	}
}

func TestRequestsThatGotNoAnswerMissTheObjective(t *testing.T) {
	hung := evidence.Request{Verb: "get", Resource: "nodes", IsUnanswered: true}
	missed := missedBy(t, counted(getNodes, steadily(0, 60, 0)...), counted(hung, steadily(60, 61, 0)[:20]...))
	if len(missed) != 1 || missed[0].Unanswered != 20 || missed[0].Miss.Late != 20 {
		t.Errorf("got %+v", missed)
	}
}

func TestAResourceOfAnotherGroupDoesNotDiluteABuiltInOne(t *testing.T) {
	custom := evidence.Request{Verb: "get", Resource: "nodes", Group: "longhorn.io", Status: 200}
	manyQuick := slices.Repeat(steadily(0, 2, 0), 200)
	missed := missedBy(t, counted(custom, manyQuick...), counted(getNodes, steadily(0, 2, 3*time.Second)...))
	if len(missed) != 1 || *missed[0].Resource != "nodes" || missed[0].Requests != 120 {
		t.Errorf("got %+v", missed)
	}
}
