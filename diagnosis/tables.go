package diagnosis

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/semconv"
)

// rowsKept is the length of each table.
const rowsKept = 10

// tables adds up slow time by what it went on, and by whose it was.
type tables struct {
	time, clients, resources, keys, webhooks bounded.Tally
	slowest                                  []Request
}

// add takes a trace with its facts.
func (t *tables) add(root *spantree.Node, found []fact.Fact) {
	for i := range found {
		if f := &found[i]; f.Kind == fact.Call {
			t.keys.Add(f.Object, 1, f.Duration())
		}
	}
	f := &found[len(found)-1]
	if !fact.IsSlowTime(root) {
		return
	}
	fact.EachNamedShare(root, t.addShare)
	t.clients.Add(f.Client, 1, f.Duration())
	t.resources.Add(fact.Clip(root.Str(semconv.K8sResource)), 1, f.Duration())
	took := time.Duration(f.Duration())
	if len(t.slowest) < rowsKept || took > t.slowest[rowsKept-1].Duration {
		t.slowest = append(t.slowest, Request{period.At(f.Start), took, f.Name, f.Client, f.Object, f.Message, f.File, f.Line, f.TraceID})
		slices.SortStableFunc(t.slowest, func(a, b Request) int { return cmp.Compare(b.Duration, a.Duration) })
		t.slowest = t.slowest[:min(len(t.slowest), rowsKept)]
	}
}

func (t *tables) addShare(s fact.Share) {
	if s.Count > 0 {
		t.webhooks.Add(s.Webhook, 1, s.Time)
	}
	if row := t.time.Add(s.Name, s.Count, s.Time); row != nil {
		row.Meaning = cmp.Or(row.Meaning, s.Meaning)
	}
}

func (t *tables) fill(r *Report) {
	r.Time, r.Clients, r.Resources = topRows(&t.time), topRows(&t.clients), topRows(&t.resources)
	r.Keys, r.Webhooks, r.Slowest = topRows(&t.keys), topRows(&t.webhooks), append([]Request{}, t.slowest...)
}

func topRows(t *bounded.Tally) []Row {
	const precision = 1e4
	all, rows := t.ByTime(), []Row{}
	for _, row := range all[:min(len(all), rowsKept)] {
		share := math.Floor(float64(row.Total)/float64(max(t.Total, 1))*precision) / precision
		rows = append(rows, Row{row.Name, row.Meaning, int(row.Count), time.Duration(row.Total), time.Duration(row.Worst), share})
	}
	return rows
}

// mostRates bounds the stretches of time in which requests are counted.
const mostRates = 400

// rates counts all requests by time. Its stretches widen as needed.
type rates struct {
	width  int64
	counts map[int64]int
}

func (r *rates) add(batch *evidence.Calls) {
	// Requests come in about the order of time, so most share the stretch of the one before.
	var index int64
	requests := 0
	for i := range batch.Calls {
		call := &batch.Calls[i]
		if own := call.End / r.width; own != index && requests > 0 {
			r.counts[index] += requests
			requests = 0
		}
		index, requests = call.End/r.width, requests+1
	}
	if requests > 0 {
		r.counts[index] += requests
	}
	for len(r.counts) > mostRates {
		r.widen()
	}
}

func (r *rates) widen() {
	narrow := r.counts
	r.width, r.counts = 2*r.width, map[int64]int{}
	for index, count := range narrow {
		r.counts[index/2] += count
	}
}

func (r *rates) all() []Rate {
	all := []Rate{}
	for _, index := range slices.Sorted(maps.Keys(r.counts)) {
		all = append(all, Rate{Start: period.At(index * r.width), Duration: time.Duration(r.width), Requests: r.counts[index]})
	}
	return all
}
