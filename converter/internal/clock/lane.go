package clock

import (
	"slices"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/period"
)

const (
	// longestSilence is the longest that a running control plane goes without a
	// line. Kubernetes has etcd compact, and log it, every five minutes.
	longestSilence = 11 * stamp.Minute
	maxPeriods     = 4096
	// BeforeStartLine is how long a program may log before the line that we take for its start.
	BeforeStartLine = stamp.Second
)

// Lane is the records of one origin that share one offset from UTC.
type Lane struct {
	// Index is for the caller to number lanes by.
	Index  int
	Origin *record.Origin
	// Stretch is nil when the times are UTC already.
	Stretch *Stretch
	// Moved is the correction that Estimate found. Confirmed is set if matches have confirmed the zone.
	Moved     int64
	Confirmed bool
	// Records counts the records in the lane that describe slow work, Traces those that are traces, and Requests those that are no stalls.
	Records, Traces, Requests int

	periods []period.Period
	// open is set while the last period may still grow; firstLine is where it began.
	open      bool
	firstLine int
	// lastPause is the latest stretch of the open period in which no line is known.
	lastPause period.Period
	anchors   []Anchor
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

// Continues reports whether lines from first to last are close enough to the open period to extend it.
func (l *Lane) Continues(first, last int64) bool {
	if !l.open {
		return false
	}
	p := l.periods[len(l.periods)-1]
	return first <= p.End+longestSilence && last >= p.Start-longestSilence
}

// Cover extends the open period to lines from first to last, or opens one at the given line.
func (l *Lane) Cover(first, last int64, line int) {
	if l.open {
		p := &l.periods[len(l.periods)-1]
		p.Start = min(p.Start, first)
		l.reach(first)
		l.reach(last)
		return
	}
	if len(l.periods) == maxPeriods {
		l.periods = slices.Delete(l.periods, 0, maxPeriods/2) // they have left as signals, and only the summary misses them
	}
	l.periods = append(l.periods, period.Period{Start: first, End: first})
	l.open, l.firstLine, l.lastPause = true, line, period.Period{}
	l.reach(last)
}

// reach extends the open period to a line's time.
func (l *Lane) reach(at int64) {
	p := &l.periods[len(l.periods)-1]
	if at-p.End > BeforeStartLine {
		l.lastPause = period.Period{Start: p.End, End: at}
	}
	p.End = max(p.End, at)
}

// DropStartUp takes back the lines that a new process wrote before its start line.
// They would else cover the time for which the old one hung, or was gone.
func (l *Lane) DropStartUp(started int64) {
	if l.open && l.lastPause != (period.Period{}) && stamp.Abs(started-l.lastPause.End) <= BeforeStartLine {
		l.periods[len(l.periods)-1].End = l.lastPause.Start
	}
}

// EndPeriod closes the open period and returns it, on the lane's own clock.
func (l *Lane) EndPeriod() (ended period.Period, firstLine int, wasOpen bool) {
	if !l.open {
		return period.Period{}, 0, false
	}
	l.open = false
	return l.periods[len(l.periods)-1], l.firstLine, true
}

// Periods returns what the lane covers, in UTC.
func (l *Lane) Periods() []period.Period {
	if !l.Dated() {
		return nil
	}
	periods := make([]period.Period, len(l.periods))
	for i, p := range l.periods {
		periods[i] = period.Period{Start: l.UTC(p.Start), End: l.UTC(p.End)}
	}
	return periods
}
