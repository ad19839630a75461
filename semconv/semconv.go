// Package semconv names every attribute that hindspan adds to the
// OpenTelemetry semantic conventions, and the values of those that take a
// fixed set. docs/spans.md describes them alongside the standard ones.
//
// The constants are untyped, so they serve as pdata map keys and as
// attribute.Key values alike. Keys that end in _ns hold nanoseconds.
package semconv

// Where a span came from, and how far to trust it.
const (
	// Kind says what sort of log content made the span: one of the Kind values.
	Kind = "hindspan.kind"
	// LogID is the number in Trace[N] or trace[N], as a string.
	LogID = "hindspan.log_id"
	// Operation is a trace's name exactly as logged.
	Operation = "hindspan.operation"
	// AuditID is the id that the apiserver gave the request.
	AuditID = "hindspan.audit_id"
	// LogLine is the line on which the record starts, counted from 1.
	LogLine = "hindspan.log.line"
	// LogMerged lists, as file:line, the other records merged into the span.
	LogMerged = "hindspan.log.merged"
	// Estimated is true when the span's start or end is inferred.
	Estimated = "hindspan.estimated"
	// LoggedDuration is the printed duration, where the span's differs.
	LoggedDuration = "hindspan.logged_duration_ns"
	// LoggedStart is the start in Unix time before a clock correction.
	LoggedStart = "hindspan.logged_start_ns"
	// ClockOffset is the correction that was added to the logged times.
	ClockOffset = "hindspan.clock_offset_ns"
	// TrueStart is the start in Unix time before --shift-to-now moved the span.
	TrueStart = "hindspan.true_start_ns"
	// Incomplete is true when part of the record was missing from the log.
	Incomplete = "hindspan.incomplete"
	// FieldPrefix, followed by the logged name, holds a field with no key of its own.
	FieldPrefix = "hindspan.field."
)

// Values of Kind.
const (
	// KindTrace is an apiserver Trace block or an etcd trace record.
	KindTrace = "trace"
	// KindNested is a trace inside a block.
	KindNested = "nested"
	// KindStep is one step of a trace.
	KindStep = "step"
	// KindRequest is an audit event, a request line, an SQL statement, or etcd work with no trace record.
	KindRequest = "request"
	// KindStall is something that held up a whole process.
	KindStall = "stall"
	// KindLayer is a part of a request that the log gives as an amount, with no clock. Its place is estimated.
	KindLayer = "layer"
	// KindIncident is the root of a trace that shows one incident whole.
	KindIncident = "incident"
	// KindCause is what --explain puts under a wait, to name its reason.
	KindCause = "cause"
	// KindSummary is a frame of the trace in which --explain adds up all of a cluster's slow time.
	KindSummary = "summary"
)

// What --explain adds.
const (
	// Cause is the id of the cause, on the root of each trace of an incident.
	Cause = "hindspan.cause"
	// Culprit is who is at fault, if that is known.
	Culprit = "hindspan.culprit"
	// Incident is the incident's id, which is that of its own trace if it has one.
	Incident = "hindspan.incident"
	// Copy marks a span inside an incident's trace or a summary, which must not be counted again.
	Copy = "hindspan.copy"
	// Count is how many traces or spans a frame of a summary adds up.
	Count = "hindspan.count"
	// LoggedName is the name that a step or a layer has without --explain.
	LoggedName = "hindspan.logged_name"
	// VerdictSummary is the verdict on an incident, on the root of its trace.
	VerdictSummary = "hindspan.verdict.summary"
	// VerdictConfidence is high, medium or low.
	VerdictConfidence = "hindspan.verdict.confidence"
	// VerdictChain is what set it off and what followed.
	VerdictChain = "hindspan.verdict.chain"
	// VerdictDamage is what failed, lost its lease or restarted.
	VerdictDamage = "hindspan.verdict.damage"
	// VerdictNext is what to do.
	VerdictNext = "hindspan.verdict.next"
	// About repeats VerdictSummary under a key that sorts before all others, so that a viewer shows it first.
	About = "about"
)

// Where the time went, and for whom.
const (
	// Activity says what the time that a span has to itself was spent on: one of the Activity values.
	Activity = "hindspan.activity"
	// Client is the short name of a request's client, as the report prints it.
	Client = "hindspan.client"
	// Bystander, on a resource, marks a program that is no part of the control plane.
	Bystander = "hindspan.bystander"
)

