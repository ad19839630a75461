// Package evidence describes signals. A span is work that took time; a signal is
// anything else that the input shows, such as a restart or the time that a log covers.
//
// The converter hands them to Options.Signals, and the diagnosis weighs them beside the spans.
package evidence

import "time"

// Signal is one thing that the input shows.
type Signal struct {
	Kind Kind
	// Start and End are equal for a moment.
	Start, End time.Time
	Source     Source
	// File and Line are the place in the input. File is as in the spans' log.file.path.
	File string
	Line int
	// Subject is what the signal is about, if that is not its source.
	Subject Subject
	// Message is the logged text, for people to read. It may be empty.
	Message string
	// Count is how many like lines or requests within a second the signal stands for. The other fields describe the first.
	Count int
	// Amount is a number whose meaning the kind gives.
	Amount int64
	// Calls is set for [Counted], Series for [Charted], and Reading for [Measured].
	Calls   *Calls
	Series  *Series
	Reading Reading
}

// Source is the process that logged. Its first four fields are as on the resource of its spans.
type Source struct {
	Cluster, Service, Instance, Version string
	// Audit is set for an API server's audit log.
	Audit bool
	// Bystander is set for a program that is no part of the control plane, such as an application or its own etcd.
	Bystander bool
	// Voters is the size of the etcd cluster by this log's own word, or 0.
	Voters int
	// MemberID and ClusterID are etcd's, in hex, if known.
	MemberID, ClusterID string
}

// Kind says what a signal shows. More kinds will be added, so ignore those that you do not know.
type Kind string

// The kinds.
const (
	// Covered is a time for which a log has lines, so that its silence means something. The periods of one log may overlap.
	Covered Kind = "covered"
	// Started is the start of a process.
	Started Kind = "started"
	// MemberAdded is a new voting member of the etcd cluster.
	MemberAdded Kind = "member-added"
	// LeaseLost is a program's loss of the lease that made it the leader.
	LeaseLost Kind = "lease-lost"
	// Compacted is a compaction that was too quick to hold anything up. A slower one is a stall, which is a span.
	Compacted Kind = "compacted"
	// RequestTimedOut is a request that the API server gave up on, and that has no span. The subject is its path.
	RequestTimedOut Kind = "request-timed-out"
	// RequestAbandoned is a request whose deadline passed, or whose client hung up, while it was being handled. The subject is its path.
	RequestAbandoned Kind = "request-abandoned"
	// LeaseAcquired is a program that has become the leader.
	LeaseAcquired Kind = "lease-acquired"
	// WebhookFailed is a failed call to a webhook, from a request that has no span.
	WebhookFailed Kind = "webhook-failed"
)

// What etcd says of itself. Where there is a subject, it is the peer.
const (
	// NoSpace is the alarm that the database has reached its quota.
	NoSpace Kind = "no-space"
	// SpaceFreed is the end of that alarm.
	SpaceFreed Kind = "space-freed"
	// CorruptionCleared is the end of the CORRUPT alarm.
	CorruptionCleared Kind = "corruption-cleared"
	// VoteIgnored is a member that has a leader, and hears the subject call for an election.
	VoteIgnored Kind = "vote-ignored"
	// HashDiffers is a peer whose data is not the same as the writer's. Amount is the peer's hash. Either of the two may be the damaged one.
	HashDiffers Kind = "hash-differs"
	// DatabaseLocked is a start that cannot open its database.
	DatabaseLocked Kind = "database-locked"
	// MaintenanceFailed is a compaction or a defragmentation that ended in an error.
	MaintenanceFailed Kind = "maintenance-failed"
	// Configured is a list of the cluster's members. The message has the voters' ids, a semicolon, and the learners' ids.
	Configured Kind = "configured"
	// MemberRemoved is the removal of the subject from the cluster.
	MemberRemoved Kind = "member-removed"
	// LeaderKnown names the subject as the leader.
	LeaderKnown Kind = "leader-known"
	// ReadDelayed is a read that had no answer from raft for as long as the signal lasts.
	ReadDelayed Kind = "read-delayed"
	// NoLeader is work that was refused for want of a leader.
	NoLeader Kind = "no-leader"
	// PeerSlow is a peer that does not answer a probe, or does not take what is sent to it.
	PeerSlow Kind = "peer-slow"
	// PeerLost is a peer whose connection broke or was refused, as at any stop of that peer.
	PeerLost Kind = "peer-lost"
	// Backlogged is a member that does not keep up with what its peers send.
	Backlogged Kind = "backlogged"
	// ClockDrift is a peer whose clock is off by Amount nanoseconds.
	ClockDrift Kind = "clock-drift"
	// BecameLeader and BecameFollower are changes of role.
	BecameLeader   Kind = "became-leader"
	BecameFollower Kind = "became-follower"
	// LeadershipTransferred is a deliberate change of leader.
	LeadershipTransferred Kind = "leadership-transferred"
	// DatabaseSize and DatabaseQuota have bytes in Amount.
	DatabaseSize  Kind = "database-size"
	DatabaseQuota Kind = "database-quota"
)

