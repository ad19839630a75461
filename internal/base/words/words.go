// Package words puts numbers into words for people.
//
// Every output uses it, so a duration or a count is rounded and spelt the same way in a report, a span and an
// alert.
package words

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Duration words a length of time to about three digits.
func Duration[T ~int64](nanos T) string {
	switch d := time.Duration(nanos); {
	case d < time.Millisecond:
		return fmt.Sprintf("%d µs", d.Microseconds())
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case d < 10*time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 72*time.Hour:
		return fmt.Sprintf("%.1f h", d.Hours())
	default:
		return fmt.Sprintf("%.0f days", d.Hours()/24)
	}
}

// Clip cuts text to at most so many bytes, and marks the cut.
func Clip(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}

// Bytes words a size in decimal units.
func Bytes(size int64) string { return humanize.Bytes(uint64(max(size, 0))) }

// Number groups digits in thousands.
func Number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Percent words a share, rounded down.
func Percent(part, whole int64) string {
	return fmt.Sprintf("%d%%", int64(100*float64(part)/float64(max(whole, 1))))
}

// Count words a number of things whose plural is regular.
func Count[N int | int64](n N, thing string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(thing, "sh"), strings.HasSuffix(thing, "ch"):
		thing += "es"
	default:
		thing += "s"
	}
	return Number(n) + " " + thing
}

// Harm is what an incident did to requests. Unanswered ones are among the slow ones.
type Harm struct {
	Requests, EtcdCalls, Failed, Unanswered int
	// Worst is the longest of those requests, or without any of those calls. Wait is the longest wait of any kind.
	Worst, Wait time.Duration
}

// String says how much work was slow, the longest of it, and how many requests failed or had no answer. It is empty for no harm.
func (h Harm) String() string {
	var parts []string
	if h.Wait > h.Worst {
		parts = append(parts, "a wait of "+Duration(h.Wait))
	}
	switch {
	case h.Requests > 0 && h.Worst > 0:
		parts = append(parts, Count(h.Requests, "slow request"), "the worst "+Duration(h.Worst))
	case h.EtcdCalls > 0 && h.Worst > 0:
		parts = append(parts, Count(h.EtcdCalls, "slow etcd call"), "the worst "+Duration(h.Worst))
	case h.Worst > 0 && h.Wait <= h.Worst:
		parts = append(parts, "a wait of "+Duration(h.Worst))
	}
	if h.Unanswered > 0 {
		parts = append(parts, Count(h.Unanswered, "request")+" with no answer")
	}
	if h.Failed > 0 {
		parts = append(parts, Count(h.Failed, "failed request"))
	}
	return strings.Join(parts, ", ")
}

// Fullness words a size against its limit. Either may be 0 for unknown.
func Fullness(size, limit int64) string {
	switch {
	case size == 0:
		return "?"
	case limit <= 0:
		return Bytes(size)
	}
	return Bytes(size) + " of " + Bytes(limit)
}

// List words some things as "a, b and c".
func List(things []string) string {
	if len(things) < 2 {
		return strings.Join(things, "")
	}
	return strings.Join(things[:len(things)-1], ", ") + " and " + things[len(things)-1]
}

// Period words a span of time in UTC, with the date once if that is enough.
func Period(start, end time.Time) string {
	if start.Unix() == end.Unix() {
		return start.Format(time.DateTime) + " UTC"
	}
	layout := time.TimeOnly
	if start.Format(time.DateOnly) != end.Format(time.DateOnly) {
		layout = time.DateTime
	}
	return start.Format(time.DateTime) + " to " + end.Format(layout) + " UTC"
}
