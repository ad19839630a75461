package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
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

func TestExplainingKeepsEveryIDAndMarksEachIncidentsTraces(t *testing.T) {
	logs := spantest.Recording("k1.29-etcd3.5")
	idsOf := func(roots []*spantree.Node) (ids []string) {
		for _, root := range roots {
			root.Walk(func(n *spantree.Node) {
				if !spantree.IsOfIncidentTrace(n.Span) {
					ids = append(ids, n.TraceID().String()+n.SpanID().String()+n.LoggedName())
				}
			})
		}
		return ids
	}
	explained := rootsIn(t, output(t, "convert", "--explain", logs))
	if diff := cmp.Diff(idsOf(rootsIn(t, output(t, "convert", logs))), idsOf(explained)); diff != "" {
		t.Errorf("(-plain +explained):\n%.2000s", diff)
	}
	got, want, renamed := map[string]int{}, map[string]int{}, 0
	for _, root := range explained {
		if root.Kind != semconv.KindIncident && root.Str(semconv.Cause) != "" {
			got[root.Str(semconv.Cause)+" "+root.Str(semconv.Culprit)]++
		}
		root.Walk(func(n *spantree.Node) {
			if n.Name() == "reading the object from storage" && n.LoggedName() == "About to write a response" {
				renamed++
			}
		})
	}
	for _, i := range reportOn(t, logs).Incidents {
		want[string(i.Cause)+" "+i.Culprit] += i.Traces
	}
	if diff := cmp.Diff(want, got); diff != "" || renamed == 0 {
		t.Errorf("%d reads were renamed; traces by cause (-report +spans):\n%s", renamed, diff)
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
			original := byID[child.Links().At(0).TraceID()]
			isInside := child.Start >= root.Start && child.End <= root.End
			isUnmarked := child.Has(func(n *spantree.Node) bool { return !n.Bool(semconv.Copy) || n.Str(semconv.Cause) != "" })
			if original.Str(semconv.Incident) != root.TraceID().String() || original.Start != child.Start || !isInside || isUnmarked {
				t.Errorf("%s under %s is no marked copy of a trace of that incident", child.Name(), root.Name())
			}
		}
		outlines = append(outlines, fmt.Sprintf("%s: %d stalls, %d others, events %t", root.Name(), kinds[semconv.KindStall], len(root.Children)-kinds[semconv.KindStall], root.Events().Len() > 0))
	}
	want := []string{"Slow etcd disk (cp0): 0 stalls, 30 others, events false", "Slow etcd disk (cp0): 6 stalls, 30 others, events true", "etcd's database is full (cp0): 0 stalls, 0 others, events true"}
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
	logs := spantest.Recording("k1.29-etcd3.5")
	p, err := profile.Parse(bytes.NewBufferString(output(t, "convert", "--format", "pprof", logs)))
	if err != nil {
		t.Fatal(err)
	}
	var got, want, webhook int64
	for _, sample := range p.Sample {
		got += sample.Value[0]
		if sample.HasLabel("cause", "webhook") && sample.HasLabel("client", "shop-operator") && sample.HasLabel("resource", "configmaps") {
			webhook += sample.Value[0]
		}
	}
	for _, root := range rootsIn(t, output(t, "convert", logs)) {
		if root.CountsAsSlowTime() {
			want += root.Duration()
		}
	}
	if got != want || webhook == 0 {
		t.Errorf("the profile holds %d ns, %d of them a client's waits for a webhook; want %d in all", got, webhook, want)
	}
}
