package stamp

import (
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	const want = 1709546401400000000
	for _, text := range []string{"2024-03-04T10:00:01.4Z", "2024-03-04T18:00:01.400+0800", "2024-03-04 04:30:01.4 -05:30", "1709546401.4", "1709546401400", "1.7095464014e+12", "1709546401400000"} {
		if got := Parse(text); got.Nanos != want || !got.Absolute() {
			t.Errorf("Parse(%q) = %+v", text, got)
		}
	}
}

func TestGarbledMicroseconds(t *testing.T) {
	for text, want := range map[string]int64{"27.5µs": 27500, "27.5Âµs": 27500, "27.5┬╡s": 27500, "27.5?s": 27500, "1m0.5s": 60.5e9, "27.5m s": 0, "2000?s": 0, "s": 0} {
		if got, ok := Duration(text); got != want || ok != (want != 0) {
			t.Errorf("Duration(%q) = %d, %t", text, got, ok)
		}
	}
}

func FuzzTimes(f *testing.F) {
	for _, seed := range []string{"2024-02-29T23:59:59.123456789+05:30", "I0304 10:00:01.700100", "04-Mar-2024 10:00:01.000", "1e18"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Klog(text)
		BlockStart(text)
		Duration(text)
		Parse(text)
		got, n := ISO(text)
		if want, err := time.Parse(time.RFC3339Nano, text); err == nil && n == len(text) && got.Nanos != want.UnixNano() {
			t.Fatalf("got %d, want %d", got.Nanos, want.UnixNano())
		}
	})
}
