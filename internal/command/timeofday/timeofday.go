// Package timeofday finds the day that someone means by a time such as 22:58.
//
// People give a time as they saw it on a dashboard, without a date. The day is chosen from the time that the logs
// cover.
package timeofday

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hindspan/hindspan/converter"
)

// clearLead is how much nearer to the input a day's time must be than any other day's.
const clearLead = time.Hour

// Time is a time of day in a zone. Its date means nothing.
type Time struct{ clock time.Time }

// Parse reads 22:58 or 22:58:30, in location unless a Z or an offset follows.
func Parse(text string, location *time.Location) (Time, bool) {
	for _, layout := range []string{"15:04", "15:04:05", "15:04Z07:00", "15:04:05Z07:00"} {
		if clock, err := time.ParseInLocation(layout, text, location); err == nil {
			return Time{clock}, true
		}
	}
	return Time{}, false
}

// on returns the time on the day that is some days after a moment's.
func (t Time) on(moment time.Time, days int) time.Time {
	c := t.clock
	year, month, day := moment.In(c.Location()).Date()
	return time.Date(year, month, day+days, c.Hour(), c.Minute(), c.Second(), c.Nanosecond(), c.Location())
}

// Latest returns the last time that the clock showed t.
func (t Time) Latest(now time.Time) time.Time {
	if today := t.on(now, 0); !today.After(now) {
		return today
	}
	return t.on(now, -1)
}

// In returns the time on the day that lies in the periods, or clearly nearest to them. There must be a period.
func (t Time) In(periods []converter.Period) (time.Time, error) {
	// distances holds, by its time in nanoseconds, how far each day's time is from the nearest period.
	distances := map[int64]time.Duration{}
	for _, p := range periods {
		for days := -1; days <= 2; days++ { // a longer period is ambiguous anyway
			at := t.on(p.Start, days)
			distance := max(p.Start.Sub(at), at.Sub(p.End), 0)
			if known, isKnown := distances[at.UnixNano()]; !isKnown || distance < known {
				distances[at.UnixNano()] = distance
			}
		}
	}
	days := slices.Sorted(maps.Keys(distances))
	slices.SortStableFunc(days, func(a, b int64) int { return cmp.Compare(distances[a], distances[b]) })
	nearest, next := days[0], days[1]
	isOnlyOneInside := distances[nearest] == 0 && distances[next] > 0
	if !isOnlyOneInside && distances[next]-distances[nearest] < clearLead {
		return time.Time{}, fmt.Errorf("the input has more than one day, so give the date too, such as %s or %s", format(nearest), format(next))
	}
	return time.Unix(0, nearest).UTC(), nil
}

func format(nanos int64) string { return time.Unix(0, nanos).UTC().Format(time.RFC3339) }
