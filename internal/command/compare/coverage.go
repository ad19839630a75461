package compare

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/evidence"
)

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
		case is[len(was)-1] < leastShare*was[len(was)-1]:
			doubts = append(doubts, fmt.Sprintf("one %s log covers only %.0f%% of the later side's time", kind, 100*is[len(was)-1]))
		}
	}
	return doubts
}

// sharesByKind returns, for each kind of log, how much of a side's time each instance's covers, the most first.
func sharesByKind(logs []diagnosis.Coverage, whole time.Duration) map[string][]float64 {
	// A healthy etcd or API server may log nothing between two compactions, so its log seems to end that much early.
	const usualSilence = 5 * time.Minute
	shares := map[string][]float64{}
	for _, l := range logs {
		kind := kindOfLog(evidence.Source{Service: l.Service, Audit: l.Audit})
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
