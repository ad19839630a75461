package converter_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// seeded runs a property on the same cases every time, unless -rapid.seed chooses others.
func seeded(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := errors.Join(seed.Value.Set("1"), flag.Set("rapid.nofailfile", "true")); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// Whatever clocks a block claims, and whatever etcd work lands on it, the rules hold.
func TestAnyBlockKeepsTheRules(t *testing.T) {
	traces := []string{"GuaranteedUpdate etcd3", "Call validating webhook", "Call mutating webhook", "cacher.Get", "SerializeObject"}
	steps := []string{"Txn call completed", "initial value restored", "About to apply patch", "Object stored in database", "Request completed"}
	seeded(t, func(t *rapid.T) {
		moment := func() float64 {
			return 0.25*float64(rapid.IntRange(0, 8).Draw(t, "quarter")) + 0.0005*float64(rapid.IntRange(0, 5).Draw(t, "jitter"))
		}
		var body []string
		for depth, n := 0, rapid.IntRange(0, 7).Draw(t, "items"); n > 0; n-- {
			line := strings.Repeat(" ", depth)
			if rapid.Bool().Draw(t, "nested") {
				line, depth = line+nested(rapid.SampledFrom(traces).Draw(t, "trace"), podKey, moment(), 2), depth+1
			} else {
				line += step(rapid.SampledFrom(steps).Draw(t, "step"), "", moment(), moment())
			}
			closes := rapid.IntRange(0, depth).Draw(t, "closes")
			body, depth = append(body, line+strings.Repeat("]", closes)), depth-closes
		}
		var log logtest.Log
		id := log.Handler(logtest.Request{Name: "Patch", URL: podURL, End: 2}, body...)
		if rapid.Bool().Draw(t, "audited") {
			log.Audit(logtest.Request{Name: "Patch", URL: podURL, Start: 0.0007, End: 2.0008, AuditID: id}, 200)
		}
		for range rapid.IntRange(0, 4).Draw(t, "others") {
			a, b := moment(), moment()
			start, end := min(a, b), max(a, b)+0.0002
			switch rapid.IntRange(0, 3).Draw(t, "kind") {
			case 0:
				log.Range("/registry/pods/shop/web", "", start, end)
			case 1:
				log.Txn("/registry/pods/shop/web", start, end)
			default:
				log.Block(rapid.SampledFrom(traces[:3]).Draw(t, "apart"), "type:*core.Pod,resource:/v1, Resource=pods", start, end)
			}
		}
		t.Log("\n" + log.String())
		spantest.ConvertText(t, defaults, log.String())
	})
}

// A cut anywhere costs at most the record that it hits, and never goes unreported.
func TestACutCostsOnlyItsOwnRecord(t *testing.T) {
	var before, after logtest.Log
	before.Get("a", 0, 1)
	before.Range("/registry/pods/a/b", "", 2, 3)
	after.Serial = 50
	after.Range("/registry/pods/a/c", "", 20, 21)
	after.Get("d", 22, 23)
	var block, trace logtest.Log
	block.Serial, trace.Serial = 100, 200
	block.Get("victim", 10, 11)
	trace.Range("/registry/pods/a/victim", "", 10, 11)
	for _, victim := range []string{block.String(), trace.String()} {
		known := strings.Index(victim, "race[") + len("race[1101]: ") // before this, nothing shows it to be a record
		for cut := 1; cut < len(victim)-2; cut++ {
			spans := spantest.ConvertText(t, defaults, before.String()+victim[:cut]+"\n"+after.String())
			whole := len(spans.Roots) == 5 && len(spans.All()) == 10
			if len(spans.Roots) < 4 || cut >= known && !whole && len(spans.Summary.Skipped) == 0 {
				t.Fatalf("after %q: skipped %v, and got\n%s", victim[:cut], spans.Summary.Skipped, spans.Outline())
			}
			if len(spans.Roots) == 5 {
				same(t, fmt.Sprintf("duration after %q", victim[:cut]), spans.Roots[2].Duration(), 1000*ms)
			}
		}
	}
}

func FuzzConvert(f *testing.F) {
	for _, path := range spantest.Cases() {
		f.Add(spantest.Read(f, path))
	}
	f.Fuzz(func(t *testing.T, log string) {
		var spans spantest.Spans
		_, err := converter.ConvertReader(context.Background(), "fuzz.log", strings.NewReader(log), defaults, spans.Consume)
		if err != nil && !errors.Is(err, converter.ErrNoLogs) && !errors.As(err, new(*converter.InputError)) {
			t.Fatal(err)
		}
		if faults := spans.Faults(); len(faults) > 0 && !strings.Contains(log, "resourceSpans") {
			t.Fatal(faults[0])
		}
	})
}
