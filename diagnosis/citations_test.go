package diagnosis_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

type place struct {
	file string
	line int
}

type period struct{ start, end time.Time }

// placesIn gives the times of what each line of the input says. A metric has none.
func placesIn(spans *spantest.Spans) map[place][]period {
	places := map[place][]period{}
	for _, n := range spans.All() {
		at := place{n.File(), int(n.Int(semconv.LogLine))}
		places[at] = append(places[at], period{time.Unix(0, n.Start), time.Unix(0, n.End)})
	}
	for _, s := range spans.Signals {
		at, when := place{s.File, s.Line}, period{s.Start, s.End}
		if s.Kind == evidence.Measured {
			when.end = logtest.Epoch.AddDate(100, 0, 0)
		}
		if s.Calls != nil {
			for _, call := range s.Calls.Calls {
				own, end := place{s.File, call.Line}, time.Unix(0, call.End)
				places[own] = append(places[own], period{end, end})
			}
		} else if s.Kind != evidence.Covered {
			places[at] = append(places[at], when)
		}
	}
	return places
}

// countLines takes the path of a file as a report gives it, which begins at the last element of the fixture's.
func countLines(t *testing.T, fixture, cited string) int {
	text := spantest.ReadUnpacked(t, filepath.Join(filepath.Dir(fixture), cited))
	return strings.Count(text, "\n") + 1
}

var citedInDamage = regexp.MustCompile(`\((\S+):(\d+)\)$`)

func TestEveryCitationIsInItsIncidentAndEveryChainRunsForward(t *testing.T) {
	cited := 0
	for _, fixture := range everyFixture() {
		spans := spantest.Convert(t, converter.Options{NotAfter: logtest.Epoch}, fixture)
		places, lengths := placesIn(spans), map[string]int{}
		check := func(at place, text string, within period) {
			cited++
			if lengths[at.file] == 0 {
				lengths[at.file] = countLines(t, fixture, at.file)
			}
			liesWithin := func(p period) bool { return !p.start.After(within.end) && !p.end.Before(within.start) }
			if at.line < 1 || at.line > lengths[at.file] || !slices.ContainsFunc(places[at], liesWithin) {
				t.Errorf("%q cites %v, which is of %v and not of %v", text, at, places[at], within)
			}
		}
		for _, i := range judge(t, spans).Incidents {
			for _, e := range i.Evidence {
				if e.File != "" {
					check(place{e.File, e.Line}, e.Text, period{i.Start, i.End})
				}
			}
			for _, damage := range i.Damage {
				if found := citedInDamage.FindStringSubmatch(damage); found != nil {
					line, _ := strconv.Atoi(found[2]) // they are digits
					check(place{found[1], line}, damage, period{i.Start, i.End.Add(time.Minute)})
				}
			}
			if len(i.ChainTimes) != len(i.Chain) || !slices.IsSortedFunc(i.ChainTimes, time.Time.Compare) {
				t.Errorf("%s: the chain %q has the times %v", fixture, i.Chain, i.ChainTimes)
			}
		}
	}
	if cited < 300 {
		t.Errorf("only %d citations were checked", cited)
	}
}
