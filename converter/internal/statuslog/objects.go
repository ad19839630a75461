// Package statuslog reads what others say of the control plane's processes:
// Kubernetes in its pods, nodes and events, and systemd and the kernel in the journal.
package statuslog

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// object holds what is of use in a pod, a node, an event, or a list of any of them.
type object struct {
	Items    []object
	Metadata struct{ Name, Namespace string }
	Status   struct {
		ContainerStatuses []container
		Conditions        []condition
		// NodeInfo tells a node from a pod, which has a Ready condition too.
		NodeInfo *struct{}
	}

	// The API events.k8s.io says Regarding and Note for InvolvedObject and Message.
	InvolvedObject, Regarding                         struct{ Name string }
	Reason, Message, Note                             string
	LastTimestamp, DeprecatedLastTimestamp, EventTime string
}

type container struct {
	Name             string
	RestartCount     int64
	State, LastState struct {
		Terminated *termination
		Waiting    struct{ Reason string }
	}
}

type termination struct {
	ExitCode           int64
	Reason, FinishedAt string
}

type condition struct{ Type, Status, LastTransitionTime string }

// MayShowStatus reports, from a glance, a manifest in JSON or YAML that may hold a pod, a node or an event.
func MayShowStatus(manifest string) bool {
	mentions := func(word string) bool { return strings.Contains(manifest, word) }
	return slices.ContainsFunc([]string{"containerStatuses", "nodeInfo", "involvedObject", "regarding"}, mentions)
}

// Read returns what a manifest in JSON shows. It never looks at a message that a container left.
func Read(manifest string) []record.Parsed {
	if !MayShowStatus(manifest) {
		return nil
	}
	var o object
	_ = json.Unmarshal([]byte(manifest), &o) // another kind of object may give these names other types, and the rest is still filled in
	var found findings
	found.addObject(&o)
	return found
}

type findings []record.Parsed

func (f *findings) addObject(o *object) {
	for i := range o.Items {
		f.addObject(&o.Items[i])
	}
	if len(o.Status.ContainerStatuses) > 0 || o.Status.NodeInfo != nil || o.InvolvedObject.Name+o.Regarding.Name != "" {
		*f = append(*f, record.Parsed{Component: record.Overseer}) // which shows what the file is, even if all is well
	}
	for _, c := range o.Status.ContainerStatuses {
		if kube.IsControlPlaneProgram(c.Name) && mayHoldControlPlane(o.Metadata.Namespace) {
			f.addContainer(o.Metadata.Name, &c)
		}
	}
	for _, c := range o.Status.Conditions {
		if o.Status.NodeInfo != nil && c.Type == "Ready" && c.Status != "True" {
			f.add(c.LastTransitionTime, record.Event{Signal: evidence.NodeNotReady, Subject: evidence.Subject{Type: evidence.SubjectNode, Name: o.Metadata.Name}})
		}
	}
	f.addEvent(o)
}

// mayHoldControlPlane leaves out applications, many of which have an etcd of their own.
func mayHoldControlPlane(namespace string) bool {
	return namespace == "" || namespace == "kube-system" || strings.HasPrefix(namespace, "openshift-")
}

func (f *findings) addContainer(pod string, c *container) {
	last := c.LastState.Terminated
	f.addExit(pod, last)
	f.addExit(pod, c.State.Terminated)
	if last != nil && c.State.Waiting.Reason == "CrashLoopBackOff" {
		f.add(last.FinishedAt, record.Event{Signal: evidence.CrashLooping, Amount: c.RestartCount, Subject: evidence.Subject{Type: evidence.SubjectPod, Name: pod}})
	}
}

func (f *findings) addExit(pod string, t *termination) {
	if t == nil {
		return
	}
	event := record.Event{Signal: evidence.Exited, Amount: t.ExitCode, Subject: evidence.Subject{Type: evidence.SubjectPod, Name: pod}}
	if t.Reason == "OOMKilled" {
		event.Signal = evidence.OutOfMemory
	}
	f.add(t.FinishedAt, event)
}

func (f *findings) addEvent(o *object) {
	name, message := cmp.Or(o.InvolvedObject.Name, o.Regarding.Name), cmp.Or(o.Message, o.Note)
	at := cmp.Or(o.LastTimestamp, o.DeprecatedLastTimestamp, o.EventTime)
	isOurs := kube.IsControlPlanePod(name) && mayHoldControlPlane(o.Metadata.Namespace)
	switch {
	case o.Reason == "Unhealthy" && isOurs && !strings.HasPrefix(message, "Startup"):
		f.add(at, record.Event{Signal: evidence.ProbeFailed, Subject: evidence.Subject{Type: evidence.SubjectPod, Name: name}})
	case o.Reason == "NodeNotReady" && strings.Contains(message, "status is now"): // each of its pods gets one too
		f.add(at, record.Event{Signal: evidence.NodeNotReady, Subject: evidence.Subject{Type: evidence.SubjectNode, Name: name}})
	}
}

func (f *findings) add(at string, event record.Event) {
	p := record.Parsed{Component: record.Overseer, Time: stamp.Parse(at)}
	if p.Time.Absolute() {
		p.Time.Form = stamp.Epoch // always UTC, whatever the host's zone
		p.AddSignal(event)
		*f = append(*f, p)
	}
}
