package converter_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

type live struct {
	*testing.T
	*converter.Converter
	spans spantest.Spans
}

func newLive(t *testing.T, options converter.Options) *live {
	l := &live{T: t}
	options.Signals = l.spans.ConsumeSignals
	l.Converter = converter.New(options, l.spans.Consume)
	l.at(0)
	return l
}

func (l *live) at(seconds float64) { check(l, l.Advance(l.Context(), logtest.At(seconds))) }

func (l *live) push(source, log string) {
	for _, line := range lines(log) {
		check(l, l.Push(l.Context(), converter.Source{ID: source, Path: source}, converter.Line{Text: line}))
	}
}

func (l *live) wantTraces(seconds float64, want int) {
	l.Helper()
	l.at(seconds)
	same(l.T, fmt.Sprint("traces at ", seconds, " s"), len(l.spans.Roots), want)
}

// timedLine is a line of a log with about the time at which it was written.
type timedLine struct {
	path, text string
	at         time.Time
}

var clockInLine = regexp.MustCompile(`^(?:[IWEF]\d{4} |\{"level":"\w+","ts":"[\d-]+T|[\d-]{10} )(\d\d:\d\d:\d\d\.\d+)`)

// asWritten merges the logs of a recording that lies within one day, in UTC, into the order in which their lines came.
func asWritten(t *testing.T, paths []string) (all []timedLine) {
	for _, path := range paths {
		var at time.Time
		for _, text := range lines(spantest.Read(t, path)) {
			if match := clockInLine.FindStringSubmatch(text); match != nil {
				written, err := time.Parse(time.DateTime, "2026-12-25 "+match[1])
				check(t, err)
				at = slices.MaxFunc([]time.Time{at, written}, time.Time.Compare)
			}
			all = append(all, timedLine{path, text, at})
		}
	}
	slices.SortStableFunc(all, func(a, b timedLine) int { return a.at.Compare(b.at) })
	return all
}

func signalsOf(spans *spantest.Spans) (all []string) {
	for _, s := range spans.Signals {
		if s.Kind != evidence.Covered { // its ends depend on which lines come in one piece
			all = append(all, fmt.Sprint(s.Kind, s.Start, s.File, s.Line))
		}
	}
	slices.Sort(all)
	return all
}

func TestLiveMatchesBatch(t *testing.T) {
	for _, name := range []string{"k1.29-etcd3.5", "k1.23-etcd3.4-zap", "k1.18-etcd3.4"} {
		logs := spantest.Load(t, spantest.Recording(name)).Logs
		options := converter.Options{Timezone: time.UTC} // which only a batch can find out for itself
		l, written := newLive(t, options), asWritten(t, logs)
		tick := time.Date(2026, 12, 25, 11, 0, 0, 0, time.UTC)
		check(t, l.Advance(t.Context(), tick))
		for _, line := range written {
			if line.at.After(tick) {
				tick = line.at.Add(250 * time.Millisecond)
				check(t, l.Advance(t.Context(), line.at))
			}
			check(t, l.Push(t.Context(), converter.Source{ID: line.path, Path: line.path}, converter.Line{Text: line.text + "\n"}))
		}
		same(t, name+": traces left while lines came", len(l.spans.Messages) > 10, true)
		// Nothing is flushed, so the rest must leave because its time has come.
		check(t, l.Advance(t.Context(), tick.Add(2*time.Minute)))
		batch := spantest.Convert(t, options, logs...)
		same(t, name, l.spans.Shapes(), batch.Shapes())
		same(t, name+" signals", signalsOf(&l.spans), signalsOf(batch))
		same(t, name+" notices", fmt.Sprint(l.Summary().Notices), fmt.Sprint(batch.Summary.Notices))
		same(t, name+" faults", l.spans.Faults(), nil)
	}
}

func TestLiveTiming(t *testing.T) {
	var start, early, late, api, later logtest.Log
	late.Serial, later.Serial = 10, 20
	start.Klog(0, "genericapiserver.go:1", "serving")
	early.Range("/registry/pods/shop/web", "", 0.001, 1)
	late.Range("/registry/pods/other/x", "", 2, 3)
	api.Handler(logtest.Request{Name: "Delete", URL: podURL, End: 40}, step("Object deleted from database", "", 0, 40))
	later.Klog(69, "genericapiserver.go:1", "still serving")

	l := newLive(t, defaults)
	l.push("api", start.String())
	l.at(3)
	l.push("etcd", early.String()+late.String())
	l.wantTraces(40, 0)
	l.push("api", api.String())
	l.wantTraces(42.9, 0)
	l.wantTraces(43, 1)
	same(t, "the early record was claimed", l.Summary().EtcdJoined, 1)
	l.wantTraces(60, 1)
	l.push("api", later.String()) // the API server's log has passed the other's end by 65 s
	l.wantTraces(61, 2)
	same(t, "held", l.Held(), 0)

	quiet := newLive(t, defaults)
	quiet.push("api", start.String())
	quiet.push("etcd", late.String())
	quiet.wantTraces(67, 0)
	quiet.wantTraces(68, 1)

	alone := newLive(t, defaults)
	alone.push("etcd", late.String())
	alone.wantTraces(3, 1)
}

