package converter

import (
	"cmp"
	"context"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/join"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/internal/base/parallel"
)

// runSize is how many bytes of sorted records go to one core at a time.
const runSize = 64 << 10

// packedRun is some sorted records, as the sorter holds them.
type packedRun struct {
	data string
	// ends holds where each record ends in data.
	ends  []int
	lanes []*clock.Lane
}

// preparedRun is the same records, ready for the join.
type preparedRun struct {
	items []join.Item
	// undated holds the records that have to be skipped for want of a year.
	undated []*record.Record
}

// replaying is the second half of a batch. One goroutine merges the sorted records,
// all cores lay them out, one goroutine joins them, and all cores build the spans.
type replaying struct {
	*batch
	encoding *parallel.Stage[message, encoded]
	// settled is the time up to which nothing is left waiting in the joins.
	settled int64
}

func (b *batch) replay(ctx context.Context) error {
	r := &replaying{batch: b}
	r.encoding = parallel.Start(encode, func(e encoded) error { return b.outbox.deliver(ctx, e) })
	preparing := parallel.Start(prepare, r.take)
	err := b.eachRun(func(run packedRun) error { return cmp.Or(context.Cause(ctx), preparing.Put(run)) })
	err = cmp.Or(preparing.Close(), err)
	if err == nil {
		b.flush()
		b.outbox.closeMessages()
		err = b.outbox.drain(r.encoding.Put)
	}
	return cmp.Or(r.encoding.Close(), err)
}

// eachRun visits all records in order of their true end.
func (b *batch) eachRun(visit func(packedRun) error) error {
	var run packedRun
	var data strings.Builder
	finishRun := func() error {
		full := run
		full.data = data.String()
		run = packedRun{ends: make([]int, 0, 2*len(full.ends)), lanes: make([]*clock.Lane, 0, 2*len(full.ends))}
		data.Reset()
		return visit(full)
	}
	trueEnd := func(lane int, end int64) int64 { return b.lanes[lane].UTC(end) }
	err := b.sorter.Merge(trueEnd, func(lane int, packed []byte) error {
		if data.Len() == 0 {
			data.Grow(runSize + runSize/32) // with room for the record that crosses the limit
		}
		data.Write(packed)
		run.ends = append(run.ends, data.Len())
		run.lanes = append(run.lanes, b.lanes[lane])
		if data.Len() < runSize {
			return nil
		}
		return finishRun()
	})
	if err != nil {
		return err
	}
	return finishRun()
}

func prepare(run packedRun) preparedRun {
	prepared := preparedRun{items: make([]join.Item, 0, len(run.ends))}
	start := 0
	for i, end := range run.ends {
		r := decode(run.data[start:end], run.lanes[i])
		start = end
		if run.lanes[i].Dated() {
			prepared.items = append(prepared.items, join.Prepare(r, r.End()))
		} else {
			prepared.undated = append(prepared.undated, r)
		}
	}
	return prepared
}

func (r *replaying) take(run preparedRun) error {
	for _, undated := range run.undated {
		r.skipUndated(undated)
	}
	for _, item := range run.items {
		if !item.Record().IsEvidenceOnly() { // which must not change what is joined
			r.moveTo(item.Record().End())
		}
		r.add(item)
	}
	return r.outbox.drain(r.encoding.Put)
}

// moveTo moves the time on. Each advance goes over all that is held, so it is
// done only once in a long stride, or in a short one when much is held.
func (r *replaying) moveTo(now int64) {
	const longStride, shortStride, muchHeld = 2 * join.Window, join.Window / 4, 0.125
	r.now = now
	stride := longStride
	if r.load() > muchHeld {
		stride = shortStride
	}
	if due := now - join.Window; r.held > 0 && due-r.settled >= stride {
		r.advance(now)
		r.settled = due
	}
	r.relieve(now)
	if r.held == 0 {
		r.settled = now
	}
}
