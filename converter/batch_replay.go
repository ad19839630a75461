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

// packedRecord is a record as the sorter holds it.
type packedRecord struct {
	data string
	lane *clock.Lane
}

// preparedRun is some sorted records, ready for the join.
type preparedRun struct {
	items []join.Item
	// undated holds the records that have to be skipped for want of a year.
	undated []*record.Record
}

// replay is the second half of a batch. One goroutine merges the sorted records,
// all cores lay them out, one goroutine joins them, and all cores build the spans.
func (b *batch) replay(ctx context.Context) error {
	encoding := parallel.Start(encode, func(m message) error { return b.outbox.deliver(ctx, m) })
	preparing := parallel.Start(prepare, func(run preparedRun) error {
		b.take(run)
		return b.outbox.drain(encoding.Put)
	})
	err := b.eachRun(func(run []packedRecord) error { return cmp.Or(context.Cause(ctx), preparing.Put(run)) })
	err = cmp.Or(preparing.Close(), err)
	if err == nil {
		b.flush()
		b.outbox.closeMessages()
		err = b.outbox.drain(encoding.Put)
	}
	return cmp.Or(encoding.Close(), err)
}

// eachRun visits all records in order of their true end.
func (b *batch) eachRun(visit func([]packedRecord) error) error {
	var run []packedRecord
	var data strings.Builder // which the records of a run share
	trueEnd := func(lane int, end int64) int64 { return b.lanes[lane].UTC(end) }
	err := b.sorter.Merge(trueEnd, func(lane int, packed []byte) error {
		start := data.Len()
		if start == 0 {
			data.Grow(runSize + runSize/32) // with room for the record that crosses the limit
		}
		data.Write(packed)
		run = append(run, packedRecord{data.String()[start:], b.lanes[lane]})
		if data.Len() < runSize {
			return nil
		}
		full := run
		run = make([]packedRecord, 0, 2*len(full))
		data.Reset()
		return visit(full)
	})
	if err != nil {
		return err
	}
	return visit(run)
}

func prepare(run []packedRecord) preparedRun {
	prepared := preparedRun{items: make([]join.Item, 0, len(run))}
	for _, packed := range run {
		r := decode(packed.data, packed.lane)
		if packed.lane.Dated() {
			prepared.items = append(prepared.items, join.Prepare(r, r.End()))
		} else {
			prepared.undated = append(prepared.undated, r)
		}
	}
	return prepared
}

func (b *batch) take(run preparedRun) {
	for _, undated := range run.undated {
		b.skipUndated(undated)
	}
	for _, item := range run.items {
		if !item.Record.IsEvidenceOnly() { // which must not change what is joined
			b.moveTo(item.Record.End())
		}
		b.add(item)
	}
}

// moveTo moves the time on. Each advance goes over all that is held, so it is
// done only once in a long stride, or in a short one when much is held.
func (b *batch) moveTo(now int64) {
	const longStride, shortStride, muchHeld = 2 * join.Window, join.Window / 4, 0.125
	b.now = now
	stride := longStride
	if b.load() > muchHeld {
		stride = shortStride
	}
	if due := now - join.Window; b.held > 0 && due-b.settled >= stride {
		b.advance(now)
		b.settled = due
	}
	b.relieve(now)
	if b.held == 0 {
		b.settled = now
	}
}
