// Package failure reads error messages, so that nothing else has to. It knows
// the fixed phrases with which Kubernetes, etcd and Go say what went wrong.
package failure

import "strings"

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
	// Rejected is the client's own business: a conflict, a missing object, a denial.
	Rejected    Kind = "rejected"
	Unreachable Kind = "unreachable"
	Timeout     Kind = "timeout"
	Cancelled   Kind = "cancelled"
)

const failingOpen = "failing open"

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
	{"database space exceeded", NoSpace, false},
	{"etcdserver: no space", NoSpace, false},
	{"NOSPACE", NoSpace, false},
	{"database is locked", Datastore, false},
	{"database is closed", Datastore, false},
	{"database or disk is full", Datastore, false},
	{"database disk image is malformed", Datastore, false},
	{"driver: bad connection", Datastore, false},
	{"storage is (re)initializing", CacheNotReady, false},
	{"Too large resource version", CacheNotReady, false},
	{"failed to decrypt DEK", KMS, false},
	{"failed to encrypt DEK", KMS, false},
	{"conversion webhook for", Webhook, false},
	{"etcdserver: too many requests", EtcdBusy, false},
	{"etcdserver: no leader", NoLeader, false},
	{"etcdserver: leader changed", LeaderChanged, false},
	{"etcdserver: request timed out", EtcdTimeout, true},
	{"etcdserver:", EtcdOther, false},
	{"disruption budget", Rejected, false},
	{"already exists", Rejected, false},
	{"the object has been modified", Rejected, false},
	{`" not found`, Rejected, false},
	{"is forbidden", Rejected, false},
	{"is invalid", Rejected, false},
	{"connection refused", Unreachable, false},
	{"no route to host", Unreachable, false},
	{"network is unreachable", Unreachable, false},
	{"i/o timeout", Unreachable, true},
	{"context deadline exceeded", Timeout, true},
	{"timeout or abort while handling", Timeout, true},
	{"request did not complete within", Timeout, true},
	{"Handler timeout", Timeout, true},
	{"Timeout:", Timeout, true},
	{"timed out", Timeout, true},
	{"context canceled", Cancelled, true},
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
func (k Kind) ShowsSickStorage() bool { return k.FromEtcd() && k != EtcdOther || k == Datastore }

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
