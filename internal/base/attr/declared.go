package attr

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/hindspan/hindspan/semconv"
)

// Content says what an attribute holds, and so how much of it may be shown to strangers.
type Content uint8

// The kinds of content. The zero value is the most private, so nothing is shown by accident.
const (
	// Private is free text, or a number that identifies.
	Private Content = iota
	// Measure is a time, a size, a count or a flag.
	Measure
	// Word is public if it is one of the declaration's Words.
	Word
	// Name is the name of one thing, of the kind that the declaration's Noun gives.
	Name
	// The rest have a public part and a private one.
	AuditID
	Version
	APIGroup
	APIVersion
	Resource
	Subresource
	ObjectName
	Program
	Instance
	Agent
	Path
	File
	Place
	StorageKey
	EtcdKey
	EtcdRangeEnd
	Operation
	Failure
	ErrorKind
	Peer
	TraceID
	SpanName
)

// Declaration describes one attribute.
type Declaration struct {
	Type    pcommon.ValueType
	Content Content
	Noun    string
	Words   []string
}

var (
	number = Declaration{Type: pcommon.ValueTypeInt, Content: Measure}
	flag   = Declaration{Type: pcommon.ValueTypeBool, Content: Measure}
	port   = Declaration{Type: pcommon.ValueTypeInt}
)

func text(content Content) Declaration {
	return Declaration{Type: pcommon.ValueTypeStr, Content: content}
}

func nameOf(noun string) Declaration {
	return Declaration{Type: pcommon.ValueTypeStr, Content: Name, Noun: noun}
}

func oneOf(words ...string) Declaration {
	return Declaration{Type: pcommon.ValueTypeStr, Content: Word, Words: words}
}

// Latency is the key of one of the audit log's latency annotations.
func Latency(layer string) string { return semconv.LatencyPrefix + layer + "_ns" }

