package delivery

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/spool"
	"github.com/hindspan/hindspan/internal/command/transform"
	"github.com/hindspan/hindspan/semconv"
)

// shifter holds all spans on disk until the shift that makes them end now is known.
type shifter struct {
	spool spool.Spool
	// latest is the end of the last trace, and latestPlace its file and line.
	latest       int64
	latestPlace  string
	tracesByHour map[int64]int
}

func (s *shifter) add(ctx context.Context, traces ptrace.Traces) error {
	s.note(traces)
	return s.spool.Add(ctx, traces)
}

func (s *shifter) replay(now time.Time, send func(ptrace.Traces) error) error {
	return s.spool.Replay(func(traces ptrace.Traces) error {
		transform.Shift(traces, now.UnixNano()-s.latest)
		return send(traces)
	})
}

// note finds the last span, and counts the traces by the hour of their end.
func (s *shifter) note(traces ptrace.Traces) {
	for _, root := range spantree.Build(traces) {
		if transform.IsShifted(root.Span) || root.IsOverview() {
			continue
		}
		s.tracesByHour[root.End/int64(time.Hour)]++
		if root.End > s.latest {
			s.latest = root.End
			s.latestPlace = fmt.Sprintf("%s:%d", root.File(), root.Int(semconv.LogLine))
		}
	}
}

// warning says if the shift leaves most traces far in the past, as one record with a wrong date makes it do.
func (s *shifter) warning() string {
	const farBehind = 24 * time.Hour
	total := 0
	for _, count := range s.tracesByHour {
		total += count
	}
	counted := 0
	for _, hour := range slices.Sorted(maps.Keys(s.tracesByHour)) {
		counted += s.tracesByHour[hour]
		if 2*counted < total {
			continue
		}
		behind := s.latest - (hour+1)*int64(time.Hour)
		if behind < int64(farBehind) {
			break
		}
		return fmt.Sprintf("the last record (%s) ends at %s, so --shift-to-now leaves half of the traces at least %s in the past; narrow the input with --since and --until",
			s.latestPlace, time.Unix(0, s.latest).UTC().Format(time.RFC3339), words.Duration(behind))
	}
	return ""
}
