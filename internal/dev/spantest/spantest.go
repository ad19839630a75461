// Package spantest checks the rules of docs/spans.md, and helps tests look at spans.
//
// Every conversion in the tests goes through these checks, so a test of anything is also a test that the spans are
// well formed.
package spantest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/logtest"
)

// Reporter is the part of testing.T and rapid.T that is used here.
type Reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Spans collects the messages of a conversion.
type Spans struct {
	Messages []ptrace.Traces
	Roots    []*spantree.Node
	Signals  []evidence.Signal
	Summary  converter.Summary
}

// Consume is a converter.Consumer.
func (s *Spans) Consume(_ context.Context, traces ptrace.Traces) error {
	s.Messages, s.Roots = append(s.Messages, traces), append(s.Roots, spantree.Build(traces)...)
	return nil
}

// ConsumeSignals is a converter.SignalConsumer.
func (s *Spans) ConsumeSignals(_ context.Context, signals []evidence.Signal) error {
	s.Signals = append(s.Signals, signals...)
	return nil
}

// Convert converts paths, and fails the test on an error or a broken rule.
func Convert(t Reporter, options converter.Options, paths ...string) *Spans {
	t.Helper()
	s := &Spans{}
	options.Signals = s.ConsumeSignals
	var err error
	s.Summary, err = converter.Convert(context.Background(), paths, options, s.Consume)
	return s.checked(t, err)
}

// ConvertText converts one log, as Convert does.
func ConvertText(t Reporter, options converter.Options, log string) *Spans {
	t.Helper()
	s := &Spans{}
	options.Signals = s.ConsumeSignals
	var err error
	s.Summary, err = converter.ConvertReader(context.Background(), "test.log", strings.NewReader(log), options, s.Consume)
	return s.checked(t, err)
}

// ConvertFiles converts a folder that holds the given names and contents in turn.
func ConvertFiles(t testing.TB, options converter.Options, files ...string) *Spans {
	t.Helper()
	return Convert(t, options, Folder(t, files...))
}

// Folder writes the given names and contents, in turn, to a new folder called logs.
func Folder(t testing.TB, files ...string) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "logs")
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(folder, files[i])
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func (s *Spans) checked(t Reporter, err error) *Spans {
	t.Helper()
	if err != nil {
		t.Fatalf("convert: %v", err)
	}
	if faults := s.Faults(); len(faults) > 0 {
		t.Fatalf("%d broken rules, the first: %s", len(faults), faults[0])
	}
	if spans := len(s.All()); s.Summary.Spans != spans || s.Summary.Traces != len(s.Roots) {
		t.Fatalf("the summary says %d spans in %d traces, but %d in %d came", s.Summary.Spans, s.Summary.Traces, spans, len(s.Roots))
	}
	return s
}

// Changed applies a change to a copy of the spans, and fails the test if that breaks a rule.
func (s *Spans) Changed(t Reporter, change func(ptrace.Traces)) *Spans {
	t.Helper()
	changed := &Spans{}
	for _, message := range s.Messages {
		copied := ptrace.NewTraces()
		message.CopyTo(copied)
		change(copied)
		_ = changed.Consume(context.Background(), copied) // never fails
	}
	if faults := changed.Faults(); len(faults) > 0 {
		t.Fatalf("%s", faults[0])
	}
	return changed
}

// All returns every span.
func (s *Spans) All() (all []*spantree.Node) {
	for _, root := range s.Roots {
		root.Walk(func(n *spantree.Node) { all = append(all, n) })
	}
	return all
}

// Named returns the spans with a name.
func (s *Spans) Named(name string) []*spantree.Node {
	return slices.DeleteFunc(s.All(), func(n *spantree.Node) bool { return n.Name() != name })
}

// One returns the only span with a name.
func (s *Spans) One(t Reporter, name string) *spantree.Node {
	t.Helper()
	found := s.Named(name)
	if len(found) != 1 {
		t.Fatalf("found %d spans named %q, want 1, in:\n%s", len(found), name, s.Outline())
	}
	return found[0]
}

// Shapes lists each span's id, parent, service, name and times, in an order that does not depend on the messages'.
func (s *Spans) Shapes() (shapes []string) {
	for _, n := range s.All() {
		shapes = append(shapes, fmt.Sprintf("%d %d %s %q %s/%s under %s", n.Start, n.End, n.Service, n.Name(), n.TraceID(), n.SpanID(), n.ParentSpanID()))
	}
	slices.Sort(shapes)
	return shapes
}

// Outline draws the trees, with each span's start and end in whole milliseconds after its root's start.
func (s *Spans) Outline() string {
	var out strings.Builder
	var draw func(root, n *spantree.Node, indent string)
	draw = func(root, n *spantree.Node, indent string) {
		fmt.Fprintf(&out, "%s%s %d-%d", indent, n.Name(), (n.Start-root.Start)/1e6, (n.End-root.Start)/1e6)
		for _, event := range n.Events().All() {
			fmt.Fprintf(&out, " (%s)", event.Name())
		}
		if n.Failed() {
			out.WriteString(" !")
		}
		out.WriteByte('\n')
		for _, child := range n.Children {
			draw(root, child, indent+"  ")
		}
	}
	for _, root := range s.Roots {
		draw(root, root, "")
	}
	return out.String()
}

// Path returns the path of something in the repository.
func Path(parts ...string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(here), "..", "..", ".."}, parts...)...)
}

// Recording returns the folder of a recording, or a file in it.
func Recording(parts ...string) string {
	return Path(append([]string{"testdata", "recordings"}, parts...)...)
}

// Read returns a file's content.
func Read(t Reporter, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(content)
}

// ReadUnpacked is like Read, but unpacks a file whose name ends in .gz.
func ReadUnpacked(t Reporter, name string) string {
	t.Helper()
	content, err := logtest.ReadUnpacked(name)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return string(content)
}
