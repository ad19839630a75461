package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/catalog"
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
	covered := s.traffic.Time()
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

// lacksTraffic reports a finding that could have stayed just as it was, and still look better.
//
// Say that a webhook slowed 40 of 80 creations of pods, and the later side has 4 of those. Unchanged, it would
// have slowed 2. Finding none then shows nothing, however many other requests there were.
func lacksTraffic(f *Finding, before, after *bounded.Tally) bool {
	var harmed, expected, found float64
	for _, victims := range f.before.victims {
		if all := before.Get(victims.Name).Total; all > 0 {
			harmed += float64(victims.Requests)
			expected += min(float64(victims.Requests)/float64(all), 1) * float64(after.Get(victims.Name).Total)
		}
	}
	for _, victims := range f.after.victims {
		found += float64(victims.Requests)
	}
	if harmed == 0 || catalog.Cause(f.Cause).Row().IsClientsOwn {
		return false
	}
	return expected < min(fewestExpected, harmed/clearlyMore) || f.isThere && expected < clearlyMore*found
}

// usualSilence is the time between two compactions. A healthy etcd or API server may log nothing else, so its log seems to end that much early.
const usualSilence = 5 * time.Minute

// quietAfter returns the logs of slow work that have lines before a split and none after it. They are still there, and
// were only quiet. Their time is negative, since their usual silence began before the split.
func quietAfter(split time.Time, before, after []diagnosis.Coverage) (quiet []diagnosis.Coverage) {
	for _, l := range before {
		isSame := func(other diagnosis.Coverage) bool {
			return other.Cluster == l.Cluster && other.Service == l.Service && other.Instance == l.Instance && other.Audit == l.Audit && other.Step == 0
		}
		if l.Step == 0 && l.Shows != diagnosis.ShowsAllRequests && !slices.ContainsFunc(after, isSame) {
			l.Covered = max(l.End.Sub(split), -usualSilence)
			quiet = append(quiet, l)
		}
	}
	return quiet
}

// doubtsOnCoverage finds the logs that the later side has less of. Trouble that only one of them showed would seem to be gone.
// Instances are matched by their kind and not by their names, since a fix may have replaced them.
func (c *Comparison) doubtsOnCoverage(before, after []diagnosis.Coverage) (doubts []string) {
	// leastShare is how much of its earlier share of the time each log must still cover.
	const leastShare = 0.7
	earlier, later := sharesByKind(before, c.Before.Covered), sharesByKind(after, c.After.Covered)
	for _, kind := range slices.Sorted(maps.Keys(earlier)) {
		was, is := earlier[kind], later[kind]
		switch {
		case len(is) == 0: // the kinds of log differ, which is a doubt already
		case len(is) < len(was):
			doubts = append(doubts, fmt.Sprintf("the later side has %d of the %d %s logs", len(is), len(was), kind))
		case is[len(was)-1] == 0:
			doubts = append(doubts, fmt.Sprintf("one %s log ends over five minutes before the later side begins", kind))
		case is[len(was)-1] < leastShare*was[len(was)-1]:
			doubts = append(doubts, fmt.Sprintf("one %s log covers only %.0f%% of the later side's time", kind, 100*is[len(was)-1]))
		}
	}
	return doubts
}

// sharesByKind returns, for each kind of log, how much of a side's time each instance's covers, the most first.
func sharesByKind(logs []diagnosis.Coverage, whole time.Duration) map[string][]float64 {
	shares := map[string][]float64{}
	for _, l := range logs {
		kind := kindOfLog(evidence.Source{Service: l.Service, Audit: l.Audit})
		if l.Step > 0 {
			kind = l.Service + " history"
		}
		if kind == "" {
			continue
		}
		if l.Shows != diagnosis.ShowsAllRequests {
			l.Covered += usualSilence
		}
		shares[kind] = append(shares[kind], min(l.Covered.Seconds()/max(whole, time.Second).Seconds(), 1))
	}
	for _, own := range shares {
		slices.Sort(own)
		slices.Reverse(own)
	}
	return shares
}