func TestLiveHoldsNoMoreThanItsLimit(t *testing.T) {
	l := newLive(t, converter.Options{MaxHeld: 100})
	for i := range 1000 {
		log := logtest.Log{Serial: 2 * i}
		log.Get("a", float64(i), float64(i+1))
		if l.push("api", log.String()); l.Held() > 100 {
			t.Fatalf("%d records are held", l.Held())
		}
	}
	check(t, l.Flush(t.Context()))
	same(t, "traces", len(l.spans.Roots), 1000)
	same(t, "it is said", hasNotice(l.Summary(), "than the limit"), true)
}

func TestLiveOffersRefusedSpansAgain(t *testing.T) {
	var spans spantest.Spans
	refusal := errors.New("not now")
	c := converter.New(defaults, func(ctx context.Context, traces ptrace.Traces) error {
		if refusal != nil {
			return refusal
		}
		return spans.Consume(ctx, traces)
	})
	check(t, c.Push(t.Context(), converter.Source{ID: "a"}, converter.Line{Text: handler("Get", 1)}))
	same(t, "refused", errors.Is(c.Flush(t.Context()), refusal), true)
	refusal = nil
	check(t, c.Flush(t.Context()))
	same(t, "traces", len(spans.Roots), 1)
}

func TestFollowDeliversWhileThePipeIsOpen(t *testing.T) {
	source, pipe := io.Pipe()
	defer pipe.Close()
	stop, names := make(chan struct{}), []string{}
	go func() { _, _ = io.WriteString(pipe, handler("Get", 1)) }()
	s, err := converter.Follow(t.Context(), []string{"-"}, converter.Options{Stdin: source, Stop: stop, JoinWait: 20 * time.Millisecond},
		func(_ context.Context, traces ptrace.Traces) error {
			names = append(names, traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).Name())
			close(stop)
			return nil
		})
	check(t, err)
	same(t, "delivered, then stopped", slices.Equal(names, []string{"Get pods"}) && s.Stopped, true)
}

func TestOneLineDatedAheadStopsNoJoin(t *testing.T) {
	var before, ahead, api, etcd logtest.Log
	before.Klog(0, "genericapiserver.go:1", "serving")
	ahead.Klog(3600, "genericapiserver.go:1", "serving")
	etcd.Range("/registry/pods/shop/web", "", 1.001, 2)
	api.Handler(logtest.Request{Name: "Delete", URL: podURL, Start: 1, End: 20}, step("Object deleted from database", "", 1, 20))
	for name, start := range map[string]string{"first": ahead.String(), "later": before.String() + before.String() + ahead.String()} {
		l := newLive(t, defaults)
		l.push("api", start)
		l.push("etcd", etcd.String())
		l.wantTraces(19, 0)
		l.push("api", api.String())
		l.wantTraces(23, 1)
		same(t, name, l.Summary().EtcdJoined, 1)
	}
}

func TestFollowNamesWhatItCannotRead(t *testing.T) {
	folder := spantest.Folder(t, "plain.log", handler("Get", 1), "old.log.gz", packed(t, "gz", handler("List", 1)))
	stored := spantest.Path("testdata", "stored", "spans-v1.jsonl")
	summary, err := converter.Follow(t.Context(), []string{folder + "/plain.log", folder + "/old.log.gz", stored}, defaults, new(spantest.Spans).Consume)
	same(t, "traces", summary.Traces, 1)
	for _, part := range []string{"old.log.gz: a gzip file cannot be followed", "spans-v1.jsonl: a file of spans cannot be followed"} {
		same(t, part, strings.Contains(fmt.Sprint(err), part), true)
	}
}

func TestAnEndedSourceHoldsNothingBack(t *testing.T) {
	var api, etcd logtest.Log
	api.Get("a", 0, 1)
	etcd.Serial = 10
	etcd.Range("/registry/pods/other/x", "", 2, 3)
	unfinished := strings.Join(lines(api.String())[:2], "\n")

	l := newLive(t, defaults)
	l.push("api", unfinished)
	l.push("etcd", etcd.String())
	l.End(converter.Source{ID: "api"})
	l.End(converter.Source{ID: "never seen"})
	l.wantTraces(3, 2)
	same(t, "held", l.Held(), 0)
}