// Failures of what a program depends on.
const (
	// Failed is an error whose message names the fault, such as damaged data, a full disk or an expired certificate.
	// Where there is a subject, it is the other party.
	Failed Kind = "failed"
	// LookupFailed is the name of a peer or of storage that did not resolve. The subject is that name, or the resolver if that failed.
	LookupFailed Kind = "lookup-failed"
	// Discarded is a known warning that is harmless while it is rare, such as a rejected connection.
	Discarded Kind = "discarded"
	// LoginRefused is a client whose credentials were not accepted, by the server's word or its own.
	LoginRefused Kind = "login-refused"
	// CacheFailed is a watch cache that has to be filled again. The subject is its resource.
	CacheFailed Kind = "cache-failed"
	// StorageFailed is an error from etcd, kine or its database, as any program reports it.
	StorageFailed Kind = "storage-failed"
	// AuthenticationFailed and AuthorizationFailed are calls to their webhooks or providers that got no answer.
	AuthenticationFailed Kind = "authentication-failed"
	AuthorizationFailed  Kind = "authorization-failed"
	// AggregatedAPIFailed is an aggregated API that does not answer.
	AggregatedAPIFailed Kind = "aggregated-api-failed"
	// KMSFailed is a failed call to a provider of encryption at rest.
	KMSFailed Kind = "kms-failed"
	// APIUnreachable is a call of a Kubernetes program that got no answer from the API server.
	APIUnreachable Kind = "api-unreachable"
	// Throttled is a wait for a client's own rate limiter.
	Throttled Kind = "throttled"
	// HostBusy is a kubelet whose routine work is late.
	HostBusy Kind = "host-busy"
)

// What happened to the control plane's processes and to nodes.
const (
	// Serving is a process that has finished its start.
	Serving Kind = "serving"
	// Crashed is a panic or a fatal error of the Go runtime, and Fatal a line after which a program exits by itself.
	Crashed Kind = "crashed"
	Fatal   Kind = "fatal"
	// StartTimedOut is a unit that systemd ended because its start took too long.
	StartTimedOut Kind = "start-timed-out"
	// Listed is a pod of the control plane that exists, by its status. Its time is that of its container's start.
	Listed Kind = "listed"
	// NodeFirstSeen is a node that the controller manager meets for the first time.
	NodeFirstSeen Kind = "node-first-seen"
	// Stopping is a process that was asked to stop, by its own word.
	Stopping Kind = "stopping"
	// Exited is a container or a unit that ended with the exit code in Amount.
	Exited Kind = "exited"
	// CrashLooping is a pod that the kubelet waits to restart yet again. By a pod's status, Amount is its restarts and the time that of its last exit.
	CrashLooping Kind = "crash-looping"
	// OutOfMemory is a container or a process that the kernel killed for want of memory.
	OutOfMemory Kind = "out-of-memory"
	// ProbeFailed is a failed probe of a pod.
	ProbeFailed Kind = "probe-failed"
	// UnitStopped is a unit that systemd stopped.
	UnitStopped Kind = "unit-stopped"
	// WorkloadFailed is a pod that does not run, and is no part of the control plane. The message is the reason. Amount is 1 if its status says so.
	WorkloadFailed Kind = "workload-failed"
	// OperatorChanged is the latest change of an OpenShift operator's conditions. Amount is 1 if it is degraded or unavailable since then.
	OperatorChanged Kind = "operator-changed"
	// KernelWarned is a line of the kernel's about a fault of the host. The subject says which.
	KernelWarned Kind = "kernel-warned"
	// NodeNotReady is a node that was marked down, or all nodes if there is no subject.
	NodeNotReady Kind = "node-not-ready"
)

// Warnings and errors that are not understood. The subject is the message without its values.
const (
	// UnreadAlarm is one whose words suggest slowness or failure, or a timing in an unknown form.
	UnreadAlarm Kind = "unread-alarm"
	// UnreadError is any other error.
	UnreadError Kind = "unread-error"
	// UnreadWarning is any other warning.
	UnreadWarning Kind = "unread-warning"
)

// Subject is a thing with a name.
type Subject struct {
	Type SubjectType
	Name string
}

// SubjectType says what sort of thing a subject is.
type SubjectType string

// The types of subject.
const (
	// SubjectMember is an etcd member, by its id in hex.
	SubjectMember SubjectType = "member"
	// SubjectWebhook is an admission webhook, or the custom resource of a conversion webhook.
	SubjectWebhook SubjectType = "webhook"
	// SubjectPath is the path of an API request.
	SubjectPath SubjectType = "path"
	// SubjectAddress is a host and a port.
	SubjectAddress SubjectType = "address"
	// SubjectPod is a pod, SubjectNode a node, and SubjectUnit a unit of systemd or a process.
	SubjectPod  SubjectType = "pod"
	SubjectNode SubjectType = "node"
	SubjectUnit SubjectType = "unit"
	// SubjectAPIService is an aggregated API, as version.group.
	SubjectAPIService SubjectType = "apiservice"
	// SubjectProvider is a provider of encryption at rest.
	SubjectProvider SubjectType = "provider"
	// SubjectCustomResource is a custom resource, as resource.group.
	SubjectCustomResource SubjectType = "custom-resource"
	// SubjectResource is a resource, such as secrets.
	SubjectResource SubjectType = "resource"
	// SubjectText is any other name or text.
	SubjectText SubjectType = "text"
)
