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
}

// Source is the process that logged. Its first four fields are as on the resource of its spans.
type Source struct {
	Cluster, Service, Instance, Version string
	// Audit is set for an API server's audit log.
	Audit bool
	// Voters is the size of the etcd cluster by this log's own word, or 0.
	Voters int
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
	// WebhookFailed is a failed call to an admission webhook, from a request that has no span.
	WebhookFailed Kind = "webhook-failed"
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
	// Member is an etcd member, by its id in hex.
	Member SubjectType = "member"
	// Webhook is an admission webhook.
	Webhook SubjectType = "webhook"
	// Path is the path of an API request.
	Path SubjectType = "path"
	// Address is a host and a port.
	Address SubjectType = "address"
)
