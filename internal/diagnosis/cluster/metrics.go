package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// Reading is one metric of one process. It has no date: it shows only that something happened since the process began.
type Reading struct {
	evidence.Reading
	process
	Subject string
	File    string
	Line    int
	// isDifference is set if an earlier dump has been subtracted.
	isDifference bool
}

// process tells the readings of one process from another's.
type process struct {
	Service, Instance, MemberID string
	Started                     int64
	// dump is the file, if the start is not known. Nothing then shows two dumps to be of one process.
	dump string
}

// Metrics holds the readings of a cluster's dumps.
type Metrics struct {
	byMetric map[evidence.Metric]Readings
	bySeries map[seriesKey]*Reading
	// merged remembers the answers of Of, by the metrics' names, since every episode asks for the same few.
	merged map[string]Readings
}

type seriesKey struct {
	process
	metric  evidence.Metric
	subject string
}

// Readings has those with most slow time first.
type Readings []*Reading

// newMetrics keeps, of several readings of one metric in one process, the difference between the last and the first.
func newMetrics(signals []evidence.Signal) Metrics {
	var order []seriesKey
	dumps := map[seriesKey][]Reading{}
	for _, s := range signals {
		p := process{Service: s.Source.Service, Instance: s.Source.Instance, MemberID: s.Source.MemberID, Started: s.Start.UnixNano()}
		if p.Started <= 0 {
			p.Started, p.dump = 0, s.File
		}
		key := seriesKey{p, s.Reading.Metric, s.Subject.Name}
		if dumps[key] == nil {
			order = append(order, key)
		}
		dumps[key] = append(dumps[key], Reading{Reading: s.Reading, process: p, Subject: s.Subject.Name, File: s.File, Line: s.Line})
	}
	m := Metrics{byMetric: map[evidence.Metric]Readings{}, bySeries: map[seriesKey]*Reading{}, merged: map[string]Readings{}}
	for _, key := range order {
		m.bySeries[key] = difference(dumps[key])
		m.byMetric[key.metric] = append(m.byMetric[key.metric], m.bySeries[key])
	}
	for _, readings := range m.byMetric {
		readings.sort()
	}
	return m
}

func (rs Readings) sort() {
	slices.SortStableFunc(rs, func(a, b *Reading) int {
		return cmp.Or(cmp.Compare(b.SlowTime, a.SlowTime), cmp.Compare(a.File, b.File))
	})
}

// difference goes by the count, since it only grows. Of a gauge it returns the worst.
func difference(readings []Reading) *Reading {
	byCount := func(a, b Reading) int { return cmp.Compare(a.Count, b.Count) }
	first, last := slices.MinFunc(readings, byCount), slices.MaxFunc(readings, byCount)
	if first.Metric == evidence.MetricHasLeader {
		return &first
	}
	if catalog.RowOfMetric(last.Metric).Form != catalog.Gauge && last.Count > first.Count {
		last.Count, last.Slow, last.SlowTime = last.Count-first.Count, last.Slow-first.Slow, max(last.SlowTime-first.SlowTime, 0)
		last.Total, last.isDifference = last.Total-first.Total, true
	}
	return &last
}

func (m Metrics) drop(metric evidence.Metric) {
	delete(m.byMetric, metric)
	clear(m.merged)
}

// Has reports whether there is a dump of a service's.
func (m Metrics) Has(service string) bool {
	for _, readings := range m.byMetric {
		if readings[0].Service == service && readings[0].Metric != evidence.MetricRunning {
			return true
		}
	}
	return false
}

// Of returns the readings of some metrics.
func (m Metrics) Of(names ...evidence.Metric) Readings {
	if len(names) == 1 {
		return m.byMetric[names[0]]
	}
	if len(m.byMetric) == 0 {
		return nil
	}
	key := fmt.Sprint(names)
	found, isKnown := m.merged[key]
	if !isKnown {
		for _, name := range names {
			found = append(found, m.byMetric[name]...)
		}
		found.sort()
		m.merged[key] = found
	}
	return found
}

// Histograms returns the readings of all histograms.
func (m Metrics) Histograms() Readings {
	return m.Of(slices.Sorted(maps.Keys(m.byMetric))...).Where(func(r *Reading) bool { return r.Bound > 0 })
}

// Beside returns another gauge of the process that a reading is from, or 0.
func (m Metrics) Beside(known *Reading, name evidence.Metric, subject string) int64 {
	if r := m.bySeries[seriesKey{known.process, name, subject}]; r != nil {
		return r.Count
	}
	return 0
}

