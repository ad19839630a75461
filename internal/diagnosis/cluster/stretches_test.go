package cluster

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/period"
)

func TestTheIndexFindsWhatALookAtEachLogFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var logs []*Log
	for n := range 40 {
		var periods []period.Period
		for range 3 {
			start := random.Int64N(200)
			periods = append(periods, period.Period{Start: start, End: start + random.Int64N(1+int64(n)*3)})
		}
		logs = append(logs, &Log{Instance: strconv.Itoa(n), Periods: period.Union(periods)})
	}
	index := Logs{stretches: newStretches(logs)}
	for start := range int64(330) {
		end := start + random.Int64N(20)
		var got, want []string
		for _, l := range index.Covering("", start, end) {
			got = append(got, l.Instance)
		}
		for _, l := range logs {
			if l.Periods.Holds(start, end) {
				want = append(want, l.Instance)
			}
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("from %d to %d: got %v, want %v", start, end, got, want)
		}
	}
}

func TestOfThousandsOfDumpsTheSlowestThatWereRunningAreWeighed(t *testing.T) {
	var readings Readings
	for n := range int64(3000) {
		readings = append(readings, &Reading{Reading: evidence.Reading{Count: n}, process: process{Started: 3000 - n}})
	}
	running := readings.RunningAt(2000)
	if len(running) != mostWeighed || running[0].Count != 1000 {
		t.Errorf("got %d readings, beginning with number %d", len(running), running[0].Count)
	}
}
