package record

import "strings"

// Labels are the names that a wrapper, a section heading or a path gives to a log.
type Labels struct {
	Namespace, Pod, Container, ContainerID, Node string
	// Program is a syslog tag, a unit or a component.
	Program string
	// Instance is any other name that tells one writer from another.
	Instance string
}

// Over returns l with its blanks filled from outer.
func (l Labels) Over(outer Labels) Labels {
	fill := func(inner *string, outer string) {
		if *inner == "" {
			*inner = outer
		}
	}
	fill(&l.Namespace, outer.Namespace)
	fill(&l.Pod, outer.Pod)
	fill(&l.Container, outer.Container)
	fill(&l.ContainerID, outer.ContainerID)
	fill(&l.Node, outer.Node)
	fill(&l.Program, outer.Program)
	fill(&l.Instance, outer.Instance)
	return l
}

// Detached returns a copy that does not hold on to the text that it was read from.
func (l Labels) Detached() Labels {
	for _, name := range []*string{&l.Namespace, &l.Pod, &l.Container, &l.ContainerID, &l.Node, &l.Program, &l.Instance} {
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
	// Log is equal for the rotated files of one log.
	Log string
	// Process is equal for the origins of one writer. It is Log until an etcd member has given its id.
	Process string
}

// SetIdentity says who the writer is.
func (o *Origin) SetIdentity(identity Identity) {
	o.Identity = identity
	if identity.MemberID != "" {
		o.Process = "member " + identity.MemberID
	}
}

// InstanceName is the best name for the writer, or "".
func (o *Origin) InstanceName() string {
	for _, name := range []string{o.Pod, o.Name, o.Instance, o.Node, o.MemberID} {
		if name != "" {
			return name
		}
	}
	return ""
}
