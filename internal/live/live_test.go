package live

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/base/tap"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

// replay feeds lines to a diagnosis by a fake clock, and keeps what comes out.
type replay struct {
	*testing.T
	*Diagnosis
	source *converter.Converter
	now    time.Time
	events []timedEvent
	spans  ptrace.Traces
	// mostFacts is the most that the window has held.
	mostFacts int
}

type timedEvent struct {
	Event
	at time.Time
}

func newReplay(t *testing.T, start time.Time) *replay {
	t.Helper()
	r := &replay{T: t, Diagnosis: New(diagnosis.Options{}, new(tap.Tap[converter.Snapshot])), now: start, spans: ptrace.NewTraces()}
	r.Announce = func(e Event) { r.events = append(r.events, timedEvent{e, r.now}) }
	r.Send = func(_ context.Context, traces ptrace.Traces) error {
		traces.ResourceSpans().MoveAndAppendTo(r.spans.ResourceSpans())
		return nil
	}
	r.source = converter.New(converter.Options{Signals: r.AddSignals, Tap: r.Tap}, func(ctx context.Context, traces ptrace.Traces) error {
		r.must(r.AddTraces(ctx, traces))
		return r.Send(ctx, traces)
	})
	r.must(r.source.Advance(t.Context(), start))
	return r
}

func (r *replay) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *replay) waitUntil(t time.Time) {
	const tick = 500 * time.Millisecond
	for !r.now.Add(tick).After(t) {
		r.now = r.now.Add(tick)
		r.must(r.source.Advance(r.Context(), r.now))
		r.must(r.Advance(r.Context(), r.now, false))
		r.mostFacts = max(r.mostFacts, r.window.Len(""))
	}
}

func (r *replay) play(lines []logtest.TimedLine) {
	for _, line := range lines {
		r.waitUntil(line.At)
		source := converter.Source{ID: line.File, Path: line.File}
		if node, path, isOnANode := strings.Cut(line.File, "/"); isOnANode {
			source.Path, source.Resource = "/"+path, []attribute.KeyValue{attribute.String(attr.Node, node)}
		}
		r.must(r.source.Push(r.Context(), source, converter.Line{Text: line.Text}))
	}
}

// onThreeNodes gives a recording's files the paths that they have on their nodes. All audit logs have the same one.
func onThreeNodes(lines []logtest.TimedLine) {
	form := regexp.MustCompile(`^(.*?)(?:-(?:cp|api)(\d))?\.log$`)
	for n := range lines {
		found := form.FindStringSubmatch(lines[n].File)
		program, node := found[1], "cp"+cmp.Or(found[2], "0")
		lines[n].File = fmt.Sprintf("%s/var/log/pods/kube-system_%s-%[1]s_0b5e7c1a9d3f4e62a8c07b1d5e9f3a24/%[2]s/0.log", node, program)
		if program == "audit" {
			lines[n].File = node + "/var/log/audit.log"
		}
	}
}

// blamed words a cause and its culprit, whichever way the processes are named.
func blamed(cause diagnosis.Cause, culprit string) string {
	return string(cause) + " " + regexp.MustCompile(`kine-cp0|(etcd-|kube-apiserver-)?(cp|api)(\d)`).ReplaceAllString(culprit, "$3")
}

func (r *replay) finish() {
	r.must(r.source.Flush(r.Context()))
	r.must(r.Advance(r.Context(), r.now, true))
}

func (r *replay) kinds() (kinds []Kind) {
	for _, e := range r.events {
		kinds = append(kinds, e.Kind)
	}
	return kinds
}

func (r *replay) story() string {
	var text strings.Builder
	for _, e := range r.events {
		fmt.Fprintf(&text, "%s %.8s %s %s %s-%s\n", e.at.Format(time.TimeOnly), e.ID, e.Kind, e.Name, e.Start.Format(time.TimeOnly), e.End.Format(time.TimeOnly))
	}
	return text.String()
}

