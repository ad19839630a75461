package incident

import (
	"cmp"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// countTimeoutsOnce drops the lines that tell of a failed request for the second time.
//
// One request that runs out of time can leave a span or an audit event, a line "timeout or abort while
// handling", and a line "Post-timeout activity". The last has no id, so they are matched by resource and time.
func countTimeoutsOnce(facts fact.List) fact.List {
	if !facts.Has(fact.IsTimeout) {
		return facts
	}
	left := map[*fact.Fact]int64{}
	for _, same := range facts.Where(fact.IsFailedRequest).By(fact.ByResource) {
		requests := same.Where(fact.Not(fact.IsTimeout))
		gaveUp := same.Where(fact.IsSignal(evidence.RequestTimedOut))
		match(gaveUp, requests.Where(fact.IsRefusal), left) // the converter has put the others on their spans
		match(same.Where(fact.IsSignal(evidence.RequestAbandoned)), requests.With(gaveUp), left)
	}
	var kept fact.List
	for _, f := range facts {
		switch times, isMatched := left[f]; {
		case !isMatched:
			kept = append(kept, f)
		case times > 0:
			rest := *f
			rest.Times = times
			kept = append(kept, &rest)
		}
	}
	return kept
}

// match pairs lines with the failures that ended just before them. left gets how many of each line's requests are its alone.
func match(lines, failures fact.List, left map[*fact.Fact]int64) {
	// A handler may go on for this long after its request has ended.
	const handlerLag = 10 * fact.Second
	failures = slices.SortedStableFunc(slices.Values(failures), func(a, b *fact.Fact) int { return cmp.Compare(a.End, b.End) })
	unused := make([]int64, len(failures))
	for i, f := range failures {
		unused[i] = f.Times
		if times, isMatched := left[f]; isMatched {
			unused[i] = times
		}
	}
	next := 0
	for _, line := range lines {
		times := line.Times
		for ; times > 0 && next < len(failures) && failures[next].End <= line.End+fact.Second; next++ {
			if failures[next].End < line.End-handlerLag {
				continue
			}
			used := min(times, unused[next])
			times, unused[next] = times-used, unused[next]-used
			if unused[next] > 0 {
				break
			}
		}
		left[line] = times
	}
}
