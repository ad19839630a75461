// Package tally folds like signals of the same second into one, and counts each line or request once.
package tally

import (
	"github.com/hindspan/hindspan/converter/internal/emit"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
)

const (
	// mostOpen bounds the signals that are being added to, and mostIDs the ids of one generation.
	mostOpen, mostIDs = 4096, 1 << 17
	// generation is the least time for which an id is remembered. An audit event and its request line are far closer.
	generation = 2 * stamp.Second
	// auditLogSilence is how long after an audit event the request lines that have no id are taken for its doubles.
	auditLogSilence = stamp.Minute
)

// Tally takes records in about the order of time. The zero value is ready to use.
type Tally struct {
	second int64
	open   []evidence.Signal
	index  map[key]int

	recent, earlier map[uint64]struct{}
	renewed         int64
	// lastAudited holds the time of each cluster's latest audit event.
	lastAudited map[string]int64
}

// key is what the signals that fold into one have in common.
type key struct {
	origin  *record.Origin
	kind    evidence.Kind
	subject string
	request evidence.Request
	amount  int64
	// message is left out where the subject stands for it.
	message string
}

// Add takes a record that is only evidence, and passes on the signals that are complete.
func (t *Tally) Add(r *record.Record, send func(evidence.Signal)) {
	if t.isCopy(r) {
		return
	}
	if second := r.End() / stamp.Second; second != t.second || len(t.open) == mostOpen {
		t.Flush(send)
		t.second = second
	}
	event := r.Event
	k := key{origin: r.Origin, kind: event.Signal, subject: event.Subject.Name, request: event.Request, amount: event.Amount}
	if k.subject == "" {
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

func (t *Tally) isCopy(r *record.Record) bool {
	if t.isAudited(r) {
		return true
	}
	if t.recent == nil || len(t.recent) == mostIDs || r.End()-t.renewed > generation {
		t.recent, t.earlier = t.earlier, t.recent
		t.renewed = r.End()
		if t.recent == nil {
			t.recent = map[uint64]struct{}{}
		}
		clear(t.recent)
	}
	_, isRecent := t.recent[r.ID]
	_, isEarlier := t.earlier[r.ID]
	t.recent[r.ID] = struct{}{}
	return isRecent || isEarlier
}

// isAudited reports a request line of an old API server, which has no id, while an audit log counts the same requests.
func (t *Tally) isAudited(r *record.Record) bool {
	if kind := r.Signal(); kind != evidence.Served && kind != evidence.Refused {
		return false
	}
	if r.Origin.Audit {
		if t.lastAudited == nil {
			t.lastAudited = map[string]int64{}
		}
		t.lastAudited[r.Origin.Cluster] = r.End()
		return false
	}
	return r.Event.AuditID == "" && r.End()-t.lastAudited[r.Origin.Cluster] < auditLogSilence
}
