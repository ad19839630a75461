package catalog

import (
	"time"

	"github.com/hindspan/hindspan/evidence"
)

// These kinds come from the inventory or from counts of requests, and not from a line.
const (
	// Restarted is the start of a run that follows another.
	Restarted evidence.Kind = "restarted"
	// StoppedAgain is the third stop in a row of a process that had only just started.
	StoppedAgain evidence.Kind = "stopped-again"
	// Conflicted is writes to one object that got a 409, within one second.
	Conflicted evidence.Kind = "conflicted"
	// Stuck is the moment at which a run has been starting for longer than a start takes.
	Stuck evidence.Kind = "stuck"
)

// SignalRow describes one kind of signal.
type SignalRow struct {
	Role Role
	// UsualAtStart is set if a healthy cluster gives it while its parts start, stop and wait for each other.
	UsualAtStart bool
	// Lingers is how long the trouble that one line shows may go on unseen.
	Lingers time.Duration
	// Reader says who needs it beside the diagnosis.
	Reader Reader
	// Effect and Words describe damage. {actor} is its writer, {subject} its subject and {amount} its amount.
	Effect EffectKind
	Words  string
	// WordsOfAll stands in for Words if there is no subject.
	WordsOfAll string
	Trigger    Trigger
}

// Role says what the diagnosis does with a signal. The zero Role is invalid.
type Role uint8

// The roles.
const (
	// Background says what state the cluster was in.
	Background Role = iota + 1
	// Trouble goes to the detectors.
	Trouble
	// Damage is put down to the incident that led to it, or that it set off.
	Damage
	// Unread is a line that is not understood.
	Unread
)

// Reader is a part of the converter.
type Reader uint8

// The readers. A signal that has none cannot change a span.
const (
	// Inventory tells runs and members apart by it.
	Inventory Reader = iota + 1
	// Join takes it in step with the spans, and drops its copies.
	Join
)

// EffectKind says what sort of damage an effect is. Package diagnosis documents them.
type EffectKind string

// The kinds of effect.
const (
	FailedRequests EffectKind = "failed-requests"
	FailedCalls    EffectKind = "failed-etcd-calls"
	LateRenewals   EffectKind = "late-renewals"
	LostLease      EffectKind = "lost-lease"
	Restart        EffectKind = "restart"
	Exit           EffectKind = "exit"
	StuckStart     EffectKind = "stuck"
	FailedProbe    EffectKind = "failed-probe"
	NodeNotReady   EffectKind = "node-not-ready"
)

const (
	// UntilAsked is how long an error lingers. It shows only when something asks, and the slowest regular checks come twice a minute.
	UntilAsked = 30 * time.Second
	// untilProbed is for a complaint about a peer. etcd probes every five seconds, which is a calm, and a probe may take one more.
	untilProbed = 2 * time.Second
)

// The rows that many kinds share.
var (
	background = SignalRow{Role: Background}
	// A fault is never part of a healthy start. A complaint can be.
	fault     = SignalRow{Role: Trouble, Lingers: UntilAsked}
	complaint = SignalRow{Role: Trouble, Lingers: UntilAsked, UsualAtStart: true}
	unread    = SignalRow{Role: Unread, Lingers: UntilAsked, UsualAtStart: true}
)

