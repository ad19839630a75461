package diagnosis_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

var update = flag.Bool("update", false, "rewrite the outlines in testdata/golden")

// An outline is what a report decides, without its wording. A change of behaviour shows as a diff of testdata/golden/outlines-*.txt.
func TestOutlines(t *testing.T) {
	for name, fixtures := range map[string][]string{
		"incidents":  spantest.Incidents(),
		"recordings": slices.Concat(spantest.Recordings(), filesOf(t, spantest.Path("testdata", "dumps"), []string{"*"})),
		"cases":      spantest.Cases(),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			needs(t, fixtures, 10)
			var got []string
			for _, fixture := range fixtures {
				got = append(got, outlinesOf(t, fixture)...)
			}
			compareOutlines(t, spantest.Path("testdata", "golden", "outlines-"+name+".txt"), got)
		})
	}
}

// outlinesOf returns one outline for a file, and one for each view of a folder.
func outlinesOf(t *testing.T, fixture string) (all []string) {
	name := filepath.Base(fixture)
	if strings.HasSuffix(name, ".log") {
		return []string{outline(name, judge(t, spantest.Convert(t, converter.Options{NotAfter: logtest.Epoch}, fixture)))}
	}
	for _, view := range slices.Sorted(maps.Keys(views)) {
		if paths := filesOf(t, fixture, views[view]); len(paths) > 0 {
			all = append(all, outline(name+", "+view, judge(t, spantest.Convert(t, converter.Options{}, paths...))))
		}
	}
	return all
}

func outline(title string, r *diagnosis.Report) string {
	text := title + ": " + string(r.Verdict.Status)
	for n, f := range r.Findings {
		need := "minor"
		if f.ActionNeeded {
			need = "needs action"
		}
		text += fmt.Sprintf("\n  %s (%s), %s confidence, %s", f.Cause, cmp.Or(f.Culprit, "no culprit"), f.Confidence, need)
		if f.Ongoing {
			text += ", not seen to end"
		}
		text += fmt.Sprintf("\n    %s: incidents %d, slow requests %d, slow calls %d", f.Title, f.Incidents, f.Requests, f.EtcdCalls)
		if damage := damageOf(r, n); damage != "" {
			text += "\n    damage: " + damage
		}
	}
	return text
}

func damageOf(r *diagnosis.Report, finding int) string {
	counts := map[diagnosis.EffectKind]int{}
	for _, i := range r.Incidents {
		for _, e := range i.Effects {
			if i.Finding == finding {
				counts[e.Kind] += e.Count
			}
		}
	}
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(kind, " ", counts[kind]))
	}
	return strings.Join(parts, ", ")
}

func compareOutlines(t *testing.T, path string, got []string) {
	if *update {
		if err := os.WriteFile(path, []byte(strings.Join(got, "\n\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := strings.Split(strings.TrimSpace(string(stored)), "\n\n")
	if len(got) != len(want) {
		t.Fatalf("%d outlines, want %d. After adding a fixture, run make golden", len(got), len(want))
	}
	for n := range got {
		if got[n] != want[n] {
			t.Errorf("got\n%s\nwant\n%s\nIf the change is meant, run make golden", got[n], want[n])
		}
	}
}
