package spantree

import (
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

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
