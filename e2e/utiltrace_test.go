package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/klog/v2"
	"k8s.io/utils/trace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// recorder does random work under the real tracing library, and notes what it did.
type recorder struct {
	random *rand.Rand
	names  int
	done   []string
}

func describeWork(name, parent string, start, end int64) string {
	return fmt.Sprintf("%q under %q from %d to %d", name, parent, start, end)
}

func (r *recorder) name() string {
	words := []string{"Reticulate splines", "about to write", "call (retry)", "a,b", "näme [x]"}
	r.names++
	return fmt.Sprintf("%s %d", words[r.random.IntN(len(words))], r.names)
}

// work fills a trace with steps and nested traces, each of which begins when the last one ends.
func (r *recorder) work(t *trace.Trace, name, parent string, depth int) {
	began := time.Now()
	for range 1 + r.random.IntN(4) {
		if child := r.name(); depth < 3 && r.random.IntN(3) == 0 {
			r.work(t.Nest(child, trace.Field{Key: "key", Value: "/a/b"}), child, name, depth+1)
		} else {
			start := time.Now()
			time.Sleep(time.Duration(2+r.random.IntN(900)) * time.Millisecond)
			t.Step(child)
			r.done = append(r.done, describeWork(child, name, start.UnixMilli(), time.Now().UnixMilli()))
		}
	}
	t.Log()
	r.done = append(r.done, describeWork(name, parent, began.UnixMilli(), time.Now().UnixMilli()))
}

func TestWhatTheRealLibraryPrintsConvertsBack(t *testing.T) {
	defer klog.CaptureState().Restore()
	flags := flag.NewFlagSet("klog", flag.PanicOnError)
	klog.InitFlags(flags)
	if err := flags.Parse([]string{"-v=4", "-logtostderr=false", "-one_output"}); err != nil {
		t.Fatal(err)
	}
	klog.StopFlushDaemon()
	for seed := range uint64(200) {
		var log strings.Builder
		klog.SetOutput(&log)
		r := recorder{random: rand.New(rand.NewPCG(seed, 0))}
		// The bubble's clock makes the sleeps exact and instant.
		synctest.Test(t, func(*testing.T) {
			time.Sleep(time.Until(time.Date(2026, 3, 4, 23, 59, 57, 0, time.Local)))
			r.work(trace.FromContext(context.Background()).Nest("Root"), "Root", "", 0)
		})
		var got []string
		for _, root := range spantest.ConvertText(t, converter.Options{Timezone: time.Local}, log.String()).Roots {
			root.Walk(func(n *spantree.Node) {
				parent := ""
				if n.Parent != nil {
					parent = n.Parent.Name()
				}
				got = append(got, describeWork(n.Name(), parent, n.Start/1e6, n.End/1e6))
			})
		}
		slices.Sort(got)
		if slices.Sort(r.done); !slices.Equal(got, r.done) {
			t.Fatalf("seed %d:\n%s\ngot:\n%s\nwant:\n%s", seed, &log, strings.Join(got, "\n"), strings.Join(r.done, "\n"))
		}
	}
}
