package kube

import (
	"cmp"
	"strings"

	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/semconv"
)

var stepActivities = [...]string{
	Unknown: semconv.ActivityUnknown, Compute: semconv.ActivityCompute, ReadBody: semconv.ActivityRequestRead,
	Admission: semconv.ActivityAdmission, WebhookCall: semconv.ActivityWebhook,
	StorageRead: semconv.ActivityStorage, StorageScan: semconv.ActivityStorage, StorageWrite: semconv.ActivityStorage,
	StorageMixed: semconv.ActivityStorage, RevisionRead: semconv.ActivityStorage,
	CacheWait: semconv.ActivityCache, Encrypt: semconv.ActivityKMS, Respond: semconv.ActivityResponse,
	Raft: semconv.ActivityRaft, Backend: semconv.ActivityDatabase, RangeRead: semconv.ActivityDatabase,
}

// In returns the value of semconv.Activity for a step in a request about a resource.
func (a Activity) In(resource string) string {
	if HasTimeToLive(resource) && (a == Admission || a == Encrypt) {
		return semconv.ActivityStorage // those steps also hold the grant of a lease, which is far likelier to be slow
	}
	return stepActivities[a]
}

// HasTimeToLive reports the resources for whose objects the API server asks etcd for a lease.
func HasTimeToLive(resource string) bool { return resource == "events" || resource == "masterleases" }

// Activity returns the value of semconv.Activity for the time that a trace has to itself.
func (r Role) Activity() string {
	switch {
	case r.IsWebhook():
		return semconv.ActivityWebhook
	case r.IsStorage():
		return semconv.ActivityStorage
	case r == KMS:
		return semconv.ActivityKMS
	case r == Serialize:
		return semconv.ActivityResponse
	}
	return semconv.ActivityUnknown
}

// Layer is a part of a request whose length the log gives, but not its place.
type Layer struct {
	// Name is the name of its span.
	Name              string
	Activity, Meaning string
}

// The layers.
var (
	QueueLayer          = &Layer{"queue", semconv.ActivityQueue, "waiting in API priority and fairness"}
	AuthenticationLayer = &Layer{"authentication", semconv.ActivityAuthentication, "finding out who the client is"}
	AuditLayer          = &Layer{"audit", semconv.ActivityAudit, "writing the audit log"}
	ImpersonationLayer  = &Layer{"impersonation", semconv.ActivityAuthorization, "checking that the client may act as another user"}
	AuthorizationLayer  = &Layer{"authorization", semconv.ActivityAuthorization, "checking what the client may do"}
	MutatingLayer       = &Layer{"mutating webhooks", semconv.ActivityWebhook, "waiting for webhooks, which the audit log does not name"}
	ValidatingLayer     = &Layer{"validating webhooks", semconv.ActivityWebhook, "waiting for webhooks, which the audit log does not name"}
	StorageLayer        = &Layer{"storage", semconv.ActivityStorage, "waiting for storage, as the API server saw it"}
	DecodingLayer       = &Layer{"decoding", semconv.ActivityCompute, "decoding what storage returned"}
	EncodingLayer       = &Layer{"encoding", semconv.ActivityResponse, "encoding the response"}
	WritingLayer        = &Layer{"writing", semconv.ActivityResponse, "sending the response to the client"}
	// ForwardedLayer has the API group after its name.
	ForwardedLayer = &Layer{"forwarded to", semconv.ActivityAggregatedAPI, "waiting for the aggregated API that serves this group"}
)

var layers = []*Layer{QueueLayer, AuthenticationLayer, AuditLayer, ImpersonationLayer, AuthorizationLayer, MutatingLayer, ValidatingLayer,
	StorageLayer, DecodingLayer, EncodingLayer, WritingLayer, ForwardedLayer}

// LayerNamed returns the layer whose span has a name, or nil.
func LayerNamed(name string) *Layer {
	for _, layer := range layers {
		if name == layer.Name || layer == ForwardedLayer && strings.HasPrefix(name, layer.Name+" ") {
			return layer
		}
	}
	return nil
}

// aggregatedGroups holds the endings of API groups that no custom resource serves.
var aggregatedGroups = []string{"metrics.k8s.io", "packages.operators.coreos.com", "subresources.kubevirt.io", "tap.linkerd.io"}

// IsAggregatedGroup reports a group that is known to be served by another API server.
func IsAggregatedGroup(group string) bool {
	for _, ending := range aggregatedGroups {
		if rest, isIn := strings.CutSuffix(group, ending); isIn && (rest == "" || strings.HasSuffix(rest, ".")) {
			return true
		}
	}
	return false
}

// GroupOfPath returns the API group in a path, even one that names no resource.
func GroupOfPath(path string) string {
	rest, ok := strings.CutPrefix(path, "/apis/")
	if !ok {
		return ""
	}
	group, _, _ := strings.Cut(rest, "/")
	return group
}

// ClientName is a short name for whoever sent a request: the program in its user agent, or else its user or address.
func ClientName(userAgent, user, address string) string {
	const longest = 64
	program, _, _ := strings.Cut(userAgent, "/")
	program = words.Clip(program, longest)
	return cmp.Or(program, user, address)
}
