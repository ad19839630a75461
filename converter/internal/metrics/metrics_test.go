package metrics

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

const size = "etcd_mvcc_db_total_size_in_bytes"

// counts reads some lines, and words each reading as "instance=count".
func counts(lines ...string) (found []string) {
	var r Reader
	for n, line := range lines {
		r.Add(line+"\n", n+1)
	}
	readings, _ := r.Finish("")
	for _, s := range readings {
		found = append(found, fmt.Sprintf("%s=%d", s.Source.Instance, s.Reading.Count))
	}
	return found
}

func TestWhichLinesBelongToADump(t *testing.T) {
	for line, want := range map[string]Relevance{
		size + " 2.048e+06":                     Wanted,
		"> " + size + " 1":                      Wanted,
		size + `{instance="cut`:                 Wanted,
		`{To="a", __name__="` + size + `"} 1 2`: Wanted,
		`{__name__="go_goroutines"} 1 2`:        Unwanted,
		"up to 3":                               NoMetric,
		"# TYPE go_goroutines gauge":            Unwanted,
		"go_goroutines 12":                      Unwanted,
		"etcd_1 request was retried for 3":      NoMetric,
		"$ curl localhost:2381/metrics":         NoMetric,
	} {
		if got, _ := Judge(line); got != want {
			t.Errorf("%q is %d, want %d", line, got, want)
		}
	}
}

func TestDumpsAreNeverAddedUp(t *testing.T) {
	for name, c := range map[string]struct{ lines, want []string }{
		"two instances":            {[]string{size + `{instance="a"} 3`, size + `{instance="b"} 4`}, []string{"a=3", "b=4"}},
		"a loop":                   {[]string{size + " 5", size + " 9", size + " 2", size + " 4"}, []string{"=2", "=9"}},
		"one scrape with its time": {[]string{size + " 5 1000"}, []string{"=5"}},
		"history is no dump":       {[]string{size + " 5 1000", size + " 9 1030"}, nil},
	} {
		if got := counts(c.lines...); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestALineThatLacksItsEndIsNotBelieved(t *testing.T) {
	var r Reader
	r.Add(size+" 20", 7)
	if readings, _ := r.Finish(""); len(readings) > 0 || r.FirstBadLine != 7 {
		t.Errorf("got %v, and a bad line at %d", readings, r.FirstBadLine)
	}
}

func TestAHistogramCountsWhatWasSlowerThanItsBound(t *testing.T) {
	var r Reader
	for n, rest := range strings.Split(`_bucket{le="0.064"} 90;_bucket{le="0.128"} 95;_bucket{le="2"} 100;_bucket{le="+Inf"} 100;_sum 30`, ";") {
		r.Add("etcd_disk_wal_fsync_duration_seconds"+rest+"\n", n+1)
	}
	readings, _ := r.Finish("")
	got := readings[0].Reading
	// Five syncs of at most 128 ms and five of at most 2 s cannot have taken all 30 s.
	if got.Count != 100 || got.Slow != 10 || got.Bound != 64*time.Millisecond || got.SlowTime != 10640*time.Millisecond {
		t.Errorf("got %+v", got)
	}
}

func TestAHistogramInALoopGivesItsFirstAndLastDump(t *testing.T) {
	var lines []string
	for _, count := range []int{10, 20, 30} {
		for _, bound := range []string{"0.128", "+Inf"} {
			lines = append(lines, fmt.Sprintf("etcd_disk_wal_fsync_duration_seconds_bucket{le=%q} %d", bound, count))
		}
	}
	if got := counts(lines...); !slices.Equal(got, []string{"=10", "=30"}) {
		t.Errorf("got %v", got)
	}
}
