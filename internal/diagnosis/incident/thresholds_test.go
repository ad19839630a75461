package incident

import (
	"fmt"
	"testing"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	ft "github.com/hindspan/hindspan/internal/diagnosis/facttest"
	"github.com/hindspan/hindspan/semconv"
)

type list = fact.List

func judged(t *testing.T, facts list, instances ...evidence.Instance) *Result {
	t.Helper()
	facts = list{}.With(facts)
	result, err := Judge(Input{Instances: instances, Each: func(visit func(*fact.Fact)) error {
		for _, f := range facts {
			visit(f)
		}
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func judgement(t *testing.T) func(list) string {
	t.Helper()
	return func(facts list) string {
		result := judged(t, facts)
		text := fmt.Sprintf("%d incidents;", len(result.Incidents))
		for _, i := range result.Incidents {
			text += fmt.Sprintf(" %s action=%t failed=%d effects=%d;", i.Cause, i.ActionNeeded, i.Harm.Failed(), len(i.Effects))
			text += fmt.Sprint(i.Harm.Effects())
		}
		for _, w := range result.Clusters[0].Warnings.All() {
			text += fmt.Sprintf(" alarming=%t;", w.IsAlarming)
		}
		return text
	}
}

func kmsErrors(count, every float64) list {
	return ft.Many(count, func(n float64) *fact.Fact { return ft.Line(attr.APIServer, evidence.KMSFailed, n*every) })
}

func TestWhatNeedsAction(t *testing.T) {
	const action = "action=true"
	ft.Check(t, judgement(t), map[string]ft.Threshold{
		"manySlow": {Without: 19, With: 20, Shown: action, Facts: func(x float64) list {
			return ft.Many(x, func(n float64) *fact.Fact { return ft.Request(fact.OnWebhook, n, n+0.6) })
		}},
		"TooSlow":       {Without: 0.99, With: 1, Shown: action, Facts: func(x float64) list { return list{ft.Request(fact.OnWebhook, 0, x)} }},
		"manyComebacks": {Without: 2, With: 3, Shown: action, Facts: func(x float64) list { return kmsErrors(x, 120) }},
		"ManyRefusals":  {Without: 9, With: 10, Shown: action, Facts: func(x float64) list { return list{ft.Refusal(500, 0, int64(x))} }},
		"HealthyShare": {Without: 12, With: 8, Shown: action, Facts: func(x float64) list {
			return append(ft.Many(11, func(n float64) *fact.Fact { return ft.Refusal(500, 10*n, 1) }), ft.Traffic("app", 0, 101, x))
		}},
		"leaseDeadline": {Without: 4.9, With: 5, Shown: "renewal", Facts: func(x float64) list {
			return list{ft.Request(fact.OnWebhook, 0, x, func(f *fact.Fact) { f.RenewsLease = true })}
		}},
	})
}

func TestWhatIsOneIncident(t *testing.T) {
	const one = "1 incidents"
	ft.Check(t, judgement(t), map[string]ft.Threshold{
		"Calm": {Without: 5.1, With: 4.9, Shown: one, Facts: func(x float64) list {
			return list{ft.Request(fact.OnWebhook, -1, 0), ft.Request(fact.OnWebhook, x, x+1)}
		}},
		"errorSilence": {Without: 36, With: 34, Shown: one, Facts: func(x float64) list { return list{ft.Refusal(500, 0, 1), ft.Refusal(500, x, 1)} }},
		"probeSilence": {Without: 7.1, With: 6.9, Shown: "etcd-unavailable", Facts: func(x float64) list {
			return ft.Many(10, func(n float64) *fact.Fact { return ft.Line(attr.Etcd, evidence.PeerLost, n*x, ft.About("b1")) })
		}},
		"errorPause": {Without: 320, With: 310, Shown: one, Facts: func(x float64) list { return kmsErrors(2, x) }},
		"crashPause": {Without: 610, With: 590, Shown: one, Facts: func(x float64) list {
			return list{ft.Line(attr.Etcd, evidence.Crashed, 0), ft.Line(attr.Etcd, evidence.Crashed, x)}
		}},
		"aftermath": {Without: 61, With: 59, Shown: one, Facts: func(x float64) list {
			return list{ft.Stall(semconv.StallSync, -3, 0), ft.Line("kube-scheduler", evidence.LeaseLost, x)}
		}},
		"renewalDeadline": {Without: 11, With: 9, Shown: "etcd-disk action=true failed=0 effects=1", Facts: func(x float64) list {
			return list{ft.Stall(semconv.StallSync, -9, 0), ft.Request(fact.OnWebhook, 6, 8), ft.Line("kube-scheduler", evidence.LeaseLost, x)}
		}},
		"handlerLag": {Without: 11, With: 9, Shown: "failed=1", Facts: func(x float64) list {
			return list{ft.Refusal(504, 0, 1), ft.Line(attr.APIServer, evidence.RequestAbandoned, x, func(f *fact.Fact) { f.Resource = "pods" })}
		}},
		"longestBackOff": {Without: 310, With: 290, Shown: "crash", Facts: func(x float64) list {
			return list{ft.Line(attr.Etcd, evidence.Covered, 0, ft.Until(60)), ft.Line(attr.Etcd, evidence.Exited, -x, func(f *fact.Fact) { f.Amount = 2 })}
		}},
	})
}

func TestWhichUnknownErrorsStopAnAllClear(t *testing.T) {
	const alarming = "alarming=true"
	errors := func(count, every float64) list {
		return ft.Many(count, func(n float64) *fact.Fact { return ft.Line(attr.APIServer, evidence.UnreadError, n*every) })
	}
	ft.Check(t, judgement(t), map[string]ft.Threshold{
		"fewest":       {Without: 4, With: 5, Shown: alarming, Facts: func(x float64) list { return errors(x, 60) }},
		"a minute":     {Without: 5.9, With: 6, Shown: alarming, Facts: func(x float64) list { return errors(11, x) }},
		"longestPause": {Without: 320, With: 310, Shown: alarming, Facts: func(x float64) list { return errors(20, x) }},
	})
}
