package collect

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/base/kube"
)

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

// container is one program of the control plane, in a pod.
type container struct {
	namespace, pod, name string
	hasPrevious          bool
	// metricsPort is where etcd serves its metrics over plain HTTP, or empty if it does not.
	metricsPort string
}

const defaultMetricsPort = "2381"

var (
	// A name goes into a command and a path, so it may hold nothing that means something in either.
	safeName         = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)
	plainMetricsPort = regexp.MustCompile(`--listen-metrics-urls[= ](?:\S*,)?http://[^\s,]*:(\d+)`)
)

// containersIn finds the control plane's containers in a list of pods.
func containersIn(reply []byte, namespace string) (found []container) {
	var pods struct {
		Items []struct {
			pod
			Spec struct {
				Containers []struct {
					Name          string
					Command, Args []string
				}
			}
		}
	}
	_ = json.Unmarshal(reply, &pods) // reduce reports a reply that is not whole
	for _, p := range pods.Items {
		for _, c := range p.Spec.Containers {
			if !kube.IsControlPlaneProgram(c.Name) || !safeName.MatchString(p.Metadata.Name) {
				continue
			}
			commandLine := strings.Join(slices.Concat(c.Command, c.Args), " ")
			found = append(found, container{namespace, p.Metadata.Name, c.Name, p.hasRestarted(c.Name), metricsPortIn(commandLine)})
		}
	}
	return found
}

func (p *pod) hasRestarted(name string) bool {
	return slices.ContainsFunc(p.Status.ContainerStatuses, func(s containerStatus) bool {
		return s.Name == name && s.LastState.Terminated != nil
	})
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
