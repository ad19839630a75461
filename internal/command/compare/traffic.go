package compare

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/command/top"
)

// compareTraffic returns the p99s and the clients' rates that changed most.
func compareTraffic(before, after *Side) (p99, load []Row) {
	p99, load = []Row{}, []Row{}
	if before.traffic.Requests() == 0 || after.traffic.Requests() == 0 {
		return p99, load
	}
	earlierP99, earlierLoad := before.figures()
	laterP99, laterLoad := after.figures()
	for name, earlier := range earlierP99 {
		if later, isKnown := laterP99[name]; isKnown {
			p99 = append(p99, Row{name, earlier, later})
		}
	}
	clients := maps.Clone(earlierLoad)
	maps.Copy(clients, laterLoad)
	for name := range clients {
		load = append(load, Row{name, earlierLoad[name], laterLoad[name]})
	}
	return mostChanged(p99), mostChanged(load)
}

func (s *Side) figures() (p99, load map[string]float64) {
	p99, load = map[string]float64{}, map[string]float64{}
	covered, _ := s.traffic.Time()
	for _, row := range s.latency.Rows("", 0, covered) {
		if row.Timed >= top.FewestForP99 {
			p99[strings.TrimSpace(row.Value(top.Verb)+" "+row.Value(top.Resource))] = row.P99.Seconds()
		}
	}
	for _, row := range s.senders.Rows("", 0, covered) {
		load[cmp.Or(row.Value(top.Client), "an unnamed client")] += row.PerSecond
	}
	return p99, load
}

// ofClients holds the causes that are a client's own requests. When those stop coming, that is the fix.
var ofClients = []diagnosis.Cause{
	diagnosis.CauseLargeList, diagnosis.CauseEtcdOverloaded, diagnosis.CauseQueueing,
	diagnosis.CauseObjectTooLarge, diagnosis.CauseRequestRead, diagnosis.CauseResponseWrite,
}

// lacksTraffic reports a finding that could have stayed just as it was, and still look better.
//
// Say that a webhook slowed 40 of 80 creations of pods, and the later side has 4 of those. Unchanged, it would
// have slowed 2. Finding none then shows nothing, however many other requests there were.
func lacksTraffic(f *Finding, before, after sums) bool {
	var harmed, expected, found float64
	for _, victims := range f.before.victims {
		if all := before[victims.Name]; all > 0 {
			harmed += float64(victims.Requests)
			expected += min(float64(victims.Requests)/float64(all), 1) * float64(after[victims.Name])
		}
	}
	for _, victims := range f.after.victims {
		found += float64(victims.Requests)
	}
	if harmed == 0 || slices.Contains(ofClients, f.Cause) {
		return false
	}
	return expected < min(fewestExpected, harmed/clearlyMore) || f.isThere && expected < clearlyMore*found
}
