package top

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
)

// fromAuditLog answers a query from an audit log that covers so many seconds.
func fromAuditLog(t *testing.T, q Query, seconds int, batches ...[]evidence.Signal) *Result {
	t.Helper()
	covered := evidence.Signal{Kind: evidence.Covered, Start: period.At(0), End: period.At(int64(seconds) * int64(time.Second))}
	signals := append(slices.Concat(batches...), covered)
	for n := range signals {
		signals[n].Source = evidence.Source{Service: attr.APIServer, Audit: true}
	}
	top := New(q)
	if err := top.AddSignals(t.Context(), signals); err != nil {
		t.Fatal(err)
	}
	return top.Result()
}

func TestThePeakIsTheBusiestTenSecondsOfArrivals(t *testing.T) {
	burst := slices.Repeat(steadily(5, 6, 0)[:10], 50)
	// These come one a second, and a stall releases them all together.
	var stalled []evidence.Call
	for waited := range int64(60) {
		stalled = append(stalled, evidence.Call{End: int64(time.Minute), Duration: waited * int64(time.Second)})
	}
	for name, c := range map[string]struct {
		calls []evidence.Call
		want  float64
	}{
		"steady":                  {steadily(0, 10, 0), 1},
		"a burst":                 {slices.Concat(steadily(0, 5, 0), burst, steadily(6, 10, 0)), 50},
		"two servers out of step": {slices.Concat(steadily(0, 1, 0), steadily(0, 1, 0)), 2},
		"the end of a stall":      {stalled, 1},
	} {
		if got := fromAuditLog(t, Query{By: []Key{Verb}}, 600, counted(getNodes, c.calls...)).Rows[0].Peak; got != c.want {
			t.Errorf("%s: the peak is %v, want %v", name, got, c.want)
		}
	}
}

func TestEachPeriodHasItsOwnRowsAndRates(t *testing.T) {
	light, heavy := evidence.Request{Address: "192.0.2.1"}, evidence.Request{Address: "192.0.2.2"}
	// The log ends in the middle of the second period.
	rows := fromAuditLog(t, Query{By: []Key{IP}, Every: 2 * time.Minute, Limit: 1}, 180,
		counted(light, steadily(0, 3, 0)...), counted(heavy, slices.Repeat(steadily(2, 3, 0), 4)...)).Rows
	if len(rows) != 2 || *rows[0].IP != light.Address || rows[0].PerSecond != 1 || rows[0].Start.Unix() != 0 ||
		*rows[1].IP != heavy.Address || rows[1].PerSecond != 4 || rows[1].Start.Unix() != 120 {
		t.Errorf("got %+v", rows)
	}
}

func TestAnAuditLogWithoutEventsIsPointedOut(t *testing.T) {
	event := counted(evidence.Request{Verb: "create", Resource: "events"}, evidence.Call{})
	long, short := counted(getNodes, steadily(0, 20, 0)...), counted(getNodes, steadily(0, 2, 0)...)
	for name, c := range map[string]struct {
		result *Result
		want   bool
	}{
		"no events": {fromAuditLog(t, Query{}, 1200, long), true},
		"one event": {fromAuditLog(t, Query{}, 1200, long, event), false},
		"too short": {fromAuditLog(t, Query{}, 120, short), false},
		"filtered":  {fromAuditLog(t, Query{IsFiltered: true}, 1200, long), false},
	} {
		if got := strings.Contains(strings.Join(c.result.Notes, ""), "no request about events"); got != c.want {
			t.Errorf("%s: the notes are %q", name, c.result.Notes)
		}
	}
}
