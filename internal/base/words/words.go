// Package words puts numbers into words for people.
package words

import (
	"fmt"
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

// Bytes words a size in decimal units.
func Bytes(size int64) string { return humanize.Bytes(uint64(max(size, 0))) }

// Number groups digits in thousands.
func Number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Percent words a share, rounded down.
func Percent(part, whole int64) string {
	return fmt.Sprintf("%d%%", int64(100*float64(part)/float64(max(whole, 1))))
}

// Count words a number of things whose plural adds an s.
func Count[N int | int64](n N, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return Number(n) + " " + thing
}

// SlowWork words how much work something held up, and the longest of it.
func SlowWork(requests, etcdCalls int, worst time.Duration) string {
	text := Count(requests, "slow request")
	switch {
	case requests > 0:
	case etcdCalls > 0:
		text = Count(etcdCalls, "slow etcd call")
	default:
		text = "no slow API request logged"
	}
	if worst > 0 {
		text += ", the worst " + Duration(worst)
	}
	return text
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

// SlowAndFailed is like SlowWork, and adds the requests that failed.
func SlowAndFailed(requests, etcdCalls int, worst time.Duration, failed int) string {
	text := SlowWork(requests, etcdCalls, worst)
	if failed > 0 {
		text += ", and " + Count(failed, "request") + " failed"
	}
	return text
}
