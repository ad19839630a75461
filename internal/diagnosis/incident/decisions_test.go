package incident

import (
	"strings"
	"testing"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	ft "github.com/hindspan/hindspan/internal/diagnosis/facttest"
	"github.com/hindspan/hindspan/semconv"
)

func TestWhichRefusalsAreUsualAtAStart(t *testing.T) {
	for _, c := range []struct {
		status  int
		kind    failure.Kind
		isUsual bool
	}{
		{503, failure.Other, true},
		{429, failure.Other, true},
		{500, failure.Other, false},
		{429, failure.CacheNotReady, true},
		{503, failure.NoSpace, false},
	} {
		f := ft.Refusal(c.status, 0, 1)
		f.Failure = c.kind
		if got := isUsualAtStartOrStop(f); got != c.isUsual {
			t.Errorf("%d %q: usual is %t", c.status, c.kind, got)
		}
	}
}

func TestAnIncidentKeepsTheWordsOfItsWeightierPart(t *testing.T) {
	part := func(summary string, confidence arbiter.Confidence, worst int64) *Incident {
		i := &Incident{Worst: worst, Harm: harmTo(nil)}
		i.Summary, i.Confidence = summary, confidence
		return i
	}
	for want, next := range map[string]*Incident{
		"surer": part("surer", arbiter.High, 1), "longer": part("longer", arbiter.Medium, 3), "first": part("shorter", arbiter.Medium, 1),
	} {
		i := part("first", arbiter.Medium, 2)
		if i.absorb(next); i.Summary != want {
			t.Errorf("the words are those of the %s part, want the %s", i.Summary, want)
		}
	}
}

func TestWhatACrashBelongsTo(t *testing.T) {
	stall := ft.Stall(semconv.StallSync, -3, 0)
	for name, c := range map[string]struct {
		facts list
		want  string
	}{
		"an exit after a stall is its damage": {list{stall, ft.Line(attr.APIServer, evidence.Fatal, 5)}, "1 incidents"},
		"a panic is a fault of its own":       {list{stall, ft.Line(attr.APIServer, evidence.Crashed, 5)}, "2 incidents"},
	} {
		if got := judgement(t)(c.facts); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestEachExitOfALoopCountsOnce(t *testing.T) {
	exited := func(f *fact.Fact) { f.Amount = 2 }
	for want, facts := range map[int]list{
		1: {ft.Line(attr.Etcd, evidence.Crashed, 0), ft.Line(attr.Etcd, evidence.Exited, 1, exited)},
		2: {ft.Line(attr.Etcd, evidence.Crashed, 0), ft.Line(attr.Etcd, evidence.Crashed, 10)},
	} {
		if got := judged(t, facts).Incidents; len(got) != 1 || len(got[0].Events) != want {
			t.Errorf("want one incident with %d exits, got %+v", want, got)
		}
	}
}

func TestARemovedMemberMayComplainOnlyForAWhile(t *testing.T) {
	ft.Check(t, judgement(t), map[string]ft.Threshold{
		"LongestStart": {Without: 230, With: 250, Shown: "etcd-membership", Facts: func(x float64) list {
			isRefused := func(f *fact.Fact) { f.MemberID, f.Fault = "b1", failure.Membership }
			return list{ft.Line(attr.Etcd, evidence.MemberRemoved, 0, ft.About("b1")), ft.Line(attr.Etcd, evidence.Fatal, x, isRefused)}
		}},
	})
}
