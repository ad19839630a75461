package evidence

import (
	"math"
	"sort"
	"time"
)

// Charted carries one series of Prometheus' history. Its source is the process that the series is about, or that runs on that host.
// It is no event: it says how things stood for the whole time from its start to its end.
const Charted Kind = "charted"

// Series is one metric of one process over time, added up over all its labels but the signal's subject.
type Series struct {
	Metric Metric
	// Points is in order of time, and never empty. Where a scrape is missing for long, there is a gap.
	Points []Point
	// IsEstimate is set for a histogram whose time had to be worked out from its buckets.
	IsEstimate bool
}

// Point is what one scrape showed.
type Point struct {
	// End is the time of the scrape and Start that of the one before, in nanoseconds since 1970. They are equal for a gauge.
	Start, End int64
	// Value is that of a gauge, the increase of a counter, or the seconds that a histogram's Count observations took.
	Value, Count float64
}

// Within cuts a [Charted] signal down to the scrapes of a period, and reports whether any is left. A zero time sets no limit.
func (s *Signal) Within(since, until time.Time) bool {
	from, to := int64(math.MinInt64), int64(math.MaxInt64)
	if !since.IsZero() {
		from = since.UnixNano()
	}
	if !until.IsZero() {
		to = until.UnixNano()
	}
	points := s.Series.Points
	points = points[sort.Search(len(points), func(n int) bool { return points[n].Start >= from }):]
	points = points[:sort.Search(len(points), func(n int) bool { return points[n].End > to })]
	if len(points) == 0 {
		return false
	}
	s.Series = &Series{s.Series.Metric, points, s.Series.IsEstimate}
	s.Start, s.End = time.Unix(0, points[0].Start).UTC(), time.Unix(0, points[len(points)-1].End).UTC()
	return true
}
