package fact

import (
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/semconv"
)

// Test chooses facts, for [List.Where].
type Test func(*Fact) bool

// Is tests for any of some kinds.
func Is(kinds ...Kind) Test {
	return func(f *Fact) bool { return slices.Contains(kinds, f.Kind) }
}

// IsStall tests for a stall of any of some types.
func IsStall(types ...string) Test {
	return func(f *Fact) bool { return f.Kind == Stall && slices.Contains(types, f.Stall) }
}

// IsSignal tests for a signal of any of some kinds.
func IsSignal(kinds ...evidence.Kind) Test {
	return func(f *Fact) bool { return f.Kind == Signal && slices.Contains(kinds, f.Signal) }
}

// HasRole tests for a signal that has a role.
func HasRole(role catalog.Role) Test { return func(f *Fact) bool { return f.Row().Role == role } }

// Mostly tests for a request that spent more time on one of some kinds of work than on any other.
func Mostly(kinds ...Spent) Test {
	return func(f *Fact) bool { return f.Kind == Request && slices.Contains(kinds, f.Time.Most()) }
}

// FailedWith tests for work that failed in one of some ways, or a line that tells of such a failure.
func FailedWith(kinds ...failure.Kind) Test {
	return func(f *Fact) bool { return (f.Failed || f.Kind == Signal) && slices.Contains(kinds, f.Failure) }
}

// Marked tests for a message that has any of some marks.
func Marked(marks failure.Marks) Test {
	return func(f *Fact) bool { return f.Marks.Has(marks) }
}

// Either tests for what passes any of some tests.
func Either(tests ...Test) Test {
	return func(f *Fact) bool {
		return slices.ContainsFunc(tests, func(test Test) bool { return test(f) })
	}
}

// Not turns a test round.
func Not(test Test) Test { return func(f *Fact) bool { return !test(f) } }

// Tests that many readers share.
var (
	IsRequest   = Is(Request)
	IsCall      = Is(Call)
	IsStatement = Is(Statement)
	IsProgram   = Is(Program)
	IsRefusal   = Is(Refusal)
	IsEtcdWork  = Is(Call, Round)
	// IsWork is slow work of the control plane, as opposed to what may explain it.
	IsWork = Is(Request, Call, Round, Statement)
	// IsUnaccounted is a request most of whose time nothing in the logs accounts for.
	IsUnaccounted = Mostly(OnOther, OnListing, BeforeHandler)
	// MayWaitForStorage is work that a stall of etcd could have held up.
	MayWaitForStorage = Either(IsEtcdWork, Mostly(OnStorage, OnOther, OnListing))
	// IsTimeout is a request that ran out of time, and left only a line in the API server's log.
	IsTimeout     = IsSignal(evidence.RequestTimedOut, evidence.RequestAbandoned)
	IsSync        = IsStall(semconv.StallSync)
	IsElection    = IsStall(semconv.StallElection)
	IsLeaderless  = IsStall(semconv.StallElection, semconv.StallNoLeader)
	IsUnreachable = IsStall(semconv.StallUnreachable)
	IsReadTimeout = IsStall(semconv.StallReadIndex)
	IsLateBeat    = IsStall(semconv.StallHeartbeat)
	IsMaintenance = IsStall(semconv.StallDefragmentation, semconv.StallCompaction, semconv.StallSnapshot)
	IsBackground  = HasRole(catalog.Background)
	IsDamage      = HasRole(catalog.Damage)
	IsUnread      = HasRole(catalog.Unread)
	// IsLastWord is a line after which its process is dead.
	IsLastWord = IsSignal(evidence.Crashed, evidence.Fatal)
)

// HasFailed reports failed work, refusals included.
func HasFailed(f *Fact) bool { return f.Failed }

// IsList reports a list, or a range of many keys.
func IsList(f *Fact) bool { return f.List }

// IsUnfinished reports a request that was never answered.
func IsUnfinished(f *Fact) bool { return f.Unfinished }

// IsWholeRequest leaves out the blocks that would count a request a second time.
func IsWholeRequest(f *Fact) bool { return f.Kind == Request && !f.IsPart }

// IsFailedRequest reports a failed request, whether it has a span, a count or only a line.
func IsFailedRequest(f *Fact) bool {
	return IsWholeRequest(f) && f.Failed || f.Kind == Refusal || IsTimeout(f)
}

// IsProbe reports a health check or a scrape of metrics.
func IsProbe(f *Fact) bool { return f.IsProbe }

// ByMember is a name for [List.By], as the next five are.
func ByMember(f *Fact) string { return f.Member() }

// ByInstance is empty for an instance that has no name.
func ByInstance(f *Fact) string { return f.Instance }

// ByClient is empty if the log does not say.
func ByClient(f *Fact) string { return f.Client }

// ByResource is empty for a path such as /readyz.
func ByResource(f *Fact) string { return f.Resource }

// ByKind is the verb and the resource of a request. It is empty if the log lacks either.
func ByKind(f *Fact) string { return kube.KindOfRequest(f.Verb, f.Resource) }

// BySubject is empty if there is none.
func BySubject(f *Fact) string { return f.Subject }
