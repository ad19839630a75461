package clock

import (
	"cmp"
	"slices"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

const (
	// longestSilence is the longest that a running control plane goes without a
	// line. Kubernetes has etcd compact, and log it, every five minutes.
	longestSilence = 11 * stamp.Minute
	maxPeriods     = 4096
)

// Period is a span of time.
type Period struct{ Start, End int64 }

// Lane is the records of one origin that share one offset from UTC.
type Lane struct {
	Index  int
	Origin *record.Origin
	// Stretch is nil when the times are UTC already.
	Stretch *Stretch
	// Audit is set for the lane of an audit log.
	Audit bool
	// Moved is the correction that Estimate found.
	Moved int64
	// Records counts the records in the lane that describe slow work, Traces those that are traces.
	Records, Traces int

	periods []Period
	broken  bool
	anchors []Anchor
	// shortest is the duration below which an anchor would be pruned anyway.
	shortest int64
}

// UTC converts a time in the lane.
func (l *Lane) UTC(t int64) int64 {
	if l.Stretch != nil {
		t = l.Stretch.UTC(t)
	}
	return t + l.Moved
}

// Dated reports whether the lane's times have a year.
func (l *Lane) Dated() bool { return l.Stretch == nil || l.Stretch.Dated() }

// Cover notes that the log has lines from first to last.
func (l *Lane) Cover(first, last int64) {
	if n := len(l.periods); n > 0 && !l.broken {
		if p := &l.periods[n-1]; first <= p.End+longestSilence && last >= p.Start-longestSilence {
			p.Start, p.End = min(p.Start, first), max(p.End, last)
			return
		}
	}
	if len(l.periods) == maxPeriods {
		// Claiming less than the log covers is safe, so the oldest half goes.
		l.periods = slices.Delete(l.periods, 0, maxPeriods/2)
	}
	l.periods, l.broken = append(l.periods, Period{first, last}), false
}

// Break notes a restart: the time before the next line is not covered.
func (l *Lane) Break() { l.broken = true }

// Periods returns what the lane covers, in UTC.
func (l *Lane) Periods() []Period {
	if !l.Dated() {
		return nil
	}
	periods := make([]Period, len(l.periods))
	for i, p := range l.periods {
		periods[i] = Period{l.UTC(p.Start), l.UTC(p.End)}
	}
	return periods
}

// Union sorts periods and merges those that overlap or lie within gap of each other.
func Union(periods []Period, gap int64) []Period {
	slices.SortFunc(periods, func(a, b Period) int { return cmp.Compare(a.Start, b.Start) })
	merged := periods[:0]
	for _, p := range periods {
		if n := len(merged); n > 0 && p.Start <= merged[n-1].End+gap {
			merged[n-1].End = max(merged[n-1].End, p.End)
		} else {
			merged = append(merged, p)
		}
	}
	return merged
}
