package compare

import (
	"cmp"
	"maps"
	"strings"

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
