package converter_test

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

const ms = int64(1e6)

var defaults converter.Options

func distance(a, b int64) int64 { return max(a-b, b-a) }

func same[T string | []string | int | int64 | bool](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

func outline(t *testing.T, spans *spantest.Spans, want string) {
	t.Helper()
	same(t, "outline", spans.Outline(), strings.TrimLeft(want, "\n"))
}

func convertCase(t *testing.T, name string) *spantest.Spans {
	t.Helper()
	return spantest.Convert(t, defaults, spantest.Case(name))
}

func hasNotice(s converter.Summary, part string) bool {
	return slices.ContainsFunc(s.Notices, func(n converter.Notice) bool { return strings.Contains(n.Text, part) })
}

func TestFixtures(t *testing.T) {
	for _, path := range slices.Concat(spantest.Cases(), spantest.Recordings()) {
		f := spantest.Load(t, path)
		t.Run(f.Name, func(t *testing.T) { checkRoots(t, f, spantest.Convert(t, defaults, f.Logs...)) })
	}
}

func TestSamples(t *testing.T) {
	if len(spantest.Samples()) == 0 {
		t.Skip("the samples are not here")
	}
	for _, path := range spantest.Samples() {
		checkRoots(t, spantest.Load(t, path), spantest.Convert(t, defaults, path))
	}
	together := spantest.Convert(t, defaults, spantest.Samples()...).Summary
	if together.EtcdJoined+together.EtcdLinked > 0 || !hasNotice(together, "do not overlap") || hasNotice(together, "moved") {
		t.Errorf("unrelated clusters were joined or moved, or that was not said: %+v", together.Notices)
	}
}

// ownSteps returns the steps and nested traces that come from a span's own record.
func ownSteps(root *spantree.Node) (steps []spantest.NamedNumber, durations []int64, nested int) {
	for _, event := range root.Events().All() {
		if _, isStall := event.Attributes().Get(semconv.StallType); isStall {
			continue
		}
		steps, durations = append(steps, spantest.NamedNumber{Name: event.Name(), Number: int64(event.Timestamp())}), append(durations, 0)
	}
	for _, n := range root.Children {
		switch n.Kind {
		case semconv.KindStep:
			steps, durations = append(steps, spantest.NamedNumber{Name: n.Name(), Number: n.End}), append(durations, n.Duration())
		case semconv.KindNested:
			nested++
		default:
			continue
		}
		s, d, inner := ownSteps(n)
		steps, durations, nested = append(steps, s...), append(durations, d...), nested+inner
	}
	return steps, durations, nested
}

func checkRoots(t *testing.T, f *spantest.Fixture, spans *spantest.Spans) {
	t.Helper()
	found := map[string]*spantree.Node{}
	for _, n := range spans.All() {
		if id := n.Str(semconv.LogID); n.Kind == semconv.KindTrace && !slices.Contains(f.Optional, id) {
			same(t, "["+id+"] found twice", found[id] != nil, false)
			found[id] = n
		}
	}
	same(t, "records", len(found), len(f.Roots))
	for _, want := range f.Roots {
		got, id := found[want.LogID], "["+want.LogID+"] "
		if got == nil {
			t.Fatalf("%s is missing", id)
		}
		service := got.Service
		if service != attr.Etcd && service != attr.APIServer {
			service = "other"
		}
		steps, durations, nested := ownSteps(got)
		same(t, id+"service", service, want.Service)
		same(t, id+"operation", got.Str(semconv.Operation), want.Name)
		same(t, id+"duration", got.Duration(), want.Duration)
		same(t, id+"start within 2 ms", distance(got.Start, want.Start.UnixNano()) <= 2*ms, true)
		same(t, id+"steps", len(steps), want.Steps)
		same(t, id+"nested", nested, want.Nested)
		for _, end := range want.StepEnds {
			same(t, id+end.Name+" ends at its clock", slices.ContainsFunc(steps, func(s spantest.NamedNumber) bool {
				return s.Name == end.Name && distance(s.Number, end.Number) <= 3*ms
			}), true)
		}
		for i, duration := range want.StepDurations {
			same(t, id+duration.Name, durations[i], duration.Number)
		}
	}
}

func encode(t *testing.T, spans *spantest.Spans) []byte {
	t.Helper()
	var all []byte
	for _, message := range spans.Messages {
		encoded, err := (&ptrace.JSONMarshaler{}).MarshalTraces(message)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, encoded...)
	}
	return all
}

func TestSameBytesInAnyOrderOnAnyCores(t *testing.T) {
	paths := slices.Concat(spantest.Cases(), spantest.Load(t, spantest.Recording("k1.34-etcd3.7-ha")).Logs, spantest.Recordings()[:3])
	want := encode(t, spantest.Convert(t, defaults, paths...))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 7} {
		runtime.GOMAXPROCS(cores)
		slices.Reverse(paths)
		if !bytes.Equal(encode(t, spantest.Convert(t, defaults, paths...)), want) {
			t.Errorf("the output differs on %d cores", cores)
		}
	}
}

func TestBlocksSitUnderTheirAuditEvents(t *testing.T) {
	for _, path := range spantest.Recordings() {
		f := spantest.Load(t, path)
		if f.Audit == "" {
			continue
		}
		blocks := 0
		for _, n := range spantest.Convert(t, defaults, append(f.Logs, f.Audit)...).All() {
			id := n.Str(semconv.AuditID)
			if n.Kind != semconv.KindTrace || id == "" {
				continue
			}
			if blocks++; n.Parent == nil || n.Parent.Str(attr.UserName) == "" || n.TraceID().String() != strings.ReplaceAll(id, "-", "") {
				t.Errorf("%s: block of %s is not under its audit event", f.Name, id)
			}
		}
		same(t, f.Name+" has blocks", blocks > 40, true)
	}
}
