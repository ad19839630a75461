package metrics

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter/internal/ascii"
	"github.com/hindspan/hindspan/evidence"
)

// Relevance is what a line of text is to a reader of metrics.
type Relevance uint8

// The degrees of relevance.
const (
	// NoMetric is any other text.
	NoMetric Relevance = iota
	// Unwanted is a comment of a dump, or a series that says nothing about the causes that hindspan knows.
	Unwanted
	// Wanted begins as one of the series in the table, although it may be cut.
	Wanted
)

// Two series that are in no table say whose dump it is.
const startTime, serverID = "process_start_time_seconds", "etcd_server_id"

// pasteMarks are what an editor or a chat puts before each line.
const pasteMarks = " \t>"

// Judge looks at one line by itself, so that a dump is found wherever it isUnresolved: under a prompt, in a code fence or after a log.
func Judge(line string) Relevance {
	line = strings.TrimLeft(line, pasteMarks)
	if strings.HasPrefix(line, "# HELP ") || strings.HasPrefix(line, "# TYPE ") {
		return Unwanted
	}
	name := nameOf(line)
	if !strings.Contains(name, "_") || !ascii.OpensWith(line[len(name):], "{ \t") {
		return NoMetric
	}
	if m, _ := findMetric(name, line); m != nil || name == startTime || name == serverID {
		return Wanted
	}
	// A container's name may look like a metric's, but a log line follows it.
	_, err := strconv.ParseFloat(line[strings.LastIndexAny(line, " \t")+1:], 64)
	if err == nil && (line[len(name)] == '{' || len(strings.Fields(line)) <= 3) {
		return Unwanted
	}
	return NoMetric
}

func nameOf(line string) string {
	if line == "" || !ascii.IsLetter(line[0]) {
		return ""
	}
	end := 0
	for end < len(line) && (ascii.IsLetter(line[end]) || ascii.IsDigit(line[end]) || line[end] == '_') {
		end++
	}
	return line[:end]
}

// sample matches a series, its value, and perhaps a timestamp. OpenMetrics has fractions in that, which the library refuses.
var sample = regexp.MustCompile(`^(\w+(?:\{(?:[^"}]|"(?:[^"\\]|\\.)*")*\})?)[ \t]+(\S+)([ \t]+[\d.e+]+)?(?: # .*)?$`)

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
	r.Total = seconds(s.total)
	return r
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
