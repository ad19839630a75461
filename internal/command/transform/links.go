package transform

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/recent"
	"github.com/hindspan/hindspan/internal/base/spantree"
)

// LinkReach is how many spans may lie between a link and a later target. They leave the join close together.
const LinkReach = 16 << 10

// LinkPruner removes the links to traces that a filter has dropped. It holds
// messages back for a while, since a link's target may come after it.
type LinkPruner struct {
	// Reach is how many spans are held back. With 0, links to later messages are removed too.
	Reach int
	// KeepsAll makes it only hold the messages back.
	KeepsAll bool

	waiting      []ptrace.Traces
	waitingSpans int
	kept         recent.Map[pcommon.TraceID, struct{}]
}

// Add takes a message that has passed the filter, and returns those that are ready.
func (p *LinkPruner) Add(traces ptrace.Traces) []ptrace.Traces {
	spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		p.kept.Put(span.TraceID(), struct{}{})
	})
	if count := traces.SpanCount(); count > 0 {
		p.waiting = append(p.waiting, traces)
		p.waitingSpans += count
	}
	return p.release(p.Reach)
}

// Flush returns the messages that are still held.
func (p *LinkPruner) Flush() []ptrace.Traces { return p.release(0) }

func (p *LinkPruner) release(keep int) (ready []ptrace.Traces) {
	for p.waitingSpans > keep {
		traces := p.waiting[0]
		p.waiting[0], p.waiting = ptrace.Traces{}, p.waiting[1:]
		p.waitingSpans -= traces.SpanCount()
		spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) { span.Links().RemoveIf(p.dangles) })
		ready = append(ready, traces)
	}
	return ready
}

func (p *LinkPruner) dangles(link ptrace.SpanLink) bool {
	_, isKept := p.kept.Get(link.TraceID())
	return !isKept && !p.KeepsAll
}
