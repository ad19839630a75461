package failure

// phrase is some fixed words, and what they mean.
type phrase struct {
	text  string
	kind  Kind
	marks Marks
	// onlyBeside is for words that are too common to mean anything alone. They count only in a message that also has this text.
	onlyBeside string
}

// phrases is in order of precedence, since one message may quote another. They
// name nobody, so redaction keeps them, and a message means the same with and without it.
var phrases = []phrase{
	{text: NoAnswer, kind: Unanswered},
	{text: "failed calling webhook", kind: Webhook},
	{text: "failing open", kind: Webhook, marks: FailedOpen},
	{text: "denied the request", kind: Rejected},
	{text: "Error in audit plugin", kind: AuditLost},
	{text: "No agent available", kind: NoAgent},

	{text: "etcdserver: corrupt cluster", kind: Corruption, marks: CorruptAlarm},
	{text: "CORRUPT", kind: Corruption, marks: CorruptAlarm},
	{text: "freepages: failed to get all reachable pages", kind: Corruption},
	{text: "Page expected to be", kind: Corruption},
	{text: " already freed", kind: Corruption},
	{text: "invalid freelist page", kind: Corruption},
	{text: "invalid page type", kind: Corruption},
	{text: "invalid database", kind: Corruption},
	{text: "checksum error", kind: Corruption},
	{text: "Was the raft log corrupted", kind: Corruption},
	{text: " state.commit ", kind: Corruption},
	{text: "failed to recover v3 backend from snapshot", kind: Corruption},
	{text: "recovering backend from snapshot error", kind: Corruption},
	{text: "cannot be repaired", kind: Corruption},
	{text: "crc mismatch", kind: Corruption},
	{text: "max entry size limit exceeded", kind: Corruption},
	{text: "found different hash values", kind: Corruption, marks: HashesDiffer},
	{text: "checkInitialHashKV failed", kind: Corruption, marks: HashesDiffer},
	{text: "found data inconsistency", kind: Corruption, marks: HashesDiffer},
	{text: "then hashes must match", kind: Corruption, marks: HashesDiffer},
	{text: "hash mismatch", kind: Corruption, marks: HashesDiffer},
	{text: "failed compaction hash check", kind: Corruption, marks: HashesDiffer},
	{text: "mismatched hashes", kind: Corruption, marks: HashesDiffer},
	{text: "database snapshot to writer: EOF", kind: Corruption},
	{text: "database snapshot out (EOF", kind: Corruption},

	{text: "cluster ID mismatch", kind: Membership, marks: OtherCluster},
	{text: "has been permanently removed from the cluster", kind: Membership, marks: Removed},
	{text: "data-dir used by this member must be removed", kind: Membership, marks: Removed},
	{text: "has already been bootstrapped", kind: Membership},
	{text: "member count is unequal", kind: Membership},

	{text: "no space left on device", kind: Disk},
	{text: "disk quota exceeded", kind: Disk},
	{text: "input/output error", kind: Disk},
	{text: "read-only file system", kind: Disk},
	{text: "failed to save Raft", kind: Disk},
	{text: "save state and entries", kind: Disk},
	{text: "failed to preallocate space", kind: Disk},
	{text: "commit tx", kind: Disk},

	{text: "certificate has expired or is not yet valid", kind: Certificate},
	{text: "is before", kind: Certificate, marks: NotValidYet, onlyBeside: "is not yet valid"},
	{text: "certificate signed by unknown authority", kind: Certificate},
	{text: "x509: certificate is valid for", kind: Certificate},
	{text: "does not match any of DNSNames", kind: Certificate},
	{text: "doesn't contain any IP SANs", kind: Certificate},
	{text: "certificate is not valid for any names", kind: Certificate},
	{text: "certificate specifies an incompatible key usage", kind: Certificate},
	{text: "private key does not match public key", kind: Certificate},
	{text: "tls: bad certificate", kind: Certificate, marks: OwnCertificate},
	{text: "tls: expired certificate", kind: Certificate, marks: OwnCertificate},
	{text: "tls: unknown certificate authority", kind: Certificate, marks: OwnCertificate},

	{text: "unknown flag", kind: Configuration},
	{text: "unknown shorthand flag", kind: Configuration},
	{text: "flag provided but not defined", kind: Configuration},
	{text: "invalid argument", kind: Configuration, onlyBeside: `" flag`},
	{text: "failed to verify flags", kind: Configuration},
	{text: "unrecognized feature gate", kind: Configuration},
	{text: "failed to validate kubelet configuration", kind: Configuration},
	{text: "critical configuration value mismatch", kind: Configuration},
	{text: "encrypted with different token", kind: Configuration},
	{text: "token CA hash does not match", kind: Configuration},
	{text: "not a member of the etcd cluster", kind: Configuration},
	{text: "bind: cannot assign requested address", kind: Configuration},
	{text: "etcdserver: request is too large", kind: TooLarge},
	{text: "message larger than max", kind: TooLarge},
	{text: "grpc: message too large", kind: TooLarge},

	{text: "database space exceeded", kind: NoSpace},
	{text: "etcdserver: no space", kind: NoSpace},
	{text: "NOSPACE", kind: NoSpace},
	{text: "database is locked", kind: Datastore},
	{text: "database is closed", kind: Datastore},
	{text: "database or disk is full", kind: Datastore},
	{text: "database disk image is malformed", kind: Datastore},
	{text: "disk I/O error", kind: Datastore},
	{text: "driver: bad connection", kind: Datastore},
	{text: "transaction has already been committed or rolled back", kind: Datastore},
	{text: "storage is (re)initializing", kind: CacheNotReady},
	{text: "Too large resource version", kind: CacheNotReady},
	{text: "failed to decrypt DEK", kind: KMS},
	{text: "failed to encrypt DEK", kind: KMS},
	{text: "unable to transform key", kind: KMS},
	{text: "got unexpected nil transformer", kind: KMS},
	{text: "no matching prefix found", kind: KMS, marks: KeyMissing},
	{text: "no matching key was found", kind: KMS, marks: KeyMissing},
	{text: "failed to decrypt data", kind: KMS},
	{text: "conversion webhook for", kind: Webhook},
	{text: "etcdserver: too many requests", kind: EtcdBusy},
	{text: "etcdserver: no leader", kind: NoLeader},
	{text: "etcdserver: leader changed", kind: LeaderChanged},
	{text: "etcdserver: request timed out", kind: EtcdTimeout, marks: GaveUp},
	{text: "etcdserver:", kind: EtcdOther},
	{text: "apiserver is shutting down", kind: NotServing},
	{text: "apiserver not ready", kind: NotServing},
	{text: "before all known HTTP paths have been installed", kind: NotServing},
	{text: "disruption budget", kind: Rejected},
	{text: "already exists", kind: Rejected},
	{text: "cannot be fulfilled on resourcequotas", kind: Rejected, marks: OnQuota},
	{text: "the object has been modified", kind: Rejected},
	{text: `" not found`, kind: Rejected},
	{text: "is forbidden", kind: Rejected},
	{text: "is invalid", kind: Rejected},
	{text: "connection refused", kind: Unreachable, marks: Refused},
	{text: "server misbehaving", kind: Unreachable, marks: ResolverFailed},
	{text: ":53: read udp", kind: Unreachable, marks: ResolverFailed},
	{text: "no route to host", kind: Unreachable},
	{text: "network is unreachable", kind: Unreachable},
	{text: "no such host", kind: Unreachable},
	{text: "i/o timeout", kind: Unreachable, marks: GaveUp},
	{text: "context deadline exceeded", kind: Timeout, marks: GaveUp},
	{text: "timeout or abort while handling", kind: Timeout, marks: GaveUp},
	{text: "request did not complete within", kind: Timeout, marks: GaveUp},
	{text: "Handler timeout", kind: Timeout, marks: GaveUp},
	{text: "Timeout:", kind: Timeout, marks: GaveUp},
	{text: "timed out", kind: Timeout, marks: GaveUp},
	{text: "context canceled", kind: Cancelled, marks: GaveUp},
	{text: "authenticator not initialized", marks: ProviderDown},
	{text: "Unauthorized"},
	// Why a workload does not run.
	{text: "ImagePullBackOff"}, {text: "ErrImageNeverPull"}, {text: "ErrImagePull"}, {text: "InvalidImageName"}, {text: "CrashLoopBackOff"},
	{text: "CreateContainerConfigError"}, {text: "MountVolume.SetUp failed"},
	{text: "Too many requests, please try again later", marks: QueueFull},
	{text: "Too many requests", marks: QueueFull},
	{text: "Too Many Requests", marks: QueueFull},
	{text: "too many requests", marks: QueueFull},
	{text: "etcd logged no response"},
}

