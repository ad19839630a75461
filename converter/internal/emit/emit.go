// Package emit writes finished span trees as OpenTelemetry data.
//
// Everything before this package works on compact records, because pdata is large and slow to build. Attributes
// are read from a span's record only here, when its trace is complete. There is a file for each kind of log.
// Nothing here changes shared state, so several cores can emit at once.
package emit

import (
	"encoding/binary"
	"path"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/secrets"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/semconv"
)

const (
	// maxValue keeps one span far below what a backend refuses.
	maxValue = 16 << 10
)

// Traces converts trees. It only reads them, so it is safe for concurrent use.
func Traces(trees []layout.Tree) ptrace.Traces {
	e := emitter{traces: ptrace.NewTraces(), byOrigin: map[*record.Origin]ptrace.SpanSlice{}, byResource: map[resource]ptrace.SpanSlice{}}
	for _, tree := range trees {
		e.traceID = pcommon.TraceID(tree.ID)
		e.resource = ""
		e.siblings.Reset()
		e.tree(tree.Root, pcommon.SpanID{})
	}
	return e.traces
}

type emitter struct {
	traces     ptrace.Traces
	byOrigin   map[*record.Origin]ptrace.SpanSlice
	byResource map[resource]ptrace.SpanSlice
	traceID    pcommon.TraceID
	siblings   spantree.Siblings
	// resource is what the request that is being written is about.
	resource string
	// attributes gathers one span's, so that its map is allocated once and at the right size.
	attributes attributes
	fields     []record.Field
}

func spanID(id uint64) (out pcommon.SpanID) {
	binary.BigEndian.PutUint64(out[:], id)
	return out
}

var kindNames = [...]string{
	layout.Trace: semconv.KindTrace, layout.Nested: semconv.KindNested, layout.Step: semconv.KindStep,
	layout.Request: semconv.KindRequest, layout.Stall: semconv.KindStall, layout.Layer: semconv.KindLayer,
}

func (e *emitter) begin(origin *record.Origin, id uint64, parent pcommon.SpanID, start, end int64, kind layout.Kind) ptrace.Span {
	out := e.spans(origin).AppendEmpty()
	out.SetTraceID(e.traceID)
	out.SetSpanID(spanID(id))
	out.SetParentSpanID(parent)
	out.SetStartTimestamp(pcommon.Timestamp(max(start, 0)))
	out.SetEndTimestamp(pcommon.Timestamp(max(end, 0)))
	out.SetKind(ptrace.SpanKindInternal)
	e.attributes.str(semconv.Kind, kindNames[kind])
	return out
}

func (e *emitter) tree(s *layout.Span, parent pcommon.SpanID) {
	end := s.End
	if s.Kind == layout.Stall {
		end = max(end, s.Start+int64(time.Microsecond)) // one line gives no length, and Jaeger warns of a span without one
	}
	out := e.begin(s.Record.Origin, s.ID(), parent, s.Start, end, s.Kind)
	switch {
	case s.Record.SQL != nil:
		e.sql(s, out)
	case s.Storage != nil:
		e.etcd(s, out)
	case s.Kind == layout.Layer:
		e.layer(s, out)
	case s.Kind == layout.Stall:
		e.stall(s, out)
	case s.Kind == layout.Request:
		e.request(s, out)
	default:
		e.block(s, out)
	}
	e.siblings.Number(out)
	if s.Item == 0 && s.Kind != layout.Layer {
		e.source(s.Record)
	}
	e.attributes.str(semconv.Activity, e.activity(s))
	e.attributes.flag(semconv.Estimated, s.Estimated || s.Record.TimedByWrapper || s.Record.Guessed)
	e.markStorageCaller(s, out)
	e.status(s, out)
	notes := s.Notes()
	if notes != nil {
		e.notes(s, notes, out)
	}
	e.attributes.flush(out.Attributes())
	if notes != nil {
		for _, step := range notes.Covered {
			e.coveredStep(step, out)
		}
		for _, stall := range notes.Stalls {
			e.stallEvent(stall, out)
		}
	}
	if s.Storage != nil {
		e.etcdSteps(s, out.SpanID())
	}
	for _, child := range s.Children {
		e.tree(child, out.SpanID())
	}
}

// source says where a record can be found again, and what was done to its times.
func (e *emitter) source(r *record.Record) {
	a, name := &e.attributes, path.Base(r.Origin.Path)
	if r.Origin.Path != "" {
		a.str(attr.FileName, name)
	}
	if name != r.Origin.Path {
		a.str(attr.FilePath, r.Origin.Path)
	}
	a.int(semconv.LogLine, int64(r.Line))
	a.flag(semconv.Incomplete, r.Incomplete)
	if r.Moved != 0 {
		a.int(semconv.ClockOffset, r.Moved)
		a.int(semconv.LoggedStart, r.Start-r.Moved)
	}
}

func (e *emitter) merged(records ...*record.Record) {
	for _, r := range records {
		if r != nil {
			e.attributes.merged = append(e.attributes.merged, r.Origin.Path+":"+strconv.Itoa(r.Line))
		}
	}
}

func (e *emitter) notes(s *layout.Span, notes *layout.Notes, out ptrace.Span) {
	a := &e.attributes
	a.str(semconv.JoinEvidence, notes.Evidence)
	if s.Storage != nil && notes.Evidence != "" {
		a.int(semconv.JoinStartGap, notes.StartGap)
		a.int(semconv.JoinEndGap, notes.EndGap)
	}
	a.str(semconv.FailedWebhook, notes.FailedWebhook)
	a.flag(semconv.TimedOut, notes.TimedOut)
	e.merged(notes.Merged)
	out.Links().EnsureCapacity(len(notes.Links))
	for _, link := range notes.Links {
		l := out.Links().AppendEmpty()
		l.SetTraceID(pcommon.TraceID(link.Trace))
		l.SetSpanID(spanID(link.Span))
		l.Attributes().PutStr(semconv.LinkType, link.Type)
	}
}

// clean makes text from a log fit for OTLP, where one invalid byte can cost a whole request.
func clean(text string) string {
	text = words.Clip(text, maxValue)
	if !utf8.ValidString(text) {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	return text
}

// quote is clean for free text, which may also hold a secret.
func quote(text string) string { return clean(secrets.Quote(text)) }
