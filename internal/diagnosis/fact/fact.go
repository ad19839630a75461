// Package fact holds what the diagnosis keeps of a span or a signal, and the queries over it.
//
// A whole trace is too large to sort by the million, so each is reduced to a few flat facts: one
// for the request, and one for each call to storage under it. A request's fact says how its time
// divides among the kinds of work. Everything that judges reads facts, and never a span or a log
// line. Times are nanoseconds throughout.
package fact

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/codec"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
)

// Lengths of time.
const (
	Millisecond = int64(time.Millisecond)
	Second      = int64(time.Second)
	Minute      = int64(time.Minute)
)

// Kind says what a fact stands for.
type Kind uint8

// The kinds.
const (
	// Request is a slow API request, and Call a call to etcd.
	Request Kind = iota
	Call
	// Round is work in etcd that is no call of its own: a round of agreement for reads, or a replica's apply.
	Round
	// Statement is one of kine's SQL statements.
	Statement
	// Program is slow work that is not an API server's or its storage's.
	Program
	Stall
	Signal
	// Refusal is like requests that failed too quickly to have spans, within one second.
	Refusal
	// Traffic is some seconds of all requests.
	Traffic
)

// Fact is a request, a call to storage, a stall or a signal.
type Fact struct {
	Kind       Kind
	Start, End int64
	// Stall is the type of a stall, and Signal the kind of a signal.
	Stall  string
	Signal evidence.Kind

	// These say who wrote the log. Instance is empty for a lone instance that nothing names.
	Cluster, Service, Instance, MemberID, ClusterID string
	Voters, MinorVersion                            int
	Audit, Bystander                                bool

	// These say where the record is. Name is the span's.
	File, TraceID, Name string
	Line                int

	// These describe a request or a call.
	Client, User, Verb, Object, Group, Resource, PriorityLevel string
	Status                                                     int
	Time                                                       Split
	// Released is when a request's longest wait for storage ended.
	Released int64
	// Count and Size are those of the response.
	Count, Size             int64
	Read, List, Unpaginated bool
	// IsCached is set for a list at resourceVersion=0, and IsByName for a list of one object.
	IsCached, IsByName bool
	// Unfinished is set if the request was never answered.
	Failed, Unfinished bool
	// IsProbe is set for a health check or a scrape of metrics. Nobody's work waits for it, and its 500 is an answer.
	IsProbe bool
	// RenewsLease is set for a request by which a program stays the leader.
	RenewsLease bool
	// IsRoot is set if the fact stands for a whole trace, and IsPart for a block of a request whose own record is missing.
	IsRoot, IsPart bool
	// HasSteps is set for a call with a trace record, and SlowReader for a request that waited for its client to read.
	HasSteps, SlowReader bool
	// NoIO is set for a program's work that needs only a CPU.
	NoIO bool

	// Times is how many lines or requests the fact stands for. Amount is as in a signal, a refusal's duration, or the revision after a call.
	Times, Amount int64
	// Subject is a webhook's name, or what a signal is about.
	Subject string
	// Message is the logged text of a failure or a signal. It is only for quoting, since redaction changes it.
	Message string
	// Failure, Fault and Marks are what it means, as in [failure.Meaning].
	Failure, Fault failure.Kind
	Marks          failure.Marks
	// Packed holds the requests of a fact of the kind Traffic.
	Packed string
}

// Code packs or unpacks a fact.
func (f *Fact) Code(c *codec.Codec) {
	codec.Int(c, &f.Kind)
	codec.Int(c, &f.Marks)
	for _, n := range [...]*int64{&f.Start, &f.End, &f.Released, &f.Count, &f.Size, &f.Times, &f.Amount} {
		codec.Int(c, n)
	}
	for _, n := range [...]*int{&f.Voters, &f.MinorVersion, &f.Line, &f.Status} {
		codec.Int(c, n)
	}
	for i := range f.Time {
		codec.Int(c, &f.Time[i])
	}
	c.Strings(&f.Stall, (*string)(&f.Signal), &f.Cluster, &f.Service, &f.Instance, &f.MemberID, &f.ClusterID)
	c.Strings(&f.File, &f.TraceID, &f.Name, &f.Client, &f.User, &f.Verb, &f.Object, &f.Group, &f.Resource, &f.PriorityLevel)
	c.Strings(&f.Subject, &f.Message, (*string)(&f.Failure), (*string)(&f.Fault), &f.Packed)
	c.Bools(&f.Audit, &f.Bystander, &f.Read, &f.List, &f.Unpaginated, &f.IsCached, &f.IsByName, &f.Failed, &f.Unfinished,
		&f.IsProbe, &f.RenewsLease, &f.IsRoot, &f.IsPart, &f.HasSteps, &f.SlowReader, &f.NoIO)
}

// Say sets the message, and what it means.
func (f *Fact) Say(message string) {
	if message == "" {
		return
	}
	meaning := failure.Read(message)
	f.Message, f.Failure, f.Marks = failure.Shorten(message, longestText), meaning.Kind, meaning.Marks
	if meaning.Kind != failure.Rejected { // a denial may quote anything
		f.Fault = meaning.Fault
	}
}

// Row describes a signal's kind. It is empty for any other fact.
func (f *Fact) Row() catalog.SignalRow {
	if f.Kind != Signal {
		return catalog.SignalRow{}
	}
	return catalog.Signals[f.Signal]
}

// GaveUp reports a failure that was a deadline.
func (f *Fact) GaveUp() bool { return f.Marks.Has(failure.GaveUp) }

// Duration is the fact's length.
func (f *Fact) Duration() int64 { return f.End - f.Start }

// Member names the etcd member that wrote the fact.
func (f *Fact) Member() string { return cmp.Or(f.Instance, f.Service) }

// Actor names the process that wrote the fact, for a sentence.
func (f *Fact) Actor() string { return Actor(f.Service, f.Instance) }

// Actor names a process for a sentence: "etcd cp0", or just "etcd-cp0" if that is its pod's name.
func Actor(service, instance string) string {
	switch {
	case service == attr.UnknownService:
		return cmp.Or(instance, "a program")
	case instance == "":
		return service
	case strings.Contains(instance, service):
		return instance
	}
	return service + " " + instance
}

// Citation is a statement, and the record that shows it.
type Citation struct {
	Text    string
	File    string
	Line    int
	TraceID string
}

// Cite returns a statement that the fact shows.
func (f *Fact) Cite(text string) Citation {
	return Citation{Text: text, File: f.File, Line: f.Line, TraceID: f.TraceID}
}

// DescribeStatus words an HTTP status.
func DescribeStatus(status int) string {
	return strings.TrimSpace(fmt.Sprint("status ", status, " ", http.StatusText(status)))
}
