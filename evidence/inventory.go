package evidence

import "time"

// Instance is one etcd member, one API server, or one copy of another program.
// It can have many files, and one file can hold many instances.
type Instance struct {
	// The first four are as in a [Source]. Name is empty for a lone instance that nothing names.
	Cluster, Service, Name, Version string
	// Bystander is set for a program that is no part of the control plane.
	Bystander bool
	// Missing is set if the instance is known to exist, but the input has no log of it.
	Missing bool
	// MemberIDs are etcd's, in hex. A member that was added again under its old name has several.
	MemberIDs []string
	ClusterID string
	// Learner is set for an etcd member that has no vote.
	Learner  bool
	Node     string
	Platform Platform
	Logs     []Log
	// Runs is in order of time.
	Runs []Run
}

// Platform is how an instance is run, which decides where its logs and its settings are.
type Platform string

// The platforms. Any other, and kubeadm, is the empty one.
const (
	PlatformSystemd   Platform = "systemd"
	PlatformK3s       Platform = "k3s"
	PlatformRKE2      Platform = "rke2"
	PlatformK0s       Platform = "k0s"
	PlatformMicroK8s  Platform = "microk8s"
	PlatformTalos     Platform = "talos"
	PlatformOpenShift Platform = "openshift"
	PlatformMinikube  Platform = "minikube"
	// PlatformManaged is a cloud provider's control plane.
	PlatformManaged Platform = "managed"
)

// Log is an instance's part of one file.
type Log struct {
	File  string
	Audit bool
	// Periods are the times for which it has lines, in order.
	Periods []Period
}

// Period is a span of time.
type Period struct{ Start, End time.Time }

// Run is one lifetime of an instance's process. It is starting until Serving, and stopping from Stopping on.
type Run struct {
	// Start is that of the process if HasStart is set, and else that of its log. End is its last sign of life.
	Start, End time.Time
	HasStart   bool
	// Version is empty unless its start says it.
	Version string
	// Serving is zero if the run never finished its start, and Stopping if nothing asked it to stop.
	Serving, Stopping time.Time
	// IsStuck is set if it stayed in its start for longer than a start takes.
	IsStuck bool
	Ending  Ending
	// Reason says why it ended, for people to read.
	Reason string
	// StartFile and StartLine are the place of its start. EndFile and EndLine are that of its end, if that is known.
	StartFile, EndFile string
	StartLine, EndLine int
}

// Ending is how a run ended.
type Ending string

// The endings.
const (
	// EndUnknown is a run that was still going when its log ends, or whose end is not in the input.
	EndUnknown Ending = "unknown"
	EndStopped Ending = "stopped"
	EndCrashed Ending = "crashed"
	EndKilled  Ending = "killed"
)

// LongestStart is the most that a healthy start takes. The API server gives its own start-up tasks a minute,
// and the kubelet of a kubeadm cluster gives etcd's and the API server's starts four.
const LongestStart = 4 * time.Minute
