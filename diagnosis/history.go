package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/incident"
	"github.com/hindspan/hindspan/internal/diagnosis/series"
	"github.com/hindspan/hindspan/internal/diagnosis/story"
)

// Chart is one metric of Prometheus' history that a finding rests on, for each instance that has it.
type Chart struct {
	Title   string `json:"title"`
	Cluster string `json:"cluster,omitempty"`
	// Unit is seconds, bytes, share, per-second or number.
	Unit  string `json:"unit"`
	Lines []Line `json:"lines"`
}

// Line is one instance's part of a chart. Each point is its start and its end in milliseconds since 1970, and its level.
type Line struct {
	Instance string       `json:"instance"`
	Points   [][3]float64 `json:"points"`
}

// A screen has room for a few charts, and a chart for a few lines of so many points.
const mostCharts, mostLines, mostPoints = 4, 7, 1500

func (in input) charts() []Chart {
	var charts []Chart
	add := func(f *story.Finding, shown *series.Line) {
		c := in.Clusters[slices.IndexFunc(in.Clusters, func(c *incident.Judged) bool { return c.Name == f.Worst.Cluster })]
		chart := Chart{Title: shown.Title(c.Members.NameOf(shown.Name)), Cluster: c.Name, Unit: string(shown.Unit)}
		if len(charts) == mostCharts || slices.ContainsFunc(charts, func(other Chart) bool { return other.Title == chart.Title && other.Cluster == c.Name }) {
			return
		}
		for _, l := range c.Series.Of(shown.Metric) {
			if l == shown || l.Service == shown.Service && l.Name == shown.Name && len(chart.Lines) < mostLines {
				chart.Lines = append(chart.Lines, Line{l.Who(), thin(l)})
			}
		}
		charts = append(charts, chart)
	}
	// Each finding has its first chart before any has its second.
	for n := range mostCharts {
		for _, f := range in.Findings {
			if n < len(f.Charts) {
				add(f, f.Charts[n])
			}
		}
	}
	return charts
}

// thin keeps the worst of each few points, so that a spike is never lost.
func thin(l *series.Line) (points [][3]float64) {
	for some := range slices.Chunk(l.Points, len(l.Points)/mostPoints+1) {
		worst := series.Level(some[0])
		for _, p := range some {
			if worst = max(worst, series.Level(p)); l.Metric == evidence.MetricHasLeader || l.Metric == catalog.Up {
				worst = some.Level()
			}
		}
		first, last := some[0], some[len(some)-1]
		points = append(points, [3]float64{float64(min(first.Start, first.End-l.Step) / fact.Millisecond), float64(last.End / fact.Millisecond), worst})
	}
	return points
}

// witnesses lists the metrics whose calm vouches for a control plane, and for what.
var witnesses = []struct {
	metric evidence.Metric
	shows  Shows
}{{catalog.RequestTime, ShowsLatency}, {catalog.StorageTime, ShowsLatency}, {evidence.MetricSyncTime, ShowsSyncs}}

// addHistoryCoverage gives each process one row.
func (r *Report) addHistoryCoverage(c *incident.Judged) {
	for _, w := range witnesses {
		for _, l := range c.Series.Of(w.metric) {
			covered := l.Covered()
			row := Coverage{c.Name, l.Service, l.Instance, false, w.shows, period.At(covered[0].Start), period.At(l.End()), time.Duration(covered.Total()), time.Duration(l.Step)}
			isIt := func(other Coverage) bool {
				return other.Cluster == c.Name && other.Instance == l.Instance && other.Shows == w.shows
			}
			if !slices.ContainsFunc(r.Coverage, isIt) {
				r.Coverage = append(r.Coverage, row)
			}
		}
	}
}

// unseen returns how much of a cluster's history no witness covers.
func unseen(c *incident.Judged) int64 {
	var covered []period.Period
	for _, w := range witnesses {
		for _, l := range c.Series.Of(w.metric) {
			for _, p := range l.Covered() {
				covered = append(covered, l.Widen(p))
			}
		}
	}
	return c.Series.Last - c.Series.First - period.Union(covered).Overlap(c.Series.First, c.Series.Last)
}

// isSeenByHistory reports a cluster whose history would have shown slowness for nearly all of its time.
func isSeenByHistory(c *incident.Judged) bool {
	whole := c.Series.Last - c.Series.First
	return whole > 0 && fact.AtLeast(whole-unseen(c), fact.NearlyAll, whole)
}

// describeHistory states the history's resolution, and what it lacks. It is empty if there is none.
func describeHistory(c *incident.Judged) string {
	if len(c.Series.All) == 0 {
		return ""
	}
	var step int64
	for _, w := range witnesses {
		for _, l := range c.Series.Of(w.metric) {
			step = max(step, l.Step)
		}
	}
	text := fmt.Sprintf("Prometheus' history runs from %s. Its figures are means over scrapes %s apart, which can hide briefer trouble.",
		words.Period(period.At(c.Series.First), period.At(c.Series.Last)), words.Duration(cmp.Or(step, c.Series.All[0].Step)))
	var lacking []string
	lacks := func(what string, metrics ...evidence.Metric) {
		if !slices.ContainsFunc(metrics, func(m evidence.Metric) bool { return len(c.Series.Of(m)) > 0 }) {
			lacking = append(lacking, what)
		}
	}
	lacks("etcd's disk", evidence.MetricSyncTime, evidence.MetricSQLTime)
	lacks("the API server's latency", catalog.RequestTime, catalog.StorageTime)
	lacks("the hosts", catalog.Steal, catalog.DiskWriteTime, catalog.CPUPressure)
	if len(lacking) > 0 {
		text += " It says nothing of " + strings.Replace(words.List(lacking), " and ", " or ", 1) + "."
	}
	if gap := unseen(c); gap > 0 && step > 0 {
		text += " It has no scrapes for " + words.Duration(gap) + " of that time."
	}
	return text
}
