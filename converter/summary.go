package converter

import (
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter/internal/join"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/scan"
)

// Summary says what a conversion read and what became of it.
type Summary struct {
	// Files counts the logs and span files, PassedOver the unrelated and binary files.
	Files, PassedOver int
	Bytes, Lines      int64
	// Stopped is set when Options.Stop ended the reading. Unread is then the
	// bytes that were left, or -1 if a pipe makes that unknown.
	Stopped bool
	Unread  int64

	// Records counts the records that describe slow work or a stall, Duplicates their extra copies.
	Records, Duplicates int
	Traces, Spans       int
	// EtcdCalls counts the etcd spans that a request could have waited for. Of those,
	// EtcdJoined went under a request and EtcdLinked got links to candidates.
	EtcdCalls, EtcdJoined, EtcdLinked int
	// SeparateBlocks counts storage and webhook blocks that were logged apart from their
	// request, and SeparateBlocksJoined those that found it.
	SeparateBlocks, SeparateBlocksJoined int

	Skipped []Skipped
	Notices []Notice
	// Coverage is empty for live input.
	Coverage []Coverage
	// Events holds the first thousand, in order of time.
	Events []Event
}

// Skipped is the records that were skipped for one reason.
type Skipped struct {
	// Code is as in [RecordError].
	Code, Reason, Advice string
	Count                int
	// First holds the first few.
	First []*RecordError
}

// Notice is something that a person should know about the input, such as an assumed zone.
type Notice struct {
	// File is the file that it concerns, or the first of several. It may be empty.
	File string
	Text string
}

// Coverage is the time for which one program's log has lines. Between its
// periods the log is missing, or the program was not running.
type Coverage struct {
	Cluster, Service, Instance, Version string
	File                                string
	// Audit is set for an audit log.
	Audit bool
	// Voters is the size of the etcd cluster by this log's own word, or 0.
	Voters  int
	Periods []Period
}

// Period is a span of time.
type Period struct{ Start, End time.Time }

// Event is a change that a log shows but that has no duration.
type Event struct {
	Kind                       EventKind
	Time                       time.Time
	Cluster, Service, Instance string
	File                       string
	Line                       int
}

// EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	EventStarted     EventKind = "started"
	EventMemberAdded EventKind = "member added"
	EventLeaseLost   EventKind = "lease lost"
)

const maxEvents = 1000

var eventKinds = map[record.EventType]EventKind{record.Started: EventStarted, record.MemberAdded: EventMemberAdded, record.LeaseLost: EventLeaseLost}

// admit notes a record that has entered the join.
func (s *Summary) admit(r *record.Record, problems *scan.Problems) {
	o := r.Origin
	if r.Incomplete {
		problems.Add(scan.Problem{Flaw: record.PartlyKept, File: o.Given, Line: r.Line})
	}
	if r.Event == nil || eventKinds[r.Event.Type] == "" {
		s.Records++
	} else if len(s.Events) < maxEvents {
		s.Events = append(s.Events, Event{eventKinds[r.Event.Type], time.Unix(0, r.End()).UTC(), o.Cluster, o.Service, o.InstanceName(), o.Path, r.Line})
	}
}

func (s *Summary) addCounts(c join.Counts) {
	s.Duplicates += c.Duplicates
	s.EtcdCalls, s.EtcdJoined, s.EtcdLinked = s.EtcdCalls+c.Work, s.EtcdJoined+c.Joined, s.EtcdLinked+c.Linked
	s.SeparateBlocks, s.SeparateBlocksJoined = s.SeparateBlocks+c.Parts, s.SeparateBlocksJoined+c.PartsJoined
}

func skipped(problems *scan.Problems) []Skipped {
	var all []Skipped
	for flaw, count := range problems.Counts {
		if count == 0 {
			continue
		}
		s := Skipped{Code: record.Flaw(flaw).Code(), Reason: record.Flaw(flaw).Reason(), Advice: record.Flaw(flaw).Advice(), Count: count}
		for _, p := range problems.Examples {
			if int(p.Flaw) == flaw {
				s.First = append(s.First, &RecordError{File: p.File, Line: p.Line, Code: s.Code, Reason: s.Reason})
			}
		}
		slices.SortStableFunc(s.First, func(a, b *RecordError) int {
			if a.File != b.File {
				return strings.Compare(a.File, b.File)
			}
			return a.Line - b.Line
		})
		all = append(all, s)
	}
	return all
}
