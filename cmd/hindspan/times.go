package main

import (
	"fmt"
	"strings"
	"time"
)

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
