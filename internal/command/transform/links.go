package transform

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/spantree"
)

const (
	// LinkReach is how many spans may lie between a link and a later target. They leave the join close together.
	LinkReach = 16 << 10
	// tracesRemembered is how many, at least, may lie between it and an earlier one.
	tracesRemembered = 1 << 17
)

// LinkPruner removes the links to traces that a filter has dropped. It holds
// messages back for a while, since a link's target may come after it.
type LinkPruner struct {
	// Reach is how many spans are held back. With 0, links to later messages are removed too.
	Reach int

	waiting         []ptrace.Traces
	waitingSpans    int
	recent, earlier map[pcommon.TraceID]struct{}
}

// Add takes a message that has passed the filter, and returns those that are ready.
func (p *LinkPruner) Add(traces ptrace.Traces) []ptrace.Traces {
	spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		if p.recent == nil || len(p.recent) == tracesRemembered {
			p.recent, p.earlier = map[pcommon.TraceID]struct{}{}, p.recent
		}
		p.recent[span.TraceID()] = struct{}{}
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
	_, isRecent := p.recent[link.TraceID()]
	_, isEarlier := p.earlier[link.TraceID()]
	return !isRecent && !isEarlier
}
