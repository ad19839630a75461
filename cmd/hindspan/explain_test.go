package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/pprof/profile"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

func rootsIn(t *testing.T, file string) (roots []*spantree.Node) {
	t.Helper()
	for line := range strings.Lines(file) {
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		roots = append(roots, spantree.Build(traces)...)
	}
	return roots
}

func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "spans.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestExplainingOnlyAddsSpans(t *testing.T) {
	logs := spantest.Recording("k1.29-etcd3.5")
	originalsOf := func(roots []*spantree.Node) (all []string) {
		for _, root := range roots {
			root.Walk(func(n *spantree.Node) {
				if spantree.IsAdded(n.Span) {
					return
				}
				alone := ptrace.NewTraces()
				resource := alone.ResourceSpans().AppendEmpty()
				n.Resource.CopyTo(resource.Resource().Attributes())
				n.CopyTo(resource.ScopeSpans().AppendEmpty().Spans().AppendEmpty())
				bytes, _ := new(ptrace.ProtoMarshaler).MarshalTraces(alone)
				all = append(all, string(bytes))
			})
		}
		return all
	}
	explained := rootsIn(t, output(t, "convert", "--explain", logs))
	if !slices.Equal(originalsOf(rootsIn(t, output(t, "convert", logs))), originalsOf(explained)) {
		t.Error("an original span differs under --explain")
	}
	names := map[string]int{}
	for _, root := range explained {
		root.Walk(func(n *spantree.Node) {
			if n.Kind != semconv.KindCause || n.Bool(semconv.Copy) {
				return
			}
			names[n.Str(semconv.Cause)+": "+n.Name()]++
			if n.Start < n.Parent.Start || n.End > n.Parent.End || len(n.Children) > 0 || n.Service != "hindspan" {
				t.Errorf("%s does not lie in its wait", n.Name())
			}
			if n.Str(semconv.Cause) == "webhook" && n.Parent.Activity() != semconv.ActivityWebhook {
				t.Errorf("%s is under %s", n.Name(), n.Parent.Name())
			}
		})
	}
	for _, want := range []string{"etcd-disk: Slow etcd disk (cp0)", "webhook: Slow or failing webhook (policy.example.com)", "large-list: Expensive lists (backup-agent)"} {
		if names[want] < 5 {
			t.Errorf("too few cause spans are %q: %v", want, names)
		}
	}
}

func TestAnIncidentIsOneTraceOfMarkedCopies(t *testing.T) {
	roots := rootsIn(t, output(t, "convert", "--explain", spantest.Incident("k1.34-etcd3.5-damage")))
	byID := map[pcommon.TraceID]*spantree.Node{}
	for _, root := range roots {
		byID[root.TraceID()] = root
	}
	var outlines []string
	for _, root := range roots {
		if root.Kind != semconv.KindIncident {
			continue
		}
		kinds := map[string]int{}
		for _, child := range root.Children {
			kinds[child.Kind]++
			isInside := child.Start >= root.Start && child.End <= root.End
			isUnmarked := child.Has(func(n *spantree.Node) bool { return !n.Bool(semconv.Copy) || n.Str(semconv.Cause) != "" })
			hasOriginal := child.Links().Len() == 1 && byID[child.Links().At(0).TraceID()].Start == child.Start
			isRefusal := child.Links().Len() == 0 && child.Failed()
			if !isInside || isUnmarked || !hasOriginal && !isRefusal || child.Kind == semconv.KindStall && !strings.HasSuffix(child.Name(), " on cp0") {
				t.Errorf("%s under %s is no marked copy of a trace of that incident", child.Name(), root.Name())
			}
		}
		outlines = append(outlines, fmt.Sprintf("%s: %d stalls, %d others, events %t", root.Name(), kinds[semconv.KindStall], len(root.Children)-kinds[semconv.KindStall], root.Events().Len() > 0))
	}
	want := []string{"Slow etcd disk (cp0): 0 stalls, 30 others, events false", "Slow etcd disk (cp0): 6 stalls, 30 others, events true", "etcd's database is full (cp0): 0 stalls, 10 others, events true"}
	if diff := cmp.Diff(want, outlines); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnExplainedFileCountsNothingTwice(t *testing.T) {
	logs := spantest.Recording("k1.34-etcd3.7-ha")
	plain, explained := saved(t, output(t, "convert", logs)), saved(t, output(t, "convert", "--explain", logs))
	want := output(t, "report", "--format", "json", plain)
	for _, path := range []string{explained, saved(t, output(t, "convert", "--explain", explained))} {
		if diff := cmp.Diff(want, output(t, "report", "--format", "json", path)); diff != "" {
			t.Errorf("(-plain +explained):\n%.2000s", diff)
		}
	}
}

func TestTheProfileHoldsAllSlowTimeOnce(t *testing.T) {
	logs := spantest.Incident("k1.34-etcd3.5-damage")
	p, err := profile.Parse(bytes.NewBufferString(output(t, "convert", "--format", "pprof", logs)))
	if err != nil {
		t.Fatal(err)
	}
	var got, want, labelled int64
	frames := map[string]bool{}
	for _, sample := range p.Sample {
		got += sample.Value[0]
		leaf, root := sample.Location[0].Line[0].Function.Name, sample.Location[len(sample.Location)-1].Line[0].Function.Name
		frames[root+" > "+leaf] = true
		if sample.HasLabel("cause", "etcd-disk") && sample.HasLabel("client", "shop-operator") && sample.HasLabel("resource", "configmaps") {
			labelled += sample.Value[0]
		}
	}
	for _, root := range rootsIn(t, output(t, "convert", logs)) {
		if root.CountsAsSlowTime() {
			want += root.Duration()
		}
	}
	if !frames["etcd-disk: cp0 > slow fdatasync on cp0"] {
		t.Errorf("no stack runs from the cause to the stall: %v", frames)
	}
	if got != want || labelled == 0 {
		t.Errorf("the profile holds %d ns, %d of them a client's waits for the disk; want %d in all", got, labelled, want)
	}
}

func TestAFilterChoosesWhatIsShownAndLeavesTheDiagnosisAlone(t *testing.T) {
	explained := func(arguments ...string) *spantest.Spans {
		return &spantest.Spans{Roots: rootsIn(t, output(t, append([]string{"convert", "--explain", spantest.Incident("k1.34-etcd3.5-damage")}, arguments...)...))}
	}
	one, all := explained("--trace", "2c89b146"), explained().Shapes()
	for _, shape := range one.Shapes() {
		if !slices.Contains(all, shape) {
			t.Errorf("only under the filter is there %s", shape)
		}
	}
	if len(one.Roots) != 2 || len(one.Named("slow fdatasync on cp0")) == 0 {
		t.Errorf("want the request with its cause, and its incident:\n%s", one.Outline())
	}
}

func TestTheCauseSpanNamesTheDiskAndNotItsLateHeartbeats(t *testing.T) {
	tree := output(t, "convert", "--explain", "--format", "tree", spantest.Incident("k1.34-etcd3.6-one-disk"))
	if !strings.Contains(tree, "└ Slow etcd disk (cp1)") || regexp.MustCompile(`(?m)^hindspan.*late heartbeat`).MatchString(tree) {
		t.Errorf("got:\n%.2000s", tree)
	}
}
