package incident

import (
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/catalog/failure"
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

func TestAStartExcusesOnlyWhatIsUsualAtAStart(t *testing.T) {
	at := func(seconds float64) time.Time { return period.At(ft.At(seconds)) }
	starting := evidence.Instance{Service: attr.APIServer, Runs: []evidence.Run{{Start: at(-5), Serving: at(20), End: at(60), HasStart: true}}}
	for message, want := range map[string]int{
		"etcdserver: request timed out": 0, "etcdserver: mvcc: database space exceeded": 1, "etcdserver: too many requests": 1, "database is locked": 1,
	} {
		if got := judged(t, ft.Lines(5, attr.APIServer, evidence.StorageFailed, ft.Saying(message)), starting).Incidents; len(got) != want {
			t.Errorf("%s: %d incidents, want %d", message, len(got), want)
		}
	}
}

func TestALostLeaseIsPutDownOnlyToWhatHarmsEveryone(t *testing.T) {
	for on, isBlamed := range map[fact.Spent]bool{fact.OnStorage: true, fact.OnResponse: false, fact.OnRequestRead: false, fact.OnAggregatedAPI: false} {
		first := judged(t, list{ft.Request(on, 0, 8), ft.Line("kube-scheduler", evidence.LeaseLost, 9)}).Incidents[0]
		if (len(first.Effects) == 1) != isBlamed {
			t.Errorf("%s has the damage %v", first.Cause, first.Effects)
		}
	}
}

func TestAnUrgentSymptomMakesItsIncidentNeedAction(t *testing.T) {
	sync := ft.Stall(semconv.StallSync, 0, 0.8)
	for want, facts := range map[bool]list{false: {sync}, true: {sync, ft.Stall(semconv.StallElection, 0.5, 0.8)}} {
		if got := judged(t, facts).Incidents; len(got) != 1 || got[0].Cause != "etcd-disk" || got[0].ActionNeeded != want {
			t.Errorf("want one slow disk that needs action %t, got %s", want, judgement(t)(facts))
		}
	}
}
