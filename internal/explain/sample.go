package explain

import (
	"slices"
	"sort"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// An incident's trace shows its longest stalls and requests, up to these numbers, and no trace of more than mostSpans.
const mostStalls, mostRequests, mostSpans = 20, 30, 200

// Sample keeps copies of the traces that an incident's own trace shows. The zero value is ready to use.
type Sample struct {
	stalls, requests []copied
	// resources holds each different resource of those traces once.
	resources []pcommon.Map
}

// copied is one trace. resources gives, for each span, its place in the sample's list.
type copied struct {
	duration  int64
	spans     ptrace.SpanSlice
	resources []int
}

// Offer takes one of the incident's traces.
func (s *Sample) Offer(root *spantree.Node) {
	switch {
	case root.Kind == semconv.KindStall:
		s.stalls = s.keepLongest(s.stalls, mostStalls, root)
	case root.CountsAsSlowTime():
		s.requests = s.keepLongest(s.requests, mostRequests, root)
	}
}

func (s *Sample) keepLongest(kept []copied, most int, root *spantree.Node) []copied {
	if len(kept) == most && root.Duration() <= kept[most-1].duration {
		return kept
	}
	spans := 0
	root.Walk(func(*spantree.Node) { spans++ })
	if spans > mostSpans {
		return kept
	}
	at := sort.Search(len(kept), func(i int) bool { return kept[i].duration < root.Duration() })
	kept = slices.Insert(kept, at, s.copyOf(root, spans))
	return kept[:min(len(kept), most)]
}

func (s *Sample) copyOf(root *spantree.Node, spans int) copied {
	c := copied{root.Duration(), ptrace.NewSpanSlice(), make([]int, 0, spans)}
	c.spans.EnsureCapacity(spans)
	var last pcommon.Map
	place := 0
	root.Walk(func(n *spantree.Node) {
		if n.Resource != last {
			last, place = n.Resource, s.placeOf(n.Resource)
		}
		n.CopyTo(c.spans.AppendEmpty())
		c.resources = append(c.resources, place)
	})
	return c
}

func (s *Sample) placeOf(resource pcommon.Map) int {
	if place := slices.IndexFunc(s.resources, resource.Equal); place >= 0 {
		return place
	}
	own := pcommon.NewMap()
	resource.CopyTo(own)
	s.resources = append(s.resources, own)
	return len(s.resources) - 1
}

// moveInto moves the copies under the root of an incident's trace, and empties the sample.
func (s *Sample) moveInto(traces ptrace.Traces, root ptrace.Span, siblings *spantree.Siblings) {
	scopes := map[int]scope{}
	for _, c := range slices.Concat(s.stalls, s.requests) {
		for n, span := range c.spans.All() {
			place := c.resources[n]
			to, isMade := scopes[place]
			if !isMade {
				to = newScope(traces)
				s.resources[place].CopyTo(to.resource)
				scopes[place] = to
			}
			if moveUnder(root, to.resource, span); n == 0 {
				siblings.Number(span)
			}
			span.MoveTo(to.spans.AppendEmpty())
		}
	}
	*s = Sample{}
}
