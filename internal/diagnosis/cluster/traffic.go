package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

const (
	// LookBack is how much of the time before some trouble counts as usual. It spans the informers' and the kubelets' regular rounds.
	LookBack = 2 * fact.Minute
	// firstPart is how much of the trouble is compared with that. Later, clients that retry raise their own rates.
	firstPart = 30 * fact.Second
	// shortestPast is the least that gives a rate. It is the kubelet's lease interval.
	shortestPast = 10 * fact.Second
	// A rate rose if it gained leastGain requests a second, which is client-go's default limit, and grew leastGrowth times.
	leastGain, leastGrowth = 5, 3
	// mostPacked bounds the bytes of traffic that are kept: some minutes of 10,000 requests a second.
	mostPacked = 8 << 20
)

// Traffic holds all requests, as far back as the episodes that are still to be judged need.
type Traffic struct {
	batches []*batch
	size    int
}

type batch struct {
	*fact.Fact
	// sent is unpacked when it is first needed.
	sent []fact.Sent
}

// Add takes a fact of the kind Traffic, in order of start. Nothing will be asked about trouble from before the given time.
func (t *Traffic) Add(f *fact.Fact, oldestTrouble int64) {
	t.batches, t.size = append(t.batches, &batch{Fact: f}), t.size+len(f.Packed)
	for t.batches[0].End < oldestTrouble-LookBack || t.size > mostPacked && len(t.batches) > 1 {
		t.size -= len(t.batches[0].Packed)
		t.batches[0], t.batches = nil, t.batches[1:]
	}
}

// Each visits the counts of the seconds from start to end, with the API server that served them.
func (t *Traffic) Each(start, end int64, visit func(server string, s fact.Sent)) {
	start -= start % fact.Second
	for _, b := range t.batches {
		if b.Start > end+fact.Second {
			break
		}
		if b.End < start {
			continue
		}
		if b.sent == nil {
			b.sent = b.Unpack()
		}
		for _, s := range b.sent {
			if start <= s.Second && s.Second <= end {
				visit(b.Instance, s)
			}
		}
	}
}

// Count returns how many requests ended in the seconds from start to end.
func (t *Traffic) Count(start, end int64) (count int) {
	t.Each(start, end, func(_ string, s fact.Sent) { count += int(s.Count) })
	return count
}

// Choice chooses among senders.
type Choice func(*fact.Sender) bool

// Any chooses all senders.
func Any(*fact.Sender) bool { return true }

// Writes chooses those that change something.
func Writes(s *fact.Sender) bool { return s.IsWrite }

// ByClient counts the chosen requests of the seconds from start to end.
func (t *Traffic) ByClient(start, end int64, chooses Choice) *bounded.Tally {
	byClient := &bounded.Tally{}
	t.Each(start, end, func(_ string, s fact.Sent) {
		if chooses(s.Sender) {
			byClient.Add(cmp.Or(s.Client, "an unnamed client"), s.Count, 0)
		}
	})
	return byClient
}

// UserOf returns the user that sent most of a client's requests in the seconds from start to end, or "".
func (t *Traffic) UserOf(client string, start, end int64) string {
	var users bounded.Tally
	t.Each(start, end, func(_ string, s fact.Sent) {
		if s.Client == client {
			users.Add(s.User, s.Count, 0)
		}
	})
	if most := users.Commonest(); fact.AtLeast(most.Count, fact.Most, users.Count) {
		return most.Name
	}
	return ""
}

// past returns from when on there are counts in the [LookBack] before a time, and whether they are enough for a rate.
func (t *Traffic) past(start int64) (from int64, isEnough bool) {
	at := slices.IndexFunc(t.batches, func(b *batch) bool { return b.End >= start-LookBack })
	if at < 0 {
		return 0, false
	}
	from = max(t.batches[at].Start, start-LookBack)
	return from, start-from >= shortestPast
}

// KnowsBefore reports whether there are counts to compare those from a time on with.
func (t *Traffic) KnowsBefore(start int64) bool {
	_, isEnough := t.past(start)
	return isEnough
}

// Rise is a client whose rate rose, in requests a second.
type Rise struct {
	Client        string
	Before, After float64
}

// Riser returns the client whose rate of some requests rose most when some trouble began. Its name is empty if none did.
func (t *Traffic) Riser(trouble fact.List, chooses Choice) (most Rise) {
	start := trouble.Start() - trouble.Start()%fact.Second
	from, isEnough := t.past(start)
	if !isEnough {
		return Rise{}
	}
	end := min(trouble.End(), start+firstPart)
	before := t.ByClient(from, start-1, chooses)
	for _, row := range t.ByClient(start, end, chooses).ByCount() {
		r := Rise{
			Client: row.Name,
			Before: float64(before.Get(row.Name).Count) / time.Duration(start-from).Seconds(),
			After:  float64(row.Count) / float64((end-start)/fact.Second+1),
		}
		if gain := r.After - r.Before; gain >= leastGain && r.After >= leastGrowth*r.Before && gain > most.After-most.Before {
			most = r
		}
	}
	return most
}