// Values of Activity.
const (
	// ActivityQueue is waiting in API priority and fairness.
	ActivityQueue = "queue"
	// ActivityAuthentication is finding out who the client is.
	ActivityAuthentication = "authentication"
	// ActivityAuthorization is checking what the client may do.
	ActivityAuthorization = "authorization"
	// ActivityRequestRead is receiving the request's body.
	ActivityRequestRead = "request-read"
	// ActivityAdmission is admission inside the API server.
	ActivityAdmission = "admission"
	// ActivityWebhook is waiting for an admission or conversion webhook.
	ActivityWebhook = "webhook"
	// ActivityKMS is encryption at rest.
	ActivityKMS = "kms"
	// ActivityCache is waiting for the watch cache.
	ActivityCache = "cache"
	// ActivityStorage is waiting for etcd or what stands in for it, as far as nothing shows more.
	ActivityStorage = "storage"
	// ActivityAggregatedAPI is waiting for the API server to which a request was forwarded.
	ActivityAggregatedAPI = "aggregated-api"
	// ActivityResponse is encoding and sending the response.
	ActivityResponse = "response"
	// ActivityRaft is agreement among etcd's members, with the syncs that it waits for.
	ActivityRaft = "raft"
	// ActivityDatabase is work in etcd's local database, or in kine's SQL database.
	ActivityDatabase = "database"
	// ActivityCompute is work that does no I/O.
	ActivityCompute = "compute"
	// ActivityAudit is writing the audit log.
	ActivityAudit = "audit"
	// ActivityUnknown is time of which the log says nothing.
	ActivityUnknown = "unknown"
)

// The Kubernetes object that was asked for. The standard k8s.* keys describe
// the process that logged, so they cannot serve.
const (
	// K8sVerb is the Kubernetes verb in lower case, such as list or patch.
	K8sVerb = "hindspan.k8s.verb"
	// K8sScope is resource, namespace or cluster.
	K8sScope = "hindspan.k8s.scope"
	// K8sAPIGroup is the API group; absent for the core group.
	K8sAPIGroup = "hindspan.k8s.api_group"
	// K8sAPIVersion is the API version.
	K8sAPIVersion = "hindspan.k8s.api_version"
	// K8sResource is the plural resource name.
	K8sResource = "hindspan.k8s.resource"
	// K8sSubresource is the subresource, such as status.
	K8sSubresource = "hindspan.k8s.subresource"
	// K8sNamespace is the object's namespace.
	K8sNamespace = "hindspan.k8s.namespace"
	// K8sName is the object's name.
	K8sName = "hindspan.k8s.name"
)

// Work in the apiserver.
const (
	// QueueWait is the time queued in API priority and fairness.
	QueueWait = "hindspan.queue_wait_ns"
	// LatencyPrefix, followed by a layer and _ns, holds an audit latency annotation.
	LatencyPrefix = "hindspan.latency."
	// LongRunning is true for watches, exec sessions and log streams.
	LongRunning = "hindspan.long_running"
	// TimedOut is true when the apiserver gave up on the request.
	TimedOut = "hindspan.timed_out"
	// Unfinished marks a request that was received and never answered. It lasts until its log ends or its server dies.
	Unfinished = "hindspan.unfinished"
	// FailedWebhook names an admission webhook whose call failed during the request.
	FailedWebhook = "hindspan.failed_webhook"
	// WebhookName is the name of the admission webhook that was called, or the custom resource of a conversion webhook.
	WebhookName = "hindspan.webhook.name"
	// WebhookConfiguration is the configuration object that holds the webhook.
	WebhookConfiguration = "hindspan.webhook.configuration"
	// KMSProvider is the provider of encryption at rest that was called.
	KMSProvider = "hindspan.kms.provider"
	// StorageKey is the storage key without etcd's prefix.
	StorageKey = "hindspan.storage.key"
	// Limit is the page size of a list or range; 0 means everything at once.
	Limit = "hindspan.limit"
	// ListCached marks a list at resourceVersion=0. The watch cache answers it whole, whatever its limit.
	ListCached = "hindspan.list.cached"
	// ListByName marks a list that selects one object by its name.
	ListByName = "hindspan.list.by_name"
	// ResponseCount is the number of objects or keys returned.
	ResponseCount = "hindspan.response.count"
	// ResponseSize is the size of the response in bytes.
	ResponseSize = "hindspan.response.size"
	// RequestSize is the size of the request or the written object in bytes.
	RequestSize = "hindspan.request.size"
)