// Signals has a row for each kind of signal.
var Signals = map[evidence.Kind]SignalRow{
	evidence.Covered: {Role: Background, Reader: Join}, evidence.Started: {Role: Background, Reader: Join}, evidence.Compacted: {Role: Background, Reader: Join},
	evidence.Serving: {Role: Background, Reader: Inventory}, evidence.Stopping: {Role: Background, Reader: Inventory},
	evidence.Configured: {Role: Background, Reader: Inventory}, evidence.MemberRemoved: {Role: Background, Reader: Inventory},
	evidence.Counted: background, evidence.Measured: background, evidence.Listed: background, evidence.NodeFirstSeen: background,
	evidence.DatabaseSize: background, evidence.DatabaseQuota: background, evidence.SpaceFreed: background, evidence.LeaseAcquired: background,
	evidence.CorruptionCleared: background, evidence.WorkloadFailed: background, evidence.OperatorChanged: background,
	evidence.Charted: background, evidence.KernelWarned: background,
	evidence.BecameLeader: background, evidence.BecameFollower: background, evidence.LeaderKnown: background, evidence.LeadershipTransferred: background,

	evidence.Failed: fault, evidence.NoSpace: fault, evidence.HashDiffers: fault, evidence.MaintenanceFailed: fault,
	evidence.ClockDrift: fault, evidence.WebhookFailed: fault, evidence.KMSFailed: fault,

	evidence.PeerSlow:     {Role: Trouble, Lingers: untilProbed, UsualAtStart: true},
	evidence.PeerLost:     {Role: Trouble, Lingers: untilProbed, UsualAtStart: true},
	evidence.VoteIgnored:  {Role: Trouble, Lingers: untilProbed, UsualAtStart: true},
	Conflicted:            {Role: Trouble, Lingers: time.Second},
	evidence.LookupFailed: complaint,
	evidence.NoLeader:     complaint, evidence.ReadDelayed: complaint, evidence.Backlogged: complaint, evidence.DatabaseLocked: complaint,
	evidence.StorageFailed: complaint, evidence.CacheFailed: complaint, evidence.AggregatedAPIFailed: complaint, evidence.APIUnreachable: complaint,
	evidence.LoginRefused: complaint, evidence.AuthenticationFailed: complaint, evidence.AuthorizationFailed: complaint,
	evidence.RequestAbandoned: complaint, evidence.RequestTimedOut: complaint, evidence.Throttled: complaint, evidence.HostBusy: complaint,

	evidence.MemberAdded:   {Role: Damage, Lingers: UntilAsked, Effect: Exit, Words: "a member was added", Trigger: NewMember, Reader: Join},
	evidence.LeaseLost:     {Role: Damage, Lingers: UntilAsked, Effect: LostLease, Words: "{actor} lost its lease", Reader: Join},
	evidence.Crashed:       {Role: Damage, Lingers: UntilAsked, Effect: Exit, Words: "{actor} exited", Reader: Inventory},
	evidence.Fatal:         {Role: Damage, Lingers: UntilAsked, Effect: Exit, Words: "{actor} exited", Reader: Inventory},
	evidence.UnitStopped:   {Role: Damage, Lingers: UntilAsked, Effect: Exit, Words: "systemd stopped {subject}", Trigger: StorageStop},
	evidence.StartTimedOut: {Role: Damage, Lingers: UntilAsked, Effect: Exit, Words: "systemd timed out the start of {subject}"},
	evidence.Exited:        {Role: Damage, Lingers: UntilAsked, Effect: Exit, Words: "{subject} exited with code {amount}"},
	evidence.CrashLooping:  {Role: Damage, Lingers: UntilAsked, Effect: Exit, Words: "{subject} is in CrashLoopBackOff"},
	StoppedAgain:           {Role: Damage, Lingers: UntilAsked, Effect: Exit, Words: "{actor} was stopped again"},
	evidence.OutOfMemory:   {Role: Damage, Lingers: UntilAsked, Effect: Exit, Words: "{subject} ran out of memory and was killed", Trigger: StorageStop},
	evidence.ProbeFailed:   {Role: Damage, Lingers: UntilAsked, Effect: FailedProbe, Words: "a probe of {subject} failed"},
	evidence.NodeNotReady:  {Role: Damage, Lingers: UntilAsked, Effect: NodeNotReady, Words: "the node {subject} went NotReady", WordsOfAll: "all nodes went NotReady"},
	Restarted:              {Role: Damage, Lingers: UntilAsked, Effect: Restart, Words: "{actor} restarted", Trigger: ServerRestart},
	Stuck:                  {Role: Damage, Lingers: UntilAsked, Effect: StuckStart, Words: "{actor} was stuck starting"},

	evidence.UnreadAlarm: unread, evidence.UnreadError: unread, evidence.UnreadWarning: unread, evidence.Discarded: unread,
}
