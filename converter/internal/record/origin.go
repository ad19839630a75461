package record

import (
	"cmp"
	"strings"
)

// Labels are the names that a wrapper, a section heading or a path gives to a log.
type Labels struct {
	Namespace, Pod, Container, ContainerID, Node string
	// Program is a syslog tag, a unit or a component.
	Program string
	// Instance is any other name that tells one writer from another.
	Instance string
	// File is the one that a heading or a prefix of grep names, inside the file that is being read.
	File string
}

// Over returns l with its blanks filled from outer.
func (l Labels) Over(outer Labels) Labels {
	l.Namespace = cmp.Or(l.Namespace, outer.Namespace)
	l.Pod = cmp.Or(l.Pod, outer.Pod)
	l.Container = cmp.Or(l.Container, outer.Container)
	l.ContainerID = cmp.Or(l.ContainerID, outer.ContainerID)
	l.Node = cmp.Or(l.Node, outer.Node)
	l.Program = cmp.Or(l.Program, outer.Program)
	l.Instance = cmp.Or(l.Instance, outer.Instance)
	l.File = cmp.Or(l.File, outer.File)
	return l
}

// Detached returns a copy that does not hold on to the text that it was read from.
func (l Labels) Detached() Labels {
	for _, name := range []*string{&l.Namespace, &l.Pod, &l.Container, &l.ContainerID, &l.Node, &l.Program, &l.Instance, &l.File} {
		*name = strings.Clone(*name)
	}
	return l
}

// Identity is what a process says about itself, mostly at start-up.
type Identity struct {
	Version string
	// Name, MemberID, ClusterID and Voters are etcd's. Voters is 0 when unknown.
	Name, MemberID, ClusterID string
	Voters                    int
}

// Origin is one run of one process, as seen in one file.
type Origin struct {
	// Path starts at the last element of the argument that led to the file.
	Path string
	// Given starts with the whole argument, and is for messages only.
	Given   string
	Cluster string
	Service string
	Labels
	Identity
	// Extra holds resource attributes that the caller supplied.
	Extra []Field
	// Audit is set for an audit log.
	Audit bool
	// OwnIDs makes the ids of the records depend on the cluster.
	OwnIDs bool
	// Status is set if others wrote the lines about the process: Kubernetes, systemd or the kernel.
	Status bool

	// The inventory sets the rest.

	// InstanceName is the name of the etcd member, the API server or the other program's copy. It may be empty.
	InstanceName string
	// Bystander is set for a program that is no part of the control plane.
	Bystander bool
	// Process is equal for the origins of one instance's own log, and for those of its audit log.
	Process string
}
