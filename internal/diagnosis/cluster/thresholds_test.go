package cluster

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	ft "github.com/hindspan/hindspan/internal/diagnosis/facttest"
)

func TestWhoseRateRose(t *testing.T) {
	riser := func(facts fact.List) string {
		var traffic Traffic
		for _, f := range facts {
			traffic.Add(f, ft.At(0))
		}
		return traffic.Riser(fact.List{ft.Call(0, 100)}, Any).Client
	}
	rates := func(since, before, after float64) fact.List {
		return fact.List{ft.Traffic("app", -since, 0, before), ft.Traffic("app", 0, 101, after)}
	}
	ft.Check(t, riser, map[string]ft.Threshold{
		"leastGain":    {Without: 5.5, With: 6.5, Shown: "app", Facts: func(x float64) fact.List { return rates(60, 1, x) }},
		"leastGrowth":  {Without: 29, With: 31, Shown: "app", Facts: func(x float64) fact.List { return rates(60, 10, x) }},
		"shortestPast": {Without: 9, With: 10, Shown: "app", Facts: func(x float64) fact.List { return rates(x, 1, 50) }},
		"LookBack": {Without: 110, With: 125, Shown: "app", Facts: func(x float64) fact.List {
			return append(rates(300, 1, 10), ft.Traffic("app", -x, 2-x, 1000))
		}},
		"firstPart": {Without: 32, With: 27, Shown: "app", Facts: func(x float64) fact.List {
			return append(rates(60, 1, 1), ft.Traffic("app", x, x+2, 1000))
		}},
	})
}

func TestWhenWorkEndsInStepWithAQuota(t *testing.T) {
	// inStep returns calls of uneven lengths that begin and end within so many seconds of the cycle's start.
	inStep := func(count, width, unevenness float64) fact.List {
		return ft.Many(count, func(n float64) *fact.Fact {
			end := n + width*math.Mod(n*7, count)/count
			return ft.Call(end-0.2-unevenness*math.Mod(n, 2), end)
		})
	}
	ft.Check(t, func(facts fact.List) string { return fmt.Sprint(CycleOf(facts).IsLocked) }, map[string]ft.Threshold{
		"fewestEnds": {Without: 11, With: 12, Shown: "true", Facts: func(x float64) fact.List { return inStep(x, 0.02, 0.1) }},
		"phaseWidth": {Without: 0.045, With: 0.033, Shown: "true", Facts: func(x float64) fact.List { return inStep(40, x, 0.1) }},
		"shareInPhase": {Without: 8, With: 6, Shown: "true", Facts: func(x float64) fact.List {
			return append(inStep(40, 0.02, 0.1), ft.Many(x, func(n float64) *fact.Fact { return ft.Call(50+n, 50.66+n) })...)
		}},
		"sameDuration":  {Without: 0.009, With: 0.011, Shown: "true", Facts: func(x float64) fact.List { return inStep(30, 0.02, x) }},
		"enoughToCreep": {Without: 23, With: 24, Shown: "true", Facts: func(x float64) fact.List { return inStep(x, 0.03, 0.05) }},
	})
}

func TestADatabaseIsSaidToFillOnlyIfItsGrowthIsSteady(t *testing.T) {
	for name, c := range map[string]struct {
		sizes            []int64
		quota, wantHours int64
	}{
		"steady":           {[]int64{10, 20, 30, 40, 50, 60}, 100, 9},
		"too few samples":  {[]int64{10, 20, 30, 40, 50}, 100, 0},
		"one step":         {[]int64{10, 10, 10, 60, 60, 60}, 100, 0},
		"just near enough": {[]int64{10, 20, 30, 40, 50, 60}, 1050, 104},
		"too far ahead":    {[]int64{10, 20, 30, 40, 50, 60}, 1070, 0},
		"since it shrank":  {[]int64{50, 60, 70, 10, 20, 30, 40}, 100, 0},
	} {
		var g Growth
		for hour, size := range c.sizes {
			g.add(Size{int64(hour) * int64(time.Hour), size})
		}
		if got := time.Duration(g.FullAt(c.quota)).Round(time.Hour); got != time.Duration(c.wantHours)*time.Hour {
			t.Errorf("%s: full at %v", name, got)
		}
	}
}

func TestGaugesAreAlarmsOnlyPastTheirLimits(t *testing.T) {
	alarms := func(first, second evidence.Metric, a, b int64) int {
		readings := []evidence.Signal{{Reading: evidence.Reading{Metric: first, Count: a}}, {Reading: evidence.Reading{Metric: second, Count: b}}}
		return len(New("", nil, readings).Alarms())
	}
	size := func(bytes int64) int {
		return alarms(evidence.MetricDatabaseBytes, evidence.MetricQuotaBytes, bytes, 100)
	}
	backlog := func(n int64) int {
		return alarms(evidence.MetricProposalsApplied, evidence.MetricProposalsCommitted, 1, 1+n)
	}
	if got := []int{size(94), size(95), backlog(5000), backlog(5001)}; !slices.Equal(got, []int{0, 1, 0, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestARestartIsPlannedOnlyIfItWasCleanAndQuick(t *testing.T) {
	at := func(seconds float64) time.Time { return period.At(ft.At(seconds)) }
	longest := evidence.LongestStart.Seconds()
	for name, c := range map[string]struct {
		ending     evidence.Ending
		back, when float64
		want       bool
	}{
		"while it is away":         {evidence.EndStopped, 20, 10, true},
		"while others reconnect":   {evidence.EndStopped, 20, 49, true},
		"after that":               {evidence.EndStopped, 20, 51, false},
		"after a crash":            {evidence.EndCrashed, 20, 10, false},
		"as long as a start takes": {evidence.EndStopped, longest, 10, true},
		"longer":                   {evidence.EndStopped, longest + 1, 10, false},
	} {
		instance := &evidence.Instance{Runs: []evidence.Run{
			{Start: at(-100), Stopping: at(0), End: at(1), Ending: c.ending}, {Start: at(5), Serving: at(c.back), End: at(1000)},
		}}
		if IsRestarting(instance, ft.At(c.when)) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}
