package record

import "github.com/hindspan/hindspan/evidence"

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
