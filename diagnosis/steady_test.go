package diagnosis_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// savedLog is one process's lines, in order.
type savedLog struct {
	name  string
	lines []string
}

func (l savedLog) stem() string { return strings.TrimSuffix(l.name, ".log") }

// cutAt returns a line near the middle at which no record is under way.
func (l savedLog) cutAt(random *rand.Rand) int {
	at := len(l.lines)/4 + random.IntN(len(l.lines)/2+1)
	for at < len(l.lines) && strings.HasPrefix(l.lines[at], "Trace[") {
		at++
	}
	return at
}

// ways holds how people save one log. Each returns names and contents in turn.
var ways = map[string]func(l savedLog, random *rand.Rand) []string{
	"as it is": func(l savedLog, _ *rand.Rand) []string { return []string{l.name, strings.Join(l.lines, "")} },
	"renamed":  func(l savedLog, _ *rand.Rand) []string { return []string{l.stem() + ".txt", strings.Join(l.lines, "")} },
	"twice": func(l savedLog, _ *rand.Rand) []string {
		return []string{l.name, strings.Join(l.lines, ""), l.stem() + " (1).log", strings.Join(l.lines, "")}
	},
	"rotated": func(l savedLog, random *rand.Rand) []string {
		at, ending := l.cutAt(random), []string{".log.1", "-previous.log", ".log.20260921-140000"}[random.IntN(3)]
		return []string{l.stem() + ending, strings.Join(l.lines[:at], ""), l.name, strings.Join(l.lines[at:], "")}
	},
	"saved again later": func(l savedLog, random *rand.Rand) []string {
		return []string{l.stem() + "-old.log", strings.Join(l.lines[:l.cutAt(random)], ""), l.name, strings.Join(l.lines, "")}
	},
}

func findingsOf(t *testing.T, files []string) string {
	t.Helper()
	r := judge(t, spantest.ConvertFiles(t, converter.Options{}, files...))
	text := fmt.Sprintln(r.Verdict.Status, len(r.Members), "members")
	for _, f := range r.Findings {
		if f.ActionNeeded {
			text += fmt.Sprintln(f.Cause, f.Culprit, f.Confidence, f.Requests)
		}
	}
	return text
}

func TestHowLogsAreSplitJoinedNamedOrCopiedChangesNoFinding(t *testing.T) {
	wayNames := slices.Sorted(maps.Keys(ways))
	for _, name := range []string{"k1.34-etcd3.6-one-disk", "k1.34-etcd3.6-healthy", "k1.34-etcd3.6-peer", "k1.30-etcd3.6-host"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var logs []savedLog
			var plain []string
			paths, _ := filepath.Glob(spantest.Incident(name, "*.log.gz"))
			for _, path := range paths {
				l := savedLog{strings.TrimSuffix(filepath.Base(path), ".gz"), slices.Collect(strings.Lines(spantest.ReadUnpacked(t, path)))}
				logs, plain = append(logs, l), append(plain, ways["as it is"](l, nil)...)
			}
			want := findingsOf(t, plain)
			for seed := range uint64(4) {
				random := rand.New(rand.NewPCG(seed, 22))
				var files, story []string
				var joined string
				for _, n := range random.Perm(len(logs)) {
					way := wayNames[random.IntN(len(ways))]
					if seed == 0 && strings.HasPrefix(logs[n].name, "etcd") {
						joined += strings.Join(logs[n].lines, "")
						continue
					}
					files, story = append(files, ways[way](logs[n], random)...), append(story, logs[n].name+" "+way)
				}
				if got := findingsOf(t, append(files, "all.log", joined)); got != want {
					t.Errorf("seed %d, with %q, gives\n%swant\n%s", seed, story, got, want)
				}
			}
		})
	}
}

func TestEveryProgramsLogJoinedWithCatGivesTheSameTimeline(t *testing.T) {
	timeline := func(files ...string) (texts []string) {
		for _, moment := range judge(t, spantest.ConvertFiles(t, converter.Options{}, files...)).Timeline {
			texts = append(texts, moment.Text)
		}
		return texts
	}
	paths, _ := filepath.Glob(spantest.Incident("k1.34-etcd3.5-damage", "*.log.gz"))
	var apart []string
	for _, path := range paths {
		apart = append(apart, strings.TrimSuffix(filepath.Base(path), ".gz"), spantest.ReadUnpacked(t, path))
	}
	want := timeline(apart...)
	for _, name := range []string{"all.log", "kube-apiserver.log"} {
		slices.Reverse(paths)
		var joined string
		for _, path := range paths {
			joined += spantest.ReadUnpacked(t, path)
		}
		if got := timeline(name, joined); len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s gives\n%q\nwant\n%q", name, got, want)
		}
	}
}
