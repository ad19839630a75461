package delivery

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/explain/spool"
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

func (s *shifter) replay(now time.Time, send func(ptrace.Traces) error) error {
	return s.spool.Replay(func(traces ptrace.Traces) error {
		Shift(traces, now.UnixNano()-s.latest)
		return send(traces)
	})
}

// add holds a message. It finds the last span, and counts the traces by the hour of their end.
func (s *shifter) add(ctx context.Context, traces ptrace.Traces) error {
	for _, root := range spantree.Build(traces) {
		if IsShifted(root.Span) || root.IsOverview() {
			continue
		}
		s.tracesByHour[root.End/int64(time.Hour)]++
		if root.End > s.latest {
			s.latest = root.End
			s.latestPlace = fmt.Sprintf("%s:%d", root.File(), root.Int(semconv.LogLine))
		}
	}
	return s.spool.Add(ctx, traces)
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

// Salt turns each id into another. The same id always gives the same one, so trees and links stay whole across messages.
type Salt uint64

// renew gives a span new ids, for a backend that holds other spans under the old ones.
func (s Salt) renew(span ptrace.Span) {
	span.SetTraceID(s.traceID(span.TraceID()))
	span.SetSpanID(s.spanID(span.SpanID()))
	span.SetParentSpanID(s.spanID(span.ParentSpanID()))
	s.renewAttribute(span.Attributes(), semconv.Incident)
	for _, event := range span.Events().All() {
		s.renewAttribute(event.Attributes(), semconv.StallTraceID)
	}
	for _, link := range span.Links().All() {
		link.SetTraceID(s.traceID(link.TraceID()))
		link.SetSpanID(s.spanID(link.SpanID()))
	}
}

// renewAttribute serves an attribute that holds a trace id.
func (s Salt) renewAttribute(attributes pcommon.Map, key string) {
	id, err := hex.DecodeString(attr.Str(attributes, key))
	if err == nil && len(id) == len(pcommon.TraceID{}) {
		attributes.PutStr(key, s.traceID(pcommon.TraceID(id)).String())
	}
}

func (s Salt) traceID(id pcommon.TraceID) pcommon.TraceID { return pcommon.TraceID(s.hash(id[:])) }

func (s Salt) spanID(id pcommon.SpanID) pcommon.SpanID {
	if id.IsEmpty() {
		return id
	}
	return pcommon.SpanID(s.hash(id[:]))
}

func (s Salt) hash(id []byte) []byte {
	sum := sha256.Sum256(binary.BigEndian.AppendUint64(id, uint64(s)))
	return sum[:]
}

// IsShifted reports whether a span has been moved already.
func IsShifted(span ptrace.Span) bool {
	_, ok := span.Attributes().Get(semconv.TrueStart)
	return ok
}

// Shift moves spans in time and keeps their true start. They get ids of their own,
// so that a backend does not mix them with another copy. A span is never shifted twice.
func Shift(traces ptrace.Traces, by int64) {
	move := func(t pcommon.Timestamp) pcommon.Timestamp { return pcommon.Timestamp(int64(t) + by) }
	spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		if IsShifted(span) {
			return
		}
		span.Attributes().PutInt(semconv.TrueStart, int64(span.StartTimestamp()))
		span.SetStartTimestamp(move(span.StartTimestamp()))
		span.SetEndTimestamp(move(span.EndTimestamp()))
		for _, event := range span.Events().All() {
			event.SetTimestamp(move(event.Timestamp()))
		}
		Salt(by).renew(span)
	})
}
