package collect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// container is one program of the control plane, in a pod.
type container struct {
	namespace, pod, name string
	hasPrevious          bool
	// metricsPort is where etcd serves its metrics over plain HTTP, or empty if it does not.
	metricsPort string
	// node is where it runs, and podFolder the name that the kubelet there gives its pod's logs. Both may be empty.
	node, podFolder string
	// auditLog is an API server's --audit-log-path, and auditLogOnNode that file's path on the node. Each is empty if there is none.
	auditLog, auditLogOnNode string
}

// etcdManager is kOps' container, whose log holds etcd's.
const etcdManager = "etcd-manager"

func isWanted(containerName string) bool {
	return kube.IsControlPlaneProgram(containerName) || containerName == etcdManager || containerName == attr.Kine
}

// isServer reports an API server or its storage.
func (c container) isServer() bool { return kube.IsControlPlane(c.name) || c.name == etcdManager }

// title names the container too, unless its pod is named after it.
func (c container) title() string {
	if strings.Contains(c.pod, c.name) {
		return c.pod
	}
	return c.name + " in " + c.pod
}

const (
	defaultMetricsPort = "2381"
	// openShiftAuditLog is set in a file there, and not by a flag.
	openShiftAuditLog = "/var/log/kube-apiserver/audit.log"
)

var (
	// A name goes into a command and a path, so it may hold nothing that means something in either.
	safeName         = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)
	plainMetricsPort = regexp.MustCompile(`--listen-metrics-urls[= ](?:\S*,)?http://[^\s,]*:(\d+)`)
	auditLogFlag     = regexp.MustCompile(`--audit-log-path[= ]["']?(/[\w./-]+)`)
)

// podSpec is what is read of a pod. Only its status goes into the bundle.
type podSpec struct {
	Metadata struct {
		Name, UID   string
		Annotations struct {
			// Mirror is the uid by which the kubelet knows a static pod.
			Mirror string `json:"kubernetes.io/config.mirror"`
		}
	}
	Status struct{ ContainerStatuses []containerStatus }
	Spec   struct {
		NodeName   string
		Containers []containerSpec
		Volumes    []struct {
			Name     string
			HostPath struct{ Path string }
		}
	}
}

type containerSpec struct {
	Name          string
	Command, Args []string
	VolumeMounts  []struct{ Name, MountPath, SubPath string }
}

// containersIn finds the control plane's containers in a list of pods.
func containersIn(reply []byte, namespace string) (found []container) {
	var pods struct{ Items []podSpec }
	_ = json.Unmarshal(reply, &pods) // reduce reports a reply that is not whole
	for _, p := range pods.Items {
		for _, spec := range p.Spec.Containers {
			if isWanted(spec.Name) && safeName.MatchString(p.Metadata.Name) {
				found = append(found, p.describe(spec, namespace))
			}
		}
	}
	return found
}

func (p *podSpec) describe(spec containerSpec, namespace string) container {
	commandLine := strings.Join(slices.Concat(spec.Command, spec.Args), " ")
	c := container{namespace: namespace, pod: p.Metadata.Name, name: spec.Name, metricsPort: metricsPortIn(commandLine)}
	c.hasPrevious = slices.ContainsFunc(p.Status.ContainerStatuses, func(s containerStatus) bool {
		return s.Name == spec.Name && s.LastState.Terminated != nil
	})
	if uid := cmp.Or(p.Metadata.Annotations.Mirror, p.Metadata.UID); safeName.MatchString(uid) && safeName.MatchString(p.Spec.NodeName) {
		c.node, c.podFolder = p.Spec.NodeName, namespace+"_"+c.pod+"_"+uid
	}
	if match := auditLogFlag.FindStringSubmatch(commandLine); match != nil && spec.Name == attr.APIServer {
		c.auditLog = path.Clean(match[1])
	} else if namespace == "openshift-kube-apiserver" {
		c.auditLog = openShiftAuditLog
	}
	c.auditLogOnNode = p.pathOnNode(spec, c.auditLog)
	return c
}

// pathOnNode follows a path in a container through its innermost mount. It returns "" unless that is a folder or a file of the node.
func (p *podSpec) pathOnNode(spec containerSpec, inContainer string) (onNode string) {
	innermost := ""
	for _, mount := range spec.VolumeMounts {
		at := path.Clean(mount.MountPath)
		isUnder := inContainer == at || strings.HasPrefix(inContainer, at+"/")
		if !isUnder || len(at) < len(innermost) {
			continue
		}
		innermost, onNode = at, ""
		for _, volume := range p.Spec.Volumes {
			if volume.Name == mount.Name && volume.HostPath.Path != "" {
				onNode = path.Join(volume.HostPath.Path, mount.SubPath, strings.TrimPrefix(inContainer, at))
			}
		}
	}
	return onNode
}

func metricsPortIn(commandLine string) string {
	if match := plainMetricsPort.FindStringSubmatch(commandLine); match != nil {
		return match[1]
	}
	if strings.Contains(commandLine, "--listen-metrics-urls") { // over TLS only, as on OpenShift
		return ""
	}
	return defaultMetricsPort // RKE2 sets it in a file
}

// These types name all that is kept of an object. What they leave out, such as a spec or an annotation, never reaches the bundle.

type list[Item pod | node | event] struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Items      []Item `json:"items"`
}

type metadata struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

type pod struct {
	Kind     string   `json:"kind"`
	Metadata metadata `json:"metadata"`
	Status   struct {
		Phase             string            `json:"phase,omitempty"`
		StartTime         string            `json:"startTime,omitempty"`
		Conditions        []json.RawMessage `json:"conditions,omitempty"`
		ContainerStatuses []containerStatus `json:"containerStatuses,omitempty"`
	} `json:"status"`
}

type containerStatus struct {
	Name         string          `json:"name"`
	Image        string          `json:"image"`
	Ready        bool            `json:"ready"`
	RestartCount int             `json:"restartCount"`
	State        json.RawMessage `json:"state,omitempty"`
	LastState    struct {
		Terminated json.RawMessage `json:"terminated,omitempty"`
	} `json:"lastState"`
}

type node struct {
	Kind     string   `json:"kind"`
	Metadata metadata `json:"metadata"`
	Status   struct {
		Conditions []json.RawMessage `json:"conditions"`
		NodeInfo   struct {
			KubeletVersion string `json:"kubeletVersion"`
			KernelVersion  string `json:"kernelVersion"`
		} `json:"nodeInfo"`
	} `json:"status"`
}

type event struct {
	Kind           string   `json:"kind"`
	Metadata       metadata `json:"metadata"`
	InvolvedObject metadata `json:"involvedObject"`
	Type           string   `json:"type"`
	Reason         string   `json:"reason"`
	Message        string   `json:"message"`
	Count          int      `json:"count,omitempty"`
	FirstTimestamp string   `json:"firstTimestamp,omitempty"`
	LastTimestamp  string   `json:"lastTimestamp,omitempty"`
	EventTime      string   `json:"eventTime,omitempty"`
}

// reduce returns a list with only the fields that Item names, and only the items that keep accepts.
func reduce[Item pod | node | event](reply []byte, keep func(Item) bool) ([]byte, error) {
	var all list[Item]
	if err := json.Unmarshal(reply, &all); err != nil {
		return nil, fmt.Errorf("the reply is not a whole list: %w", err)
	}
	all.Items = slices.DeleteFunc(all.Items, func(item Item) bool { return !keep(item) })
	text, err := json.MarshalIndent(all, "", "  ")
	return append(text, '\n'), err
}
