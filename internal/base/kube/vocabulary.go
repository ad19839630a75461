package kube

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hindspan/hindspan/semconv"
)

// These lists hold the words that are the same in every cluster, and so say nothing about whose it is.
var (
	otherResources = wordSet(`apiservices bindings clustertrustbundles componentstatuses customresourcedefinitions endpoints
		ingresses leasecandidates mutatingadmissionpolicies mutatingadmissionpolicybindings nodes podcertificaterequests
		podsecuritypolicies replicationcontrollers storageversionmigrations storageversions volumeattributesclasses`)
	reviews = wordSet(`tokenreviews subjectaccessreviews localsubjectaccessreviews selfsubjectaccessreviews
		selfsubjectrulesreviews selfsubjectreviews`)
	subresources = wordSet(`approval attach binding ephemeralcontainers eviction exec finalize log portforward proxy
		resize rollback scale status token`)
	groups = wordSet(`admissionregistration.k8s.io apiextensions.k8s.io apiregistration.k8s.io apps authentication.k8s.io
		authorization.k8s.io autoscaling batch certificates.k8s.io coordination.k8s.io custom.metrics.k8s.io discovery.k8s.io
		events.k8s.io extensions external.metrics.k8s.io flowcontrol.apiserver.k8s.io internal.apiserver.k8s.io metrics.k8s.io
		networking.k8s.io node.k8s.io policy rbac.authorization.k8s.io resource.k8s.io scheduling.k8s.io storage.k8s.io
		storagemigration.k8s.io`)
	programs = wordSet(`kube-apiserver etcd kine unknown_service kubelet kubectl kubeadm kube-scheduler kube-controller-manager
		cloud-controller-manager kube-proxy kube-probe coredns k3s rke2 k0s metrics-server admission-webhook Go-http-client`)
	etcdOperations = wordSet(`range put transaction delete_range compact linearizableReadLoop apply alarm authenticate
		lease_grant lease_revoke lease_checkpoint SELECT INSERT UPDATE DELETE`)
	otherOperations = map[string]bool{"Request": true, "Watch": true, "Connect": true, "Scheduling": true,
		"Reflector ListAndWatch": true, "Reflector WatchList": true, "DeltaFIFO Pop Process": true, "RealFIFO Pop Process": true,
		"Calculate volume metrics": true}
	apiVersion = regexp.MustCompile(`^v\d((alpha|beta)\d)?$`)
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// IsOwnResource reports a resource that Kubernetes defines.
func IsOwnResource(name string) bool {
	_, stored := builtIn[name]
	return stored || otherResources[name] || reviews[name]
}

// KindOfRequest names requests that go the same way through the API server, as "create pods". It is empty if either part is.
func KindOfRequest(verb, resource string) string {
	if verb == "" || resource == "" {
		return ""
	}
	return verb + " " + resource
}

// IsReview reports the resources that answer a question and store nothing.
func IsReview(resource string) bool { return reviews[resource] }

// IsOwnSubresource reports a subresource that Kubernetes defines.
func IsOwnSubresource(name string) bool { return subresources[name] }

// IsOwnGroup reports an API group that Kubernetes defines.
func IsOwnGroup(name string) bool { return groups[name] }

// IsBuiltInGroup reports the core group, and the others that the API server serves by itself.
func IsBuiltInGroup(name string) bool { return name == "" || groups[name] && !IsAggregatedGroup(name) }

// IsUsualVersion reports an API version of the form v1 or v2beta1.
func IsUsualVersion(version string) bool { return apiVersion.MatchString(version) }

// IsOwnProgram reports a program that every cluster has.
func IsOwnProgram(name string) bool { return programs[name] }

// IsOwnOperation reports the name of a trace or a request that is Kubernetes' or etcd's own, with nothing added.
func IsOwnOperation(name string) bool {
	return roleOf(name) != Foreign || etcdOperations[name] || otherOperations[name]
}

// Minor returns the second number of a version such as 1.30.2 or 3.5.12, or 0.
func Minor(version string) int {
	_, rest, _ := strings.Cut(version, ".")
	minor, _, _ := strings.Cut(rest, ".")
	number, _ := strconv.Atoi(minor) // 0 if it is none
	return number
}

// IsControlPlane reports the services whose logs can show a slow request: an API server and its storage.
func IsControlPlane(service string) bool {
	return service == "etcd" || service == "kine" || strings.Contains(service, "apiserver")
}

// controlPlanePrograms are those whose exits and failed probes are damage to the control plane.
var controlPlanePrograms = []string{"etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager"}

// IsControlPlaneProgram reports one of those, by its name or its container's.
func IsControlPlaneProgram(name string) bool { return slices.Contains(controlPlanePrograms, name) }

// IsEssentialProgram reports a client without which the cluster itself stops working.
func IsEssentialProgram(name string) bool {
	return IsControlPlaneProgram(name) || IsHostProgram(name) || name == "kubelet" || name == "kube-proxy" || name == "cloud-controller-manager"
}

// IsControlPlanePod reports a pod that is named after one of them, as static pods are.
func IsControlPlanePod(name string) bool {
	return ProgramOfPod(name) != ""
}

// ProgramOfPod returns the program after which such a pod is named, or "". Helpers such as etcd-backup and etcd-guard are none.
func ProgramOfPod(name string) string {
	name = strings.TrimPrefix(name, "openshift-")
	for _, program := range controlPlanePrograms {
		if rest, isNamed := strings.CutPrefix(name, program+"-"); isNamed && !helperPod.MatchString(rest) {
			return program
		}
	}
	return ""
}

var helperPod = regexp.MustCompile(`^(backup|snapshot|defrag|operator|guard|quorum-guard|exporter|healthcheck)\b`)

// IsHostProgram reports the programs, such as k3s, whose output is that of the control plane's programs inside them.
func IsHostProgram(name string) bool {
	hosts := []string{"k3s", "k0s", "rke2", "kubelite", "hyperkube", "microshift"}
	isVirtualCluster := slices.Contains(strings.Fields(name), "syncer")
	return isVirtualCluster || slices.ContainsFunc(hosts, func(host string) bool { return strings.Contains(name, host) })
}

// Distribution returns k3s, rke2 or k0s if a text mentions it, or else "". They run the control plane, and log about that themselves.
func Distribution(text string) string {
	for _, name := range [...]string{"rke2", "k3s", "k0s"} {
		if strings.Contains(text, name) {
			return name
		}
	}
	return ""
}

// CallsOut reports a resource whose handler waits for something outside the cluster, such as an image registry.
func CallsOut(resource string) bool { return resource == "imagestreamimports" }

// IsCachedList reports the query of a list that the watch cache answers whole, whatever its limit.
func IsCachedList(query string) bool { return QueryValue(query, "resourceVersion") == "0" }

// IsListByName reports the query of a list or a watch of one object.
func IsListByName(query string) bool {
	return strings.HasPrefix(QueryValue(query, "fieldSelector"), "metadata.name") && !strings.Contains(query, "metadata.name%21")
}

// HowToShowRequests is the advice for an API server whose logs show no request.
const HowToShowRequests = "To turn Trace blocks on until the next restart, send 2 to each API server with PUT /debug/flags/v. " +
	"That needs profiling, which Talos turns off. docs/logs.md has the command, and a minimal audit policy"

// IsProbe reports the path of a health check, or of a scrape of metrics.
func IsProbe(path string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return slices.Contains([]string{"healthz", "livez", "readyz", "metrics"}, first)
}

// Stall describes one type of stall.
type Stall struct {
	// Name is the name of its span.
	Name              string
	Activity, Meaning string
}

// OnMember stands between a stall's name and its member, in the name of a span event.
const OnMember = " on "

// Stalls holds every value of semconv.StallType.
var Stalls = map[string]Stall{
	semconv.StallSync:            {"slow fdatasync", semconv.ActivityDatabase, "one write of etcd's log to disk; nothing commits on this member meanwhile"},
	semconv.StallElection:        {"leader election", semconv.ActivityRaft, "the cluster had no leader; the wait began an election time-out earlier"},
	semconv.StallNoLeader:        {"no leader", semconv.ActivityRaft, "this member found no leader, so it could not serve"},
	semconv.StallHeartbeat:       {"late heartbeat", semconv.ActivityRaft, "the leader was too busy, or its disk too slow, to reach its followers"},
	semconv.StallReadIndex:       {"read index timed out", semconv.ActivityRaft, "reads failed because the leader did not confirm itself"},
	semconv.StallCompaction:      {"compaction", semconv.ActivityDatabase, "deleting old revisions, in batches between requests"},
	semconv.StallDefragmentation: {"defragmentation", semconv.ActivityDatabase, "rewriting the database; this member serves nothing meanwhile"},
	semconv.StallSnapshot:        {"snapshot", semconv.ActivityDatabase, "saving, sending or applying a snapshot"},
	semconv.StallUnreachable:     {"etcd unreachable", semconv.ActivityStorage, "the API server could not connect to etcd"},
}

// IsStallName reports the name of a stall's span.
func IsStallName(name string) bool {
	for _, stall := range Stalls {
		if stall.Name == name {
			return true
		}
	}
	return false
}

// Kubernetes' and etcd's own limits, in nanoseconds.
const (
	// SlowRequest is the length from which the API server logs a Trace block, and SlowCall that from which etcd logs a warning.
	SlowRequest = int64(500 * time.Millisecond)
	SlowCall    = int64(100 * time.Millisecond)
	// LeaseDeadline is how long a program tries to renew its lease before it steps down. It gives each try RenewalTimeout.
	LeaseDeadline  = int64(10 * time.Second)
	RenewalTimeout = LeaseDeadline / 2
)
