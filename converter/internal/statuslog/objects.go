// Package statuslog reads what others say of the control plane's processes:
// Kubernetes in its pods, nodes and events, and systemd and the kernel in the journal.
//
// A process that is killed cannot log that. These sources can, so their exits, restarts and kills become signals
// about the process that they name.
package statuslog

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog/failure"
)

// object holds what is of use in a pod, a node, an event, or a list of any of them.
type object struct {
	Items    []object
	Metadata struct{ Name, Namespace string }
	Status   struct {
		ContainerStatuses []container
		Conditions        []condition
		HostIP, StartTime string
		// RelatedObjects tells an OpenShift operator.
		RelatedObjects *[]struct{}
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
		Running    struct{ StartedAt string }
	}
}

type termination struct {
	ExitCode           int64
	Reason, FinishedAt string
}

type condition struct{ Type, Status, LastTransitionTime, Reason string }

// MayShowStatus reports, from a glance, a manifest in JSON or YAML that may hold a pod, a node or an event.
func MayShowStatus(manifest string) bool {
	mentions := func(word string) bool { return strings.Contains(manifest, word) }
	return slices.ContainsFunc([]string{"containerStatuses", "nodeInfo", "involvedObject", "regarding", "relatedObjects"}, mentions)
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
		if kube.IsControlPlaneProgram(c.Name) {
			f.addContainer(&record.Labels{Namespace: o.Metadata.Namespace, Pod: o.Metadata.Name, Container: c.Name, Instance: o.Status.HostIP}, &c)
		} else if reason := c.State.Waiting.Reason; failure.MainPhrase(reason) != "" {
			pod := evidence.Subject{Type: evidence.SubjectPod, Name: o.Metadata.Name}
			f.add(nil, o.Status.StartTime, record.Event{Signal: evidence.WorkloadFailed, Subject: pod, Message: reason, Amount: 1})
		}
	}
	for _, c := range o.Status.Conditions {
		if o.Status.NodeInfo != nil && c.Type == "Ready" && c.Status != "True" {
			f.addNodeNotReady(o.Metadata.Name, c.LastTransitionTime)
		}
	}
	if o.Status.RelatedObjects != nil && kube.IsControlPlaneProgram(o.Metadata.Name) {
		f.addOperator(o)
	}
	f.addEvent(o)
}

// addOperator dates an operator's state by its latest change, since a bundle can hold several snapshots of it.
func (f *findings) addOperator(o *object) {
	event, changed := record.Event{Signal: evidence.OperatorChanged, Subject: evidence.Subject{Type: evidence.SubjectText, Name: o.Metadata.Name}}, ""
	for _, c := range o.Status.Conditions {
		changed = max(changed, c.LastTransitionTime)
		if c.Type == "Degraded" && c.Status == "True" || c.Type == "Available" && c.Status == "False" {
			event.Amount, event.Message = 1, logline.Quote(c.Type+"="+c.Status+", "+c.Reason)
		}
	}
	f.add(nil, changed, event)
}

func (f *findings) addContainer(pod *record.Labels, c *container) {
	last := c.LastState.Terminated
	f.add(pod, c.State.Running.StartedAt, record.Event{Signal: evidence.Listed})
	f.addExit(pod, last)
	f.addExit(pod, c.State.Terminated)
	if last != nil && c.State.Waiting.Reason == "CrashLoopBackOff" {
		f.add(pod, last.FinishedAt, record.Event{Signal: evidence.CrashLooping, Amount: c.RestartCount})
	}
}

func (f *findings) addExit(pod *record.Labels, t *termination) {
	if t == nil {
		return
	}
	event := record.Event{Signal: evidence.Exited, Amount: t.ExitCode, Message: t.Reason}
	if t.Reason == "OOMKilled" {
		event.Signal = evidence.OutOfMemory
	}
	f.add(pod, t.FinishedAt, event)
}

func (f *findings) addEvent(o *object) {
	name, message := cmp.Or(o.InvolvedObject.Name, o.Regarding.Name), cmp.Or(o.Message, o.Note)
	at := cmp.Or(o.LastTimestamp, o.DeprecatedLastTimestamp, o.EventTime)
	switch program := kube.ProgramOfPod(name); {
	case o.Reason == "Unhealthy" && program != "" && !strings.HasPrefix(message, "Startup"):
		f.add(&record.Labels{Namespace: o.Metadata.Namespace, Pod: name, Container: program}, at, record.Event{Signal: evidence.ProbeFailed})
	case o.Reason == "NodeNotReady" && strings.Contains(message, "status is now"): // each of its pods gets one too
		f.addNodeNotReady(name, at)
	}
}

func (f *findings) addNodeNotReady(node, at string) {
	f.add(nil, at, record.Event{Signal: evidence.NodeNotReady, Subject: evidence.Subject{Type: evidence.SubjectNode, Name: node}})
}

// add takes what happened to a pod's container, or to a node if pod is nil.
func (f *findings) add(pod *record.Labels, at string, event record.Event) {
	p := record.Parsed{Component: record.Overseer, Time: stamp.Parse(at), About: pod}
	if pod != nil {
		event.Subject = evidence.Subject{Type: evidence.SubjectPod, Name: pod.Pod}
	}
	if p.Time.Absolute() {
		p.Time.Form = stamp.Epoch // always UTC, whatever the host's zone
		p.AddSignal(event)
		*f = append(*f, p)
	}
}
