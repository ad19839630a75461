package metrics

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/scrape"
	"github.com/hindspan/hindspan/internal/catalog"
)

const (
	// These bound the memory for one file, at about 100 MB. A day of three members and three API servers has a third of the points.
	mostStreams, mostPoints = 1 << 18, 3 << 20
	// longestStep is Prometheus' own lookback. Scrapes that are further apart have a gap between them.
	longestStep = int64(5 * time.Minute)
)

// history adds up a file's raw series as they come, so that it never holds their samples.
// An API server has thousands of series of one metric, and all that have the same subject go into one track.
type history struct {
	streams         map[uint64]*stream
	targets         map[scrape.Target]*Target
	order           []*Target
	points          int
	hasTime, isFull bool
}

// Target is all that was scraped from one process, container or host.
type Target struct {
	scrape.Process
	// Series lack their source.
	Series []evidence.Signal

	// isOwn and isForeign are set by requests that show it to be kube-apiserver, or another server that is built on its library.
	isOwn, isForeign bool
	tracks           map[trackKey]*track
	keys             []trackKey
	// streams holds its raw series.
	streams []*stream
}

type trackKey struct {
	row     *catalog.MetricRow
	subject string
	part    catalog.Part
	bound   float64
}

// track has a point for each scrape.
type track struct {
	form          catalog.Form
	isBucket      bool
	points        []evidence.Point
	line, streams int
}

// stream is one raw series. It has no track if it is not wanted.
type stream struct {
	*track
	// read is the time that its samples have covered without going back, and earlier those that they covered before.
	read    period.Period
	earlier period.List
	value   float64
	// first is its earliest sample.
	first evidence.Point
	// next is where its next point probably is.
	next int
}

func (h *history) open(labels model.Metric, id uint64, line int, isChosen bool) *stream {
	if h.streams == nil {
		h.streams, h.targets = map[uint64]*stream{}, map[scrape.Target]*Target{}
	}
	s, u := new(stream), inHistory.of(labels)
	if len(h.streams) == mostStreams {
		h.isFull = true
		return s
	}
	h.streams[id] = s
	bound, err := strconv.ParseFloat(cmp.Or(string(labels["le"]), "0"), 64)
	if u == nil || !isChosen || err != nil {
		return s
	}
	target := h.targetOf(labels, u.row)
	key := trackKey{u.row, u.subject(labels), u.part, bound}
	if target.tracks[key] == nil {
		target.tracks[key], target.keys = &track{form: u.row.Form, isBucket: u.part == catalog.Bucket, line: line}, append(target.keys, key)
	}
	s.track, target.streams = target.tracks[key], append(target.streams, s)
	s.streams++
	return s
}

func (h *history) targetOf(labels model.Metric, row *catalog.MetricRow) *Target {
	// k3s has etcd and the API server behind one address, so a target has a part for each service, and one for the process.
	key := scrape.TargetOf(labels)
	part := key
	part.Replica += row.Of
	if h.targets[part] == nil {
		h.targets[part] = &Target{Process: scrape.Process{Target: key, Service: row.Of}, tracks: map[trackKey]*track{}}
		h.order = append(h.order, h.targets[part])
	}
	t := h.targets[part]
	t.isOwn = t.isOwn || scrape.IsKubernetesOwn(labels)
	t.isForeign = t.isForeign || row.Of == attr.APIServer && labels["resource"] != ""
	return t
}

// add takes a sample. s may be nil.
func (h *history) add(s *stream, value float64, at int64) {
	if s == nil || math.IsNaN(value) || math.IsInf(value, 0) { // NaN marks the end of a series
		return
	}
	previous, before := s.read.End, s.value
	if at <= previous { // exports that overlap, or that were joined in another order
		s.earlier = period.Union(append(s.earlier, s.read))
		previous = 0
	}
	isNew := s.first.End == 0 || at < s.first.End
	if isNew {
		s.first = evidence.Point{End: at, Value: value}
	}
	if previous == 0 {
		s.read.Start = at
	}
	s.read.End, s.value, h.hasTime = at, value, h.hasTime || previous > 0
	if s.track == nil || len(s.earlier) > 0 && s.earlier.Holds(cmp.Or(previous, at), at) {
		return
	}
	increase := value - before
	if increase < 0 { // the process has restarted, and counts from 0
		increase = value
	}
	isStep := previous > 0 && at-previous <= longestStep
	if s.form != catalog.Gauge && !isNew && (!isStep || s.isBucket && increase == 0) {
		return
	}
	switch p := h.pointAt(s, at); {
	case s.form == catalog.Gauge:
		p.Value = max(p.Value, value)
	case !isNew:
		p.Start, p.Value = min(p.Start, previous), p.Value+increase
	}
}

