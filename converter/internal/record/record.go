// Package record is the compact form of one thing that a log says, between
// parsing and joining.
//
// Millions of records may have to be sorted, so each can be packed into bytes and read back. One method does both,
// so the two cannot drift apart. A record's id is a hash of what it says. That makes a copy in an overlapping file
// recognisable, and gives a span the same id in every run.
package record

import (
	"net"
	"net/http"
	"strings"

	"github.com/hindspan/hindspan/internal/base/kube"
)

// Limits on one record. Past them it is refused and reported.
const (
	MaxBytes = 4 << 20
	// MaxLine leaves room for a prefix.
	MaxLine    = MaxBytes + 1<<10
	MaxSteps   = 10000
	MaxNesting = 64
)

// Kind tells which of a Record's parts is set.
type Kind uint8

// The kinds of record.
const (
	KindBlock       Kind = iota // Block
	KindEtcdTrace               // Etcd
	KindEtcdWarning             // Etcd: apply request took too long
	KindEtcdStats               // Etcd: request stats
	KindAudit                   // Request
	KindRequestLine             // Request
	KindEvent                   // Event
	KindSQL                     // SQL
	KindCalls                   // Calls
)

// Record is one parsed record. Times are nanoseconds.
type Record struct {
	Kind Kind
	// ID is a hash of the logged content, equal for all copies of the record.
	ID     uint64
	Origin *Origin
	Line   int
	// Start is on the log's own clock until the record leaves the sort, then UTC.
	Start, Duration int64
	// Moved is the part of Start that comes from an estimated clock offset.
	Moved int64
	// Coarse is set when Start was logged to the millisecond only.
	Coarse bool
	// Incomplete is set when the log lacks part of the record.
	Incomplete bool
	// TimedByWrapper is set when the line has no time of its own, so that its end is only about when it was shipped.
	TimedByWrapper bool
	// Guessed is set when the line gives no length, and Duration is what it usually is.
	Guessed bool
	// Unfinished is set for a request that was never answered. Duration is then how long it is known to have waited.
	Unfinished bool

	Block   *Block
	Etcd    *Etcd
	Request *Request
	Event   *Event
	SQL     *SQL
	Calls   *Calls
}

// End is the time at which the work ended, and about when it was logged.
func (r *Record) End() int64 { return r.Start + r.Duration }

// IsSlowWork reports a record of something that took long. Others are kept only to help the join, or mark a moment.
func (r *Record) IsSlowWork() bool {
	switch {
	case r.Request != nil:
		return r.Duration >= kube.SlowRequest && !r.Request.Target().IsStream
	case r.Event != nil:
		return r.Signal() == "" && r.Duration >= kube.SlowCall
	}
	return r.Calls == nil
}

// Size estimates the memory that the record takes while it waits in the join, with its spans.
func (r *Record) Size() int64 {
	const base, perItem, perStep, perField = 900, 300, 100, 32
	size := base
	switch {
	case r.Block != nil:
		size += len(r.Block.Fields) + perItem*len(r.Block.Items)
	case r.Etcd != nil:
		size += len(r.Etcd.Request) + len(r.Etcd.Detail) + perStep*len(r.Etcd.Steps)
	case r.Request != nil:
		size += len(r.Request.URI) + len(r.Request.UserAgent) + len(r.Request.Message)
		for _, f := range r.Request.Fields {
			size += perField + len(f.Key) + len(f.Value)
		}
	case r.Event != nil:
		size += len(r.Event.Message)
	}
	return int64(size)
}

// Fullness ranks the copies of one record.
func (r *Record) Fullness() int {
	n := 0
	switch {
	case r.Block != nil:
		n = len(r.Block.Items)
	case r.Etcd != nil:
		n = len(r.Etcd.Steps)
	case r.Request != nil && r.Request.UserAgent != "": // which the first line about a streamed list lacks
		n = 1
	}
	if !r.Incomplete {
		n += MaxSteps + 1
	}
	return n
}

// Block is a Kubernetes Trace block.
type Block struct {
	LogID, Name string
	// Fields is the unparsed key:value text.
	Fields string
	Items  []Item
	// Lag is how far into its millisecond the trace began, by the klog clock; -1 if unknown.
	Lag int64
	// StartDerived is set when the header lost its start, and the klog clock stood in.
	StartDerived bool
}

// Item is a step or a nested trace, in the order printed.
type Item struct {
	Name, Fields string
	// At is a step's end or a nested trace's start, counted from the block's start.
	At int64
	// Duration is as printed.
	Duration int64
	// Depth is 0 for the items of the block itself.
	Depth  int
	Nested bool
	// Guessed is set when the printed clock was wrong and At is inferred.
	Guessed bool
}

// Etcd is one of the three records that etcd may write for a request.
type Etcd struct {
	// LogID, Operation, Detail and Steps come from a trace.
	LogID, Operation, Detail string
	Steps                    []EtcdStep
	// Request and Response are protobuf text.
	Request, Response string
	// Prefix, Expected and Error come from a warning.
	Prefix, Expected, Error string
	// The rest comes from request stats, where -1 means not counted.
	Method, Remote                                         string
	RequestCount, RequestSize, ResponseCount, ResponseSize int64
}

// EtcdStep is a step of an etcd trace. It has no clock.
type EtcdStep struct {
	Name, Fields string
	Duration     int64
	// Guessed is set when the unit was garbled, and Duration is what it must have been.
	Guessed bool
}

// Request is an audit event or a line of the apiserver's request log.
type Request struct {
	AuditID, Verb, URI      string
	User, UserAgent, Client string
	Status                  int
	// Message is the reason for a failure.
	Message string
	// Hijacked is set for a connection that was upgraded to a stream.
	Hijacked bool
	// Fields holds annotations and whatever else was logged.
	Fields []Field
}

// Target is what a request asks for. Its Object is zero if the path names no resource.
type Target struct {
	kube.Object
	Path, Query, Verb string
	// IsStream is set for a request that stays open by design, or a connection that was upgraded, as for a console.
	IsStream bool
}

// Target takes the request's URI apart.
func (r *Request) Target() (t Target) {
	t.Path, t.Query, _ = strings.Cut(r.URI, "?")
	t.Object, _ = kube.ParsePath(t.Path)
	t.Verb = kube.Verb(r.Verb, t.Object, t.Query)
	t.IsStream = r.Hijacked || r.Status == http.StatusSwitchingProtocols || kube.LongRunning(t.Verb, t.Object, t.Path)
	return t
}

// ClientHost takes off the client's port, which only a request line has.
func (r *Request) ClientHost() string {
	if strings.IndexByte(r.Client, ':') < 0 {
		return r.Client
	}
	if host, _, err := net.SplitHostPort(r.Client); err == nil {
		return host
	}
	return r.Client
}

// Field is a logged name with its value.
type Field struct{ Key, Value string }

// Value returns the first field with the given key, or "".
func Value(fields []Field, key string) string {
	for i := range fields {
		if fields[i].Key == key {
			return fields[i].Value
		}
	}
	return ""
}
