package clock

import (
	"cmp"
	"slices"
	"sort"

	"github.com/hindspan/hindspan/converter/internal/stamp"
)

const (
	// overhead is the most by which a wait may exceed the etcd work and still vote.
	overhead = 64 * stamp.Millisecond
	// votesPerAnchor and maxVotes keep a storm on one key from taking quadratic time.
	votesPerAnchor = 64
	maxVotes       = 1 << 20
	// loggedByAPI is the duration from which an API server logs the request too.
	loggedByAPI = 500 * stamp.Millisecond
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
	return b.support >= fewestMatches && 2*b.support > 3*b.rival && 4*b.support >= b.possible
}

func (b *ballot) supportAt(offset int64) int {
	opened := sort.Search(len(b.lows), func(i int) bool { return b.lows[i] > offset })
	closed := sort.Search(len(b.highs), func(i int) bool { return b.highs[i] >= offset })
	return opened - closed
}

type waited struct {
	name   uint64
	bucket int64
	Anchor
	log *log
}

func compareWaits(a, b waited) int {
	if a.name != b.name {
		return cmp.Compare(a.name, b.name)
	}
	return cmp.Or(cmp.Compare(a.bucket, b.bucket), cmp.Compare(a.Start, b.Start))
}

// vote returns the ballot of every pair of logs with any match, best supported first.
func vote(logs []*log) []*ballot {
	var waits []waited
	reach := maxSkew
	for _, l := range logs {
		if l.zoneless {
			reach = 14*stamp.Hour + maxSkew
		}
		for _, a := range l.anchors {
			if !l.etcd {
				waits = append(waits, waited{a.Name, a.Duration / overhead, a, l})
			}
		}
	}
	slices.SortStableFunc(waits, compareWaits)
	byPair := map[[2]*log]*ballot{}
	var ballots []*ballot
	votes := 0
	for _, l := range logs {
		for i := 0; l.etcd && i < len(l.anchors) && votes < maxVotes; i++ {
			work := l.anchors[i]
			for bucket := (work.Duration - fit) / overhead; bucket <= work.Duration/overhead+1; bucket++ {
				for _, w := range nearest(waits, waited{name: work.Name, bucket: bucket, Anchor: work}, reach) {
					low, spare := w.Start-work.Start, w.Duration-work.Duration
					zone, ok := stamp.ZoneBetween(low, 0, maxSkew+overhead)
					if !ok || spare < -fit || spare > overhead || zone != 0 && !l.zoneless && !w.log.zoneless ||
						l.origin().Cluster != w.log.origin().Cluster {
						continue
					}
					b := byPair[[2]*log{w.log, l}]
					if b == nil {
						b = &ballot{api: w.log, etcd: l}
						byPair[[2]*log{w.log, l}], ballots = b, append(ballots, b)
					}
					b.lows, b.highs = append(b.lows, low-fit), append(b.highs, low+spare+fit)
					votes++
				}
			}
		}
	}
	for _, b := range ballots {
		b.count()
	}
	slices.SortStableFunc(ballots, func(a, b *ballot) int { return b.support - a.support })
	return ballots
}

// nearest returns the waits with the probe's name and bucket that start closest to it.
func nearest(waits []waited, probe waited, reach int64) []waited {
	find := func(start int64) int {
		probe := probe
		probe.Start = start
		at, _ := slices.BinarySearchFunc(waits, probe, compareWaits)
		return at
	}
	from, to := find(probe.Start-reach), find(probe.Start+reach)
	if to-from > votesPerAnchor {
		middle := find(probe.Start)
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
		if a.Duration >= loggedByAPI {
			n++
		}
	}
	return n
}
