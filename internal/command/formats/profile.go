package formats

import (
	"cmp"
	"context"
	"io"
	"strings"

	pprof "github.com/google/pprof/profile"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/semconv"
)

// Past mostSamples, time keeps its stack and its cause but loses its other labels. Past mostStacks, a new frame counts towards its parent.
const mostSamples, mostStacks = 100_000, 20_000

// pprof shortens a name to what follows its last dot or "::", so each becomes a character that only looks like it.
var unshortened = strings.NewReplacer(".", "\u2024", "::", "\u2237")

// A pprof stack has the cause as its root and the cause span as its leaf. A flame graph is then grouped
// by cause, and pprof's list of the heaviest functions is a list of stalls, with no flags.

// profiler adds up self time by stack and labels.
type profiler struct {
	out       io.Writer
	profile   pprof.Profile
	repeats   spantree.Repeats
	locations map[string]*pprof.Location
	stacks    map[frame]*stack
	samples   map[sampleKey]*pprof.Sample
	start     int64
	end       int64
}

type frame struct {
	parent *stack
	name   string
}

// stack has its innermost frame first.
type stack struct{ locations []*pprof.Location }

type sampleKey struct {
	stack                   *stack
	client, resource, cause string
}

func newProfile(out io.Writer) Renderer {
	return &profiler{out: out, locations: map[string]*pprof.Location{}, stacks: map[frame]*stack{}, samples: map[sampleKey]*pprof.Sample{}}
}

// Export takes some whole traces. Those that overlap what waited for them are left out, so that no time counts twice.
func (p *profiler) Export(_ context.Context, traces ptrace.Traces) error {
	for _, root := range spantree.Build(traces) {
		if !root.CountsAsSlowTime() || p.repeats.Add(root) {
			continue
		}
		p.start, p.end = min(cmp.Or(p.start, root.Start), root.Start), max(p.end, root.End)
		cause, name := causeOf(root)
		client, resource := root.Client(), root.Str(semconv.K8sResource)
		stacks := map[*spantree.Node]*stack{nil: p.stackOf(name, nil)}
		root.Walk(func(n *spantree.Node) { stacks[n] = p.stackOf(frameName(n), stacks[n.Parent]) })
		root.EachSelfTime(func(n *spantree.Node, self int64) {
			if self > 0 {
				p.sample(sampleKey{stacks[n], client, resource, cause}).Value[0] += self
			}
		})
	}
	return nil
}

// causeOf returns a trace's cause, and the name of the root frame for it.
func causeOf(root *spantree.Node) (cause, name string) {
	name = "no incident"
	root.Walk(func(n *spantree.Node) {
		if n.Kind == semconv.KindCause {
			cause = n.Str(semconv.Cause)
			name = strings.TrimSuffix(cause+": "+n.Str(semconv.Culprit), ": ")
		}
	})
	return cause, name
}

func frameName(n *spantree.Node) string {
	if n.IsStorage() && n.Kind != semconv.KindStep {
		return n.Service + ": " + n.Name()
	}
	return n.PlainName()
}

func (p *profiler) stackOf(name string, parent *stack) *stack {
	const deepest = 128
	if parent != nil && len(parent.locations) == deepest {
		return parent
	}
	f := frame{parent, name}
	if p.stacks[f] == nil && len(p.stacks) >= mostStacks {
		if f.parent != nil {
			return f.parent
		}
		f.name = "other requests"
	}
	if p.stacks[f] == nil {
		s := &stack{locations: []*pprof.Location{p.location(f.name)}}
		if f.parent != nil {
			s.locations = append(s.locations, f.parent.locations...)
		}
		p.stacks[f] = s
	}
	return p.stacks[f]
}

func (p *profiler) location(name string) *pprof.Location {
	if p.locations[name] == nil {
		id := uint64(len(p.locations) + 1)
		function := &pprof.Function{ID: id, Name: unshortened.Replace(terminal.Safe(name))}
		p.locations[name] = &pprof.Location{ID: id, Line: []pprof.Line{{Function: function}}}
		p.profile.Function = append(p.profile.Function, function)
		p.profile.Location = append(p.profile.Location, p.locations[name])
	}
	return p.locations[name]
}

func (p *profiler) sample(key sampleKey) *pprof.Sample {
	if p.samples[key] == nil && len(p.samples) >= mostSamples {
		key.client, key.resource = "", ""
	}
	if p.samples[key] == nil {
		s := &pprof.Sample{Location: key.stack.locations, Value: []int64{0}, Label: map[string][]string{}}
		for name, value := range map[string]string{"client": key.client, "resource": key.resource, "cause": key.cause} {
			if value != "" {
				s.Label[name] = []string{terminal.Safe(value)}
			}
		}
		p.samples[key], p.profile.Sample = s, append(p.profile.Sample, s)
	}
	return p.samples[key]
}

// Close writes the profile, compressed as pprof expects.
func (p *profiler) Close() error {
	wall := &pprof.ValueType{Type: "wall", Unit: "nanoseconds"}
	p.profile.SampleType, p.profile.PeriodType, p.profile.Period = []*pprof.ValueType{wall}, wall, 1
	p.profile.TimeNanos, p.profile.DurationNanos = p.start, p.end-p.start
	return p.profile.Write(p.out)
}
