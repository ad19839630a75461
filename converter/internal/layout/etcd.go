package layout

import (
	"iter"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// PlacedStep is an etcd step with a place in time.
type PlacedStep struct {
	*record.EtcdStep
	Start int64
	// Estimated is set when hidden steps may have come before this one, or its length is a guess.
	Estimated bool
}

// follows maps a step to the one that the code always runs just before it; "" is the start of the trace.
var follows = map[string]string{
	"process raft request":                                 "",
	"agreement among raft nodes before linearized reading": "",
	"read index received":                                  "",
	"applied index is now lower than readState.Index":      "read index received",
	"get authentication metadata":                          "agreement among raft nodes before linearized reading",
	"compare":                                              "process raft request",
	"check requests":                                       "compare",
	"check and update compact revision":                    "process raft request",
}

// EtcdSteps places the steps of an etcd trace, which have durations but no
// clocks. Each goes right after the one before it. Hidden steps are too short
// to have been printed, so the error is small; the time that no step accounts
// for is left at the end, where it has no bound.
func EtcdSteps(s *Span) iter.Seq2[int, PlacedStep] {
	return func(yield func(int, PlacedStep) bool) {
		if s.Storage.Trace == nil {
			return
		}
		steps := s.Storage.Trace.Etcd.Steps
		spare := s.Duration()
		for i := range steps {
			spare -= steps[i].Duration
		}
		at, previous, exact := s.Start, "", true
		for i := range steps {
			step := &steps[i]
			before, known := follows[step.Name]
			exact = exact && known && before == previous
			// Jaeger's critical path skips a span that begins just as the one before it ends.
			if i > 0 && spare >= stamp.Microsecond {
				at, spare = at+stamp.Microsecond, spare-stamp.Microsecond
			}
			if !yield(i, PlacedStep{step, at, !exact || step.Guessed}) {
				return
			}
			at, previous = at+step.Duration, step.Name
		}
	}
}
