package htmlreport

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/command/document"
)

// mostMarks is how many incidents the timeline marks, beside the worst of each finding.
const mostMarks = 4000

// pageData is what the scripts get. Times are milliseconds since 1970.
type pageData struct {
	Verdict  diagnosis.Verdict `json:"verdict"`
	Totals   diagnosis.Totals  `json:"totals"`
	Rates    []diagnosis.Rate  `json:"rates"`
	Document *document.Report  `json:"document"`
	Top      document.Document `json:"top"`
	// Worst has the worst incident of each finding in the document.
	Worst []mark `json:"worst"`
	Marks []mark `json:"marks"`
	// Unmarked has the start and the end of each incident that has no mark.
	Unmarked [][2]int64           `json:"unmarked"`
	Lanes    []lane               `json:"lanes"`
	Down     []diagnosis.Downtime `json:"down"`
	Charts   []diagnosis.Chart    `json:"charts"`
	// Incidents counts all of them, marked or not. Omitted counts the traces that are only in the totals.
	Incidents int `json:"incidents"`
	Omitted   int `json:"omitted"`

	Traces       []json.RawMessage `json:"traces"`
	Frames       []frame           `json:"frames"`
	Width        int64             `json:"bucketWidth"`
	Buckets      []bucketData      `json:"buckets"`
	Shading      [][6]int64        `json:"shading"`
	ShadingWidth int64             `json:"shadingWidth"`
}

// mark is an incident on the timeline.
type mark struct {
	Start    int64             `json:"start"`
	End      int64             `json:"end"`
	Cluster  string            `json:"cluster,omitempty"`
	Cause    diagnosis.Cause   `json:"cause"`
	Culprit  string            `json:"culprit,omitempty"`
	Traces   int               `json:"traces"`
	Failed   int               `json:"failed"`
	Events   []diagnosis.Event `json:"events,omitempty"`
	Abridged bool              `json:"abridged,omitempty"`
}

// lane is an etcd member, or an API server that is one of several or was down.
type lane struct {
	Cluster string `json:"cluster"`
	Service string `json:"service"`
	Name    string `json:"name"`
}

func markOf(i *diagnosis.Incident) mark {
	return mark{i.Start.UnixMilli(), i.End.UnixMilli() + 1, i.Cluster, i.Cause, i.Culprit, i.Traces, i.Failed, i.Events, i.Abridged}
}

func (p *Page) data(r *diagnosis.Report) pageData {
	worded := *r
	worded.Slowest = nil // the page has its own list of requests
	d := pageData{
		Verdict: r.Verdict, Totals: r.Totals, Rates: r.Rates, Document: document.OfReport(&worded, document.Verbose),
		Worst: []mark{}, Lanes: lanesOf(r), Down: r.Down, Charts: append([]diagnosis.Chart{}, r.Charts...), Traces: p.details.sorted(),
	}
	d.Marks, d.Unmarked = marksOf(r)
	d.Omitted = p.traces - len(d.Traces)
	if p.Requests() > 0 {
		d.Top = p.Result().Document(true)
	}
	for n := range r.Findings {
		d.Incidents += r.Findings[n].Incidents
		if n < len(d.Document.Findings) {
			worst := markOf(&r.Incidents[r.Findings[n].WorstIncident])
			worst.Events = nil
			d.Worst = append(d.Worst, worst)
		}
	}
	d.Frames, d.Width, d.Buckets = p.aggregates.export()
	d.Shading, d.ShadingWidth = p.shading.export()
	return d
}

func marksOf(r *diagnosis.Report) (marks []mark, unmarked [][2]int64) {
	order := make([]int, len(r.Incidents))
	for n := range order {
		order[n] = n
	}
	weight := func(n int) int64 {
		i := &r.Incidents[n]
		if r.Findings[i.Finding].WorstIncident == n {
			return math.MaxInt64 - int64(i.Finding)
		}
		if i.ActionNeeded {
			return int64(i.Worst + time.Hour)
		}
		return int64(i.Worst)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weight(b), weight(a)) })
	marks, unmarked = []mark{}, [][2]int64{}
	for _, n := range slices.Sorted(slices.Values(document.First(order, mostMarks))) {
		marks = append(marks, markOf(&r.Incidents[n]))
	}
	for _, n := range order[len(marks):] {
		m := markOf(&r.Incidents[n])
		unmarked = append(unmarked, [2]int64{m.Start, m.End})
	}
	return marks, unmarked
}

func lanesOf(r *diagnosis.Report) []lane {
	lanes, servers := []lane{}, map[string]int{}
	for _, c := range r.Coverage {
		next := lane{c.Cluster, c.Service, cmp.Or(c.Instance, c.Service)}
		hasLane := c.Service == attr.Etcd || c.Service == attr.APIServer && (c.Instance != "" || !c.Audit)
		if hasLane && len(lanes) < 64 && !slices.Contains(lanes, next) {
			lanes = append(lanes, next)
			if c.Service == attr.APIServer {
				servers[c.Cluster]++
			}
		}
	}
	lanes = slices.DeleteFunc(lanes, func(l lane) bool {
		wasDown := slices.ContainsFunc(r.Down, func(d diagnosis.Downtime) bool { return d.Cluster == l.Cluster && d.Service == l.Service })
		return l.Service == attr.APIServer && servers[l.Cluster] < 2 && !wasDown
	})
	slices.SortFunc(lanes, func(a, b lane) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Service, b.Service), cmp.Compare(a.Name, b.Name))
	})
	return lanes
}
