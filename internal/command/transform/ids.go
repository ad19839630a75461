package transform

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// Salt turns each id into another. The same id always gives the same one, so trees and links stay whole across messages.
type Salt uint64

// RenewIDs gives all spans new ids, for a backend that holds other spans under the old ones.
func (s Salt) RenewIDs(traces ptrace.Traces) {
	spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) { s.renew(span) })
}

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
