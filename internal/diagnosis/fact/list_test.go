package fact_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hindspan/hindspan/internal/base/codec"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	ft "github.com/hindspan/hindspan/internal/diagnosis/facttest"
)

func TestQueriesOverTime(t *testing.T) {
	facts := fact.List{ft.Call(0, 4), ft.Call(1, 2), ft.Call(1.5, 3), ft.Call(10, 11)}
	got := fmt.Sprint(len(facts.Runs()), facts.MostAtOnce(), len(facts.Between(ft.At(2.5), ft.At(10))),
		time.Duration(facts.Total()), time.Duration(facts.Covered()), time.Duration(facts.Lasted()), time.Duration(facts.Median()))
	if want := "2 3 3 7.5s 5s 11s 1.5s"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestShares(t *testing.T) {
	for share, least := range map[float64]int{fact.AThird: 34, fact.Half: 50, fact.Most: 70, fact.NearlyAll: 90} {
		if !fact.AtLeast(least, share, 100) || fact.AtLeast(least-1, share, 100) {
			t.Errorf("%v of 100 does not begin at %d", share, least)
		}
	}
}

func TestAFactAndItsTrafficSurvivePacking(t *testing.T) {
	want := ft.Traffic("app", 0, 2, 3)
	want.Say("etcdserver: no leader")
	writer := codec.Writer(nil)
	want.Code(&writer)
	var got fact.Fact
	reader := codec.Reader(string(writer.Bytes()))
	got.Code(&reader)
	sent := got.Unpack()
	if got != *want || len(sent) != 2 || sent[1].Client != "app" || sent[1].Count != 3 || sent[1].Second != ft.At(1) {
		t.Errorf("got %+v", got)
	}
}
