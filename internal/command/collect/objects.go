package collect

import (
	"encoding/json"
	"fmt"
	"slices"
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
