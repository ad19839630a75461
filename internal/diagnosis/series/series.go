// Package series answers questions about Prometheus' history: how a metric stood during a period, against the time before and the other instances.
package series

import (
	"cmp"
	"slices"
	"sort"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// History holds the series of one cluster. The zero value has none.
type History struct {
	All      []*Line
	byMetric map[evidence.Metric][]*Line
	// First and Last bound the scrapes, or are 0.
	First, Last int64
}

// Line is one metric of one process.
type Line struct {
	*catalog.MetricRow
	Service, Instance, Name string
	File                    string
	FileLine                int
	Points                  Points
	IsEstimate              bool
	// Step is the usual time between its scrapes.
	Step int64
}

// Points is in order of time.
type Points []evidence.Point

// New takes signals of the kind [evidence.Charted]. Where two have the same process, as from
// two replicas of Prometheus, the fuller one counts, and the other only fills its gaps.
func New(signals []evidence.Signal) History {
	type key struct {
		metric                     evidence.Metric
		service, instance, subject string
	}
	h, byKey := History{byMetric: map[evidence.Metric][]*Line{}}, map[key]*Line{}
	fullestFirst := func(a, b evidence.Signal) int { return len(b.Series.Points) - len(a.Series.Points) }
	for _, s := range slices.SortedStableFunc(slices.Values(signals), fullestFirst) {
		k := key{s.Series.Metric, s.Source.Service, s.Source.Instance, s.Subject.Name}
		h.First, h.Last = min(cmp.Or(h.First, s.Start.UnixNano()), s.Start.UnixNano()), max(h.Last, s.End.UnixNano())
		if l := byKey[k]; l != nil {
			l.fill(s.Series.Points)
			continue
		}
		byKey[k] = &Line{catalog.RowOfMetric(k.metric), k.service, k.instance, k.subject, s.File, s.Line, s.Series.Points, s.Series.IsEstimate, stepOf(s.Series.Points)}
		h.All = append(h.All, byKey[k])
	}
	slices.SortFunc(h.All, func(a, b *Line) int {
		return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.Instance, b.Instance), cmp.Compare(a.Metric, b.Metric), cmp.Compare(a.Name, b.Name))
	})
	for _, l := range h.All {
		h.byMetric[l.Metric] = append(h.byMetric[l.Metric], l)
	}
	return h
}

func stepOf(points Points) int64 {
	var steps []int64
	for n, p := range points {
		if p.Start == p.End && n > 0 {
			p.Start = points[n-1].End
		}
		steps = append(steps, p.End-p.Start)
	}
	slices.Sort(steps)
	return steps[len(steps)/2]
}

func (l *Line) fill(others Points) {
	missing := slices.DeleteFunc(slices.Clone(others), func(p evidence.Point) bool {
		if p.Start == p.End {
			return len(l.During(period.Period{Start: p.Start - l.Step*3/4, End: p.End + l.Step*3/4})) > 0
		}
		return len(l.During(period.Period{Start: p.Start + 1, End: p.End - 1})) > 0
	})
	if len(missing) > 0 {
		l.Points = slices.SortedFunc(slices.Values(append(missing, l.Points...)), func(a, b evidence.Point) int { return cmp.Compare(a.End, b.End) })
	}
}

// Of returns the lines of a metric.
func (h *History) Of(metric evidence.Metric) []*Line { return h.byMetric[metric] }

// Beside returns another metric of a line's process, or nil.
func (h *History) Beside(l *Line, metric evidence.Metric) *Line {
	for _, other := range h.Of(metric) {
		if other.Service == l.Service && other.Instance == l.Instance {
			return other
		}
	}
	return nil
}

// Covering returns the lines of a metric that have scrapes for most of a period.
func (h *History) Covering(metric evidence.Metric, p period.Period) []*Line {
	return slices.DeleteFunc(slices.Clone(h.Of(metric)), func(l *Line) bool {
		during := l.During(l.Widen(p))
		return len(during) == 0 || !fact.AtLeast(int64(len(during)+1)*l.Step, fact.Most, p.End-p.Start)
	})
}