// alarmingWords suggest slowness or failure, in lower case.
var alarmingWords = []string{
	"timeout", "timed out", "deadline exceeded", "too long", "too slow", "slow ", "took ", "overload", "too many", "backlog", "buffer is full",
	"unhealthy", "unavailable", "unresponsive", "no space", "out of memory", "file descriptors", "corrupt", "panic", "fatal", "health false", "health error", "health check",
}

// harmlessPhrases mark the warnings and errors that healthy clusters print all the time, and those that only repeat another line.
var harmlessPhrases = []string{
	// A watch starts again.
	"required revision has been compacted", "too old resource version", "very short watch", "watch chan error: context",
	// The other side went away, or this one is stopping.
	"context canceled", "operation was canceled", "use of closed network connection", "erver closed", "client disconnected",
	"http2: stream closed", "broken pipe", "closed pipe", "unable to encode watch object", "client connection lost",
	// A probe that only opens a connection.
	"endpoint: EOF", "connection: EOF", `(error "EOF"`, "transport is closing",
	// These repeat the failed check of an aggregated API.
	"failed to retrieve openAPI spec", "stale GroupVersion discovery", "no RequestInfo found in the context", "unable to retrieve the complete list of server APIs",
	"couldn't get resource list for", "failed to discover some groups", "no endpoints available for service",
	// These come with the line "Post-timeout activity", which is counted.
	"FinishRequest: post-timeout activity", "http: Handler timeout", "metav1.Status: context.deadlineExceededError",
	// Notes on the configuration.
	"is deprecated", "will be removed in a future release", "resyncPeriod", "extension-apiserver-authentication", "no cloud provider",
	"Continuing without authentication configuration", "--authentication-tolerate-lookup-failure", "check file permission",
	"old endpoints from kubernetes service", "Flexvolume", "FlexVolume", "Failed to unmarshal output for command: init", `Skipping "`,
	// Two writers met, or an object has gone. The loser tries again.
	"the object has been modified", "already exists", `" not found`, "informer cache is out of date", "because it is being terminated",
	"unexpected items still remain in namespace",
	// A member has been removed, or a learner is catching up.
	"removed member", "because it was removed", "failed to find remote peer in cluster", "rpc not supported for learner",
	"can only promote a learner",
}
