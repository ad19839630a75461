// Package clock turns the times in logs into UTC. It finds zones and years
// from evidence in a stream, then offsets between logs from matching records.
//
// klog prints neither a year nor a zone. A Wall follows one writer's clock and gathers what its lines and their
// wrappers show of both. The records that share one offset from UTC form a Lane. Records keep their printed time
// and point to their lane, so a zone that is learnt later corrects all of them at once. Last, Estimate lets long
// waits that two logs both show vote on the offset between those logs.
package clock

import (
	"time"

	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// Evidence is how well a zone is known.
type Evidence uint8

// The degrees of evidence.
const (
	Assumed Evidence = iota // none: UTC
	Beside                  // another program's zoned lines in the same stream
	Shown                   // the same program's lines, or a wrapper's clock
)

// A wrapper's clock may be this late, or this early, for the line that it wraps.
const wrapperLate, wrapperEarly = 2 * stamp.Minute, 30 * stamp.Second

// leastChange is a little under the smallest change of the clocks, which is half an hour. Lines are never that far out of order.
const leastChange = 25 * stamp.Minute

// maxStretches bounds the state kept for a log whose clock keeps jumping.
const maxStretches = 4096

// Stretch is a part of a log over which a wall clock keeps one offset from UTC.
type Stretch struct {
	wall     *Wall
	Offset   int64
	Evidence Evidence
	// Yearless is set when the times in the stretch came before any date.
	Yearless bool
	// Doubtful is set when the zone is borrowed across a change of the clocks that may lie on either side.
	Doubtful bool
	change   int64 // from the previous stretch's offset, as far as the jump between them shows
	near     int64 // a date close to a Yearless stretch, once one is known
}

// UTC converts a time in the stretch.
func (s *Stretch) UTC(t int64) int64 {
	if s.Yearless {
		t = stamp.InYearNear(t, s.near)
		if s.wall.location != nil {
			return s.wall.inLocation(t, 0)
		}
	}
	return t - s.Offset
}

// Dated reports whether the year of the stretch is known.
func (s *Stretch) Dated() bool { return !s.Yearless || s.near != 0 }

// Guessed reports whether nothing firm is known about the zone.
func (s *Stretch) Guessed() bool { return s.Evidence < Shown && s.wall.location == nil }

// IsGiven reports whether the caller has named the zone.
func (s *Stretch) IsGiven() bool { return s.wall.location != nil }

// Wall follows the wall clock of one writer through its log.
type Wall struct {
	location  *time.Location
	stretches []*Stretch
	// last is the previous wall time, lastUTC the previous one resolved through location.
	last, lastUTC int64
	// date is the latest time with a year; day and shift cache the year that it gives.
	date, day, shift int64
}

// NewWall returns a Wall. A location, if not nil, overrides all evidence.
func NewWall(location *time.Location) *Wall { return &Wall{location: location} }

func (w *Wall) current() *Stretch {
	if len(w.stretches) == 0 {
		w.stretches = append(w.stretches, &Stretch{wall: w})
	}
	return w.stretches[len(w.stretches)-1]
}

// begin starts a stretch, which keeps the zone so far until it has evidence of its own.
func (w *Wall) begin(yearless bool) *Stretch {
	previous := w.current()
	if len(w.stretches) >= maxStretches && previous.Yearless == yearless {
		return previous
	}
	next := &Stretch{wall: w, Offset: previous.Offset, Yearless: yearless}
	w.stretches = append(w.stretches, next)
	return next
}

// Observe takes note of a line whose time is true.
func (w *Wall) Observe(t stamp.Time, evidence Evidence) {
	w.SetDate(t.Nanos)
	if t.Form == stamp.Zoned {
		w.learn(int64(t.Offset)*stamp.Second, evidence)
	}
}

// SetDate supplies a time near the lines that follow, for those that have no year.
func (w *Wall) SetDate(t int64) {
	if w.date == 0 {
		for _, s := range w.stretches {
			s.near = t
		}
	}
	if stamp.Abs(t-w.date) > 30*stamp.Day {
		w.day = 0
	}
	w.date = t
}

func (w *Wall) learn(offset int64, evidence Evidence) {
	s := w.current()
	if evidence == s.Evidence && offset != s.Offset {
		s = w.begin(s.Yearless)
	}
	if evidence >= s.Evidence {
		s.Offset, s.Evidence = offset, evidence
	}
}

// Place resolves a line's time as far as is possible now. It returns UTC and
// nil, or a time that the stretch can convert once the whole log has been read.
func (w *Wall) Place(t, wrapper stamp.Time) (int64, *Stretch) {
	if t.Absolute() {
		return t.Nanos, nil
	}
	if t.Form == stamp.Local {
		w.SetDate(t.Nanos)
	} else if wrapper.Form >= stamp.Local {
		w.SetDate(wrapper.Nanos)
	}
	wall, yearless := t.Nanos, w.date == 0
	if t.Form == stamp.Yearless && !yearless {
		if day := wall / stamp.Day; day != w.day {
			w.day, w.shift = day, stamp.InYearNear(wall, w.date)-wall
		}
		wall += w.shift
		w.date = wall
	}
	if w.location != nil && !yearless {
		w.lastUTC = w.inLocation(wall, w.lastUTC)
		return w.lastUTC, nil
	}
	s := w.follow(wall, yearless)
	if wrapper.Absolute() {
		if offset, ok := stamp.ZoneBetween(wall, wrapper.Nanos, wrapperLate); ok && wall-offset-wrapper.Nanos <= wrapperEarly && isRealZone(offset) {
			w.learn(offset, Shown)
			return wall - offset, nil
		}
	}
	return wall, s
}

// follow starts a new stretch wherever the clock may have been changed.
func (w *Wall) follow(wall int64, yearless bool) *Stretch {
	previous, jump := w.current(), wall-w.last
	isFirst := w.last == 0
	w.last = wall
	if isFirst {
		previous.Yearless = yearless
		return previous
	}
	mayHaveChanged := jump < -leastChange || jump >= stamp.Hour && inSeasonOfChange(wall)
	if !mayHaveChanged && previous.Yearless == yearless {
		return previous
	}
	next := w.begin(yearless)
	if next != previous && !yearless && isEndOfSummer(wall, jump) {
		next.change = -stamp.Hour
		if previous.Offset != 0 || previous.Evidence != Assumed {
			next.Offset += next.change
		}
	}
	return next
}

// isEndOfSummer reports a jump that fits the clocks going back, which they do by an hour, early on a Sunday.
func isEndOfSummer(wall, jump int64) bool {
	at := time.Unix(0, wall).UTC()
	wentBack := -stamp.Hour <= jump && jump < 0
	earlyOnSunday := at.Weekday() == time.Sunday && at.Hour() < 4
	return wentBack && earlyOnSunday && inSeasonOfChange(wall)
}

// MayHaveBeenPutBack reports whether the end of summer time could explain two wall times in a row. They need no year.
func MayHaveBeenPutBack(before, after int64) bool {
	return before-after <= stamp.Hour && before-after > leastChange && time.Unix(0, after).UTC().Hour() < 4 && inSeasonOfChange(after)
}

func inSeasonOfChange(wall int64) bool {
	switch time.Unix(0, wall).UTC().Month() {
	case time.March, time.April, time.September, time.October, time.November:
		return true
	}
	return false
}

// isRealZone keeps a shipper's delay of a quarter or half of an hour from passing for a zone.
func isRealZone(offset int64) bool {
	switch offset / stamp.Minute {
	case -570, -210, -150, 210, 270, 330, 345, 390, 525, 570, 630, 765, 825:
		return true
	}
	return offset%stamp.Hour == 0
}

// inLocation converts a wall time. In the hour that autumn repeats it takes the
// first reading, unless the log has already passed that.
func (w *Wall) inLocation(wall, previous int64) int64 {
	offsetAt := func(t int64) int64 {
		_, seconds := time.Unix(0, t).In(w.location).Zone()
		return int64(seconds) * stamp.Second
	}
	before, after := offsetAt(wall-stamp.Day), offsetAt(wall+stamp.Day)
	early, late := wall-before, wall-after
	if before == after || offsetAt(late) != after {
		return early
	}
	const outOfOrder = 5 * stamp.Minute
	passedFirstReading := early < previous-outOfOrder && late > previous-outOfOrder
	if offsetAt(early) != before || passedFirstReading {
		return late
	}
	return early
}

// ShareDatesAndZones runs once all logs have been read. A log with no year takes
// that of the cluster's other logs, and a stretch with no zone that of its neighbours.
// If no log has a year, notAfter gives it unless it is 0. The lanes for which it did are returned.
func ShareDatesAndZones(lanes []*Lane, notAfter int64) (assumed []*Lane) {
	latest := map[string]int64{}
	for _, lane := range lanes {
		hasOwnYear := lane.Stretch == nil || !lane.Stretch.Yearless
		if periods := lane.Periods(); len(periods) > 0 && hasOwnYear {
			latest[lane.Origin.Cluster] = max(latest[lane.Origin.Cluster], periods[len(periods)-1].End)
		}
	}
	done := map[*Wall]bool{}
	for _, lane := range lanes {
		if lane.Stretch == nil || done[lane.Stretch.wall] {
			continue
		}
		w := lane.Stretch.wall
		done[w] = true
		switch date := latest[lane.Origin.Cluster]; {
		case w.HasDate():
		case date != 0:
			w.SetDate(date)
		case notAfter != 0:
			w.SetDate(stamp.InYearBefore(w.last, notAfter))
			assumed = append(assumed, lane)
		}
		w.shareZones()
	}
	return assumed
}

// shareZones lets the stretches that have no evidence borrow from their neighbours.
func (w *Wall) shareZones() {
	last := -1 // the latest stretch with evidence
	for i, s := range w.stretches {
		if s.Evidence == Assumed {
			continue
		}
		if last < 0 {
			for j := i - 1; j >= 0; j-- {
				w.stretches[j].Offset, w.stretches[j].Evidence = w.stretches[j+1].Offset-w.stretches[j+1].change, Beside
			}
		} else {
			w.carry(last, i)
			for _, each := range w.stretches[last+1 : i] {
				each.Doubtful = w.stretches[i-1].Offset+s.change != s.Offset
			}
		}
		last = i
	}
	if last >= 0 {
		w.carry(last, len(w.stretches))
	}
}

// carry passes the zone of one stretch on to those after it, up to another.
func (w *Wall) carry(from, to int) {
	for i := from + 1; i < to; i++ {
		s := w.stretches[i]
		s.Offset, s.Evidence = w.stretches[i-1].Offset+s.change, Beside
	}
}

// HasDate reports whether the year is known.
func (w *Wall) HasDate() bool { return w.date != 0 }

// Start converts the wall time at which something began, given about when it
// ended. The clocks may have changed in between.
func (w *Wall) Start(wall, end, duration int64) int64 { return w.inLocation(wall, end-duration) }
