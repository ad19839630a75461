// Package facttest builds facts for tests. Times are seconds after a fixed start.
//
// With it, a test of a detector or of the arbiter states its facts directly, and needs no log.
package facttest

import (
	"math"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

const epoch = 1_780_000_000 * fact.Second

// Nanos turns seconds into nanoseconds.
func Nanos(seconds float64) int64 { return int64(math.Round(seconds * 1e9)) }

// At returns the time that is some seconds after the start.
func At(seconds float64) int64 { return epoch + Nanos(seconds) }

// Option changes a fact.
type Option func(*fact.Fact)

func build(kind fact.Kind, service string, start, end float64, options []Option) *fact.Fact {
	f := &fact.Fact{Kind: kind, Service: service, Start: At(start), End: At(end), Released: At(end), Times: 1}
	if service == attr.Etcd {
		f.Instance, f.Voters, f.MinorVersion = "cp0", 3, 5
	}
	for _, change := range options {
		change(f)
	}
	return f
}

// Request returns a slow request of the client app, all of whose time went on one kind of work.
func Request(on fact.Spent, start, end float64, options ...Option) *fact.Fact {
	describe := func(f *fact.Fact) { f.Client, f.Resource, f.Time[on] = "app", "pods", f.Duration() }
	return build(fact.Request, attr.APIServer, start, end, append([]Option{describe}, options...))
}

// Call returns a call to cp0, one of three members, that waited for raft.
func Call(start, end float64, options ...Option) *fact.Fact {
	describe := func(f *fact.Fact) { f.Time[fact.OnRaft], f.HasSteps = f.Duration(), true }
	return build(fact.Call, attr.Etcd, start, end, append([]Option{describe}, options...))
}

// Stall returns a stall of cp0.
func Stall(stallType string, start, end float64, options ...Option) *fact.Fact {
	return build(fact.Stall, attr.Etcd, start, end, append([]Option{func(f *fact.Fact) { f.Stall = stallType }}, options...))
}

// Line returns a signal.
func Line(service string, kind evidence.Kind, at float64, options ...Option) *fact.Fact {
	return build(fact.Signal, service, at, at, append([]Option{func(f *fact.Fact) { f.Signal = kind }}, options...))
}

// Refusal returns some requests of the client app that failed at once.
func Refusal(status int, at float64, times int64) *fact.Fact {
	return build(fact.Refusal, attr.APIServer, at, at, []Option{func(f *fact.Fact) {
		f.Client, f.Resource, f.Status, f.Times, f.Failed = "app", "pods", status, times, true
	}})
}

// Traffic returns a client's quick writes, so many a second.
func Traffic(client string, start, end, rate float64) *fact.Fact {
	calls := &evidence.Calls{Requests: []evidence.Request{{Client: client, Verb: "update", Resource: "pods", Status: 200}}}
	for n := range int(math.Round((end - start) * rate)) {
		calls.Calls = append(calls.Calls, evidence.Call{End: At(start + float64(n)/rate)})
	}
	signal := evidence.Signal{Start: period.At(At(start)), End: period.At(At(end)), Calls: calls, Source: evidence.Source{Service: attr.APIServer, Audit: true}}
	return &fact.OfCounts(&signal)[0]
}

// Until gives a signal a length.
func Until(end float64) Option { return func(f *fact.Fact) { f.End = At(end) } }

// About sets the subject.
func About(subject string) Option { return func(f *fact.Fact) { f.Subject = subject } }

// Saying sets the message, and what it means.
func Saying(message string) Option { return func(f *fact.Fact) { f.Say(message) } }

// By sets the writer's instance.
func By(instance string) Option { return func(f *fact.Fact) { f.Instance = instance } }

// Lines returns so many signals, a second apart from the start.
func Lines(count float64, service string, kind evidence.Kind, options ...Option) fact.List {
	return Many(count, func(n float64) *fact.Fact { return Line(service, kind, n, options...) })
}

// Covered returns a log's coverage.
func Covered(service string, start, end float64, options ...Option) *fact.Fact {
	return Line(service, evidence.Covered, start, append(options, Until(end))...)
}

// Many returns so many facts, by their numbers from 0.
func Many(count float64, nth func(n float64) *fact.Fact) (all fact.List) {
	for n := 0.0; n < count; n++ {
		all = append(all, nth(n))
	}
	return all
}

// Threshold is a decision that turns between two values.
type Threshold struct {
	// Facts returns the input for a value.
	Facts func(x float64) fact.List
	// Shown is in the outcome at With, and not at Without.
	Without, With float64
	Shown         string
}

// Check tries each threshold on both sides. outcome gets the facts in order of start.
func Check(t *testing.T, outcome func(fact.List) string, thresholds map[string]Threshold) {
	t.Helper()
	for name, threshold := range thresholds {
		for x, isWanted := range map[float64]bool{threshold.Without: false, threshold.With: true} {
			if got := outcome(fact.List{}.With(threshold.Facts(x))); strings.Contains(got, threshold.Shown) != isWanted {
				t.Errorf("%s at %v: want %q to be %t in: %s", name, x, threshold.Shown, isWanted, got)
			}
		}
	}
}
