package record

import (
	"math/bits"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/catalog"
)

// EventType is the meaning of a line that the join has a use for.
type EventType uint8

// The events. Their numbers go into ids, so new ones come last.
const (
	NoEvent EventType = iota
	// These carry their own duration.
	SlowSync
	LateHeartbeat
	ReadIndexTimeout
	Compaction
	Defragmentation
	SnapshotTransfer
	// These mark only a beginning or an end.
	DefragmentationBegan
	DefragmentationEnded
	SnapshotBegan
	SnapshotEnded
	LeaderLost
	LeaderElected
	LeaderChanged
	EtcdUnreachable
	// These belong to a request.
	RequestTimeout
	WebhookFailed
)

// Event is a line that is not a request. Either Type or Signal is set.
type Event struct {
	Type   EventType
	Signal evidence.Kind
	// Message is the logged text.
	Message string
	Subject evidence.Subject
	AuditID string
	Fields  []Field
	// Amount is as in a signal.
	Amount int64
}

// NewEvent makes the record of an event that ended at the given time.
func NewEvent(end stamp.Time, duration int64, event Event) *Record {
	id := Hash(KindEvent).Int(int64(event.Type) - int64(SlowSync)).Int(end.Nanos).Int(duration).Text(event.Message).Text(event.Subject.Name)
	if event.Signal != "" {
		id = id.Text(string(event.Signal))
	}
	return &Record{Kind: KindEvent, ID: uint64(id), Start: end.Nanos - duration, Duration: duration, Coarse: end.Coarse, Event: &event}
}

// SetEvent makes the line an event that ended at the line's time.
func (p *Parsed) SetEvent(duration int64, event Event) {
	if p.Time.Form == stamp.None || duration < 0 {
		p.Flaw = BadValue
		return
	}
	p.Record = NewEvent(p.Time, duration, event)
}

// Signal returns the kind of signal that the record is, or "" if it describes slow work, a stall or a failure.
func (r *Record) Signal() evidence.Kind {
	if r.Event == nil {
		return ""
	}
	return r.Event.Signal
}

// IsEvidenceOnly reports a signal that neither the join nor the summary has a use for.
func (r *Record) IsEvidenceOnly() bool {
	if r.Signal() == "" {
		return r.Calls != nil
	}
	return catalog.Signals[r.Signal()].Reader != catalog.Join
}

// isOnlyForDiagnosis reports a signal that cannot change any span.
func (r *Record) isOnlyForDiagnosis() bool {
	return r != nil && r.IsEvidenceOnly() && catalog.Signals[r.Signal()].Reader == 0
}

// AddSignal gives the line a signal beside its record. A line with no time gives none.
func (p *Parsed) AddSignal(event Event) {
	if p.Time.Form != stamp.None {
		p.Beside = NewEvent(p.Time, 0, event)
	}
}

// Hash accumulates logged content into an id. Ids end up in users' files and
// backends, where a changed one would show as a duplicate, so this must not change.
type Hash uint64

// Text adds a string. Runs of white space count as one, as they do in a paste.
func (h Hash) Text(s string) Hash {
	if strings.Contains(s, "  ") {
		s = strings.Join(strings.Fields(s), " ")
	}
	return h.Int(int64(xxh3.HashString(strings.TrimSpace(s))))
}

// Int adds a number.
func (h Hash) Int(n int64) Hash {
	// The finalizer of SplitMix64, which spreads every input bit over the result.
	x := (bits.RotateLeft64(uint64(h), 23) ^ uint64(n)) + 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return Hash(x ^ x>>31)
}