// During returns the points that touch a period. l may be nil.
func (l *Line) During(p period.Period) Points {
	if l == nil {
		return nil
	}
	later := l.Points[sort.Search(len(l.Points), func(n int) bool { return l.Points[n].End >= p.Start }):]
	return later[:sort.Search(len(later), func(n int) bool { return later[n].Start > p.End })]
}

// Widen adds a scrape at each end of a period.
func (l *Line) Widen(p period.Period) period.Period {
	return period.Period{Start: p.Start - l.Step, End: p.End + l.Step}
}

// End is the time of the last scrape.
func (l *Line) End() int64 { return l.Points[len(l.Points)-1].End }

// Covered returns the times for which it has scrapes. A single one may be missing.
func (l *Line) Covered() (covered period.List) {
	for n, p := range l.Points {
		if n > 0 && p.Start-l.Points[n-1].End <= 2*l.Step+l.Step/2 {
			p.Start = l.Points[n-1].End
		}
		covered = covered.Add(period.Period{Start: p.Start, End: p.End})
	}
	return covered
}

// Level is the mean of some points, in the unit of their metric. It is 0 for none.
func (ps Points) Level() float64 {
	var total, weight float64
	for _, p := range ps {
		total, weight = total+p.Value, weight+cmp.Or(p.Count, float64(p.End-p.Start)/float64(fact.Second), 1)
	}
	return total / cmp.Or(weight, 1)
}

// Level is that of one point.
func Level(p evidence.Point) float64 { return Points{p}.Level() }

// Events counts the observations of a histogram, or else adds up the values.
func (ps Points) Events() (count float64) {
	for _, p := range ps {
		count += cmp.Or(p.Count, p.Value)
	}
	return count
}

// Median is the middle one of some points' levels, which a brief spike does not move. It is 0 for none.
func (ps Points) Median() float64 { return ps.quantile(0.5) }

// Calm is the level that a quarter of some points are under, which earlier trouble does not move. It is 0 for none.
func (ps Points) Calm() float64 { return ps.quantile(0.25) }

func (ps Points) quantile(share float64) float64 {
	levels := make([]float64, len(ps), len(ps)+1)
	for n, p := range ps {
		levels[n] = Level(p)
	}
	slices.Sort(levels)
	return append(levels, 0)[int(share*float64(max(len(levels)-1, 0)))]
}

// Before returns the points of the quarter of an hour before a time. l may be nil.
func (l *Line) Before(t int64) Points {
	points := l.During(period.Period{Start: t - 15*fact.Minute, End: t})
	for len(points) > 0 && (points[len(points)-1].End > t || points[len(points)-1].Start == t) {
		points = points[:len(points)-1]
	}
	return points
}

// Rise is a time for which one line was out of its bounds.
type Rise struct {
	*Line
	period.Period
	// Shown holds the points that were.
	Shown Points
}

// Rises finds the runs of points that pass a test. One scrape in between that does not is no end.
func (l *Line) Rises(test func(evidence.Point) bool) (rises []Rise) {
	for _, p := range l.Points {
		if !test(p) {
			continue
		}
		if len(rises) == 0 || p.End-rises[len(rises)-1].Period.End > 2*max(l.Step, p.End-p.Start)+l.Step/2 {
			rises = append(rises, Rise{Line: l, Period: period.Period{Start: p.Start}})
		}
		last := &rises[len(rises)-1]
		last.Period.End, last.Shown = p.End, append(last.Shown, p)
	}
	return rises
}

// Restarts returns, for each restart of a line's process, the time from the last scrape before it to the first after it.
func (h *History) Restarts(l *Line) (restarts period.List) {
	starts := h.Beside(l, catalog.StartTime)
	if starts == nil {
		return nil
	}
	for n, p := range starts.Points {
		started := int64(p.Value * float64(fact.Second))
		// The time of a start is worked out from that of the boot, and so moves a little with the clock.
		if n > 0 && started > starts.Points[n-1].End-fact.Second {
			restarts = restarts.Add(period.Period{Start: starts.Points[n-1].End, End: p.End})
		} else if n == 0 {
			restarts = restarts.Add(period.Period{Start: started, End: started})
		}
	}
	return restarts
}
