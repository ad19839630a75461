package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog/failure"
)

var (
	uuid          = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
	versionNumber = regexp.MustCompile(`^\d\.\d{1,2}\.\d{1,2}\b`)
	serverError   = regexp.MustCompile(`^5\d\d$`)
	lineNumber    = regexp.MustCompile(`:\d+$`)
)

// neighbours is what other attributes say about the one that is being redacted.
type neighbours struct{ service, resource string }

func (r *Redactor) value(declared attr.Declaration, value string, around neighbours) string {
	switch declared.Content {
	case attr.Word:
		return r.keepIf(slices.Contains(declared.Words, value), "text", value)
	case attr.Name:
		return r.standIns.of(declared.Noun, value)
	case attr.AuditID:
		return r.keepIf(uuid.MatchString(value), "id", value) // a client may send any text as its id
	case attr.Version:
		return version(value)
	case attr.APIGroup:
		return r.group(value)
	case attr.APIVersion:
		return r.apiVersion(value)
	case attr.Resource:
		return r.resource(value)
	case attr.Subresource:
		return r.subresource(value)
	case attr.ObjectName:
		return r.objectName(around.resource, value)
	case attr.Program:
		return r.program("program", value)
	case attr.Instance:
		return r.instance(around.service, value)
	case attr.Agent:
		return r.userAgent(value)
	case attr.Path:
		return r.urlPath(value)
	case attr.File:
		return r.file(value)
	case attr.Place:
		line := lineNumber.FindString(value)
		return r.file(strings.TrimSuffix(value, line)) + line
	case attr.StorageKey:
		return r.storageKey(value)
	case attr.EtcdKey:
		return r.etcdKey(value)
	case attr.EtcdRangeEnd:
		return r.rangeEnd(value)
	case attr.Operation:
		return r.operation(value)
	case attr.Failure:
		return r.failure(value)
	case attr.ErrorKind:
		return r.keepIf(failure.IsKind(value) || value == attr.OtherError || serverError.MatchString(value), "text", value)
	case attr.Peer:
		return r.keepIf(kube.IsOwnProgram(value) || kube.IsOwnGroup(value), "peer", value)
	case attr.SpanName:
		return r.spanName(value)
	case attr.TraceID:
		return r.traceIDText(value)
	default:
		return r.standIns.of("text", value)
	}
}

func (r *Redactor) keepIf(public bool, noun, value string) string {
	if public {
		return value
	}
	return r.standIns.of(noun, value)
}

// version drops what a vendor or a company adds to the number.
func version(text string) string { return versionNumber.FindString(text) }

func (r *Redactor) group(name string) string { return r.keepIf(kube.IsOwnGroup(name), "group", name) }

func (r *Redactor) apiVersion(name string) string {
	return r.keepIf(kube.IsUsualVersion(name), "version", name)
}

func (r *Redactor) resource(name string) string {
	return r.keepIf(kube.IsOwnResource(name), "resource", name)
}

func (r *Redactor) subresource(name string) string {
	return r.keepIf(kube.IsOwnSubresource(name), "subresource", name)
}

func (r *Redactor) program(noun, name string) string {
	return r.keepIf(kube.IsOwnProgram(name), noun, name)
}

func (r *Redactor) objectName(resource, name string) string {
	switch resource {
	case "nodes", "pods", "namespaces":
		return r.standIns.of(strings.TrimSuffix(resource, "s"), name)
	}
	return r.standIns.of("object", name)
}

func (r *Redactor) instance(service, name string) string {
	if service == attr.Etcd {
		return r.standIns.of("member", name)
	}
	if service == attr.Overseer { // which is named after its host
		return r.standIns.of("node", name)
	}
	return r.standIns.of("instance", name)
}

func (r *Redactor) userAgent(agent string) string {
	const electionSuffix = "/leader-election"
	program, _, _ := strings.Cut(agent, "/")
	if strings.HasSuffix(agent, electionSuffix) {
		return r.program("client", program) + electionSuffix
	}
	return r.program("client", program)
}

// file replaces a path, unless it is just the usual name of a component's log.
func (r *Redactor) file(name string) string {
	if folder, file := path.Split(name); folder != "" {
		return r.standIns.of("folder", folder) + "/" + r.file(file)
	}
	stem := strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".log")
	return r.keepIf(kube.IsOwnProgram(stem) || stem == "audit" || stem == "stdin", "file", name)
}

