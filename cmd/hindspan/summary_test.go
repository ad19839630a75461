package main

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/command/top"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

func summariesIn(roots []*spantree.Node) []*spantree.Node {
	return slices.DeleteFunc(slices.Clone(roots), func(n *spantree.Node) bool { return n.Kind != semconv.KindSummary })
}

func TestTheSummaryHasTheFiguresOfTheReport(t *testing.T) {
	for _, logs := range slices.Concat(spantest.Recordings(), spantest.Samples(), []string{spantest.Incident("k1.34-etcd3.5-damage")}) {
		t.Run(filepath.Base(logs), func(t *testing.T) {
			t.Parallel()
			roots, report := rootsIn(t, output(t, "convert", "--explain", logs)), reportOn(t, logs)
			summaries := summariesIn(roots)
			if len(summaries) != 1 || summaries[0].End > report.Totals.End.UnixNano() {
				t.Fatalf("there are %d summaries, or one ends after the slow work", len(summaries))
			}
			times, counts := map[string]time.Duration{}, map[string]int{}
			for _, finding := range summaries[0].Children {
				for _, work := range finding.Children {
					times[work.Name()] += time.Duration(work.Duration())
					counts[work.Name()] += int(work.Int(semconv.Count))
				}
			}
			for _, row := range report.Time {
				if (times[row.Name]-row.Total).Abs() > time.Millisecond/10 || counts[row.Name] != row.Count {
					t.Errorf("%s: the summary has %d in %s, and the report %d in %s", row.Name, counts[row.Name], times[row.Name], row.Count, row.Total)
				}
			}
			summaries[0].Walk(func(frame *spantree.Node) { checkFrame(t, frame, roots) })
		})
	}
}

func checkFrame(t *testing.T, frame *spantree.Node, roots []*spantree.Node) {
	reached := frame.Start
	for _, child := range frame.Children {
		if child.Start != reached || child.End > frame.End {
			t.Errorf("%s does not lie end to end in %s", child.Name(), frame.Name())
		}
		reached = child.End
	}
	isExample := func(root *spantree.Node) bool { return root.SpanID() == frame.Links().At(0).SpanID() }
	if !frame.Bool(semconv.Copy) || !slices.ContainsFunc(roots, isExample) {
		t.Errorf("%s would be counted again, or its link leads nowhere", frame.Name())
	}
}

func TestEachClusterHasOneSummaryWhichIsAlwaysTheSame(t *testing.T) {
	arguments := []string{"convert", "--explain", "--separate", spantest.Recording("k1.18-etcd3.4"), spantest.Recording("k1.23-etcd3.4-zap")}
	explained := output(t, arguments...)
	if got := len(summariesIn(rootsIn(t, explained))); got != 2 || output(t, arguments...) != explained {
		t.Errorf("there are %d summaries, or a second run gives other bytes", got)
	}
	if got := len(summariesIn(rootsIn(t, output(t, "convert", "--explain", saved(t, explained))))); got != 2 {
		t.Errorf("explaining again gives %d summaries", got)
	}
	if got := len(summariesIn(rootsIn(t, output(t, append(arguments, "--min-duration", "2s")...)))); got != 0 {
		t.Errorf("%d summaries pass some traces off as all", got)
	}
}

func TestNoTwoSiblingsShareAName(t *testing.T) {
	numbered := 0
	for _, flags := range [][]string{{"--explain"}, {"--explain", "--redact"}} {
		for _, root := range rootsIn(t, output(t, append([]string{"convert", spantest.Incident("k1.34-etcd3.5-damage"), spantest.Recording("k1.30-etcd3.6-busy")}, flags...)...)) {
			root.Walk(func(n *spantree.Node) {
				names := map[string]bool{}
				for _, child := range n.Children {
					if names[child.Span.Name()] {
						t.Errorf("%s has two of %q", n.Name(), child.Span.Name())
					}
					if names[child.Span.Name()] = true; child.Span.Name() != child.Name() {
						numbered++
					}
				}
			})
		}
	}
	if numbered < 100 {
		t.Errorf("only %d spans needed a number", numbered)
	}
}

func TestEveryViewSaysThatARequestHadNoAnswer(t *testing.T) {
	logs := spantest.Incident("k1.34-etcd3.6-hang")
	hung := slices.DeleteFunc(converted(t, "--errors", logs).Roots, func(n *spantree.Node) bool { return n.Str(attr.ErrorType) != "unanswered" })
	report, counted := reportOn(t, logs), 0
	for _, f := range report.Findings {
		counted += f.Unanswered
	}
	if len(hung) != 51 || counted != 51 || report.Totals.Unanswered != 51 {
		t.Errorf("51 hung, but --errors finds %d, the findings count %d and the totals %d", len(hung), counted, report.Totals.Unanswered)
	}
	for _, command := range []string{"convert --format tree", "convert --format tree --redact", "report", "top"} {
		if !strings.Contains(output(t, append(strings.Fields(command), logs)...), "no answer") {
			t.Errorf("%s does not say so", command)
		}
	}
}

func TestTheReportAndTopCountAlike(t *testing.T) {
	for _, name := range []string{"k1.34-etcd3.6-apiservers", "k1.34-etcd3.5-damage", "k1.34-etcd3.6-rolling"} {
		var counted top.Result
		if err := json.Unmarshal([]byte(output(t, "top", "--format", "json", spantest.Incident(name))), &counted); err != nil {
			t.Fatal(err)
		}
		failed := 0
		for _, server := range counted.APIServers {
			failed += server.Failed
		}
		if totals := reportOn(t, spantest.Incident(name)).Totals; totals.AllRequests != counted.Requests || totals.Failed != failed {
			t.Errorf("%s: the report has %d requests and %d failures, and top %d and %d", name, totals.AllRequests, totals.Failed, counted.Requests, failed)
		}
	}
}
