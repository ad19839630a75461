package transform

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
)

func (r *Redactor) standIn(prefix, value string) string {
	if value == "" {
		return ""
	}
	mac := hmac.New(sha256.New, r.key[:])
	mac.Write([]byte(value))
	return prefix + hex.EncodeToString(mac.Sum(nil)[:5])
}

// name gives the same stand-in wherever a name occurs: a node is also an object, and part of a key.
func (r *Redactor) name(value string) string { return r.standIn("name-", value) }

// text replaces free text whole.
func (r *Redactor) text(value string) string { return r.standIn("text-", value) }

func isUUID(text string) bool {
	return len(text) == 36 && strings.Trim(text, "0123456789abcdefABCDEF-") == ""
}

// publicPrograms are Kubernetes' own, which say nothing about whose cluster it is.
var publicPrograms = set(attr.APIServer, attr.Etcd, attr.UnknownService, "kubelet", "kubectl", "kube-scheduler",
	"kube-controller-manager", "kube-proxy", "coredns", "Go-http-client")

func (r *Redactor) program(name string) string {
	if publicPrograms[name] {
		return name
	}
	return r.name(name)
}

func (r *Redactor) userAgent(agent string) string {
	program, _, _ := strings.Cut(agent, "/")
	if strings.HasSuffix(agent, "/leader-election") {
		return r.program(program) + "/leader-election"
	}
	return r.program(program)
}

// File replaces a path, unless it is just the usual name of a component's log.
func (r *Redactor) File(name string) string {
	if stem := strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".log"); name == "" || publicPrograms[stem] || stem == "audit" || stem == "stdin" {
		return name
	}
	if folder, file := path.Split(name); folder != "" {
		return r.name(folder) + "/" + r.File(file)
	}
	return r.name(name) + ".log"
}

func (r *Redactor) group(name string) string {
	if !strings.Contains(name, ".") || strings.HasSuffix(name, ".k8s.io") {
		return name
	}
	return r.name(name)
}

func joinPath(parts ...string) string {
	return "/" + strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/")
}

// urlPath rebuilds a path from its parts, so that nothing unparsed survives.
func (r *Redactor) urlPath(value string) string {
	o, ok := kube.ParsePath(value)
	if !ok {
		return r.text(value)
	}
	root, namespaces := "api", ""
	if o.Group != "" {
		root = "apis"
	}
	if o.Namespace != "" {
		namespaces = "namespaces"
	}
	return joinPath(root, r.group(o.Group), o.Version, namespaces, r.name(o.Namespace), o.Resource, r.name(o.Name), o.Subresource)
}

func (r *Redactor) storageKey(key string) string {
	o := kube.ParseStorageKey(key, false)
	redacted := joinPath(r.group(o.Group), o.Resource, r.name(o.Namespace), r.name(strings.TrimSuffix(o.Name, "\x00")))
	if strings.HasSuffix(key, "/") {
		redacted += "/"
	}
	return redacted
}

func (r *Redactor) etcdKey(key string) string {
	prefix, storageKey, ok := kube.SplitKey(key)
	if !ok {
		return r.text(key)
	}
	if prefix != "/registry" && prefix != "" {
		prefix = "/" + r.name(prefix)
	}
	return prefix + r.storageKey(storageKey)
}

// knownFailures are the fixed phrases in errors that say what went wrong and name nobody.
var knownFailures = []string{"context deadline exceeded", "context canceled", "etcdserver: request timed out", "etcdserver: leader changed",
	"etcdserver: no leader", "etcdserver: too many requests", "connection refused", "no route to host", "i/o timeout",
	"timeout or abort while handling", "request did not complete within", "failed calling webhook", "already exists",
	"the object has been modified", "etcd logged no response"}

func (r *Redactor) failure(message string) string {
	var phrases []string
	for _, phrase := range knownFailures {
		if message == phrase {
			return message
		} else if strings.Contains(message, phrase) {
			phrases = append(phrases, phrase)
		}
	}
	if len(phrases) == 0 {
		return r.text(message)
	}
	return r.text(message) + " (" + strings.Join(phrases, ", ") + ")"
}
