// Package tally counts what makes no span of its own. It folds like signals of the same second
// into one, packs requests into batches, counts each line or request once, and finds the requests
// that were never answered.
package tally

import (
	"github.com/hindspan/hindspan/converter/internal/emit"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/bounded"
)

// mostOpen bounds the signals that are being added to.
const mostOpen = 4096

// Tally takes records in about the order of time. The zero value is ready to use.
type Tally struct {
	second int64
	open   []evidence.Signal
	index  map[key]int

	seen seenSet
}

// key is what the signals that fold into one have in common.
type key struct {
	origin  *record.Origin
	kind    evidence.Kind
	subject string
	amount  int64
	// message is left out where the subject is its pattern.
	message string
}

// Add takes a record that is only evidence, and passes on the signals that are complete.
func (t *Tally) Add(r *record.Record, send func(evidence.Signal)) {
	// Two members may log the same warning in the same instant.
	if t.seen.add(uint64(record.Hash(r.ID).Text(r.Origin.Process)), r.End()) {
		return
	}
	if second := r.End() / stamp.Second; second != t.second || len(t.open) == mostOpen {
		t.Flush(send)
		t.second = second
	}
	event := r.Event
	k := key{origin: r.Origin, kind: event.Signal, subject: event.Subject.Name, amount: event.Amount}
	if event.Subject.Type != evidence.SubjectText {
		k.message = event.Message
	}
	// Each wait is kept by itself, since together they would pass for one long one.
	if at, isOpen := t.index[k]; isOpen && r.Duration == 0 {
		t.open[at].Count++
		return
	}
	if t.index == nil {
		t.index = map[key]int{}
	}
	t.index[k] = len(t.open)
	t.open = append(t.open, emit.Signal(r))
}

// Flush passes on the signals that are still open.
func (t *Tally) Flush(send func(evidence.Signal)) {
	for _, s := range t.open {
		send(s)
	}
	t.open = t.open[:0]
	clear(t.index)
}

// seenSet remembers ids for as long as a copy can still come. The zero value is ready to use.
type seenSet struct {
	newer, older map[uint64]struct{}
	renewed      int64
}

// add reports whether the id was there already. It takes ids in about the order of their times.
func (s *seenSet) add(id uint64, now int64) bool {
	const (
		// generation outlasts the batches in which two copies of a request can lie, and the wait of request lines.
		generation = RequestLineDelay + 3*batchLength
		// mostIDs is a generation of 10,000 requests a second.
		mostIDs = 1 << 19
	)
	if s.newer == nil {
		s.newer, s.older = map[uint64]struct{}{}, map[uint64]struct{}{}
	}
	if len(s.newer) == mostIDs || now-s.renewed > generation {
		s.newer, s.older, s.renewed = s.older, s.newer, now
		clear(s.newer)
	}
	size := len(s.newer)
	s.newer[id] = struct{}{}
	_, isOld := s.older[id]
	return isOld || len(s.newer) == size
}

func (s *seenSet) has(id uint64) bool {
	_, isNew := s.newer[id]
	_, isOld := s.older[id]
	return isNew || isOld
}

// RequestLineDelay is how much later than their time a driver should bring batches of request lines.
// The audit event of the same request then comes first and is the one that counts. Only it has the user.
const RequestLineDelay = batchLength + 5*stamp.Second

// auditLogSilence is how long after an audit event the request lines that have no id are taken for its doubles.
const auditLogSilence = stamp.Minute

// Requests counts each of one cluster's requests once. It takes batches in about the order of time. The zero value is ready to use.
type Requests struct {
	seen seenSet
	// streams are remembered for longer, since their two stages lie many minutes apart.
	streams     bounded.Map[uint64, struct{}]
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
