package converter

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/emit"
	"github.com/hindspan/hindspan/converter/internal/join"
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/scan"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/parallel"
)

const (
	// parcelSize is how many bytes of sorted records go to one core at a time.
	parcelSize = 64 << 10
	// spansPerMessage keeps the work on one message within a core's cache.
	spansPerMessage = 256
	// windowBudget is the memory that the join's window may take, by the estimate in weight.
	windowBudget = 150 << 20
)

// parcel is a run of sorted records, packed and then prepared.
type parcel struct {
	data  string
	ends  []int
	lanes []*clock.Lane
	items []join.Item
	// undated holds the records that have to be skipped for want of a year.
	undated []*record.Record
}

// joining is the second half of a batch. One goroutine merges the sorted runs,
// all cores lay out the records, one goroutine joins them, and all cores build the spans.
type joining struct {
	batch    *batch
	offsets  clock.Offsets
	windows  map[string]*window
	emitting *parallel.Stage[[]layout.Tree, ptrace.Traces]
	pending  message
	// counts belongs to the goroutine that joins.
	counts     Summary
	overflowed bool
}

// window is one cluster's join, and when to move it on.
type window struct {
	join.Engine
	// oldest is the earliest end that has not been settled; weight the estimated bytes for each record.
	oldest, weight int64
}

func (b *batch) join(ctx context.Context, offsets clock.Offsets) error {
	j := &joining{batch: b, offsets: offsets, windows: map[string]*window{}}
	j.emitting = parallel.Start(emit.Traces, func(traces ptrace.Traces) error {
		b.summary.Spans += traces.SpanCount()
		return b.consume(ctx, traces)
	})
	preparing := parallel.Start(prepare, j.take)
	lanes, next := b.scanner.Lanes, parcel{}
	var packed strings.Builder
	send := func() error {
		full := next
		full.data, next = packed.String(), parcel{ends: make([]int, 0, 2*len(full.ends)), lanes: make([]*clock.Lane, 0, 2*len(full.ends))}
		packed.Reset()
		return cmp.Or(context.Cause(ctx), preparing.Put(full))
	}
	err := b.sorter.Merge(func(lane int, end int64) int64 { return lanes[lane].UTC(end) }, func(lane int, payload []byte) error {
		if packed.Len() == 0 {
			packed.Grow(parcelSize + 2<<10)
		}
		packed.Write(payload)
		next.ends, next.lanes = append(next.ends, packed.Len()), append(next.lanes, lanes[lane])
		if packed.Len() < parcelSize {
			return nil
		}
		return send()
	})
	if err == nil {
		err = send()
	}
	if err = cmp.Or(preparing.Close(), err); err == nil {
		err = j.finish()
	}
	err = cmp.Or(j.emitting.Close(), err)
	s := &b.summary
	s.Records, s.Events, s.Traces = j.counts.Records, j.counts.Events, s.Traces+j.counts.Traces
	for _, w := range j.windows {
		s.addCounts(w.Counts)
		s.noteUnplaced(w.Counts)
		if b.options.Timezone != nil {
			s.noteDoubtfulZone(w.Counts)
		}
	}
	if j.overflowed {
		s.Notices = append(s.Notices, Notice{Text: "more records were in flight at once than the join can hold, so some left unjoined; none was lost"})
	}
	return err
}

func prepare(p parcel) parcel {
	data, start := p.data, 0
	p.items = make([]join.Item, 0, len(p.ends))
	for i, end := range p.ends {
		r, lane := record.Decode(data[start:end]), p.lanes[i]
		r.Origin, r.Moved, start = lane.Origin, lane.Moved, end
		if r.Start = lane.UTC(r.End()) - r.Duration; lane.Dated() {
			p.items = append(p.items, join.Prepare(r, 0))
		} else if r.Event == nil || r.Event.Type != record.Started {
			p.undated = append(p.undated, r)
		}
	}
	return p
}

func (j *joining) take(p parcel) error {
	for _, r := range p.undated {
		j.batch.scanner.Problems.Add(scan.Problem{Flaw: record.NoYear, File: r.Origin.Given, Line: r.Line})
	}
	var w *window
	cluster := ""
	for _, item := range p.items {
		r := item.Record()
		if w == nil || r.Origin.Cluster != cluster {
			cluster = r.Origin.Cluster
			w = j.window(cluster, r.End())
		}
		w.weight += (weight(r) - w.weight) / 64
		if err := j.advance(w, r.End()); err != nil {
			return err
		}
		w.Add(item)
	}
	return nil
}

// weight estimates the memory that a record takes in the window.
func weight(r *record.Record) int64 {
	switch {
	case r.Block != nil:
		return int64(900 + len(r.Block.Fields) + 300*len(r.Block.Items))
	case r.Etcd != nil:
		return int64(900 + len(r.Etcd.Request) + len(r.Etcd.Detail) + 100*len(r.Etcd.Steps))
	}
	return 1400
}

func (j *joining) window(cluster string, now int64) *window {
	w := j.windows[cluster]
	if w == nil {
		w = &window{oldest: now}
		w.Residual = j.offsets.Residual
		w.Admitted = func(r *record.Record) {
			j.counts.admit(r, &j.batch.scanner.Problems)
			j.batch.scanner.Excuse(r)
		}
		j.windows[cluster] = w
	}
	return w
}

// advance settles a window, given that every record that ends before now is in it.
// Each settling goes over all that is held, so the window moves in long strides unless memory is short.
func (j *joining) advance(w *window, now int64) error {
	load, stride := int64(w.Held())*w.weight, 2*join.Window
	if load > windowBudget/8 {
		stride = join.Window / 4
	}
	due := now - join.Window
	switch {
	case due-w.oldest >= stride:
	case load > windowBudget:
		due, j.overflowed = now, true
	default:
		return nil
	}
	if w.oldest = due; int64(w.Held()) == 0 {
		w.oldest = now
		return nil
	}
	err := j.send(w.Settle(join.Horizon{Admit: max(now-stamp.Second, due), RequestEnd: due, WorkEnd: due, WorkArrival: -1}))
	if w.Held() == 0 {
		w.oldest = now
	}
	return err
}

func (j *joining) send(trees []layout.Tree) error {
	j.counts.Traces += len(trees)
	for i, tree := range trees {
		trees[i] = layout.Tree{}
		if j.pending.add(tree) {
			if err := j.emitting.Put(j.pending.take()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *joining) finish() error {
	for _, cluster := range slices.Sorted(maps.Keys(j.windows)) {
		if err := j.send(j.windows[cluster].Settle(join.Everything)); err != nil {
			return err
		}
	}
	if rest := j.pending.take(); len(rest) > 0 {
		return j.emitting.Put(rest)
	}
	return nil
}

// message gathers whole traces until there are enough spans for one call of the consumer.
type message struct {
	trees []layout.Tree
	spans int
}

func (m *message) add(tree layout.Tree) (full bool) {
	m.trees = append(m.trees, tree)
	tree.Root.Walk(func(*layout.Span) { m.spans++ })
	return m.spans >= spansPerMessage
}

func (m *message) take() []layout.Tree {
	trees := m.trees
	*m = message{}
	return trees
}
