package live

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// arriving moves the time at which some lines come, and not the one that they show.
func arriving(seconds float64, lines []logtest.TimedLine) []logtest.TimedLine {
	for n := range lines {
		lines[n].At = lines[n].At.Add(time.Duration(seconds * float64(time.Second)))
	}
	return lines
}

// quietEtcd logs a routine line every second.
func quietEtcd(from, to float64) (lines []logtest.TimedLine) {
	for at := from; at < to; at++ {
		var log logtest.Log
		log.Zap(at, "compact tree index")
		lines = append(lines, logtest.TimedLine{At: logtest.At(at), File: "etcd.log", Text: log.String()})
	}
	return lines
}

func merged(logs ...[]logtest.TimedLine) []logtest.TimedLine {
	return slices.SortedStableFunc(slices.Values(slices.Concat(logs...)), func(a, b logtest.TimedLine) int { return a.At.Compare(b.At) })
}

func TestNoClockMutesAnIncident(t *testing.T) {
	const day = 24 * 3600
	for name, lines := range map[string][]logtest.TimedLine{
		"another's is ahead":       merged(slowWebhook(0, 200, 1), arriving(-120, quietEtcd(120, 520))),
		"another's is a day late":  merged(slowWebhook(0, 200, 1), arriving(day, quietEtcd(-day, 400-day))),
		"two lines of next year":   merged(slowWebhook(0, 200, 1), arriving(-365*day, quietEtcd(365*day, 365*day+2))),
		"its own log is late":      merged(arriving(120, slowWebhook(-120, 80, 1)), quietEtcd(0, 400)),
		"its own is days behind":   merged(arriving(3*day, slowWebhook(-3*day, 200-3*day, 1)), quietEtcd(0, 400)),
		"its own is a year ahead":  merged(arriving(-365*day, slowWebhook(365*day, 365*day+200, 1)), quietEtcd(0, 400)),
		"its own is minutes ahead": merged(arriving(-120, slowWebhook(120, 320, 1)), quietEtcd(0, 400)),
	} {
		r := newReplay(t, logtest.At(0))
		r.play(lines)
		r.waitUntil(logtest.At(400))
		_, causes := r.checkSpans()
		if !slices.Equal(r.kinds(), []Kind{Began, Ended}) || r.events[0].at.After(logtest.At(30)) || r.events[1].at.After(logtest.At(300)) || causes != 200 {
			t.Errorf("%s: %d cause spans, after:\n%s", name, causes, r.story())
		}
	}
}

func TestLogsThatEndedInAnIncidentDaysAgoPageNobody(t *testing.T) {
	r := newReplay(t, logtest.At(3*24*3600))
	r.play(slowWebhook(0, 60, 1))
	r.waitUntil(r.now.Add(time.Minute))
	if !slices.Equal(r.kinds(), []Kind{Ended}) {
		t.Errorf("got:\n%s", r.story())
	}
}

// frozen is an audit log that takes a write each second for half a minute, answers none, and then stops.
func frozen() (lines []logtest.TimedLine) {
	for at := range 30 {
		stamp := logtest.At(float64(at)).Format(time.RFC3339Nano)
		text := fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"%08x-0000-4000-8000-00000000abcd","stage":"RequestReceived",`+
			`"requestURI":"/api/v1/namespaces/shop/pods","verb":"create","userAgent":"app/v1","requestReceivedTimestamp":%q,"stageTimestamp":%[2]q}`, at, stamp)
		lines = append(lines, logtest.TimedLine{At: logtest.At(float64(at)), File: "audit.log", Text: text})
	}
	return lines
}

func TestTheRequestsOfAFrozenServerBecomeSpansAndTheAlertStands(t *testing.T) {
	for name, c := range map[string]struct {
		others   []logtest.TimedLine
		bySecond float64
	}{"etcd goes on": {quietEtcd(0, 150), 150}, "the whole node is silent": {nil, 240}} {
		r := newReplay(t, logtest.At(0))
		r.play(merged(frozen(), c.others))
		r.waitUntil(logtest.At(c.bySecond))
		hung := slices.DeleteFunc(spantree.BuildOriginals(r.spans), func(n *spantree.Node) bool { return !strings.Contains(n.Name(), "pods") })
		r.waitUntil(logtest.At(1500))
		if len(hung) != 29 || !slices.Equal(r.kinds(), []Kind{Began, Ended}) {
			t.Errorf("%s: %d requests, after:\n%s", name, len(hung), r.story())
		}
	}
}

func TestOnlyAnOutageIsCritical(t *testing.T) {
	for incident, want := range map[string][]string{
		"k1.30-etcd3.5-members": {"etcd-unavailable"}, "k1.34-etcd3.5-damage": {"etcd-disk", "etcd-quota"}, "k1.34-etcd3.6-peer": nil, "k1.37-etcd3.7-queue": nil,
	} {
		logs, _ := filepath.Glob(filepath.Join(spantest.Incident(incident), "*.log.gz"))
		lines, err := logtest.InTimeOrder(logs, 2026)
		if err != nil {
			t.Fatal(err)
		}
		r := newReplay(t, lines[0].At)
		r.play(lines)
		r.finish()
		var got []string
		for _, e := range r.events {
			if e.Severity() == "critical" {
				got = append(got, string(e.Cause))
			}
		}
		if slices.Sort(got); !slices.Equal(slices.Compact(got), want) {
			t.Errorf("%s: %v are critical, after:\n%s", incident, got, r.story())
		}
	}
}
