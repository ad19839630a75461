// Package attr spells the standard OpenTelemetry keys that hindspan uses as
// plain strings, which is what pdata takes, and reads typed values back.
//
// It also declares each attribute's type and what its value may hold. Redaction goes by those declarations, and
// leaves out any attribute that has none.
package attr

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	otel "go.opentelemetry.io/otel/semconv/v1.45.0"
)

// SchemaURL is the version of the semantic conventions that the keys follow.
const SchemaURL = otel.SchemaURL

// Span attributes.
const (
	HTTPMethod      = string(otel.HTTPRequestMethodKey)
	HTTPStatus      = string(otel.HTTPResponseStatusCodeKey)
	URLPath         = string(otel.URLPathKey)
	URLQuery        = string(otel.URLQueryKey)
	ClientAddress   = string(otel.ClientAddressKey)
	ClientPort      = string(otel.ClientPortKey)
	UserAgent       = string(otel.UserAgentOriginalKey)
	UserName        = string(otel.UserNameKey)
	ProtocolVersion = string(otel.NetworkProtocolVersionKey)
	PeerAddress     = string(otel.NetworkPeerAddressKey)
	PeerPort        = string(otel.NetworkPeerPortKey)
	RPCSystem       = string(otel.RPCSystemNameKey)
	RPCMethod       = string(otel.RPCMethodKey)
	URLScheme       = string(otel.URLSchemeKey)
	ErrorType       = string(otel.ErrorTypeKey)
	DBOperation     = string(otel.DBOperationNameKey)
	// PeerService has been renamed in the conventions, but this is the key that Jaeger and Tempo read.
	PeerService = "peer.service"
	FileName    = string(otel.LogFileNameKey)
	FilePath    = string(otel.LogFilePathKey)
)

// Resource attributes.
const (
	ServiceName     = string(otel.ServiceNameKey)
	ServiceVersion  = string(otel.ServiceVersionKey)
	ServiceInstance = string(otel.ServiceInstanceIDKey)
	Cluster         = string(otel.K8SClusterNameKey)
	Node            = string(otel.K8SNodeNameKey)
	Namespace       = string(otel.K8SNamespaceNameKey)
	Pod             = string(otel.K8SPodNameKey)
	Container       = string(otel.K8SContainerNameKey)
	ContainerID     = string(otel.ContainerIDKey)
)

// Values of ServiceName.
const (
	APIServer = "kube-apiserver"
	Etcd      = "etcd"
	Kine      = "kine"
	// Hindspan is the service of an incident's root.
	Hindspan = "hindspan"
	// Overseer is the source of what systemd, the kernel and Kubernetes' objects say of other programs. It has no spans.
	Overseer       = "system"
	UnknownService = "unknown_service"
)

const (
	// SomeWebhook is the PeerService of a call to webhooks that the log does not name.
	SomeWebhook = "admission-webhook"
	// OtherError is the ErrorType of a failure that has no other.
	OtherError = "_OTHER"
)

// Str returns the string under key, or "".
func Str(m pcommon.Map, key string) string {
	if v, ok := m.Get(key); ok {
		return v.Str()
	}
	return ""
}

// Int returns the integer under key, or 0.
func Int(m pcommon.Map, key string) int64 {
	if v, ok := m.Get(key); ok {
		return v.Int()
	}
	return 0
}

// Bool reports whether key holds true.
func Bool(m pcommon.Map, key string) bool {
	v, ok := m.Get(key)
	return ok && v.Bool()
}
