package spantree

import (
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/bounded"
)

// Halve splits a message that is too large: between traces if it has several, else between spans.
func Halve(traces ptrace.Traces) []ptrace.Traces {
	rank := map[pcommon.TraceID]int{}
	Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		if _, ok := rank[span.TraceID()]; !ok {
			rank[span.TraceID()] = len(rank)
		}
	})
	seen, total := -1, traces.SpanCount()
	return Distribute(traces, 2, func(span ptrace.Span) int {
		if len(rank) > 1 {
			return 2 * rank[span.TraceID()] / len(rank)
		}
		seen++
		return 2 * seen / total
	})
}

// Distribute moves each span, with a copy of its resource and scope, to the part that place names.
func Distribute(traces ptrace.Traces, count int, place func(ptrace.Span) int) []ptrace.Traces {
	type tail struct{ from, to ptrace.ScopeSpans }
	parts, tails := make([]ptrace.Traces, count), make([]tail, count)
	for i := range parts {
		parts[i] = ptrace.NewTraces()
	}
	for _, r := range traces.ResourceSpans().All() {
		for _, scope := range r.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				at := place(span)
				if tails[at].from != scope {
					copied := parts[at].ResourceSpans().AppendEmpty()
					copied.SetSchemaUrl(r.SchemaUrl())
					r.Resource().CopyTo(copied.Resource())
					tails[at] = tail{scope, copied.ScopeSpans().AppendEmpty()}
					tails[at].to.SetSchemaUrl(scope.SchemaUrl())
					scope.Scope().CopyTo(tails[at].to.Scope())
				}
				span.MoveTo(tails[at].to.Spans().AppendEmpty())
			}
		}
	}
	return parts
}

// Repeats notices a trace that has come before, as one does when span files
// overlap each other or the logs. It remembers at least the last 131,072.
type Repeats struct{ seen bounded.Map[uint64, struct{}] }

// Add reports whether the trace has been added before.
func (r *Repeats) Add(root *Node) bool {
	trace, span := root.TraceID(), root.SpanID()
	key := binary.BigEndian.Uint64(trace[:]) ^ binary.LittleEndian.Uint64(span[:]) ^ xxh3.HashString(root.Cluster)
	_, isRepeat := r.seen.Get(key)
	r.seen.Put(key, struct{}{})
	return isRepeat
}

// Up to 2.19, Jaeger's flame graph draws only the first of the siblings that share a name. So from
// the second on, a name ends in " #2", " #3" and so on. Our own views go by the name without that.

const numberSign = " #"

// Siblings numbers the spans of one trace. The zero value is ready to use.
type Siblings struct{ counts map[siblingName]int }

type siblingName struct {
	parent pcommon.SpanID
	name   string
}

// Number gives a span a name that none of its earlier siblings has. The span must have its name and its parent.
func (s *Siblings) Number(span ptrace.Span) {
	if s.counts == nil {
		s.counts = map[siblingName]int{}
	}
	name, _ := CutNumber(span.Name())
	key := siblingName{span.ParentSpanID(), name}
	s.counts[key]++
	if count := s.counts[key]; count > 1 {
		span.SetName(numbered(name, count))
	}
}

// Reset prepares for another trace.
func (s *Siblings) Reset() { clear(s.counts) }

func numbered(name string, number int) string { return name + numberSign + strconv.Itoa(number) }

// CutNumber splits "range pods #2" into "range pods" and " #2".
func CutNumber(name string) (plain, number string) {
	plain, isNumbered := strings.CutSuffix(strings.TrimRight(name, "0123456789"), numberSign)
	if !isNumbered || len(plain)+len(numberSign) == len(name) {
		return name, ""
	}
	return plain, name[len(plain):]
}

// Name is the span's name without its number among its siblings.
func (n *Node) Name() string {
	name, _ := CutNumber(n.Span.Name())
	return name
}

// numberAfterChildren numbers a span that is about to become a child of n.
func (n *Node) numberAfterChildren(span ptrace.Span) {
	count := 1
	for _, child := range n.Children {
		if child.Name() == span.Name() {
			count++
		}
	}
	if count > 1 {
		span.SetName(numbered(span.Name(), count))
	}
}
