// Package stamp parses the timestamps and durations found in logs. All times
// are nanoseconds since 1970 on some clock; Form says which.
//
// A timestamp is parsed for nearly every line, so the common layouts are read by hand, without allocation. A time
// that lacks a zone or a year is kept as it was printed. Package clock completes it later.
package stamp

import (
	"strconv"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter/internal/ascii"
)

// Units, in nanoseconds.
const (
	Microsecond = int64(time.Microsecond)
	Millisecond = int64(time.Millisecond)
	Second      = int64(time.Second)
	Minute      = int64(time.Minute)
	Hour        = int64(time.Hour)
	Day         = 24 * Hour
)

// Every zone is a multiple of ZoneStep, and no further from UTC than WidestZone.
const (
	ZoneStep   = 15 * Minute
	WidestZone = 14 * Hour
)

// Form says how much a timestamp tells about its clock.
type Form uint8

// The forms, from the least to the most complete.
const (
	None     Form = iota
	Yearless      // a wall clock with no zone or year, placed in the leap year 2000
	Local         // a wall clock with no zone
	Epoch         // true time; the writer's zone is unknown
	Zoned         // true time, and the writer's zone
)

// Time is a parsed timestamp.
type Time struct {
	Nanos int64
	// Offset is the zone in seconds east of UTC, for the form Zoned.
	Offset int32
	Form   Form
	// Coarse is set when the text gave no more than milliseconds.
	Coarse bool
}

// Absolute reports whether t is true time.
func (t Time) Absolute() bool { return t.Form >= Epoch }

// SameClock reports whether two timestamps can be compared as they are.
func (t Time) SameClock(other Time) bool { return t.Form == other.Form && t.Offset == other.Offset }

// Years outside this range are damage, and would overflow later arithmetic.
const minYear, maxYear = 1970, 2200

func digits(s string, at, count int) int {
	if at+count > len(s) {
		return -1
	}
	value := 0
	for _, c := range []byte(s[at : at+count]) {
		if c < '0' || c > '9' {
			return -1
		}
		value = value*10 + int(c-'0')
	}
	return value
}

// date returns midnight of a day, or -1.
func date(year, month, day int) int64 {
	if !within(year, minYear, maxYear) || !within(month, 1, 12) || !within(day, 1, 31) {
		return -1
	}
	return monthStarts[year-minYear][month-1] + int64(day-1)*24*Hour
}

// monthStarts saves a call of time.Date for each line.
var monthStarts = func() (starts [maxYear - minYear + 1][12]int64) {
	for year := range starts {
		for month := range starts[year] {
			starts[year][month] = time.Date(minYear+year, time.Month(month+1), 1, 0, 0, 0, 0, time.UTC).UnixNano()
		}
	}
	return starts
}()

func within(n, least, most int) bool { return least <= n && n <= most }

// Clock reads hh:mm:ss with an optional fraction from the start of s. It
// returns the time of day and the bytes read, which is 0 on failure.
func Clock(s string) (nanos int64, n int) {
	if len(s) < 8 || s[2] != ':' || s[5] != ':' {
		return 0, 0
	}
	hour, minute, second := twoDigits(s[0], s[1]), twoDigits(s[3], s[4]), twoDigits(s[6], s[7])
	if hour > 23 || minute > 59 || second > 60 {
		return 0, 0
	}
	nanos, n = (hour*3600+minute*60+second)*Second, 8
	if len(s) > 9 && s[8] == '.' && ascii.IsDigit(s[9]) {
		for n++; n < len(s) && ascii.IsDigit(s[n]); n++ {
			if place := n - 9; place < len(fractionUnits) {
				nanos += int64(s[n]-'0') * fractionUnits[place]
			}
		}
	}
	return nanos, n
}

