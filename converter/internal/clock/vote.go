package clock

import (
	"cmp"
	"slices"
	"sort"

	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

const (
	// overhead is the most by which a wait may exceed the etcd work and still vote.
	overhead = 64 * stamp.Millisecond
	// votesPerAnchor and maxVotes keep a storm on one key from taking quadratic time.
	votesPerAnchor = 64
	maxVotes       = 1 << 20
)

// ballot holds the votes on the offset between two logs. A vote is the range
// of offsets, added to etcd's times, that would make one match fit.
type ballot struct {
	api, etcd   *log
	lows, highs []int64
	// offset has the most support; rival is the most that an offset elsewhere has.
	offset                   int64
	support, rival, possible int
}

// strong reports whether chance, or a workload that repeats itself, is ruled out.
func (b *ballot) strong() bool {
	const leadOverRival, shareOfPossible = 1.5, 0.25
	support := float64(b.support)
	return b.support >= fewestMatches && support > leadOverRival*float64(b.rival) && support >= shareOfPossible*float64(b.possible)
}

// currentSupport counts the matches that fit the logs as they have been moved so far.
func (b *ballot) currentSupport() int { return b.supportAt(b.etcd.moved - b.api.moved) }

func (b *ballot) supportAt(offset int64) int {
	opened := sort.Search(len(b.lows), func(i int) bool { return b.lows[i] > offset })
	closed := sort.Search(len(b.highs), func(i int) bool { return b.highs[i] >= offset })
	return opened - closed
}

type waited struct {
	bucket int64
	Anchor
	log *log
}

func compareWaits(a, b waited) int {
	if a.Name != b.Name {
		return cmp.Compare(a.Name, b.Name)
	}
	return cmp.Or(cmp.Compare(a.bucket, b.bucket), cmp.Compare(a.Start, b.Start))
}

// election gathers the votes of all pairs of logs.
type election struct {
	// waits holds the API servers' anchors, sorted by compareWaits.
	waits []waited
	// reach is the greatest offset that is considered.
	reach   int64
	byPair  map[[2]*log]*ballot
	ballots []*ballot
	votes   int
}

// vote returns the ballot of every pair of logs with any match, best supported first.
func vote(logs []*log) []*ballot {
	e := election{reach: maxSkew, byPair: map[[2]*log]*ballot{}}
	for _, l := range logs {
		if l.zoneless {
			e.reach = stamp.WidestZone + maxSkew
		}
		for i := 0; !l.etcd && i < len(l.anchors); i++ {
			a := l.anchors[i]
			e.waits = append(e.waits, waited{a.Duration / overhead, a, l})
		}
	}
	slices.SortStableFunc(e.waits, compareWaits)
	for _, l := range logs {
		for i := 0; l.etcd && i < len(l.anchors) && e.votes < maxVotes; i++ {
			e.voteWith(l, l.anchors[i])
		}
	}
	for _, b := range e.ballots {
		b.count()
	}
	slices.SortStableFunc(e.ballots, func(a, b *ballot) int { return b.support - a.support })
	return e.ballots
}

// voteWith casts a vote for each wait that could hold one of etcd's calls.
func (e *election) voteWith(etcd *log, call Anchor) {
	for bucket := (call.Duration - fit) / overhead; bucket <= call.Duration/overhead+1; bucket++ {
		for _, w := range nearest(e.waits, waited{bucket: bucket, Anchor: call}, e.reach) {
			low, spare := w.Start-call.Start, w.Duration-call.Duration
			if spare < -fit || spare > overhead || !canBeOffset(w.log, etcd, low) {
				continue
			}
			b := e.ballotOf(w.log, etcd)
			b.lows = append(b.lows, low-fit)
			b.highs = append(b.highs, low+spare+fit)
			e.votes++
		}
	}
}

// canBeOffset reports whether two logs can differ by an offset: by skew, and by a zone if one of them has none.
func canBeOffset(api, etcd *log, offset int64) bool {
	zone, ok := stamp.ZoneBetween(offset, 0, maxSkew+overhead)
	zoneAllowed := zone == 0 || api.zoneless || etcd.zoneless
	return ok && zoneAllowed && api.origin().Cluster == etcd.origin().Cluster
}

func (e *election) ballotOf(api, etcd *log) *ballot {
	pair := [2]*log{api, etcd}
	if e.byPair[pair] == nil {
		e.byPair[pair] = &ballot{api: api, etcd: etcd}
		e.ballots = append(e.ballots, e.byPair[pair])
	}
	return e.byPair[pair]
}

// nearest returns the waits with the wanted name and bucket that start closest to the wanted time.
func nearest(waits []waited, wanted waited, reach int64) []waited {
	find := func(start int64) int {
		moved := wanted
		moved.Start = start
		at, _ := slices.BinarySearchFunc(waits, moved, compareWaits)
		return at
	}
	from, to := find(wanted.Start-reach), find(wanted.Start+reach)
	if to-from > votesPerAnchor {
		middle := find(wanted.Start)
		from, to = max(from, middle-votesPerAnchor/2), min(to, middle+votesPerAnchor/2)
	}
	return waits[from:to]
}

func (b *ballot) count() {
	slices.Sort(b.lows)
	slices.Sort(b.highs)
	for _, low := range b.lows {
		if support := b.supportAt(low); support > b.support {
			// The true offset leaves a little time before the work, and usually more after it.
			high := b.highs[sort.Search(len(b.highs), func(i int) bool { return b.highs[i] >= low })]
			b.support, b.offset = support, min((low+high)/2, low+fit+stamp.Millisecond/2)
		}
	}
	b.offset -= b.offset % (100 * stamp.Microsecond)
	for _, low := range b.lows {
		if stamp.Abs(low-b.offset) > 2*overhead {
			b.rival = max(b.rival, b.supportAt(low))
		}
	}
	b.possible = min(within(b.etcd, b.api, b.offset), within(b.api, b.etcd, -b.offset))
}

// within counts the long anchors of l that fall, once moved, in the time that other's anchors span.
func within(l, other *log, offset int64) int {
	first, last := other.anchors[0].Start, other.anchors[len(other.anchors)-1].Start
	from := sort.Search(len(l.anchors), func(i int) bool { return l.anchors[i].Start+offset >= first })
	n := 0
	for _, a := range l.anchors[from:] {
		if a.Start+offset > last {
			break
		}
		if a.Duration >= kube.SlowRequest {
			n++
		}
	}
	return n
}
