package htmlreport

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/semconv"
)

const (
	// detailBudget leaves room under 20 MB for the aggregates and the report.
	detailBudget  = 14 << 20
	spansPerTrace = 500
	longestValue  = 1 << 10
)

// trace is one trace in full. Times are milliseconds: Start since 1970, and a span's since Start.
type trace struct {
	ID      string  `json:"id"`
	Start   float64 `json:"start"`
	Client  string  `json:"client"`
	Object  string  `json:"object"`
	Place   string  `json:"place"`
	Cluster string  `json:"cluster,omitempty"`
	// Instance is set on a stall.
	Instance string `json:"instance,omitempty"`
	Stall    bool   `json:"stall,omitempty"`
	Counted  bool   `json:"counted,omitempty"`
	Spans    []span `json:"spans"`
	Left     int    `json:"left,omitempty"`
	rootTime int64
}

type span struct {
	Name     string  `json:"name"`
	Service  string  `json:"service"`
	Depth    int     `json:"depth"`
	Start    float64 `json:"start"`
	Duration float64 `json:"duration"`
	Self     float64 `json:"self"`
	Meaning  string  `json:"meaning,omitempty"`
	Error    string  `json:"error,omitempty"`
	Guess    bool    `json:"estimated,omitempty"`
	// Attributes and Links are flat lists of pairs: key and value, type and trace id.
	Attributes []string `json:"attributes"`
	Links      []string `json:"links,omitempty"`
}

type kept struct {
	rank, start int64
	encoded     json.RawMessage
}

// details keeps the traces of the highest rank that fit the budget.
type details struct {
	kept []kept
	size int
	// floor is the rank at or below which a trace has already been dropped.
	floor int64
}

func milliseconds(nanos int64) float64 { return float64(nanos/1e3) / 1e3 }

func (d *details) offer(root *spantree.Node, counted bool, rank int64) {
	if rank <= d.floor {
		return
	}
	t := trace{ID: root.TraceID().String(), Start: milliseconds(root.Start), Client: root.Client(), Object: clip(root.Object()),
		Stall: root.Kind == semconv.KindStall, Counted: counted, rootTime: root.Start}
	t.Place = fmt.Sprintf("%s:%d", root.File(), root.Int(semconv.LogLine))
	if t.Cluster = root.Cluster; t.Stall {
		t.Instance = cmp.Or(attr.Str(root.Resource, attr.ServiceInstance), root.Service)
	}
	self := map[*spantree.Node]int64{}
	root.EachSelfTime(func(n *spantree.Node, time int64) { self[n] = time })
	t.addSpan(root, 0, self)
	encoded, _ := json.Marshal(t) // strings and finite numbers only
	d.kept, d.size = append(d.kept, kept{rank, root.Start, encoded}), d.size+len(encoded)
	if d.size > detailBudget*5/4 {
		d.trim()
	}
}

func (d *details) trim() {
	slices.SortStableFunc(d.kept, func(a, b kept) int { return cmp.Compare(b.rank, a.rank) })
	for n := len(d.kept); d.size > detailBudget; n-- {
		d.floor, d.size = d.kept[n-1].rank, d.size-len(d.kept[n-1].encoded)
		d.kept = slices.Delete(d.kept, n-1, n)
	}
}

func (d *details) sorted() []json.RawMessage {
	d.trim()
	slices.SortStableFunc(d.kept, func(a, b kept) int { return cmp.Compare(a.start, b.start) })
	all := make([]json.RawMessage, len(d.kept))
	for i, k := range d.kept {
		all[i] = k.encoded
	}
	return all
}

func clip(text string) string { return words.Clip(text, longestValue) }

