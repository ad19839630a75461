package diagnosis

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/semconv"
)

// rowsKept is the length of each table.
const rowsKept = 10

// tables adds up slow time by what it went on, and by whose it was.
type tables struct {
	time, clients, resources, keys, webhooks fact.Tally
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
		t.slowest = append(t.slowest, Request{fact.At(f.Start), took, f.Name, f.Client, f.Object, f.Message, f.File, f.Line, f.TraceID})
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

func topRows(t *fact.Tally) []Row {
	const precision = 1e4
	all, rows := t.ByTime(), []Row{}
	for _, row := range all[:min(len(all), rowsKept)] {
		share := math.Floor(float64(row.Total)/float64(max(t.Total, 1))*precision) / precision
		rows = append(rows, Row{row.Name, row.Meaning, int(row.Count), time.Duration(row.Total), time.Duration(row.Worst), share})
	}
	return rows
}