var fractionUnits = [...]int64{1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// twoDigits returns a number too large for any clock if either is no digit.
func twoDigits(tens, ones byte) int64 {
	if !ascii.IsDigit(tens) || !ascii.IsDigit(ones) {
		return 100
	}
	return int64(tens-'0')*10 + int64(ones-'0')
}

// ISO reads a date, a clock and an optional zone from the start of s, in
// RFC 3339 and its looser relatives. It returns the bytes read, or 0.
func ISO(s string) (Time, int) {
	if !hasDateSeparators(s) {
		return Time{}, 0
	}
	midnight := date(digits(s, 0, 4), digits(s, 5, 2), digits(s, 8, 2))
	clock, n := Clock(s[11:])
	if midnight < 0 || n == 0 {
		return Time{}, 0
	}
	t := Time{Nanos: midnight + clock, Form: Local, Coarse: n == len("15:04:05.000") || n == len("15:04:05")}
	n += 11
	if offset, size := zone(s[n:]); size > 0 {
		t.Nanos, t.Offset, t.Form = t.Nanos-int64(offset)*Second, offset, Zoned
		n += size
	}
	return t, n
}

func hasDateSeparators(s string) bool {
	if len(s) < len(time.DateTime) {
		return false
	}
	inDate, afterDate := s[4] == '-' || s[4] == '/', s[10] == 'T' || s[10] == ' '
	return inDate && s[7] == s[4] && afterDate
}

func zone(s string) (offset int32, n int) {
	switch {
	case s == "":
		return 0, 0
	case s[0] == 'Z':
		return 0, 1
	case strings.HasPrefix(s, " UTC"):
		return 0, 4
	case s[0] == ' ':
		n = 1
	}
	if len(s) < n+5 || s[n] != '+' && s[n] != '-' {
		return 0, 0
	}
	minutesAt := n + 3
	if s[minutesAt] == ':' {
		minutesAt++
	}
	hours, minutes := digits(s, n+1, 2), digits(s, minutesAt, 2)
	if !within(hours, 0, int(WidestZone/Hour)) || !within(minutes, 0, 59) {
		return 0, 0
	}
	offset = int32(hours*3600 + minutes*60)
	if s[n] == '-' {
		offset = -offset
	}
	return offset, minutesAt + 2
}

// Klog reads the "I0304 10:00:01.700100" that opens a klog line. It returns the bytes read, or 0.
func Klog(s string) (Time, int) {
	if len(s) < len("I0304 10:00:01.700100") || s[5] != ' ' || !ascii.IsOneOf(s[0], "IWEF") {
		return Time{}, 0
	}
	midnight := date(2000, digits(s, 1, 2), digits(s, 3, 2))
	clock, n := Clock(s[6:])
	if midnight < 0 || n <= 8 {
		return Time{}, 0
	}
	return Time{Nanos: midnight + clock, Form: Yearless}, 6 + n
}

// Month returns the number of the English month abbreviation that opens s, or 0.
func Month(s string) int {
	const names = "JanFebMarAprMayJunJulAugSepOctNovDec"
	if len(s) >= 3 {
		if at := strings.Index(names, s[:3]); at%3 == 0 {
			return at/3 + 1
		}
	}
	return 0
}

// IsSyslog reports whether s opens with a timestamp such as "Apr  9 08:15:21".
func IsSyslog(s string) bool {
	hasSeparators := len(s) >= len(time.Stamp) && s[3] == ' ' && s[9] == ':'
	return hasSeparators && Month(s) > 0
}

// Syslog reads such a timestamp, however its day is padded. It returns the bytes read, or 0.
func Syslog(s string) (Time, int) {
	if Month(s) == 0 {
		return Time{}, 0
	}
	day := strings.TrimLeft(s[3:], " ")
	afterDay := strings.TrimLeft(day, "0123456789")
	rest := strings.TrimLeft(afterDay, " ")
	midnight := date(2000, Month(s), digits(day, 0, min(len(day)-len(afterDay), 3)))
	clock, n := Clock(rest)
	if midnight < 0 || n == 0 {
		return Time{}, 0
	}
	return Time{Nanos: midnight + clock, Form: Yearless, Coarse: true}, len(s) - len(rest) + n
}

// BlockStart reads the "04-Mar-2024 10:00:01.000" in a block's header.
func BlockStart(s string) (Time, bool) {
	if len(s) < 20 || s[2] != '-' || s[6] != '-' {
		return Time{}, false
	}
	midnight := date(digits(s, 7, 4), Month(s[3:]), digits(s, 0, 2))
	clock, n := Clock(strings.TrimLeft(s[11:], " "))
	return Time{Nanos: midnight + clock, Form: Local, Coarse: true}, midnight >= 0 && n > 0
}

// Parse reads a whole JSON value as a timestamp: a date, or a number of
// seconds, milliseconds, microseconds or nanoseconds since 1970.
func Parse(s string) Time {
	if t, n := ISO(s); n > 0 {
		return t
	}
	if strings.ContainsAny(s, "eE") {
		if number, err := strconv.ParseFloat(s, 64); err == nil && number < 1e19 {
			s = strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	whole, fraction, _ := strings.Cut(s, ".")
	if len(whole) < 10 || len(whole) > 19 || len(whole)%3 != 1 {
		return Time{}
	}
	nanos, err := strconv.ParseInt((whole + fraction + "000000000")[:19], 10, 64)
	if err != nil || nanos <= 0 || nanos > date(maxYear, 1, 1) {
		return Time{}
	}
	return Time{Nanos: nanos, Form: Epoch}
}

// InYearNear moves a Yearless time to the year that brings it closest to near.
func InYearNear(yearless, near int64) int64 {
	_, month, day := time.Unix(0, yearless).UTC().Date()
	year := time.Unix(0, near).UTC().Year()
	best := int64(-1)
	for y := year - 1; y <= year+1; y++ {
		midnight := date(y, int(month), day)
		if t := midnight + yearless%Day; midnight >= 0 && (best < 0 || Abs(t-near) < Abs(best-near)) {
			best = t
		}
	}
	return max(best, 0)
}

// InYearBefore moves a Yearless time to the latest year in which it is not after limit.
func InYearBefore(yearless, limit int64) int64 {
	nearest := InYearNear(yearless, limit)
	if nearest <= limit {
		return nearest
	}
	return InYearNear(yearless, nearest-365*Day)
}

// Abs is the size of a difference between times.
func Abs(d int64) int64 { return max(d, -d) }

// ZoneBetween returns the zone offset that a wall clock must have to show wall
// at about the true time utc. It reports false if no zone comes within slack.
func ZoneBetween(wall, utc, slack int64) (offset int64, ok bool) {
	offset = int64(time.Duration(wall - utc).Round(time.Duration(ZoneStep)))
	return offset, Abs(offset) <= WidestZone && Abs(wall-utc-offset) <= slack
}

// maxDuration keeps sums of a time and durations far from overflow.
const maxDuration = 10 * 365 * Day

// Duration parses a Go duration. µs is the only unit outside ASCII, so any
// unit that an encoding has garbled is taken for it.
func Duration(s string) (int64, bool) {
	d, err := time.ParseDuration(s)
	if err != nil {
		unit := strings.TrimLeft(s, "0123456789.")
		const longestGarbling = 16
		mayBeMicroseconds := within(len(unit), 2, longestGarbling) && strings.HasSuffix(unit, "s")
		if !mayBeMicroseconds || ascii.OpensWith(unit, "hmn") {
			return 0, false
		}
		d, err = time.ParseDuration(s[:len(s)-len(unit)] + "us")
		if err != nil || d >= time.Millisecond {
			return 0, false
		}
	}
	return int64(d), -maxDuration < int64(d) && int64(d) < maxDuration
}