// Work in etcd.
const (
	// EtcdKey is the key, or the start of a range.
	EtcdKey = "hindspan.etcd.key"
	// EtcdRangeEnd is the end of a range.
	EtcdRangeEnd = "hindspan.etcd.range_end"
	// EtcdKeyInferred is true when another concurrent write fitted the key nearly as well.
	EtcdKeyInferred = "hindspan.etcd.key_inferred"
	// EtcdRequest is the request as etcd printed it, which never includes values.
	EtcdRequest = "hindspan.etcd.request"
	// EtcdRevision is the store's revision in the response.
	EtcdRevision = "hindspan.etcd.revision"
	// EtcdReadOnly says whether a transaction only read.
	EtcdReadOnly = "hindspan.etcd.read_only"
	// EtcdApplyDuration is the duration in the "apply request took too long" record.
	EtcdApplyDuration = "hindspan.etcd.apply_ns"
	// EtcdHandlerDuration is the duration in the "request stats" record.
	EtcdHandlerDuration = "hindspan.etcd.handler_ns"
	// EtcdReplica is true when the member applied a write that another member served.
	EtcdReplica = "hindspan.etcd.replica"
	// EtcdMemberName is the name that the member was started with, on the resource.
	EtcdMemberName = "hindspan.etcd.member_name"
	// EtcdMemberID is the member's id in hex, on the resource.
	EtcdMemberID = "hindspan.etcd.member_id"
	// EtcdClusterID is the etcd cluster's id in hex, on the resource.
	EtcdClusterID = "hindspan.etcd.cluster_id"
	// EtcdVoters is the number of voting members by the log's own word, on the resource.
	EtcdVoters = "hindspan.etcd.voters"
)

// Joins and links.
const (
	// JoinEvidence says what a span's place under its parent rests on: one of the Join values.
	JoinEvidence = "hindspan.join.evidence"
	// JoinStartGap is the time from the start of the wait to the start of the joined work.
	JoinStartGap = "hindspan.join.start_gap_ns"
	// JoinEndGap is the time from the end of the joined work to the end of the wait.
	JoinEndGap = "hindspan.join.end_gap_ns"
	// LinkType says what a link means: one of the Link values.
	LinkType = "hindspan.link.type"
)

// Values of JoinEvidence.
const (
	// JoinAuditID means that both records carry the same audit id.
	JoinAuditID = "audit id"
	// JoinKeyAndTime means that the key, the operation and the interval agree.
	JoinKeyAndTime = "key and time"
	// JoinResourceAndTime means that one side gave only the resource.
	JoinResourceAndTime = "resource and time"
	// JoinTime means that no key was logged, and the operation and both ends agree.
	JoinTime = "time"
)

// Values of LinkType.
const (
	// LinkCandidate connects work and a request that may have waited for it, both ways.
	LinkCandidate = "candidate"
	// LinkOutlived leads from work to the request that ended before it did.
	LinkOutlived = "outlived"
	// LinkStall leads from a storage call with no request to a stall that it waited through.
	LinkStall = "stall"
	// LinkOriginal leads from a copy in an incident's trace to the trace that it is a copy of.
	LinkOriginal = "original"
	// LinkReadRound leads from a read to the linearizableReadLoop round that it shared.
	LinkReadRound = "read round"
	// LinkIncident goes from a cause span to the trace of its incident.
	LinkIncident = "incident"
	// LinkSlowest goes from a frame of a summary to the trace that gave it most time.
	LinkSlowest = "slowest"
)

// Stalls.
const (
	// StallType says what happened: one of the Stall values.
	StallType = "hindspan.stall.type"
	// StallLines is the number of log lines behind a stall made from repeated lines.
	StallLines = "hindspan.stall.lines"
	// StallMember is the etcd member that stalled, on the event of a span that waited through it.
	StallMember = "hindspan.stall.member"
	// StallDuration is the length of the stall, on such an event.
	StallDuration = "hindspan.stall.duration_ns"
	// StallTraceID is the id of the stall's own trace, on such an event.
	StallTraceID = "hindspan.stall.trace_id"
)

// Values of StallType.
const (
	// StallSync is one sync of the write-ahead log that took over a second.
	StallSync = "sync"
	// StallElection runs from the loss of a leader to the next one.
	StallElection = "election"
	// StallNoLeader is a time without a leader that no new leader ended.
	StallNoLeader = "no leader"
	// StallHeartbeat is a gap between a leader's heartbeats.
	StallHeartbeat = "heartbeat"
	// StallReadIndex is a round of agreement for reads that timed out.
	StallReadIndex = "read index"
	// StallCompaction is the removal of old revisions.
	StallCompaction = "compaction"
	// StallDefragmentation is a rewrite of the database file.
	StallDefragmentation = "defragmentation"
	// StallSnapshot is saving, sending or applying a snapshot.
	StallSnapshot = "snapshot"
	// StallUnreachable is a period in which the apiserver could not connect to etcd.
	StallUnreachable = "unreachable"
)
