package diagnosis

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

const (
	rowsKept = 10
	// mostNames bounds a tally. Past it the lighter half is dropped, so only heavy names are sure to be exact.
	mostNames = 4096
)

// tally adds up time by name.
type tally struct {
	rows  map[string]*Row
	total int64
}

func (t *tally) add(name, meaning string, duration int64) {
	if name == "" {
		return
	}
	row := t.rows[name]
	if row == nil {
		if t.rows == nil {
			t.rows = map[string]*Row{}
		} else if len(t.rows) == mostNames {
			for _, light := range t.top(mostNames)[mostNames/2:] {
				delete(t.rows, light.Name)
			}
		}
		row = &Row{Name: strings.Clone(name), Meaning: meaning}
		t.rows[row.Name] = row
	}
	row.Count++
	row.Total += time.Duration(duration)
	row.Worst = max(row.Worst, time.Duration(duration))
	t.total += duration
}

// addTime adds to a row without counting.
func (t *tally) addTime(name, meaning string, duration int64) {
	t.add(name, meaning, duration)
	t.rows[name].Count--
}

func (t *tally) top(n int) []Row {
	sorted := slices.SortedFunc(maps.Values(t.rows), func(a, b *Row) int { return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.Name, b.Name)) })
	rows := make([]Row, min(n, len(sorted)))
	for i := range rows {
		rows[i] = *sorted[i]
		rows[i].Share = float64(int(float64(rows[i].Total)/float64(max(t.total, 1))*1e4)) / 1e4
	}
	return rows
}

// first returns the heaviest row, or an empty one.
func (t *tally) first() Row { return append(t.top(1), Row{})[0] }

type tables struct {
	time, clients, resources, keys, webhooks tally
	slowest                                  []Request
}

var annotationNames = [kindsOfTime][2]string{
	onQueue:       {"queued", "waiting in API priority and fairness"},
	beforeHandler: {"before the handler", "authentication, authorization or queueing"},
	onStorage:     {"etcd, as the API server saw it", "from the audit event"},
	onWebhook:     {"admission webhooks", "from the audit event"},
	onResponse:    {"writing the response", "from the audit event"},
}

// add takes a trace with its facts.
func (t *tables) add(root *spantree.Node, found []fact) {
	for i := range found {
		if f := &found[i]; f.kind == callFact {
			t.keys.add(f.object, "", f.duration())
		}
	}
	if len(found) > 0 && root.CountsAsSlowTime() {
		t.addRoot(root, &found[len(found)-1])
	}
}

func (t *tables) addRoot(root *spantree.Node, f *fact) {
	eachShare(root, func(n *spantree.Node, kind spent, self int64) {
		name, meaning := n.LoggedName(), n.Meaning()
		switch webhook := webhookOf(n); {
		case webhook != "":
			name, meaning = "webhook "+webhook, "waiting for the webhook"
			if n.Kind != semconv.KindStep && len(n.Children) > 0 {
				t.time.addTime(clip(name), meaning, self) // its step counts the call
				return
			}
			t.webhooks.add(clip(webhook), "", self)
		case n.IsStorage():
			name = n.Service + ": " + name
		case n.HasLink(semconv.LinkCandidate) && kind == onStorage:
			name, meaning = "etcd, linked but not joined", "waiting for etcd work that fits several requests"
		case n.Kind == semconv.KindRequest && annotationNames[kind][0] != "":
			name, meaning = annotationNames[kind][0], annotationNames[kind][1]
		}
		if meaning == "" && kind == onStorage && !n.IsEtcd() {
			meaning = "waiting for storage, beyond what etcd logged"
		} else if meaning == "" && n.Kind != semconv.KindStep {
			meaning = "not covered by any logged step"
		}
		t.time.add(clip(name), meaning, self)
	})
	t.clients.add(f.client, "", f.duration())
	t.resources.add(clip(root.Str(semconv.K8sResource)), "", f.duration())
	took := time.Duration(f.duration())
	if len(t.slowest) < rowsKept || took > t.slowest[rowsKept-1].Duration {
		t.slowest = append(t.slowest, Request{Start: at(f.start), Duration: took, Name: f.name, Client: f.client,
			Object: f.object, Error: f.message, File: f.file, Line: f.line, TraceID: f.traceID})
		slices.SortStableFunc(t.slowest, func(a, b Request) int { return cmp.Compare(b.Duration, a.Duration) })
		t.slowest = t.slowest[:min(len(t.slowest), rowsKept)]
	}
}

func (t *tables) fill(r *Report) {
	r.Time, r.Clients, r.Resources = t.time.top(rowsKept), t.clients.top(rowsKept), t.resources.top(rowsKept)
	r.Keys, r.Webhooks, r.Slowest = t.keys.top(rowsKept), t.webhooks.top(rowsKept), append([]Request{}, t.slowest...)
}