// Declared holds every attribute of hindspan's, and the logged fields that are
// known. A key that is not here is private, and so is its name.
var Declared = map[string]Declaration{
	semconv.Kind:              oneOf(semconv.KindTrace, semconv.KindNested, semconv.KindStep, semconv.KindRequest, semconv.KindStall, semconv.KindLayer, semconv.KindIncident, semconv.KindCause, semconv.KindSummary),
	semconv.Count:             number,
	semconv.Cause:             text(Private),
	semconv.Culprit:           text(Private),
	semconv.Incident:          text(TraceID),
	semconv.Copy:              flag,
	semconv.LoggedName:        text(SpanName),
	semconv.VerdictSummary:    text(Private),
	semconv.VerdictConfidence: oneOf("high", "medium", "low"),
	semconv.VerdictChain:      text(Private),
	semconv.VerdictDamage:     text(Private),
	semconv.VerdictNext:       text(Private),
	semconv.Activity: oneOf(semconv.ActivityQueue, semconv.ActivityAuthentication, semconv.ActivityAuthorization, semconv.ActivityRequestRead,
		semconv.ActivityAdmission, semconv.ActivityWebhook, semconv.ActivityKMS, semconv.ActivityCache, semconv.ActivityStorage, semconv.ActivityAggregatedAPI,
		semconv.ActivityResponse, semconv.ActivityRaft, semconv.ActivityDatabase, semconv.ActivityCompute, semconv.ActivityAudit, semconv.ActivityUnknown),
	ErrorType:              text(ErrorKind),
	PeerService:            text(Peer),
	semconv.LogID:          nameOf("id"),
	semconv.Operation:      text(Operation),
	semconv.AuditID:        text(AuditID),
	FileName:               text(File),
	FilePath:               text(File),
	semconv.LogLine:        number,
	semconv.LogMerged:      {Type: pcommon.ValueTypeSlice, Content: Place},
	semconv.Estimated:      flag,
	semconv.LoggedDuration: number,
	semconv.LoggedStart:    number,
	semconv.ClockOffset:    number,
	semconv.TrueStart:      number,
	semconv.Incomplete:     flag,

	HTTPMethod:      oneOf("GET", "POST", "PUT", "PATCH", "DELETE"),
	HTTPStatus:      number,
	URLScheme:       oneOf("https"),
	semconv.Client:  text(Agent),
	URLPath:         text(Path),
	URLQuery:        text(Private),
	ClientAddress:   nameOf("address"),
	ClientPort:      port,
	UserAgent:       text(Agent),
	UserName:        nameOf("user"),
	ProtocolVersion: oneOf("1", "1.1", "2", "3"),

	semconv.K8sVerb:        oneOf("get", "list", "watch", "watchlist", "create", "post", "update", "put", "patch", "delete", "deletecollection", "connect", "proxy"),
	semconv.K8sScope:       oneOf("resource", "namespace", "cluster"),
	semconv.K8sAPIGroup:    text(APIGroup),
	semconv.K8sAPIVersion:  text(APIVersion),
	semconv.K8sResource:    text(Resource),
	semconv.K8sSubresource: text(Subresource),
	semconv.K8sNamespace:   nameOf("namespace"),
	semconv.K8sName:        text(ObjectName),

	semconv.QueueWait:            number,
	semconv.LongRunning:          flag,
	semconv.ListCached:           flag,
	semconv.ListByName:           flag,
	semconv.Unfinished:           flag,
	semconv.Bystander:            flag,
	semconv.TimedOut:             flag,
	semconv.FailedWebhook:        nameOf("webhook"),
	semconv.WebhookName:          nameOf("webhook"),
	semconv.WebhookConfiguration: nameOf("configuration"),
	semconv.KMSProvider:          nameOf("provider"),
	semconv.StorageKey:           text(StorageKey),
	semconv.Limit:                number,
	semconv.ResponseCount:        number,
	semconv.ResponseSize:         number,
	semconv.RequestSize:          number,

	Latency("total"):                     number,
	Latency("authentication"):            number,
	Latency("authorization"):             number,
	Latency("impersonation"):             number,
	Latency("mutating_webhook"):          number,
	Latency("validating_webhook"):        number,
	Latency("etcd"):                      number,
	Latency("decode_response_object"):    number,
	Latency("transform_response_object"): number,
	Latency("serialize_response_object"): number,
	Latency("response_write"):            number,

	semconv.EtcdKey:             text(EtcdKey),
	semconv.EtcdRangeEnd:        text(EtcdRangeEnd),
	semconv.EtcdKeyInferred:     flag,
	semconv.EtcdRequest:         text(Private),
	semconv.EtcdRevision:        number,
	semconv.EtcdReadOnly:        flag,
	semconv.EtcdApplyDuration:   number,
	semconv.EtcdHandlerDuration: number,
	semconv.EtcdReplica:         flag,
	RPCSystem:                   oneOf("grpc"),
	RPCMethod: oneOf("etcdserverpb.KV/Range", "etcdserverpb.KV/Put", "etcdserverpb.KV/DeleteRange", "etcdserverpb.KV/Txn",
		"etcdserverpb.KV/Compact", "etcdserverpb.Lease/LeaseGrant", "etcdserverpb.Lease/LeaseRevoke", "etcdserverpb.Auth/Authenticate",
		"etcdserverpb.Maintenance/Alarm", "etcdserverpb.Maintenance/Status", "etcdserverpb.Maintenance/Defragment"),
	DBOperation: oneOf("SELECT", "INSERT", "UPDATE", "DELETE"),
	PeerAddress: nameOf("address"),
	PeerPort:    port,

	semconv.JoinEvidence: oneOf(semconv.JoinAuditID, semconv.JoinKeyAndTime, semconv.JoinResourceAndTime, semconv.JoinTime),
	semconv.JoinStartGap: number,
	semconv.JoinEndGap:   number,
	semconv.LinkType:     oneOf(semconv.LinkCandidate, semconv.LinkOutlived, semconv.LinkStall, semconv.LinkReadRound, semconv.LinkOriginal, semconv.LinkIncident, semconv.LinkSlowest),
	semconv.StallType: oneOf(semconv.StallSync, semconv.StallElection, semconv.StallNoLeader, semconv.StallHeartbeat, semconv.StallReadIndex,
		semconv.StallCompaction, semconv.StallDefragmentation, semconv.StallSnapshot, semconv.StallUnreachable),
	semconv.StallLines:    number,
	semconv.StallMember:   nameOf("member"),
	semconv.StallDuration: number,
	semconv.StallTraceID:  text(TraceID),

	ServiceName:     text(Program),
	ServiceVersion:  text(Version),
	ServiceInstance: text(Instance),
	Cluster:         nameOf("cluster"),
	Node:            nameOf("node"),
	Namespace:       nameOf("namespace"),
	Pod:             nameOf("pod"),
	Container:       text(Program),
	ContainerID:     nameOf("container"),
	// etcd derives its ids from the members' addresses, which could be guessed from them.
	semconv.EtcdMemberName: nameOf("member"),
	semconv.EtcdMemberID:   nameOf("member"),
	semconv.EtcdClusterID:  nameOf("cluster"),
	semconv.EtcdVoters:     number,

	semconv.FieldPrefix + "err":                           text(Failure),
	semconv.FieldPrefix + "error":                         text(Failure),
	semconv.FieldPrefix + "verb":                          oneOf("APPLY"),
	semconv.FieldPrefix + "operation":                     oneOf("CREATE", "UPDATE", "DELETE", "CONNECT"),
	semconv.FieldPrefix + "authorization.k8s.io/decision": oneOf("allow", "forbid"),
	semconv.FieldPrefix + "impersonatedUser":              nameOf("user"),
	semconv.FieldPrefix + "current-db-size-bytes":         number,
	semconv.FieldPrefix + "current-db-size-in-use-bytes":  number,
}
