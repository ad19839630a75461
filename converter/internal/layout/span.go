// Package layout builds span trees from records. It owns the rules on time:
// every child lies inside its parent, and no time is counted twice.
//
// A tree is first built from one record, such as a block with its steps. The join then adds other records to it
// with Insert and Attach, which move a span only as far as the rounding in the logs allows. AddLayers comes last.
// It turns what an audit event says of its own time into spans, in the gaps that are left.
package layout

import (
	"iter"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// rounding is the precision of the clocks and durations in a block.
const rounding = stamp.Millisecond

// Kind is the sort of log content that made a span.
type Kind uint8

// The kinds, as in the semconv package.
const (
	Trace Kind = iota
	Nested
	Step
	Request
	Stall
	Layer
)

// Span is a node of a tree. Its attributes stay in its record until it is emitted.
type Span struct {
	Start, End int64
	// Clock is a step's logged end, or the earliest that a nested trace can have ended.
	Clock    int64
	Parent   *Span
	Children []*Span // in order of start
	Record   *record.Record
	// Storage is set for a call to storage. etcd's steps are laid out only when it is emitted.
	Storage *StorageCall
	notes   *Notes
	// Item is 1 more than the index of a step or nested trace in its block, else 0.
	Item     int32
	Kind     Kind
	Role     kube.Role
	Activity kube.Activity
	// Estimated is set when a bound is inferred. Open is set when End is only the latest possible.
	Estimated, Open bool
}

// StorageCall is one call to etcd, or one statement of kine's.
type StorageCall struct {
	// These are etcd's records of it.
	Trace, Warning, Stats *record.Record
	record.Call
	KeyInferred, Replica bool
}

// Notes is what few spans have.
type Notes struct {
	// Covered holds the steps of which a sibling left nothing. They become events.
	Covered []*Span
	Links   []Link
	// Merged is the request line of a span that was made from an audit event.
	Merged *record.Record
	// Evidence, StartGap and EndGap describe the join to the parent.
	Evidence         string
	StartGap, EndGap int64
	// Failure is the message of a separate line that marks the span as failed.
	Failure       string
	FailedWebhook string
	TimedOut      bool
	// StallType and Lines describe a stall.
	StallType string
	Lines     int
	// Stalls holds those that the span waited through.
	Stalls []WaitedStall
	// Layer describes a layer, and LayerOf is the record that its id comes from. LoggedLength is set if it had to be cut to fit.
	Layer        *kube.Layer
	LayerOf      *record.Record
	LoggedLength int64
}

// WaitedStall is a stall in another trace.
type WaitedStall struct {
	Type, Member string
	Start, End   int64
	Trace        TraceID
}

// TraceID identifies a trace.
type TraceID [16]byte

// Link points to a span of another trace.
type Link struct {
	Trace TraceID
	Span  uint64
	Type  string
}

// Tree is a finished trace.
type Tree struct {
	ID   TraceID
	Root *Span
}

// Note returns the span's notes for writing.
func (s *Span) Note() *Notes {
	if s.notes == nil {
		s.notes = new(Notes)
	}
	return s.notes
}

// Notes returns the span's notes, or nil.
func (s *Span) Notes() *Notes { return s.notes }

// ID is the span's id, which depends only on its record's content.
func (s *Span) ID() uint64 {
	if s.Kind == Layer {
		return max(uint64(record.Hash(s.notes.LayerOf.ID).Text(s.notes.Layer.Name)), 1)
	}
	return SpanID(s.Record, int(s.Item))
}

// SpanID is the id of a record's span (item 0), or of one of its steps.
func SpanID(r *record.Record, item int) uint64 {
	return max(uint64(record.Hash(r.ID).Int(int64(item))), 1)
}

// Duration is the span's length.
func (s *Span) Duration() int64 { return s.End - s.Start }

// Logged returns the step or nested trace that the span shows, or nil.
func (s *Span) Logged() *record.Item {
	if s.Item == 0 {
		return nil
	}
	return &s.Record.Block.Items[s.Item-1]
}

// Text returns the logged name and fields of any span of a block.
func (s *Span) Text() (name, fields string) {
	if item := s.Logged(); item != nil {
		return item.Name, item.Fields
	}
	if b := s.Record.Block; b != nil {
		return b.Name, b.Fields
	}
	return "", ""
}

// Walk calls visit for s and everything below it.
func (s *Span) Walk(visit func(*Span)) {
	visit(s)
	for _, child := range s.Children {
		child.Walk(visit)
	}
}

// Root returns the top of the span's tree.
func (s *Span) Root() *Span {
	for s.Parent != nil {
		s = s.Parent
	}
	return s
}

// rigid reports spans whose duration the log gives exactly.
func (s *Span) rigid() bool { return s.Kind != Step && s.Kind != Nested }

func (s *Span) move(by int64) {
	if by != 0 {
		s.Walk(func(each *Span) { each.Start, each.End = each.Start+by, each.End+by })
	}
}

// Of returns the span of a record that has no parts of its own.
func Of(r *record.Record, kind Kind) *Span {
	return &Span{Kind: kind, Record: r, Start: r.Start, End: r.End()}
}

// PlacedStep is an etcd step with a place in time.
type PlacedStep struct {
	*record.EtcdStep
	Start int64
	// Estimated is set when hidden steps may have come before this one, or its length is a guess.
	Estimated bool
}

// follows maps a step to the one that the code always runs just before it; "" is the start of the trace.
var follows = map[string]string{
	"process raft request":                                 "",
	"agreement among raft nodes before linearized reading": "",
	"read index received":                                  "",
	"applied index is now lower than readState.Index":      "read index received",
	"get authentication metadata":                          "agreement among raft nodes before linearized reading",
	"compare":                                              "process raft request",
	"check requests":                                       "compare",
	"check and update compact revision":                    "process raft request",
}

// EtcdSteps places the steps of an etcd trace, which have durations but no
// clocks. Each goes right after the one before it. Hidden steps are too short
// to have been printed, so the error is small; the time that no step accounts
// for is left at the end, where it has no bound.
func EtcdSteps(s *Span) iter.Seq2[int, PlacedStep] {
	return func(yield func(int, PlacedStep) bool) {
		if s.Storage.Trace == nil {
			return
		}
		steps := s.Storage.Trace.Etcd.Steps
		spare := s.Duration()
		for i := range steps {
			spare -= steps[i].Duration
		}
		at, previous, exact := s.Start, "", true
		for i := range steps {
			step := &steps[i]
			before, known := follows[step.Name]
			exact = exact && known && before == previous
			// Jaeger's critical path skips a span that begins just as the one before it ends.
			if i > 0 && spare >= stamp.Microsecond {
				at, spare = at+stamp.Microsecond, spare-stamp.Microsecond
			}
			if !yield(i, PlacedStep{step, at, !exact || step.Guessed}) {
				return
			}
			at, previous = at+step.Duration, step.Name
		}
	}
}