func (h *history) pointAt(s *stream, at int64) *evidence.Point {
	n, isThere := s.next, s.next < len(s.points) && s.points[s.next].End == at
	if !isThere {
		n, isThere = find(s.points, at)
	}
	if !isThere && h.points == mostPoints {
		h.isFull = true
		return new(evidence.Point)
	}
	if !isThere {
		s.points = slices.Insert(s.points, n, evidence.Point{Start: at, End: at})
		h.points++
	}
	s.next = n + 1
	return &s.points[n]
}

func find(points []evidence.Point, at int64) (int, bool) {
	return slices.BinarySearchFunc(points, at, func(p evidence.Point, at int64) int { return cmp.Compare(p.End, at) })
}

func (h *history) finish(file string) (targets []*Target) {
	for _, t := range h.order {
		if t.Service == attr.APIServer && t.isForeign && !t.isOwn {
			continue
		}
		t.addFirstValues()
		for _, each := range t.tracks {
			each.settle()
		}
		for _, key := range t.keys {
			if series := t.seriesOf(key); len(series.Points) > 0 {
				s := evidence.Signal{Kind: evidence.Charted, File: file, Line: t.tracks[key].line, Count: 1, Series: series}
				s.Subject = evidence.Subject{Type: key.row.Subject, Name: key.subject}
				t.Series = append(t.Series, s)
			}
		}
		t.tracks, t.streams, targets = nil, nil, append(targets, t)
	}
	return targets
}

// addFirstValues decides what the first value of a counter means. A server shows many only once they have something
// to count. So if it answered the scrape before, all of that value came since. Otherwise it is a total that nothing dates.
func (t *Target) addFirstValues() {
	// If many series begin at once, somebody has changed their labels, and they are the old ones.
	const many = 10
	times, begun := map[int64]bool{}, map[int64]int{}
	for _, each := range t.tracks {
		for _, p := range each.points {
			times[p.End] = true
		}
	}
	for _, s := range t.streams {
		begun[s.first.End]++
	}
	scrapes := slices.Sorted(maps.Keys(times))
	for _, s := range t.streams {
		at, _ := slices.BinarySearch(scrapes, s.first.End)
		n, isThere := find(s.points, s.first.End)
		wasRenamed := begun[s.first.End] >= max(many, len(t.streams)/3)
		if t.isServer() && s.form != catalog.Gauge && isThere && at > 0 && s.first.End-scrapes[at-1] <= longestStep && !wasRenamed {
			s.points[n].Start, s.points[n].Value = min(s.points[n].Start, scrapes[at-1]), s.points[n].Value+s.first.Value
		}
	}
}

func (t *track) settle() {
	if t.form == catalog.Gauge {
		return
	}
	for n := range t.points {
		if t.form == catalog.PerCPU {
			t.points[n].Value /= float64(t.streams)
		}
	}
	t.points = slices.DeleteFunc(t.points, func(p evidence.Point) bool { return p.Start == p.End })
}

// seriesOf puts the tracks of one metric together. It does so for just one of their keys, and has no points for the others.
func (t *Target) seriesOf(key trackKey) *evidence.Series {
	series := &evidence.Series{Metric: key.row.Metric}
	values, divisors := t.tracks[trackKey{key.row, key.subject, catalog.Value, 0}], t.tracks[trackKey{key.row, key.subject, catalog.Divisor, 0}]
	switch {
	case key.row.Form < catalog.Ratio:
		series.Points = values.points
	case values != nil && divisors != nil && key.part == catalog.Divisor:
		for _, p := range divisors.points {
			if n, isThere := find(values.points, p.End); isThere && p.Value > 0 {
				series.Points = append(series.Points, evidence.Point{Start: p.Start, End: p.End, Value: values.points[n].Value, Count: p.Value})
			}
		}
	case values == nil && math.IsInf(key.bound, 1):
		series.Points, series.IsEstimate = t.estimate(key), true
	}
	return series
}

// estimate puts each observation in the middle of its bucket, whichever buckets there are. all is the key of the last.
func (t *Target) estimate(all trackKey) (points []evidence.Point) {
	buckets := slices.DeleteFunc(slices.Clone(t.keys), func(k trackKey) bool { return k.row != all.row || k.subject != all.subject || k.part != catalog.Bucket })
	slices.SortFunc(buckets, func(a, b trackKey) int { return cmp.Compare(a.bound, b.bound) })
	for _, p := range t.tracks[all].points {
		var total, counted, lower float64
		for _, bucket := range buckets[:len(buckets)-1] {
			if n, isThere := find(t.tracks[bucket].points, p.End); isThere {
				upTo := max(t.tracks[bucket].points[n].Value, counted)
				total, counted = total+(upTo-counted)*(lower+bucket.bound)/2, upTo
			}
			lower = bucket.bound
		}
		if p.Value > 0 && len(buckets) > 1 {
			points = append(points, evidence.Point{Start: p.Start, End: p.End, Value: total + max(p.Value-counted, 0)*lower, Count: p.Value})
		}
	}
	return points
}
