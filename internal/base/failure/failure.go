// Package failure reads error messages, so that nothing else has to. It knows
// the fixed phrases with which Kubernetes, etcd and Go say what went wrong.
//
// A message is reduced to a Kind, and to the phrases in it. The diagnosis decides by the kind. Redaction keeps the
// phrases, so a redacted report reaches the same verdict.
package failure

import (
	"slices"
	"strings"
)

// Kind is what went wrong.
type Kind string

// The kinds.
const (
	Other         Kind = ""
	NoSpace       Kind = "etcd_no_space"
	EtcdBusy      Kind = "etcd_too_many_requests"
	NoLeader      Kind = "etcd_no_leader"
	LeaderChanged Kind = "etcd_leader_changed"
	EtcdTimeout   Kind = "etcd_timeout"
	EtcdOther     Kind = "etcd_error"
	Webhook       Kind = "webhook_failed"
	// Datastore is an error of the SQL database under kine.
	Datastore Kind = "datastore_error"
	// CacheNotReady is a watch cache that is refilling or behind.
	CacheNotReady Kind = "cache_not_ready"
	// KMS is a failure of encryption at rest.
	KMS Kind = "kms_failed"
	// Corruption is a damaged database or write-ahead log of etcd's, or members whose data differs.
	Corruption Kind = "etcd_corruption"
	// Membership is an etcd member that is not, or no longer, in the cluster that it calls.
	Membership Kind = "membership"
	// Disk is a read or a write that the file system refused.
	Disk Kind = "disk_error"
	// Certificate is a certificate that has expired or is not trusted.
	Certificate Kind = "certificate"
	// TooLarge is a message that was refused for its size.
	TooLarge Kind = "too_large"
	// NoAgent is an API server's proxy to the nodes that has nobody at the other end.
	NoAgent Kind = "no_agent"
	// AuditLost is audit events that could not be written.
	AuditLost Kind = "audit_lost"
	// NotServing is an API server that turns requests away because it is starting or stopping. Clients try another.
	NotServing Kind = "not_serving"
	// Rejected is the client's own business: a conflict, a missing object, a denial.
	Rejected    Kind = "rejected"
	Unreachable Kind = "unreachable"
	Timeout     Kind = "timeout"
	Cancelled   Kind = "cancelled"
)

const failingOpen = "failing open"

// QueueFull is the message of a 429 from API priority and fairness.
const QueueFull = "Too many requests, please try again later"

// phrases is in order of precedence, since one message may quote another. They
// name nobody, so redaction keeps them, and a message means the same with and without it.
var phrases = []struct {
	text string
	kind Kind
	// gaveUp is set if the request ended because somebody stopped waiting.
	gaveUp bool
}{
	{"failed calling webhook", Webhook, false},
	{failingOpen, Webhook, false},
	{"denied the request", Rejected, false},
	{"Error in audit plugin", AuditLost, false},
	{"No agent available", NoAgent, false},

	{"etcdserver: corrupt cluster", Corruption, false},
	{"CORRUPT", Corruption, false},
	{"freepages: failed to get all reachable pages", Corruption, false},
	{"Page expected to be", Corruption, false},
	{" already freed", Corruption, false},
	{"invalid freelist page", Corruption, false},
	{"invalid page type", Corruption, false},
	{"invalid database", Corruption, false},
	{"checksum error", Corruption, false},
	{"Was the raft log corrupted", Corruption, false},
	{" state.commit ", Corruption, false},
	{"failed to recover v3 backend from snapshot", Corruption, false},
	{"recovering backend from snapshot error", Corruption, false},
	{"cannot be repaired", Corruption, false},
	{"crc mismatch", Corruption, false},
	{"max entry size limit exceeded", Corruption, false},
	{"found different hash values", Corruption, false},
	{"checkInitialHashKV failed", Corruption, false},
	{"found data inconsistency", Corruption, false},
	{"then hashes must match", Corruption, false},
	{"hash mismatch", Corruption, false},
	{"failed compaction hash check", Corruption, false},
	{"mismatched hashes", Corruption, false},
	{"database snapshot to writer: EOF", Corruption, false},
	{"database snapshot out (EOF", Corruption, false},

	{"cluster ID mismatch", Membership, false},
	{"has been permanently removed from the cluster", Membership, false},
	{"data-dir used by this member must be removed", Membership, false},
	{"has already been bootstrapped", Membership, false},
	{"member count is unequal", Membership, false},

	{"no space left on device", Disk, false},
	{"disk quota exceeded", Disk, false},
	{"input/output error", Disk, false},
	{"read-only file system", Disk, false},
	{"failed to save Raft", Disk, false},
	{"save state and entries", Disk, false},
	{"failed to preallocate space", Disk, false},
	{"commit tx", Disk, false},

	{"certificate has expired or is not yet valid", Certificate, false},
	{"certificate signed by unknown authority", Certificate, false},
	{"x509: certificate is valid for", Certificate, false},
	{"tls: bad certificate", Certificate, false},
	{"tls: expired certificate", Certificate, false},
	{"tls: unknown certificate authority", Certificate, false},

	{"etcdserver: request is too large", TooLarge, false},
	{"message larger than max", TooLarge, false},
	{"grpc: message too large", TooLarge, false},

	{"database space exceeded", NoSpace, false},
	{"etcdserver: no space", NoSpace, false},
	{"NOSPACE", NoSpace, false},
	{"database is locked", Datastore, false},
	{"database is closed", Datastore, false},
	{"database or disk is full", Datastore, false},
	{"database disk image is malformed", Datastore, false},
	{"disk I/O error", Datastore, false},
	{"driver: bad connection", Datastore, false},
	{"storage is (re)initializing", CacheNotReady, false},
	{"Too large resource version", CacheNotReady, false},
	{"failed to decrypt DEK", KMS, false},
	{"failed to encrypt DEK", KMS, false},
	{"unable to transform key", KMS, false},
	{"got unexpected nil transformer", KMS, false},
	{"no matching prefix found", KMS, false},
	{"no matching key was found", KMS, false},
	{"failed to decrypt data", KMS, false},
	{"conversion webhook for", Webhook, false},
	{"etcdserver: too many requests", EtcdBusy, false},
	{"etcdserver: no leader", NoLeader, false},
	{"etcdserver: leader changed", LeaderChanged, false},
	{"etcdserver: request timed out", EtcdTimeout, true},
	{"etcdserver:", EtcdOther, false},
	{"apiserver is shutting down", NotServing, false},
	{"apiserver not ready", NotServing, false},
	{"before all known HTTP paths have been installed", NotServing, false},
	{"disruption budget", Rejected, false},
	{"already exists", Rejected, false},
	{"the object has been modified", Rejected, false},
	{`" not found`, Rejected, false},
	{"is forbidden", Rejected, false},
	{"is invalid", Rejected, false},
	{"connection refused", Unreachable, false},
	{"no route to host", Unreachable, false},
	{"network is unreachable", Unreachable, false},
	{"no such host", Unreachable, false},
	{"i/o timeout", Unreachable, true},
	{"context deadline exceeded", Timeout, true},
	{"timeout or abort while handling", Timeout, true},
	{"request did not complete within", Timeout, true},
	{"Handler timeout", Timeout, true},
	{"Timeout:", Timeout, true},
	{"timed out", Timeout, true},
	{"context canceled", Cancelled, true},
	{"Unauthorized", Other, false},
	{QueueFull, Other, false},
	{"etcd logged no response", Other, false},
}