// Where returns the readings that pass a test.
func (rs Readings) Where(test func(*Reading) bool) (found Readings) {
	for _, r := range rs {
		if test(r) {
			found = append(found, r)
		}
	}
	return found
}

// mostWeighed is more readings of a kind than the processes of one control plane give at one time.
// It keeps a folder with the dumps of thousands from being gone through again for each incident.
const mostWeighed = 100

// RunningAt returns the slowest readings of the processes that had begun by a time.
func (rs Readings) RunningAt(t int64) (found Readings) {
	for _, r := range rs {
		if len(found) == mostWeighed {
			break
		}
		if r.Started <= t {
			found = append(found, r)
		}
	}
	return found
}

// Mean is that of a histogram's observations.
func (r *Reading) Mean() int64 { return int64(r.Total) / max(r.Count, 1) }

// SlowFor returns the readings whose slow observations can add up to a length.
func (rs Readings) SlowFor(length int64) Readings {
	return rs.Where(func(r *Reading) bool { return r.Slow > 0 && int64(r.SlowTime) >= length })
}

// Cite words a histogram's reading.
func (c *Cluster) Cite(r *Reading) fact.Citation {
	text := string(r.Metric)
	if r.Metric == catalog.StorageTime {
		text = r.Metric.Name()
	}
	if r.MemberID != "" {
		text += " of " + c.Members.NameOf(r.MemberID)
	}
	if r.Subject != "" {
		text += " for " + c.Members.NameOf(r.Subject)
	}
	when := "since its process began"
	switch {
	case r.isDifference:
		when = "between its dumps"
	case r.Started > 0:
		when += " at " + period.At(r.Started).Format(time.DateTime)
	}
	text = fmt.Sprintf("%s shows that %s of %s took over %s %s", text, words.Number(r.Slow), words.Number(r.Count), words.Duration(r.Bound), when)
	return fact.Citation{Text: text, File: r.File, Line: r.Line}
}

// MemberOf names the etcd member that a reading is from.
func (c *Cluster) MemberOf(r *Reading) string {
	return cmp.Or(c.Members.NameOf(r.MemberID), r.Instance, attr.Etcd)
}

// NearlyFull is the share of its quota from which a database counts as full. etcd refuses a write that would cross the quota.
const NearlyFull = 0.95

// IsAtQuota reports a reading of a database's size that leaves no room for writes.
func (m Metrics) IsAtQuota(size *Reading) bool {
	quota := m.Beside(size, evidence.MetricQuotaBytes, "")
	return quota > 0 && fact.AtLeast(size.Count, NearlyFull, quota)
}

// Alarms words the gauges and conditions that show the cluster to be broken at the moment when they were saved.
func (c *Cluster) Alarms() (alarms []fact.Citation) {
	// mostUnapplied is the backlog from which etcd refuses writes.
	const mostUnapplied = 5000
	m := c.Metrics
	gauges := m.Of(evidence.MetricHasLeader, evidence.MetricAlarms, evidence.MetricProposalsApplied,
		evidence.MetricAPIServiceDown, evidence.MetricDatabaseBytes)
	for _, r := range gauges {
		var text string
		switch member := c.MemberOf(r); {
		case r.Metric == evidence.MetricHasLeader && r.Count == 0:
			text = member + " had no leader"
		case r.Metric == evidence.MetricAlarms && r.Count > 0 && r.Subject != "NOSPACE": // whose gauge stays up after the fix
			text = member + " had raised the alarm " + r.Subject
		case r.Metric == evidence.MetricProposalsApplied && m.Beside(r, evidence.MetricProposalsCommitted, "")-r.Count > mostUnapplied:
			text = member + " was so far behind in applying writes that it refused new ones"
		case r.Metric == evidence.MetricAPIServiceDown && r.Count > 0:
			text = "the aggregated API " + r.Subject + " was down"
		case r.Metric == evidence.MetricDatabaseBytes && m.IsAtQuota(r):
			text = fmt.Sprintf("the database of %s held %s", member, words.Fullness(r.Count, m.Beside(r, evidence.MetricQuotaBytes, "")))
		default:
			continue
		}
		alarms = append(alarms, fact.Citation{Text: text, File: r.File, Line: r.Line})
	}
	for _, name := range slices.Sorted(maps.Keys(c.History.Operators)) {
		if f := c.History.Operators[name]; f.Amount > 0 {
			alarms = append(alarms, f.Cite("the operator of "+name+" said "+f.Message))
		}
	}
	return alarms
}
