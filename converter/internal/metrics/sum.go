package metrics

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/hindspan/hindspan/evidence"
)

// The endings of the names of a histogram's series.
const bucketPart, sumPart = "_bucket", "_sum"

type sumKey struct {
	metric  *metric
	subject string
}

// sum adds up the series of one metric that have the same subject.
type sum struct {
	sumKey
	line int
	// total is a gauge's value, or a histogram's seconds.
	total float64
	// lowest and highest are the extremes of a gauge that has several samples.
	lowest, highest float64
	// buckets holds the number of observations up to each bound.
	buckets map[float64]float64
}

func newSum(key sumKey, line int) *sum {
	return &sum{sumKey: key, line: line, lowest: math.Inf(1), highest: math.Inf(-1), buckets: map[float64]float64{}}
}

func (s *sum) add(part, bound string, value float64) {
	const mostBuckets = 64
	if part != bucketPart {
		s.total += value
		s.lowest, s.highest = min(s.lowest, s.total), max(s.highest, s.total)
		return
	}
	upTo, err := strconv.ParseFloat(bound, 64)
	_, isKnown := s.buckets[upTo]
	if err == nil && (isKnown || len(s.buckets) < mostBuckets) {
		s.buckets[upTo] += value
	}
}

// readings returns a histogram's one reading, or a gauge's extremes.
func (s *sum) readings() []evidence.Reading {
	if s.metric.slow == 0 {
		return []evidence.Reading{{Metric: s.metric.name, Count: int64(s.lowest)}, {Metric: s.metric.name, Count: int64(s.highest)}}
	}
	return []evidence.Reading{s.histogram()}
}

func (s *sum) histogram() evidence.Reading {
	r := evidence.Reading{Metric: s.metric.name}
	bounds := slices.Sorted(maps.Keys(s.buckets))
	first, _ := slices.BinarySearch(bounds, s.metric.slow)
	if first >= len(bounds)-1 {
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
	return r
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
