package cluster

import (
	"slices"
	"testing"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

func TestSilenceAloneIsNoDowntime(t *testing.T) {
	const s = fact.Second
	run := func(start, end int64, ending evidence.Ending) evidence.Run {
		return evidence.Run{Start: period.At(start * s), End: period.At(end * s), HasStart: true, Ending: ending}
	}
	for name, c := range map[string]struct {
		runs     []evidence.Run
		missedAt int64
		want     period.List
	}{
		"it crashed":                   {[]evidence.Run{run(1, 100, evidence.EndCrashed)}, 0, period.List{{Start: 100 * s, End: 2000 * s}}},
		"its log is only cut":          {[]evidence.Run{run(1, 100, evidence.EndUnknown)}, 0, nil},
		"it started again at once":     {[]evidence.Run{run(1, 100, evidence.EndUnknown), run(130, 2000, evidence.EndUnknown)}, 0, period.List{{Start: 100 * s, End: 130 * s}}},
		"it was long silent, and gone": {[]evidence.Run{run(1, 100, evidence.EndUnknown), run(900, 2000, evidence.EndUnknown)}, 800, period.List{{Start: 800 * s, End: 900 * s}}},
		"it was only cut off":          {[]evidence.Run{run(1, 100, evidence.EndUnknown)}, 50, nil},
	} {
		cluster := New("", nil, nil)
		cluster.Logs.First, cluster.Logs.Last = s, 2000*s
		if c.missedAt > 0 {
			cluster.History.add(&fact.Fact{Signal: evidence.PeerLost, Subject: "a1", Start: c.missedAt * s, End: (c.missedAt + 60) * s})
		}
		if got := cluster.Downtime(&evidence.Instance{MemberIDs: []string{"a1"}, Runs: c.runs}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