func (t *trace) addSpan(n *spantree.Node, depth int, self map[*spantree.Node]int64) {
	if len(t.Spans) == spansPerTrace {
		n.Walk(func(*spantree.Node) { t.Left++ })
		return
	}
	s := span{Name: clip(n.Name()), Service: n.Service, Depth: depth, Start: milliseconds(n.Start - t.rootTime), Duration: milliseconds(n.Duration()),
		Self: milliseconds(self[n]), Meaning: n.Meaning(), Guess: n.Bool(semconv.Estimated), Attributes: []string{}}
	if n.Failed() {
		s.Error = cmp.Or(clip(n.Status().Message()), "failed")
	}
	add := func(m pcommon.Map) {
		for key, value := range m.All() {
			if key != attr.ServiceName && key != semconv.Estimated {
				s.Attributes = append(s.Attributes, key, clip(value.AsString()))
			}
		}
	}
	add(n.Attributes())
	if (n.Parent == nil || n.Parent.Service != n.Service) && n.Kind != semconv.KindCause {
		add(n.Resource)
	}
	for _, event := range n.Events().All() {
		if stall := attr.Str(event.Attributes(), semconv.StallTraceID); stall != "" {
			s.Links = append(s.Links, clip(event.Name()), stall)
		} else {
			s.Attributes = append(s.Attributes, "covered step", clip(event.Name()))
		}
	}
	for _, link := range n.Links().All() {
		if n.Kind == semconv.KindCause {
			break // the page has no traces of incidents
		}
		s.Links = append(s.Links, attr.Str(link.Attributes(), semconv.LinkType), link.TraceID().String())
	}
	t.Spans = append(t.Spans, s)
	for _, child := range n.Children {
		t.addSpan(child, depth+1, self)
	}
}

const (
	mostCells = 30000
	// bandsPerDoubling is the timeline's resolution in duration. timeline.js uses the same number.
	bandsPerDoubling = 3
	// stallBand holds the stalls, which are counted but not shaded.
	stallBand = -1
)

// shading counts all traces by their end and their duration. The timeline draws it behind the few that the page keeps,
// and the list works out from it how many of a period's traces are left out. Its cells widen as needed.
type shading struct {
	width int64
	cells map[[2]int64]cell
}

// cell reaches only from its first trace to its last, so a quiet time stays empty. Times are milliseconds.
type cell struct{ firstStart, lastStart, firstEnd, lastEnd, count int64 }

func (s *shading) add(root *spantree.Node) {
	if s.cells == nil {
		s.cells, s.width = map[[2]int64]cell{}, 1
	}
	start, end := root.Start/1e6, root.End/1e6
	band := int64(math.Log2(max(float64(end-start), 1)) * bandsPerDoubling)
	if root.Kind == semconv.KindStall {
		band = stallBand
	}
	s.put(band, cell{start, start, end, end, 1})
	for len(s.cells) > mostCells {
		narrow := s.cells
		s.cells, s.width = map[[2]int64]cell{}, 2*s.width
		for key, c := range narrow {
			s.put(key[1], c)
		}
	}
}

func (s *shading) put(band int64, c cell) {
	key := [2]int64{c.firstEnd / s.width, band}
	if old, isKnown := s.cells[key]; isKnown {
		c.firstStart, c.lastStart = min(c.firstStart, old.firstStart), max(c.lastStart, old.lastStart)
		c.firstEnd, c.lastEnd, c.count = min(c.firstEnd, old.firstEnd), max(c.lastEnd, old.lastEnd), c.count+old.count
	}
	s.cells[key] = c
}

// export gives each cell as its first end, its band and its count, and then its last end, first start and last start, counted from the first end.
func (s *shading) export() (cells [][6]int64, width int64) {
	cells = [][6]int64{}
	for key, c := range s.cells {
		cells = append(cells, [6]int64{c.firstEnd, key[1], c.count, c.lastEnd - c.firstEnd, c.firstStart - c.firstEnd, c.lastStart - c.firstEnd})
	}
	slices.SortFunc(cells, func(a, b [6]int64) int { return slices.Compare(a[:], b[:]) })
	return cells, s.width
}
