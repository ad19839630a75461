package detect

import (
	"strings"
	"testing"

	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	ft "github.com/hindspan/hindspan/internal/diagnosis/facttest"
)

func TestWhenFailedDialsAreAnOutage(t *testing.T) {
	gaveUp := func(f *fact.Fact) { f.Failed, f.Failure = true, failure.Unreachable }
	for name, c := range map[string]struct {
		facts    list
		isOutage bool
	}{
		"for long":                       {list{dials(30)}, true},
		"while writes went on":           {list{dials(30), ft.Traffic("app", 0, 30, 2)}, false},
		"briefly":                        {list{dials(2)}, false},
		"briefly, and a request gave up": {list{dials(2), ft.Request(fact.OnStorage, 0, 2, gaveUp)}, true},
	} {
		if got := explain(list{}.With(c.facts)); strings.Contains(got, "etcd-unavailable") != c.isOutage {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestListsOfNoKnownSizeAreBlamedOnlyIfTheyLookExpensive(t *testing.T) {
	paged := func(f *fact.Fact) { f.Unpaginated = false }
	for isBlamed, options := range map[bool][]ft.Option{true: {listOf(0, 0)}, false: {listOf(0, 0), paged}} {
		lists := ft.Many(4, func(n float64) *fact.Fact { return ft.Request(fact.OnListing, 2*n, 2*n+1, options...) })
		if got := explain(lists); strings.Contains(got, "large-list") != isBlamed {
			t.Errorf("want blamed to be %t in: %s", isBlamed, got)
		}
	}
}
