package record

import "github.com/hindspan/hindspan/evidence"

// Call is what one record says about a call to storage, in etcd's terms.
type Call struct {
	// Operation is named as traces name it: range, put, transaction, lease_grant and so on.
	Operation     string
	Key, RangeEnd string
	// RequestID is the same on every member that applies a write.
	RequestID uint64
	// Numbers are -1 when not logged.
	Limit, ValueSize, Count, Size, Revision int64

	ReadOnly bool
	// Puts and Deletes tell what a transaction does if its comparison holds.
	Puts, Deletes bool
	// Creates is set when the comparison requires that the key not exist.
	Creates bool
	// RanPut is set when a trace shows that a put was carried out.
	RanPut bool
	// Stripped is set when the fallback read is gone, as on members that only replicate.
	Stripped bool
	Failed   bool
}

// UnknownCall is a call of which nothing has been read yet.
var UnknownCall = Call{Limit: -1, ValueSize: -1, Count: -1, Size: -1, Revision: -1}

// SQL is a slow statement of kine's, without its text.
type SQL struct {
	// Verb is SELECT, INSERT, UPDATE or DELETE. Name is kine's own name for the statement, if it logs one.
	Verb, Name    string
	Key, RangeEnd string
	Purpose       SQLPurpose
}

// SQLPurpose says for whom a statement ran.
type SQLPurpose uint8

// The purposes.
const (
	SQLBackground SQLPurpose = iota // polling, counting or compacting
	SQLRead
	SQLWrite
)

// Call returns the call of the API server's that the statement serves. Background work has no Operation.
func (s *SQL) Call() Call {
	c := UnknownCall
	c.Key, c.RangeEnd = s.Key, s.RangeEnd
	switch s.Purpose {
	case SQLRead:
		c.Operation, c.ReadOnly = "range", true
	case SQLWrite:
		c.Operation = "transaction"
	}
	return c
}

// Calls is some seconds of one log's requests. Its times count from the record's start, and its lines from the record's line.
type Calls struct {
	Requests []evidence.Request
	Calls    []evidence.Call
	// IDs has a number for each call, which is the same in every stage, copy and line of that request.
	IDs []uint64
	// LacksIDs is set for the request lines of an old API server, whose IDs come from their times instead.
	LacksIDs bool
	// Received holds the requests whose arrival is in the batch, but not their answer.
	Received []Received
}

// Received is the audit event RequestReceived.
type Received struct {
	ID      uint64
	At      int64
	Line    int
	Request Request
}

// Counted is what a line adds to the count of requests.
type Counted struct {
	Request  *Request
	Duration int64
	Stage    Stage
}

// Stage is how far a request had come when it was logged.
type Stage uint8

// The stages.
const (
	StageComplete Stage = iota
	StageReceived
	// StageStarted is logged for a stream that has opened, and as the only stage of a refused login.
	StageStarted
)
