// Package failure reads error messages, so that nothing else has to. It knows
// the fixed phrases with which Kubernetes, etcd and Go say what went wrong.
//
// A message is reduced to the phrases in it, and those to a [Meaning]. The diagnosis decides by the meaning, and never
// by the text. Redaction keeps the phrases, so a redacted report has the same verdict and the same advice.
package failure

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/base/words"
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
	// Configuration is a process that refuses its flags, its configuration, its token or its address.
	Configuration Kind = "configuration"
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
	// Unanswered is a request that was received and never answered. No log says so, and its message is [NoAnswer].
	Unanswered Kind = "unanswered"
)

// NoAnswer has the words that people search for.
const NoAnswer = "no answer: the request hung"

// Marks is a set of details that a message gives beside its kind.
type Marks int

// The marks.
const (
	// GaveUp is a deadline. The duration beside it says how long somebody waited, and not how slow the work was.
	GaveUp Marks = 1 << iota
	// FailedOpen is a webhook's failure that let the request go on.
	FailedOpen
	// QueueFull is the wording of a 429 from API priority and fairness.
	QueueFull
	// CorruptAlarm is etcd's CORRUPT alarm, which every member repeats, whichever one is damaged.
	CorruptAlarm
	// HashesDiffer is a comparison of etcd members' data. It does not say which of them is damaged.
	HashesDiffer
	// OtherCluster is an etcd peer that has another cluster id, and Removed a member that its cluster has removed.
	OtherCluster
	Removed
	// NotValidYet is a certificate whose validity begins in the future.
	NotValidYet
	// OwnCertificate is the other side's refusal of the writer's certificate.
	OwnCertificate
	// KeyMissing is a stored object whose key is not in the encryption configuration.
	KeyMissing
	// Refused is a host that is up, and has nothing listening.
	Refused
	// ResolverFailed is a DNS server that gave an error or no answer. It did not say that the name does not exist.
	ResolverFailed
	// OnQuota is a conflict over the ResourceQuota that a request had to update.
	OnQuota
	// ProviderDown is an identity provider that the API server cannot use.
	ProviderDown
)

// Has reports whether any of some marks is set.
func (m Marks) Has(some Marks) bool { return m&some != 0 }

// Meaning is all that the phrases in a message say.
type Meaning struct {
	// Kind is that of the first phrase.
	Kind Kind
	// Fault is the first kind that names a fault, or Other. It may lie inside another failure:
	// a call to a webhook that fails for an expired certificate has the Kind Webhook, and the Fault Certificate.
	Fault Kind
	Marks Marks
}

// find yields the phrases in a message, in order of precedence. Nothing else searches a message.
func find(message string) iter.Seq[*phrase] {
	return func(yield func(*phrase) bool) {
		if message == "" {
			return
		}
		for n := range phrases {
			p := &phrases[n]
			if strings.Contains(message, p.text) && strings.Contains(message, p.onlyBeside) && !yield(p) {
				return
			}
		}
	}
}

// Read says what a message means.
func Read(message string) (m Meaning) {
	for p := range find(message) {
		m.Kind = cmp.Or(m.Kind, p.kind)
		if p.kind.NamesFault() {
			m.Fault = cmp.Or(m.Fault, p.kind)
		}
		m.Marks |= p.marks
	}
	return m
}

// Of is the Kind that [Read] finds, for less work.
func Of(message string) Kind {
	for p := range find(message) {
		return p.kind
	}
	return Other
}

// FromEtcd reports the kinds that etcd itself answers with.
func (k Kind) FromEtcd() bool { return strings.HasPrefix(string(k), "etcd_") }

// ShowsSickStorage reports the kinds that storage gives only when it is in trouble itself.
func (k Kind) ShowsSickStorage() bool {
	return k.FromEtcd() && k != EtcdOther && k != Corruption || k == Datastore
}

// OutlastsAStart reports the errors of storage that waiting for it to come up does not cure.
func (k Kind) OutlastsAStart() bool { return k == NoSpace || k == Datastore || k == EtcdBusy }

// NamesFault reports the kinds whose phrase is a diagnosis by itself, whoever logs it.
func (k Kind) NamesFault() bool {
	return slices.Contains([]Kind{Corruption, Membership, Disk, Certificate, Configuration, TooLarge, NoAgent, AuditLost, KMS}, k)
}

// Shorten cuts a message to about a length. It keeps the phrases that say what went wrong, which often come last.
func Shorten(message string, longest int) string {
	if len(message) <= longest {
		return message
	}
	return WithPhrasesOf(message, words.Clip(message, longest))
}

// WithPhrasesOf returns what is kept of a message, followed by those of its phrases that were lost.
func WithPhrasesOf(message, kept string) string {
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
	for p := range find(message) {
		if !strings.Contains(strings.Join(found, "\n"), p.text) {
			found = append(found, p.text)
		}
	}
	return found
}

// MainPhrase returns the phrase that decides a message's kind, or "".
func MainPhrase(message string) string { return append(Phrases(message), "")[0] }

// IsKind reports whether text is the name of a kind.
func IsKind(text string) bool {
	return slices.ContainsFunc(phrases, func(p phrase) bool { return string(p.kind) == text })
}

// WebhookIn returns the name of the webhook whose call a message says has failed, or "".
func WebhookIn(message string) string {
	_, after, _ := strings.Cut(message, `failed calling webhook "`)
	name, _, _ := strings.Cut(after, `"`)
	return name
}

// IsHarmless reports a warning or an error that healthy clusters print all the time.
func IsHarmless(message string) bool { return hasAny(message, harmlessPhrases) }

// IsAlarming reports a message whose words suggest slowness or failure.
func IsAlarming(message string) bool {
	const mostRead = 960
	// A URL's timeout= is a setting, not a failure.
	return hasAny(strings.ReplaceAll(strings.ToLower(message[:min(len(message), mostRead)]), "timeout=", ""), alarmingWords)
}

func hasAny(message string, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(message, text) })
}
