package kube

import "strings"

// Role is the part that a Trace block, or a trace nested in one, plays in a request.
type Role uint8

// The roles. Every one but Foreign is printed only by an API server.
const (
	Foreign           Role = iota // another program's trace, or client-go's
	Handler                       // Get, List, Create and so on
	StorageCreate                 // Create etcd3
	StorageUpdate                 // GuaranteedUpdate etcd3
	StorageGet                    // Get etcd3, cacher.Get
	StorageList                   // List etcd3 and its successors
	CacheList                     // cacher list, cacher.GetList
	MutatingWebhook               // one at a time
	ValidatingWebhook             // all at once
	ConversionWebhook             // for a custom resource
	KMS                           // encryption at rest
	Serialize                     // SerializeObject
	Auxiliary                     // the API server's other traces
)

// IsWebhook reports the roles of calls to a webhook.
func (r Role) IsWebhook() bool {
	return r == MutatingWebhook || r == ValidatingWebhook || r == ConversionWebhook
}

// IsStorage reports the roles that stand for a call to etcd or to the cache before it.
func (r Role) IsStorage() bool { return r >= StorageCreate && r <= CacheList }

// Names of traces that have a meaning beyond their role.
const (
	// ProxyPrefix opens the names of the traces of the egress proxy's dialer.
	ProxyPrefix = "Proxy via "
	// ListOfOne reads one key for a list by name.
	ListOfOne = "List(recursive=false) etcd3"
	// HandlerSuffix ends the name of a handler's span under its request's.
	HandlerSuffix = " handler"
	// ReadRound is the round of agreement that etcd's waiting reads share.
	ReadRound = "linearizableReadLoop"
)

// WaitsForIO reports the traces of other programs that wait for the API server or a disk.
func WaitsForIO(base string) bool {
	return strings.HasPrefix(base, "Reflector") || base == "Calculate volume metrics"
}

// TraceName is a logged trace name taken apart.
type TraceName struct {
	Role Role
	// Base is the name without the URL, type or object that some versions put in it.
	Base string
	// Fields is what was taken out, in the key:value form of later versions.
	Fields string
}

// ParseTraceName classifies the quoted name of a trace.
func ParseTraceName(name string) TraceName {
	if role := roleOf(name); role != Foreign {
		return TraceName{Role: role, Base: name}
	}
	first, rest, _ := strings.Cut(name, " ")
	if roleOf(first) == Handler && strings.HasPrefix(rest, "/") {
		return TraceName{Handler, first, "url:" + rest}
	}
	if base, detail, ok := strings.Cut(name, ": "); ok {
		switch role := roleOf(base); {
		case role == StorageUpdate:
			return TraceName{role, base, "type:" + detail}
		case role == StorageList:
			return TraceName{role, base, oldListFields.Replace(detail)}
		case first == "cacher":
			return TraceName{CacheList, "cacher list", "type:" + strings.TrimPrefix(base, "cacher ")}
		}
	}
	switch {
	case strings.HasPrefix(name, ProxyPrefix):
		return TraceName{Role: Auxiliary, Base: name}
	case first == "Reflector" && strings.HasSuffix(rest, " ListAndWatch"):
		return TraceName{Foreign, "Reflector ListAndWatch", "name:" + strings.TrimSuffix(rest, " ListAndWatch")}
	case first == "Scheduling" && strings.Contains(rest, "/"):
		return TraceName{Foreign, first, "name:" + rest}
	case strings.HasPrefix(name, "Calculate volume metrics of "):
		return TraceName{Foreign, "Calculate volume metrics", ""}
	}
	return TraceName{Base: name}
}

var oldListFields = strings.NewReplacer("key=", "key:", ", resourceVersion=", ",resourceVersion:",
	", limit: ", ",limit:", ", continue: ", ",continue:")

func roleOf(name string) Role {
	switch name {
	case "Get", "List", "Create", "Update", "Patch", "Delete", "WatchList":
		return Handler
	case "Create etcd3":
		return StorageCreate
	case "GuaranteedUpdate etcd3", "cacher.GuaranteedUpdate":
		return StorageUpdate
	case "Get etcd3", "cacher.Get":
		return StorageGet
	case "List etcd3", "GetToList etcd3", "List(recursive=true) etcd3", ListOfOne:
		return StorageList
	case "cacher list", "cacher.GetList":
		return CacheList
	case "Call mutating webhook":
		return MutatingWebhook
	case "Call validating webhook":
		return ValidatingWebhook
	case "SerializeObject":
		return Serialize
	case "cacher.Watch", "cacher.getKeys", "WatchServer.HandleHTTP", "Call Audit Events webhook":
		return Auxiliary
	case "Call conversion webhook":
		return ConversionWebhook
	case "TransformToStorage with envelopeTransformer", "TransformFromStorage with envelopeTransformer":
		return KMS
	}
	return Foreign
}