// checkSpans wants each span once, and each cause span under a span that was sent.
func (r *replay) checkSpans() (incidents []*spantree.Node, causes int) {
	seen := map[string]bool{}
	for _, root := range spantree.Build(r.spans) {
		if !root.ParentSpanID().IsEmpty() {
			r.Errorf("%q has no parent", root.Name())
		}
		if root.Kind == semconv.KindIncident {
			incidents = append(incidents, root)
		}
		root.Walk(func(n *spantree.Node) {
			id := n.TraceID().String() + n.SpanID().String()
			if seen[id] {
				r.Errorf("%q was sent twice", n.Name())
			}
			if seen[id] = true; n.Str(semconv.Cause) != "" && n.Kind == semconv.KindCause {
				causes++
			}
		})
	}
	return incidents, causes
}

func reportOn(t *testing.T, logs []string) *diagnosis.Report {
	t.Helper()
	analyzer := diagnosis.New(diagnosis.Options{})
	defer analyzer.Close()
	summary, err := converter.Convert(t.Context(), logs, converter.Options{Signals: analyzer.AddSignals}, analyzer.AddTraces)
	if err != nil {
		t.Fatal(err)
	}
	report, err := analyzer.Report(summary)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestEveryIncidentFromThreeAgentsGivesTheFindingsOfItsReport(t *testing.T) {
	folders, _ := filepath.Glob(spantest.Incident("*"))
	if len(folders) < 18 {
		t.Fatalf("found only %d incidents", len(folders))
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			logs, _ := filepath.Glob(filepath.Join(folder, "*.log.gz"))
			report := reportOn(t, logs)
			lines, err := logtest.InTimeOrder(logs, report.Coverage[0].Start.Year())
			if err != nil {
				t.Fatal(err)
			}
			onThreeNodes(lines)
			r := newReplay(t, lines[0].At)
			r.play(lines)
			r.finish()
			t.Log("\n" + r.story())

			var want, got []string
			for _, f := range report.Findings {
				if f.ActionNeeded {
					want = append(want, blamed(f.Cause, f.Culprit))
				}
			}
			incidents, _ := r.checkSpans()
			for _, e := range r.events {
				if e.Kind != Ended && e.Kind != Unfinished {
					continue
				}
				got = append(got, blamed(e.Cause, e.Culprit))
				if !slices.ContainsFunc(incidents, func(n *spantree.Node) bool { return n.TraceID().String() == e.ID }) {
					t.Errorf("%s has no trace", e.Name)
				}
			}
			slices.Sort(want)
			slices.Sort(got)
			if !slices.Equal(slices.Compact(got), slices.Compact(want)) || len(want) == 0 && len(r.events) > 0 {
				t.Errorf("got %q, want %q", slices.Compact(got), slices.Compact(want))
			}
			r.checkTimeliness(report)
		})
	}
}

// checkTimeliness wants some incident to be active within 30 s of the first line that a report cites for each of its own.
func (r *replay) checkTimeliness(report *diagnosis.Report) {
	last := r.now
	for _, i := range report.Incidents {
		// A request is logged when it ends.
		due := earliest(i.Start.Add(i.Worst), i.End).Add(30 * time.Second)
		isInTime := func(e timedEvent) bool { return e.Kind == Began && !e.at.After(due) && e.overlaps(&i) }
		if i.ActionNeeded && due.Before(last) && !slices.ContainsFunc(r.events, isInTime) {
			r.Errorf("%s of %s was not announced by %s", i.Name(), i.Start.Format(time.TimeOnly), due.Format(time.TimeOnly))
		}
	}
}

// slowWebhook returns an audit log with a slow write every so many seconds, between two seconds.
func slowWebhook(from, to, every float64) (lines []logtest.TimedLine) {
	for start := from; start < to; start += every {
		var log logtest.Log
		request := logtest.Request{Name: "Create", URL: "/api/v1/namespaces/shop/pods", Start: start, End: start + 2,
			AuditID: fmt.Sprintf("%08x-0000-4000-8000-00000000abcd", int(start*1000))}
		log.Audit(request, 201, "apiserver.latency.k8s.io/validating-webhook", "1.9s")
		lines = append(lines, logtest.TimedLine{At: logtest.At(request.End), File: "audit.log", Text: log.String()})
	}
	return lines
}

