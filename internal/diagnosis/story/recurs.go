package story

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/incident"
)

const day = 24 * 60 * fact.Minute

// patternOf words a real pattern in the times of some incidents, or returns "". A mean interval between unrelated times is none.
func patternOf(incidents []*incident.Incident) string {
	if w := dailyWindow(incidents); w.days > 0 {
		clock := func(t int64) string { return period.At(t).Format("15:04") }
		when := "from " + clock(w.start) + " to " + clock(w.start+w.length+fact.Minute-1)
		return fmt.Sprintf("It comes back %s UTC, on %d days, which suggests a scheduled job.", when, w.days)
	}
	if every := steadyInterval(incidents); every > 0 {
		return "It comes back every " + words.Duration(every) + ", which suggests a timer or a loop of restarts."
	}
	return trendOf(incidents)
}

// window is a time of day, in UTC. It is empty if days is 0.
type window struct {
	start, length int64
	days          int
}

func sinceStartOfDay(t int64) int64 { return (t%day + day) % day }

func (w window) isNear(t, distance int64) bool {
	return w.days > 0 && sinceStartOfDay(t-w.start+distance) <= w.length+2*distance
}

// dailyWindow finds an hour that has most of some incidents' slow work, on several days.
func dailyWindow(incidents []*incident.Incident) (found window) {
	const slots, slotsInHour = 144, 6
	weightOf := func(i *incident.Incident) int { return max(i.Harm.Requests, i.Harm.EtcdCalls, i.Signs.Count, 1) }
	var weights [slots]int
	total, best, bestSlot := 0, 0, 0
	for _, i := range incidents {
		weights[sinceStartOfDay(i.Start)/(day/slots)] += weightOf(i)
		total += weightOf(i)
	}
	for first := range slots {
		inHour := 0
		for n := range slotsInHour {
			inHour += weights[(first+n)%slots]
		}
		if inHour > best {
			best, bestSlot = inHour, first
		}
	}
	hour, byDay := int64(bestSlot)*(day/slots), map[int64]int{}
	first, last := day, int64(0)
	for _, i := range incidents {
		if offset := sinceStartOfDay(i.Start - hour); offset < slotsInHour*(day/slots) {
			byDay[(i.Start-hour)/day] += weightOf(i)
			first, last = min(first, offset), max(last, offset+i.End-i.Start)
		}
	}
	// A day counts only if it has a real share. One great incident and a stray call a day later are no pattern.
	least := best / (50 * len(byDay))
	maps.DeleteFunc(byDay, func(_ int64, weight int) bool { return weight < least })
	if len(byDay) < 2 || best < 4 || !fact.AtLeast(best, fact.Most, total) || last-first > day/8 {
		return window{}
	}
	return window{hour + first, last - first, len(byDay)}
}

// steadyInterval returns the time between some incidents, if nearly all are about that far apart.
func steadyInterval(incidents []*incident.Incident) int64 {
	const fewestGaps, tolerance = 4, 20
	var gaps []int64
	for n := 1; n < len(incidents); n++ {
		gaps = append(gaps, incidents[n].Start-incidents[n-1].Start)
	}
	if len(gaps) < fewestGaps {
		return 0
	}
	slices.Sort(gaps)
	usual := gaps[len(gaps)/2]
	odd := slices.DeleteFunc(slices.Clone(gaps), func(gap int64) bool { return max(gap-usual, usual-gap) <= usual/tolerance })
	if usual < fact.Minute/2 || !fact.AtLeast(len(gaps)-len(odd), fact.Most, len(gaps)) {
		return 0
	}
	return usual
}

// trendOf needs each third of the time to have twice the incidents of the one before, over hours.
func trendOf(incidents []*incident.Incident) string {
	first := incidents[0].Start
	lasted := incidents[len(incidents)-1].Start - first + 1
	var thirds [3]int
	for _, i := range incidents {
		thirds[(i.Start-first)/(lasted/3+1)]++
	}
	if lasted < hoursOfHealth || thirds[0] < 2 || thirds[1] < 2*thirds[0] || thirds[2] < 2*thirds[1] {
		return ""
	}
	return fmt.Sprintf("It comes more and more often: %d, %d and %d times in each third of %s.", thirds[0], thirds[1], thirds[2], words.Duration(lasted))
}
