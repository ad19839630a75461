package tally

import (
	"github.com/hindspan/hindspan/converter/internal/emit"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/recent"
)

// RequestLineDelay is how much later than their time a driver should bring batches of request lines.
// The audit event of the same request then comes first and is the one that counts. Only it has the user.
const RequestLineDelay = batchLength + 5*stamp.Second

// auditLogSilence is how long after an audit event the request lines that have no id are taken for its doubles.
const auditLogSilence = stamp.Minute

// Requests counts each of one cluster's requests once. It takes batches in about the order of time. The zero value is ready to use.
type Requests struct {
	seen seenSet
	// streams are remembered for longer, since their two stages lie many minutes apart.
	streams     recent.Map[uint64, struct{}]
	lastAudited int64
	unanswered  unanswered
}

// Add returns the signal for the requests of a batch that have not been counted yet. It reports false if there are none.
func (t *Requests) Add(r *record.Record) (evidence.Signal, bool) {
	batch := r.Calls
	if r.Origin.Audit {
		t.lastAudited = r.End()
	} else if batch.LacksIDs && stamp.Abs(r.End()-t.lastAudited) < auditLogSilence {
		return evidence.Signal{}, false
	}
	for _, received := range batch.Received {
		if !t.seen.has(received.ID) {
			t.unanswered.add(r, received)
		}
	}
	kept := batch.Calls[:0]
	for i, call := range batch.Calls {
		call.End += r.Start
		call.Line += r.Line
		request := &batch.Requests[call.Request]
		t.unanswered.see(r.Origin, batch.IDs[i], &call, request)
		if !t.isCopy(batch.IDs[i], request, r.End()) {
			kept = append(kept, call)
		}
	}
	return emit.Counted(r, &evidence.Calls{Requests: batch.Requests, Calls: kept}), len(kept) > 0
}

func (t *Requests) isCopy(id uint64, request *evidence.Request, now int64) bool {
	if !request.IsStream {
		return t.seen.add(id, now)
	}
	_, isCopy := t.streams.Get(id)
	t.streams.Put(id, struct{}{})
	return isCopy
}