func TestALongIncidentKeepsItsIDAndIsSentInPieces(t *testing.T) {
	r := newReplay(t, logtest.At(0))
	r.play(slowWebhook(0, 1200, 1))
	pieces, _ := r.checkSpans()
	if len(pieces) < 3 || len(r.Active()) != 1 {
		t.Errorf("%d pieces were sent while it lasted, and %d incidents are active", len(pieces), len(r.Active()))
	}
	for _, p := range pieces {
		if p.End > r.now.Add(-Settling+3*time.Second).UnixNano() || p.Str(semconv.Incident) != r.events[0].ID {
			t.Errorf("the piece that ends at %v was not settled, or has another id", time.Unix(0, p.End))
		}
	}
	r.waitUntil(logtest.At(1200 + 90))
	_, causes := r.checkSpans()
	if !slices.Equal(r.kinds(), []Kind{Began, Ended}) || r.events[1].ID != r.events[0].ID || r.events[1].Requests != 1200 || causes != 1200 {
		t.Errorf("%d cause spans, after:\n%s", causes, r.story())
	}
	if r.mostFacts > int(Reach.Seconds()) || len(r.Active()) != 0 {
		t.Errorf("the window held %d facts, and %d incidents are active", r.mostFacts, len(r.Active()))
	}
}

func TestAFloodIsSettledEarlyAndLosesNoCauseSpan(t *testing.T) {
	r := newReplay(t, logtest.At(0))
	lines := slowWebhook(0, 40, 1.0/256)
	r.play(lines)
	r.waitUntil(logtest.At(140))
	if _, causes := r.checkSpans(); causes != len(lines) || r.mostFacts > mostFacts || !slices.Equal(r.kinds(), []Kind{Began, Ended}) {
		t.Errorf("%d cause spans for %d requests, with %d facts held, after:\n%s", causes, len(lines), r.mostFacts, r.story())
	}
}

func TestOneIncidentDoesNotAlertTwice(t *testing.T) {
	start, disk := logtest.At(0), &diagnosis.Finding{Cause: diagnosis.CauseEtcdDisk}
	for culprit, want := range map[string]int{"": 1, "cp1": 2} {
		alerts := 0
		d := New(diagnosis.Options{}, new(tap.Tap[converter.Snapshot]))
		d.Announce = func(Event) { alerts++ }
		c := d.of("")
		c.now = start.Add(time.Minute)
		c.Open = []*Incident{{Start: start, End: c.now}, {Start: start.Add(time.Second), End: c.now}}
		for range 2 {
			c.update(c.Open[0], &diagnosis.Incident{Cause: diagnosis.CauseEtcdDisk, Culprit: "cp0", ActionNeeded: true}, disk, true)
			c.update(c.Open[1], &diagnosis.Incident{Cause: diagnosis.CauseEtcdDisk, Culprit: culprit, ActionNeeded: true}, disk, true)
		}
		if alerts != want {
			t.Errorf("with a second incident that blames %q: %d alerts, want %d", culprit, alerts, want)
		}
	}
}

func TestOldLogsRaiseNoAlarmAboutThePresent(t *testing.T) {
	r := newReplay(t, logtest.At(7200))
	var log logtest.Log
	for _, second := range []float64{7198, 7199} {
		log.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/a", Start: second, End: second + 0.01, AuditID: fmt.Sprint(second)}, 200)
	}
	r.play(slowWebhook(0, 30, 1))
	for line := range strings.Lines(log.String()) {
		r.play([]logtest.TimedLine{{File: "audit.log", Text: line}})
	}
	r.waitUntil(logtest.At(7230))
	if !slices.Equal(r.kinds(), []Kind{Ended}) || !r.events[0].IsFirst {
		t.Errorf("got:\n%s", r.story())
	}
}

func TestACrashIsAnnouncedWhenThePipeEndsAtOnce(t *testing.T) {
	var log logtest.Log
	log.StartUp(0, 0, 1)
	log.Zap(600, "failed to save Raft hard state and entries", "error", "write /var/lib/etcd/member/wal/0.wal: no space left on device")
	r := newReplay(t, logtest.At(601))
	for line := range strings.Lines(strings.Replace(log.String(), `"info","ts":"2026-06-04T10:10`, `"fatal","ts":"2026-06-04T10:10`, 1)) {
		r.must(r.source.Push(t.Context(), converter.Source{ID: "stdin"}, converter.Line{Text: line}))
	}
	r.finish()
	if len(r.events) == 0 || r.events[0].Cause != diagnosis.CauseEtcdDisk {
		t.Errorf("announced:\n%s", r.story())
	}
}