func (r *Redactor) operation(logged string) string {
	name := kube.ParseTraceName(logged)
	if kube.IsOwnOperation(name.Base) {
		return name.Base
	}
	if name.Role == kube.Auxiliary {
		return kube.ProxyPrefix + r.standIns.of("text", logged) // which still shows it to be the API server's
	}
	return r.standIns.of("text", logged)
}

func joinPath(parts ...string) string {
	return "/" + strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/")
}

// urlPath rebuilds a path from its parts, so that nothing unparsed survives.
func (r *Redactor) urlPath(value string) string {
	o, ok := kube.ParsePath(value)
	if first, rest, isNested := strings.Cut(strings.TrimPrefix(value, "/"), "/"); isNested && kube.IsProbe(value) {
		return joinPath("/"+first, r.standIns.of("path", rest))
	}
	if !ok {
		return r.keepIf(slices.Contains([]string{"/healthz", "/livez", "/readyz", "/metrics", "/version", "/api", "/apis"}, value), "path", value)
	}
	root, namespaces := "api", ""
	if o.Group != "" {
		root = "apis"
	}
	if o.Namespace != "" {
		namespaces = "namespaces"
	}
	return joinPath(root, r.group(o.Group), r.apiVersion(o.Version), namespaces, r.standIns.of("namespace", o.Namespace),
		r.resource(o.Resource), r.objectName(o.Resource, o.Name), r.subresource(o.Subresource))
}

func (r *Redactor) storageKey(key string) string {
	o := kube.ParseStorageKey(key, false)
	name := strings.TrimSuffix(o.Name, "\x00") // which a list adds to go on after an object
	redacted := joinPath(r.group(o.Group), r.resource(o.Resource), r.standIns.of("namespace", o.Namespace), r.objectName(o.Resource, name))
	if strings.HasSuffix(key, "/") {
		redacted += "/"
	}
	return redacted
}

func (r *Redactor) etcdKey(key string) string {
	prefix, storageKey, ok := kube.SplitKey(key)
	if !ok {
		return r.standIns.of("key", key)
	}
	if prefix != "/registry" && prefix != "" {
		prefix = "/" + r.standIns.of("prefix", prefix)
	}
	return prefix + r.storageKey(storageKey)
}

// rangeEnd keeps the form of the key after a prefix, in which the last slash has become a 0.
func (r *Redactor) rangeEnd(end string) string {
	if prefix, ok := strings.CutSuffix(end, "0"); ok {
		return strings.TrimSuffix(r.etcdKey(prefix+"/"), "/") + "0"
	}
	return r.standIns.of("key", end)
}

// failure keeps the fixed phrases that say what went wrong.
func (r *Redactor) failure(message string) string {
	phrases := strings.Join(failure.Phrases(message), ", ")
	switch phrases {
	case message:
		return message
	case "":
		return r.standIns.of("text", message)
	}
	return r.standIns.of("text", message) + " (" + phrases + ")"
}

// shortDigits is enough for the few members and clients that a report names; longDigits keeps millions of objects apart.
const shortDigits, longDigits = 4, 12

// standIns makes up names. The digits depend only on the real name and the key,
// so a node has the same ones as an object, in a key and as a host.
type standIns struct {
	key [32]byte

	mu sync.Mutex
	// owners maps short digits to the long ones of the first name that had them. It cannot outgrow 16^shortDigits.
	owners map[string]string
}

// of returns the stand-in for a name, which begins with a noun that says what it stands for.
func (s *standIns) of(noun, name string) string {
	if name == "" {
		return ""
	}
	long := hex.EncodeToString(s.sum([]byte(name)))[:longDigits]
	return noun + "-" + s.shorten(long)
}

// sum is a hash that nobody without the key can repeat.
func (s *standIns) sum(text []byte) []byte {
	mac := hmac.New(sha256.New, s.key[:])
	mac.Write(text)
	return mac.Sum(nil)
}

// shorten never gives two names the same digits.
func (s *standIns) shorten(long string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	short := long[:shortDigits]
	if s.owners[short] == "" {
		s.owners[short] = long
	}
	if s.owners[short] == long {
		return short
	}
	return long
}
