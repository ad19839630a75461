package metrics

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/scrape"
	"github.com/hindspan/hindspan/internal/catalog"
)

// mostSums bounds the memory for one file. A real process has a few hundred.
const mostSums = 1 << 16

// totals reads dumps. A file may hold many: of several processes, side by side under an instance label
// or one after the other, and of one process again and again. Of each metric of each process only the
// lowest and the highest reading are kept. For a histogram those are the first and the last,
// and for a gauge one of them is the worst. So a loop of any length takes the same memory.
type totals struct {
	isFull bool
	// dumps holds the latest dump of each scrape target, and open counts their sums.
	dumps   map[scrape.Target]*dump
	targets []scrape.Target
	open    int
	// ranges sums up the dumps that have ended.
	ranges []readingRange
	index  map[rangeKey]int
}

// dump is what one scrape of one process has given so far.
type dump struct {
	sums  []*sum
	index map[sumKey]*sum
	// seen holds each series that has come. One that comes again begins the next dump.
	seen     map[uint64]bool
	started  time.Time
	memberID string
}

type rangeKey struct {
	sumKey
	target   scrape.Target
	memberID string
	started  time.Time
}

type readingRange struct{ lowest, highest evidence.Signal }

// namesADump reports the two series that say whose dump it is.
func namesADump(name string) bool {
	return name == string(catalog.StartTime) || name == string(catalog.MemberID)
}

func (t *totals) add(labels model.Metric, id uint64, value float64, line int) {
	name, u := string(labels[model.MetricNameLabel]), inDumps.of(labels)
	if u == nil && !namesADump(name) {
		return
	}
	switch d := t.place(scrape.TargetOf(labels), id); {
	case d == nil:
		t.isFull = true
	case name == string(catalog.StartTime):
		d.started = time.UnixMilli(int64(value * 1000))
	case u == nil:
		d.memberID = string(labels["server_id"])
	default:
		if s := t.sumOf(d, sumKey{u.row, u.subject(labels)}, line); s != nil {
			s.add(u.part, string(labels["le"]), value)
		}
	}
}

// place returns the dump to which a sample belongs, or nil if there is no room.
func (t *totals) place(target scrape.Target, id uint64) *dump {
	target.Namespace = "" // which some of a process's own series have too
	if t.dumps == nil {
		t.dumps, t.index = map[scrape.Target]*dump{}, map[rangeKey]int{}
	}
	d := t.dumps[target]
	switch {
	case d == nil && len(t.targets) == mostSums:
		return nil
	case d == nil:
		t.targets = append(t.targets, target)
	case d.seen[id]:
		t.end(target)
		d = nil
	}
	if d == nil {
		d = &dump{index: map[sumKey]*sum{}, seen: map[uint64]bool{}, started: time.Unix(0, 0)}
	}
	t.dumps[target], d.seen[id] = d, true
	return d
}

// sumOf returns the sum to which a series adds, or nil.
func (t *totals) sumOf(d *dump, key sumKey, line int) *sum {
	if key.row.Metric == evidence.MetricAdmissionTime && strings.HasSuffix(key.subject, "AdmissionWebhook") {
		return nil // these two plug-ins only call the webhooks, which have a metric of their own
	}
	if s := d.index[key]; s != nil {
		return s
	}
	if t.open+len(t.ranges) >= mostSums {
		t.isFull = true
		return nil
	}
	s := &sum{sumKey: key, line: line, buckets: map[float64]float64{}}
	d.index[key], d.sums = s, append(d.sums, s)
	t.open++
	return s
}

// end folds a target's latest dump into the ranges.
func (t *totals) end(target scrape.Target) {
	d := t.dumps[target]
	for _, s := range d.sums {
		t.fold(rangeKey{s.sumKey, target, d.memberID, d.started}, evidence.Signal{
			Kind: evidence.Measured, Start: d.started.UTC(), End: d.started.UTC(), Line: s.line, Count: 1,
			Source:  evidence.Source{Service: s.row.Of, Instance: cmp.Or(target.Pod, target.Instance, target.Node), MemberID: d.memberID},
			Subject: evidence.Subject{Type: s.row.Subject, Name: s.subject}, Reading: s.reading(),
		})
	}
	t.open -= len(d.sums)
}

func (t *totals) fold(key rangeKey, next evidence.Signal) {
	at, isKnown := t.index[key]
	switch {
	case !isKnown:
		t.index[key] = len(t.ranges)
		t.ranges = append(t.ranges, readingRange{next, next})
	case next.Reading.Count < t.ranges[at].lowest.Reading.Count:
		t.ranges[at].lowest = next
	case next.Reading.Count > t.ranges[at].highest.Reading.Count:
		t.ranges[at].highest = next
	}
}

func (t *totals) finish() (readings []evidence.Signal) {
	for _, target := range t.targets {
		t.end(target)
	}
	for _, each := range t.ranges {
		readings = append(readings, each.lowest)
		if each.highest != each.lowest {
			readings = append(readings, each.highest)
		}
	}
	return readings
}

type sumKey struct {
	row     *catalog.MetricRow
	subject string
}

// sum adds up the series of one metric that have the same subject.
type sum struct {
	sumKey
	line int
	// total is a gauge's value, or the seconds of a histogram's count.
	total, count float64
	// buckets holds the number of observations up to each bound.
	buckets map[float64]float64
}

// mostBuckets is more than any histogram that is read has.
const mostBuckets = 64

func (s *sum) add(part catalog.Part, bound string, value float64) {
	upTo, err := strconv.ParseFloat(bound, 64)
	_, isKnown := s.buckets[upTo]
	switch {
	case part == catalog.Value:
		s.total += value
	case part == catalog.Divisor:
		s.count += value
	case err == nil && (isKnown || len(s.buckets) < mostBuckets):
		s.buckets[upTo] += value
	}
}

func (s *sum) reading() evidence.Reading {
	r := evidence.Reading{Metric: s.row.Metric}
	bounds := slices.Sorted(maps.Keys(s.buckets))
	first, _ := slices.BinarySearch(bounds, s.row.Slow)
	switch {
	case s.row.Form != catalog.Histogram:
		r.Count = int64(s.total)
		return r
	case s.row.Slow == 0:
		r.Count, r.Total = int64(s.count), seconds(s.total)
		return r
	case first >= len(bounds)-1:
		return r // the dump was cut before the buckets that matter
	}
	var most float64
	for i := first + 1; i < len(bounds); i++ {
		if inBucket := s.buckets[bounds[i]] - s.buckets[bounds[i-1]]; inBucket > 0 {
			most += inBucket * bounds[i]
		}
	}
	r.Count = int64(s.buckets[bounds[len(bounds)-1]])
	r.Slow = max(r.Count-int64(s.buckets[bounds[first]]), 0)
	r.Bound, r.SlowTime = seconds(bounds[first]), seconds(math.Min(most, s.total))
	r.Total = seconds(s.total)
	return r
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
