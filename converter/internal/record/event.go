package record

import (
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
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
	switch r.Signal() {
	case "":
		return r.Calls != nil
	case evidence.Covered, evidence.Started, evidence.MemberAdded, evidence.LeaseLost, evidence.Compacted:
		return false
	default:
		return true
	}
}

// isOnlyForDiagnosis reports a signal that cannot change any span. Those about a process's life can, through the inventory.
func (r *Record) isOnlyForDiagnosis() bool {
	if r == nil || !r.IsEvidenceOnly() {
		return false
	}
	switch r.Signal() {
	case evidence.Serving, evidence.Stopping, evidence.Crashed, evidence.Fatal, evidence.Configured, evidence.MemberRemoved:
		return false
	default:
		return true
	}
}

// AddSignal gives the line a signal beside its record. A line with no time gives none.
func (p *Parsed) AddSignal(event Event) {
	if p.Time.Form != stamp.None {
		p.Beside = NewEvent(p.Time, 0, event)
	}
}
