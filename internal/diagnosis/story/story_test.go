package story

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	ft "github.com/hindspan/hindspan/internal/diagnosis/facttest"
	"github.com/hindspan/hindspan/internal/diagnosis/incident"
	"github.com/hindspan/hindspan/semconv"
)

type list = fact.List

// tell returns a line for each finding.
func tell(t *testing.T, facts list, instances ...evidence.Instance) (text string) {
	t.Helper()
	facts = list{}.With(facts)
	result, err := incident.Judge(incident.Input{Instances: instances, Each: func(visit func(*fact.Fact)) error {
		for _, f := range facts {
			visit(f)
		}
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	for n, f := range Tell(result).Findings {
		text += fmt.Sprintf("%d. %s(%s) x%d action=%t %s %s\n", n+1, f.Cause, f.Culprit, f.Incidents, f.ActionNeeded, f.State, f.Recurs)
	}
	return text
}

// stalledDisk is a sync of 3 s, with three calls that waited for it.
func stalledDisk(at float64) list {
	return list{ft.Stall(semconv.StallSync, at, at+3), ft.Call(at, at+3), ft.Call(at+0.5, at+3), ft.Call(at+1, at+3)}
}

func TestThresholds(t *testing.T) {
	const day = 86400
	ft.Check(t, func(facts list) string { return tell(t, facts) }, map[string]ft.Threshold{
		"bout": {Without: 620, With: 590, Shown: "etcd-disk(cp0) x2", Facts: func(x float64) list {
			return append(stalledDisk(0), ft.Request(fact.OnStorage, x, x+2))
		}},
		"a far longer wait has another cause": {Without: 13, With: 11, Shown: "etcd-disk(cp0) x2", Facts: func(x float64) list {
			return append(stalledDisk(0), ft.Request(fact.OnStorage, 100, 100+x))
		}},
		"hoursOfHealth": {Without: 7100, With: 7300, Shown: "action=false", Facts: func(x float64) list {
			return list{ft.Call(0, 1.4), ft.Covered(attr.Etcd, 0, x)}
		}},
		"only a lone call is old news": {Without: 2, With: 1, Shown: "action=false", Facts: func(x float64) list {
			return append(ft.Many(x, func(n float64) *fact.Fact { return ft.Call(n*3, n*3+1.4) }), ft.Covered(attr.Etcd, 0, day))
		}},
		"serving": {Without: 7, With: 60, Shown: "serving", Facts: func(x float64) list {
			return append(stalledDisk(0), ft.Covered(attr.Etcd, 0, x))
		}},
		"an error that comes in rounds is over only once it has missed one": {Without: 500, With: 700, Shown: "serving", Facts: func(x float64) list {
			rounds := ft.Many(3, func(n float64) *fact.Fact { return ft.Line(attr.APIServer, evidence.KMSFailed, 200*n) })
			return append(rounds, ft.Covered(attr.APIServer, 0, x))
		}},
		"an exit elsewhere, at that time of day": {Without: day - 900, With: day - 400, Shown: "etcd-disk(cp0) x3", Facts: func(x float64) list {
			exit := ft.Line("kube-scheduler", evidence.Exited, x, func(f *fact.Fact) { f.Amount = 1 })
			return append(append(stalledDisk(0), stalledDisk(day)...), exit, ft.Covered(attr.Etcd, 0, day+100))
		}},
		"a night with only the vaguer signs": {Without: day * 1.3, With: day, Shown: "etcd-disk(cp0) x2", Facts: func(x float64) list {
			return append(stalledDisk(0), stalledDisk(x)[1:]...)
		}},
		"the same time of day": {Without: day * 1.3, With: day + 300, Shown: "on 2 days, which suggests a scheduled job", Facts: func(x float64) list {
			return append(stalledDisk(0), stalledDisk(x)...)
		}},
		"a steady interval": {Without: 4, With: 5, Shown: "It comes back every 15 min", Facts: func(x float64) (all list) {
			for n := range int(x) {
				all = append(all, stalledDisk(900*float64(n))...)
			}
			return all
		}},
	})
}

func TestWhatIsOneTroubleAndWhatLeads(t *testing.T) {
	many := func(count float64, on fact.Spent, from, length float64) list {
		return ft.Many(count, func(n float64) *fact.Fact { return ft.Request(on, from+n, from+n+length) })
	}
	atTimes := func(times ...float64) (all list) {
		for _, at := range times {
			all = append(all, stalledDisk(at)...)
		}
		return all
	}
	calm := ft.Covered(attr.APIServer, 0, 3000)
	for name, c := range map[string]struct {
		facts list
		want  string
	}{
		"a guess comes after a surer finding":     {list{ft.Request(fact.OnOther, 0, 30), ft.Stall(semconv.StallSync, 200, 202)}, "1. etcd-disk"},
		"many slow requests come before a few":    {many(4, fact.OnWebhook, 0, 20).With(many(70, fact.OnStorage, 1000, 1.2)).With(list{calm}), "1. storage"},
		"what goes on comes before what is over":  {many(70, fact.OnStorage, 0, 1.2).With(many(4, fact.OnWebhook, 1000, 2)).With(list{ft.Covered(attr.APIServer, 0, 1005)}), "1. webhook"},
		"another member's calls are not the disk": {append(stalledDisk(0), ft.Call(100, 102, ft.By("cp1"))), "etcd-disk(cp0) x1"},
		"unrelated times are no pattern":          {atTimes(0, 900, 1100, 4000, 4700, 9000), "x6 action=true unknown \n"},
		"a trend is":                              {atTimes(0, 2000, 4100, 5000, 6200, 7700, 8100, 8500, 9200, 9900, 10200, 11000, 11300, 12000), "more and more often: 2, 4 and 8"},
		"calls that a crashed server refused": {append(ft.Many(30, func(n float64) *fact.Fact {
			return ft.Line("kubelet", evidence.APIUnreachable, n*5, ft.Saying("connection refused"))
		}), ft.Line(attr.APIServer, evidence.Fatal, 60)), "1. crash(kube-apiserver) x2"},
	} {
		if got := tell(t, c.facts); !strings.Contains(got, c.want) {
			t.Errorf("%s: want %q in:\n%s", name, c.want, got)
		}
	}
}

func TestARolloutExplainsACallThatWaited(t *testing.T) {
	for apart, want := range map[float64]string{120: "action=false", 1: "action=true"} {
		var members []evidence.Instance
		for n := range 3 {
			start := period.At(ft.At(apart * float64(n)))
			run := evidence.Run{Start: start, Serving: start, End: period.At(ft.At(1000))}
			members = append(members, evidence.Instance{Service: attr.Etcd, Name: fmt.Sprint("cp", n), Runs: []evidence.Run{run}})
		}
		if got := tell(t, list{ft.Call(50, 56), ft.Covered(attr.Etcd, 0, 1000)}, members...); !strings.Contains(got, want) {
			t.Errorf("starts %v s apart: want %s in %s", apart, want, got)
		}
	}
}
