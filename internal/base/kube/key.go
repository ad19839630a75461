// Package kube knows Kubernetes' vocabulary: how URLs and storage keys name
// objects, and what the traces and steps in the logs stand for.
//
// It is mostly tables of facts about upstream, and holds no state. The join uses it to match a URL to a key, the
// diagnosis to know what a step waits for, and redaction to know which names are the same in every cluster.
package kube

import "strings"

// Object is what a URL or a storage key refers to. Name is empty for a collection.
type Object struct {
	Group, Version        string
	Resource, Subresource string
	Namespace, Name       string
}

// Label is the resource with its subresource, as span names show it.
func (o Object) Label() string {
	if o.Subresource == "" {
		return o.Resource
	}
	return o.Resource + "/" + o.Subresource
}

var usualPrefixes = []string{"/registry/", "/kubernetes.io/", "/openshift.io/"}

// SplitKey separates an etcd key into the apiserver's --etcd-prefix and the
// storage key. It reports false for keys that do not look like Kubernetes'.
func SplitKey(key string) (prefix, storageKey string, ok bool) {
	for _, usual := range usualPrefixes {
		if strings.HasPrefix(key, usual) {
			return key[:len(usual)-1], key[len(usual)-1:], true
		}
	}
	if !strings.HasPrefix(key, "/") {
		return "", key, false
	}
	// An unusual prefix ends where a resource that we know begins, or else
	// where the API group of a custom resource does.
	group := 0
	for at, depth := 0, 0; at < len(key) && depth < 6; depth++ {
		segment, _, _ := strings.Cut(key[at+1:], "/")
		if _, known := builtIn[segment]; known {
			if group > 0 && !isCore(segment) {
				break
			}
			return key[:at], key[at:], true
		}
		if depth > 0 && group == 0 && strings.Contains(segment, ".") {
			group = at
		} else if group > 0 && segment != "registry" {
			break
		}
		at += 1 + len(segment)
	}
	return key[:group], key[group:], group > 0
}

// isCore reports names that no custom resource is likely to share, so that a
// dotted segment before one belongs to the prefix.
func isCore(segment string) bool {
	switch segment {
	case "pods", "minions", "leases", "masterleases", "configmaps", "secrets", "namespaces", "events":
		return true
	}
	return false
}

// ParseStorageKey decodes a key that has no prefix. A key that ends in a slash,
// or for which collection is set, names a namespace or a whole resource.
func ParseStorageKey(key string, collection bool) Object {
	collection = collection || strings.HasSuffix(key, "/")
	var o Object
	first, rest, _ := strings.Cut(strings.Trim(key, "/"), "/")
	if strings.Contains(first, ".") && rest != "" {
		o.Group = first
		first, rest, _ = strings.Cut(rest, "/")
	}
	o.Resource = first
	if o.Group == "" {
		if first == "services" {
			if kind, after, _ := strings.Cut(rest, "/"); kind == "specs" {
				rest = after
			} else if kind == "endpoints" {
				o.Resource, rest = kind, after
			}
		} else if renamed := builtIn[first]; renamed != "" {
			o.Resource = renamed
		}
	}
	switch namespace, name, both := strings.Cut(rest, "/"); {
	case both:
		o.Namespace, o.Name = namespace, name
	case collection:
		o.Namespace = namespace
	default:
		o.Name = namespace
	}
	return o
}

// ParseEtcdKey decodes the key and range end of an etcd request. The later
// pages of a list start in the middle of it, so a range is read from its end.
func ParseEtcdKey(key, rangeEnd string) (Object, bool) {
	list := strings.HasSuffix(rangeEnd, "0")
	if list {
		key = rangeEnd[:len(rangeEnd)-1]
	}
	_, storageKey, ok := SplitKey(key)
	if !ok {
		return Object{}, false
	}
	return ParseStorageKey(storageKey, list), true
}

// builtIn maps the storage names of built-in resources to their API names,
// where the two differ.
var builtIn = func() map[string]string {
	names := map[string]string{
		"minions": "nodes", "controllers": "replicationcontrollers",
		"ingress": "ingresses", "podsecuritypolicy": "podsecuritypolicies",
	}
	for name := range strings.FieldsSeq(`certificatesigningrequests clusterrolebindings clusterroles
		configmaps controllerrevisions cronjobs csidrivers csinodes csistoragecapacities daemonsets
		deployments deviceclasses endpointslices events flowschemas health horizontalpodautoscalers
		ingressclasses ipaddresses jobs leases limitranges masterleases mutatingwebhookconfigurations
		namespaces networkpolicies persistentvolumeclaims persistentvolumes poddisruptionbudgets pods
		podtemplates priorityclasses prioritylevelconfigurations ranges replicasets resourceclaims
		resourceclaimtemplates resourcequotas resourceslices rolebindings roles runtimeclasses secrets
		serviceaccounts servicecidrs services statefulsets storageclasses validatingadmissionpolicies
		validatingadmissionpolicybindings validatingwebhookconfigurations volumeattachments`) {
		names[name] = ""
	}
	return names
}()

// SameStore reports whether a request to apiGroup can be stored under a key
// with keyGroup. Built-in groups leave their name out of the key.
func SameStore(apiGroup, keyGroup string) bool {
	if keyGroup != "" {
		return apiGroup == keyGroup
	}
	return !strings.Contains(apiGroup, ".") ||
		strings.HasSuffix(apiGroup, ".k8s.io") || strings.HasSuffix(apiGroup, ".openshift.io")
}

// ResourceOfType guesses the resource from a Go type such as *core.Pod, which
// is all that storage traces give before Kubernetes 1.25. It returns "" for
// the type that all custom resources share.
func ResourceOfType(goType string) string {
	kind := strings.ToLower(goType[strings.LastIndexByte(goType, '.')+1:])
	kind = strings.TrimSuffix(kind, "list")
	switch {
	case goType == "*v1.Endpoints":
		return "masterleases"
	case kind == "rangeallocation":
		return "ranges"
	case kind == "" || kind == "unstructured":
		return ""
	case kind == "endpoints":
		return kind
	case strings.HasSuffix(kind, "s"):
		return kind + "es"
	case strings.HasSuffix(kind, "y"):
		return kind[:len(kind)-1] + "ies"
	}
	return kind + "s"
}
