package diagnosis

import (
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/codec"
	"github.com/hindspan/hindspan/internal/base/failure"
)

// Times are nanoseconds throughout.
const (
	millisecond = int64(time.Millisecond)
	second      = int64(time.Second)
	minute      = int64(time.Minute)
)

type factKind uint8

const (
	requestFact   factKind = iota
	callFact               // a call to etcd
	roundFact              // a round of agreement for reads, or a replica's apply: evidence, but no call of its own
	statementFact          // one of kine's SQL statements
	programFact            // slow work in a program outside the control plane
	stallFact
	signalFact
)

// fact is what the detectors know of a request, an etcd call, a stall or a signal.
type fact struct {
	kind       factKind
	start, end int64
	// stall is the type of a stall, signal the kind of a signal.
	stall  string
	signal evidence.Kind

	// The writer of the log. member is its best name.
	cluster, service, member string
	voters, minorVersion     int
	audit                    bool
	// unnamed is set if member is only the name of the file.
	unnamed             bool
	memberID, clusterID string
	// The place in the log. name is only for people to read.
	file, traceID, name string
	line                int

	// time says what the duration was spent on.
	time split
	// released is when a request's longest wait for storage ended.
	released        int64
	client, object  string
	group, resource string
	status          int
	// times is how many lines or requests the fact stands for. amount is as in a signal.
	times, amount int64
	// subject is a webhook's name, or what a signal is about.
	subject string
	// count and size are those of the response.
	count, size int64

	// gaveUp is set if the failure was a deadline.
	failed, gaveUp bool
	// message is the logged text of a failure or a signal.
	message                 string
	read, list, unpaginated bool
	// leaderLease is set for a request by which a program stays the leader.
	leaderLease bool
	// lingers is how long after its end the same trouble may next be shown. It is set on the way into an episode.
	lingers int64
	// isRoot is set if the fact stands for a whole trace.
	isRoot bool
	// isPart is set for a block of a request whose own record is missing.
	isPart bool
	// hasSteps is set for a call with a trace record, and slowReader for a request that is known to have waited for its client to read.
	hasSteps, slowReader bool
	// noIO is set for another program's work that needs only a CPU.
	noIO bool
}

func (f *fact) code(c *codec.Codec) {
	codec.Int(c, &f.kind)
	for _, n := range [...]*int64{&f.start, &f.end, &f.released, &f.count, &f.size, &f.times, &f.amount} {
		codec.Int(c, n)
	}
	for _, n := range [...]*int{&f.voters, &f.minorVersion, &f.line, &f.status} {
		codec.Int(c, n)
	}
	for i := range f.time {
		codec.Int(c, &f.time[i])
	}
	c.Strings(&f.stall, (*string)(&f.signal), &f.cluster, &f.service, &f.member, &f.file, &f.traceID, &f.name)
	c.Strings(&f.client, &f.object, &f.subject, &f.message, &f.memberID, &f.clusterID, &f.group, &f.resource)
	c.Bools(&f.audit, &f.failed, &f.gaveUp, &f.read, &f.list, &f.unpaginated, &f.leaderLease, &f.noIO)
	c.Bools(&f.unnamed, &f.isPart, &f.hasSteps, &f.slowReader, &f.isRoot)
}

func (f *fact) duration() int64 { return f.end - f.start }

// evidence copies its strings, so that a report does not hold on to the facts.
func (f *fact) evidence(text string) Evidence {
	return Evidence{Text: text, File: strings.Clone(f.file), Line: f.line, TraceID: strings.Clone(f.traceID)}
}

// Tests for facts.where.

func isRequest(f *fact) bool   { return f.kind == requestFact }
func isCall(f *fact) bool      { return f.kind == callFact }
func isStatement(f *fact) bool { return f.kind == statementFact }
func isProgram(f *fact) bool   { return f.kind == programFact }
func hasFailed(f *fact) bool   { return f.failed }
func isList(f *fact) bool      { return f.list }

// isWholeRequest leaves out the blocks that would count a request a second time.
func isWholeRequest(f *fact) bool { return isRequest(f) && !f.isPart }

// failedWith tests for work that failed in one of some ways, or a signal that tells of such a failure.
func failedWith(kinds ...failure.Kind) func(*fact) bool {
	return func(f *fact) bool {
		hasError := f.failed || f.kind == signalFact
		return hasError && f.message != "" && slices.Contains(kinds, failure.Of(f.message))
	}
}

// either tests for what passes any of some tests.
func either(tests ...func(*fact) bool) func(*fact) bool {
	return func(f *fact) bool {
		return slices.ContainsFunc(tests, func(test func(*fact) bool) bool { return test(f) })
	}
}

// isUnaccounted reports a request most of whose time nothing in the logs claims.
var isUnaccounted = mostly(onOther, onListing, beforeHandler)

// isEtcdWork reports a call or a round.
func isEtcdWork(f *fact) bool { return f.kind == callFact || f.kind == roundFact }

// isWork reports slow work of the control plane, as opposed to what may explain it.
func isWork(f *fact) bool { return isRequest(f) || isEtcdWork(f) || isStatement(f) }

// mayWaitForStorage reports work that a stall of etcd could have held up.
func mayWaitForStorage(f *fact) bool {
	return isEtcdWork(f) || isRequest(f) && mostly(onStorage, onOther, onListing)(f)
}

// mostly tests for a request that spent more time on one of the given kinds than on any other.
func mostly(kinds ...spent) func(*fact) bool {
	return func(f *fact) bool { return isRequest(f) && slices.Contains(kinds, f.time.most()) }
}

func isStall(types ...string) func(*fact) bool {
	return func(f *fact) bool { return f.kind == stallFact && slices.Contains(types, f.stall) }
}

func isSignal(kinds ...evidence.Kind) func(*fact) bool {
	return func(f *fact) bool { return f.kind == signalFact && slices.Contains(kinds, f.signal) }
}

// Names for facts.tally and facts.by.

func byMember(f *fact) string  { return f.member }
func byClient(f *fact) string  { return f.client }
func bySubject(f *fact) string { return f.subject }
