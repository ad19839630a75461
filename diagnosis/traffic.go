package diagnosis

import (
	"cmp"
	"fmt"
	"sort"
	"strings"

	"github.com/hindspan/hindspan/internal/base/words"
)

const (
	// A client's rate at the start of an incident, over at most firstPart, is compared with that in the lookBack before it.
	lookBack, firstPart = 2 * minute, 30 * second
	// shortestPast is how much of that time the counts must cover.
	shortestPast = 10 * second
	// A rate rose if it gained so many requests a second, and grew so many times.
	leastGain, leastGrowth = 5, 3
	// mostCounts bounds what is remembered. Past it the older half is forgotten.
	mostCounts = 1 << 17
)

// traffic counts all requests by second and client, as far back as the episodes that are still to be judged need.
type traffic struct {
	counts []clientCount
	// inSecond finds the counts of the latest second, which begin at counts[latest].
	inSecond map[string]int
	latest   int
}

type clientCount struct {
	second int64
	client string
	count  int64
}

func (t *traffic) add(f *fact, episodeStart int64) {
	now := f.start / second * second
	if len(t.counts) == 0 || t.counts[t.latest].second != now {
		t.counts = t.from(episodeStart - lookBack)
		if len(t.counts) > mostCounts {
			t.counts = t.counts[mostCounts/2:]
		}
		t.inSecond, t.latest = map[string]int{}, len(t.counts)
	}
	at, isKnown := t.inSecond[f.client]
	if !isKnown {
		at = len(t.counts)
		t.counts = append(t.counts, clientCount{second: now, client: strings.Clone(f.client)})
		t.inSecond[t.counts[at].client] = at
	}
	t.counts[at].count += f.times
}

func (t *traffic) from(start int64) []clientCount {
	return t.counts[sort.Search(len(t.counts), func(i int) bool { return t.counts[i].second >= start }):]
}

// between tallies the requests that ended in the seconds from start to end. Its durations are counts.
func (t *traffic) between(start, end int64) *tally {
	byClient := &tally{}
	for _, c := range t.from(start / second * second) {
		if c.second > end {
			break
		}
		byClient.add(cmp.Or(c.client, unnamedClient), "", c.count)
	}
	return byClient
}

const unnamedClient = "an unnamed client"

// rise is a client whose rate rose, in requests a second.
type rise struct {
	client        string
	before, after float64
}

// knowsBefore reports whether there are counts to compare those from a time on with.
func (t *traffic) knowsBefore(start int64) bool {
	past := t.from(start - lookBack)
	return len(past) > 0 && start-past[0].second >= shortestPast
}

// riser returns the client whose rate rose most when some trouble began. Its name is empty if none did.
func (t *traffic) riser(trouble facts) (most rise) {
	start := trouble.start() / second * second
	if !t.knowsBefore(start) {
		return rise{}
	}
	past := t.from(start - lookBack)
	end := min(trouble.end(), start+firstPart)
	before, after := t.between(past[0].second, start-1), t.between(start, end)
	for _, row := range after.top(rowsKept) {
		r := rise{client: row.Name, after: float64(row.Total) / float64((end-start)/second+1)}
		if earlier := before.rows[row.Name]; earlier != nil {
			r.before = float64(earlier.Total) / float64((start-past[0].second)/second)
		}
		if gain := r.after - r.before; gain >= leastGain && r.after >= leastGrowth*r.before && gain > most.after-most.before {
			most = r
		}
	}
	return most
}

// evidence gives an incident its denominator, and says who changed.
func (t *traffic) evidence(trouble facts, i *Incident) (all []Evidence) {
	// Fewer requests than were slow means that the counts cover only some API servers.
	if total := int(t.between(trouble.start(), trouble.end()).total); total > i.Requests && i.Requests > 0 {
		all = append(all, Evidence{Text: fmt.Sprintf("%s of the %s in this time were slow for this reason", words.Number(i.Requests), words.Count(total, "request"))})
	}
	if r := t.riser(trouble); r.client != "" {
		all = append(all, Evidence{Text: fmt.Sprintf("%s went from %.1f to %.1f requests a second as it began", r.client, r.before, r.after)})
	}
	return all
}
