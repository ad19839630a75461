package compare

import (
	"testing"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/bounded"
)

func TestAFindingIsNotGoneWhenOnlyItsVictimsAre(t *testing.T) {
	const harmed = "create pods"
	victims := func(n int) severity { return severity{victims: []diagnosis.Count{{Name: harmed, Requests: n}}} }
	for name, c := range map[string]struct {
		cause            diagnosis.Cause
		sent, stillHarms int
		want             bool
	}{
		"as much traffic, and none is slow":    {diagnosis.CauseWebhook, 80, 0, false},
		"almost no such traffic":               {diagnosis.CauseWebhook, 4, 0, true},
		"less traffic, and as much of it slow": {diagnosis.CauseWebhook, 20, 10, true},
		"as much traffic, and less of it slow": {diagnosis.CauseWebhook, 80, 10, false},
		"a client stopped its own lists":       {diagnosis.CauseLargeList, 0, 0, false},
	} {
		f := Finding{Cause: c.cause, wasThere: true, isThere: c.stillHarms > 0, before: victims(40), after: victims(c.stillHarms)}
		var before, after bounded.Tally
		before.Add(harmed, 1, 80)
		after.Add(harmed, 1, int64(c.sent))
		after.Add("get leases", 1, 9000)
		if got := lacksTraffic(&f, &before, &after); got != c.want {
			t.Errorf("%s: lacks traffic: %t", name, got)
		}
	}
}
