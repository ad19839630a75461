package job

import (
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/converter"
)

// inMarch reads a day of the month and a time.
func inMarch(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse("2006-01-02 15:04", "2026-03-"+text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestTheDayComesFromTheInput(t *testing.T) {
	for _, test := range []struct{ about, clock, periods, want string }{
		{"inside", "22:58", "04 22:00 to 04 23:30", "04 22:58"},
		{"a little before", "22:58", "04 23:00 to 04 23:30", "04 22:58"},
		{"before midnight", "23:58", "05 00:01 to 05 00:30", "04 23:58"},
		{"after midnight", "00:05", "04 23:00 to 05 00:30", "05 00:05"},
		{"beside an old log", "22:58", "01 10:00 to 01 10:05, 04 22:00 to 04 23:30", "04 22:58"},
		{"inside one day and near another", "22:58", "03 23:00 to 04 23:30", "04 22:58"},
		{"with a zone", "04:28+05:30", "04 22:00 to 04 23:30", "04 22:58"},
		{"inside two days", "22:58", "03 22:00 to 04 23:30", ""},
		{"inside many", "10:00", "01 22:00 to 20 23:30", ""},
		{"about as near to two", "22:58", "03 23:30 to 04 22:30", ""},
	} {
		var periods []converter.Period
		for period := range strings.SplitSeq(test.periods, ", ") {
			start, end, _ := strings.Cut(period, " to ")
			periods = append(periods, converter.Period{Start: inMarch(t, start), End: inMarch(t, end)})
		}
		clock, _ := ParseTimeOfDay(test.clock, time.UTC)
		got, err := clock.In(periods)
		isRight := test.want == "" && err != nil || test.want != "" && got.Equal(inMarch(t, test.want))
		if !isRight {
			t.Errorf("%s: got %v, %v", test.about, got, err)
		}
	}
}

func TestTheLatestIsNeverInTheFuture(t *testing.T) {
	now := inMarch(t, "05 00:30")
	for text, want := range map[string]string{"22:58": "04 22:58", "00:10": "05 00:10"} {
		clock, _ := ParseTimeOfDay(text, time.UTC)
		if got := clock.Latest(now); !got.Equal(inMarch(t, want)) {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
