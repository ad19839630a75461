package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// parseTime reads the value of --since or --until: a time, in location if it has no zone, or a duration before now.
func parseTime(text string, location *time.Location, now time.Time) (time.Time, error) {
	if ago, err := time.ParseDuration(text); err == nil {
		return now.Add(-ago.Abs()), nil
	}
	if count, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), location); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 22:58 or 2026-03-04T10:00:00Z, or a duration such as 2h", text)
}

// parseZone reads the value of --timezone: a name such as Europe/Paris, or an offset such as +05:30.
func parseZone(text string) (*time.Location, error) {
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if t, err := time.ParseInLocation(layout, strings.TrimPrefix(text, "UTC"), time.UTC); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(text, offset), nil
		}
	}
	location, err := time.LoadLocation(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a zone such as Europe/Paris, or an offset such as +05:30", text)
	}
	return location, nil
}