// Of classifies a message.
func Of(message string) Kind {
	for _, phrase := range phrases {
		if strings.Contains(message, phrase.text) {
			return phrase.kind
		}
	}
	return Other
}

// GaveUp reports whether a message tells of a deadline, so that the duration
// beside it says how long somebody waited and not how slow the work was.
func GaveUp(message string) bool {
	for _, phrase := range phrases {
		if phrase.gaveUp && strings.Contains(message, phrase.text) {
			return true
		}
	}
	return false
}

// FromEtcd reports the kinds that etcd itself answers with.
func (k Kind) FromEtcd() bool { return strings.HasPrefix(string(k), "etcd_") }

// ShowsSickStorage reports the kinds that storage gives only when it is in trouble itself.
func (k Kind) ShowsSickStorage() bool {
	return k.FromEtcd() && k != EtcdOther && k != Corruption || k == Datastore
}

// NamesFault reports the kinds whose phrase is a diagnosis by itself, whoever logs it.
func (k Kind) NamesFault() bool {
	return slices.Contains([]Kind{Corruption, Membership, Disk, Certificate, TooLarge, NoAgent, AuditLost, KMS}, k)
}

// FaultIn returns the first kind in a message that names a fault, or Other. It may lie inside another
// failure: a call to a webhook that fails for an expired certificate is of the kind Webhook.
func FaultIn(message string) Kind {
	for _, phrase := range phrases {
		if strings.Contains(message, phrase.text) && phrase.kind.NamesFault() {
			return phrase.kind
		}
	}
	return Other
}

// Shorten cuts a message to about a length. It keeps the phrases that say what went wrong, which often come last.
func Shorten(message string, longest int) string {
	if len(message) <= longest {
		return message
	}
	kept := strings.ToValidUTF8(message[:longest], "") + "…"
	for _, phrase := range Phrases(message) {
		if !strings.Contains(kept, phrase) {
			kept += " " + phrase
		}
	}
	return kept
}

// Phrases returns the fixed phrases in a message, without those that are part of an earlier one.
func Phrases(message string) []string {
	var found []string
	for _, phrase := range phrases {
		if strings.Contains(message, phrase.text) && !strings.Contains(strings.Join(found, "\n"), phrase.text) {
			found = append(found, phrase.text)
		}
	}
	return found
}

// MainPhrase returns the phrase that decides a message's kind, or "".
func MainPhrase(message string) string { return append(Phrases(message), "")[0] }

// FailedOpen reports the failure of a webhook that let its request go on.
func FailedOpen(message string) bool { return strings.Contains(message, failingOpen) }

// IsKind reports whether text is the name of a kind.
func IsKind(text string) bool {
	for _, phrase := range phrases {
		if string(phrase.kind) == text {
			return true
		}
	}
	return false
}

// WebhookIn returns the name of the webhook whose call a message says has failed, or "".
func WebhookIn(message string) string {
	_, after, _ := strings.Cut(message, `failed calling webhook "`)
	name, _, _ := strings.Cut(after, `"`)
	return name
}
