package words

import (
	"testing"
	"time"
)

func TestWords(t *testing.T) {
	noon := time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)
	for _, c := range [][2]string{
		{Duration(999 * time.Millisecond), "999 ms"}, {Duration(1360 * time.Millisecond), "1.36 s"}, {Duration(11 * time.Minute), "11 min"},
		{Count(1, "crash"), "1 crash"}, {Count(1200, "crash"), "1,200 crashes"}, {Percent(999, 1000), "99%"},
		{Clip("abc", 3), "abc"}, {Clip("aé", 2), "a…"}, {List([]string{"a", "b", "c"}), "a, b and c"},
		{Period(noon, noon.Add(time.Hour)), "2026-03-04 12:00:00 to 13:00:00 UTC"},
		{Period(noon, noon.Add(24*time.Hour)), "2026-03-04 12:00:00 to 2026-03-05 12:00:00 UTC"},
		{Harm{Requests: 2, Unanswered: 1, Worst: time.Second}.String(), "2 slow requests, the worst 1.00 s, 1 request with no answer"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
