package inventory

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/statuslog"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
)

// describe returns a cluster's inventory.
func (c *cluster) describe() (all []evidence.Instance) {
	isMinikube := slices.ContainsFunc(c.logs, func(l *log) bool { return l.origin.Service == "minikube" || l.origin.Node == "minikube" })
	ofHosts, wasHostOff := c.eventsOfHosts(), hostOffTest(c.instances)
	for _, i := range c.instances {
		if i.service == attr.Overseer {
			continue
		}
		described := i.describe()
		if described.Platform == "" && isMinikube {
			described.Platform = evidence.PlatformMinikube
		}
		described.Runs = i.runs(i.events(ofHosts), wasHostOff)
		if described.Missing || len(described.Logs) > 0 {
			all = append(all, described)
		}
	}
	if len(c.logs) > 0 {
		all = c.addMissingMembers(all)
	}
	slices.SortStableFunc(all, func(a, b evidence.Instance) int {
		return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// eventsOfHosts returns what systemd and the kernel say.
func (c *cluster) eventsOfHosts() (all []event) {
	for _, l := range c.logs {
		if l.origin.Service == attr.Overseer {
			all = append(all, l.events()...)
		}
	}
	return all
}

func (i *instance) describe() evidence.Instance {
	d := evidence.Instance{
		Cluster: i.logs[0].origin.Cluster, Service: i.service, Name: i.name, Bystander: i.bystander,
		Missing: !i.hasOwnLog() && !i.hasAuditLog(), ClusterID: i.identity.ClusterID, Node: i.labels.Node,
	}
	indexOf := map[evidenceKey]int{}
	for _, l := range i.logs {
		o := l.origin
		d.Version, d.Platform = cmp.Or(o.Version, d.Version), cmp.Or(d.Platform, platformOf(o))
		if o.MemberID != "" && !slices.Contains(d.MemberIDs, o.MemberID) {
			d.MemberIDs = append(d.MemberIDs, o.MemberID)
		}
		for _, p := range l.periods() {
			key := evidenceKey{o.Path, o.Audit}
			if _, isKnown := indexOf[key]; !isKnown {
				indexOf[key], d.Logs = len(d.Logs), append(d.Logs, evidence.Log{File: o.Path, Audit: o.Audit})
			}
			log := &d.Logs[indexOf[key]]
			log.Periods = append(log.Periods, evidence.Period{Start: at(p.Start), End: at(p.End)})
		}
	}
	return d
}

type evidenceKey struct {
	file    string
	isAudit bool
}

func platformOf(o *record.Origin) evidence.Platform {
	mentions := func(word string) bool { return strings.Contains(o.Program+" "+o.Version+" "+o.Container, word) }
	switch {
	case mentions("k3s") && o.Service != attr.Etcd || strings.Contains(o.Program, "k3s"): // RKE2 runs k3s's build of etcd
		return evidence.PlatformK3s
	case mentions("rke2"):
		return evidence.PlatformRKE2
	case mentions("k0s"):
		return evidence.PlatformK0s
	case mentions("microk8s") || mentions("kubelite"):
		return evidence.PlatformMicroK8s
	case mentions("-eks-") || mentions("-gke.") || mentions("kube-audit") || strings.HasPrefix(o.Instance, "kube-apiserver-audit-"):
		return evidence.PlatformManaged
	case strings.HasPrefix(o.Namespace, "openshift-"):
		return evidence.PlatformOpenShift
	case strings.Contains(o.Given, "/service-logs/") || strings.Contains(o.Given, "/kubernetes-logs/"):
		return evidence.PlatformTalos
	case o.Node != "" && o.Program == o.Service && o.Pod == "" && o.Service != "kubelet":
		return evidence.PlatformSystemd
	}
	return ""
}

// membership is the etcd cluster by the latest word of any member.
type membership struct {
	// ids holds the voters and the learners, and size counts them. A log may give the number without the ids.
	ids, learners, removed []string
	size                   int
}

func (c *cluster) membership() (m membership) {
	var latest event
	var peers []string
	for _, l := range c.logs {
		if l.origin.Service != attr.Etcd || l.origin.Bystander {
			continue
		}
		peers = append(peers, l.peers...)
		for _, e := range l.events() {
			if e.kind == evidence.Configured && e.time >= latest.time {
				latest = e
			}
			if e.kind == evidence.MemberRemoved {
				m.removed = append(m.removed, e.about)
			}
		}
	}
	voters, learners, _ := strings.Cut(latest.text, ";")
	m.learners = strings.Fields(learners)
	m.ids = append(strings.Fields(voters), m.learners...)
	if len(c.listed) > 0 { // which is of the present, and so later than any log
		m.ids, m.learners = nil, nil
		for _, member := range c.listed {
			if m.ids = append(m.ids, member.ID); member.IsLearner {
				m.learners = append(m.learners, member.ID)
			}
		}
	}
	if m.size = len(m.ids); m.size == 0 {
		m.ids = slices.DeleteFunc(peers, func(id string) bool { return slices.Contains(m.removed, id) })
	}
	m.ids = slices.Compact(slices.Sorted(slices.Values(m.ids)))
	return m
}

// addMissingMembers adds the etcd members of which only their peers tell.
func (c *cluster) addMissingMembers(all []evidence.Instance) []evidence.Instance {
	m := c.membership()
	unknown, withoutID, present := m.ids, 0, 0
	for n := range all {
		member := &all[n]
		isItsID := func(id string) bool { return slices.Contains(member.MemberIDs, id) }
		if member.Service != attr.Etcd || member.Bystander || slices.ContainsFunc(m.removed, isItsID) {
			continue
		}
		present++
		if len(member.MemberIDs) == 0 {
			withoutID++
		}
		member.Learner = slices.ContainsFunc(m.learners, isItsID)
		unknown = slices.DeleteFunc(unknown, isItsID)
	}
	// A member does not complain of itself, so a lone log without an id is none of its peers.
	if m.size == 0 && withoutID == 1 && present == 1 {
		withoutID = 0
	}
	missing := len(unknown) - withoutID
	if m.size > 0 {
		missing = m.size - present
	}
	for n := range missing {
		member := evidence.Instance{Cluster: c.logs[0].origin.Cluster, Service: attr.Etcd, Missing: true}
		if len(unknown) == missing {
			member.Name, member.MemberIDs, member.Learner = unknown[n], unknown[n:n+1:n+1], slices.Contains(m.learners, unknown[n])
			if at := slices.IndexFunc(c.listed, func(listed statuslog.Member) bool { return listed.ID == member.Name }); at >= 0 {
				member.Name = cmp.Or(c.listed[at].Name, member.Name)
			}
		}
		all = append(all, member)
	}
	return all
}

// EndOfAuditLog returns when an audit log ends after a time, or when its API server next starts if that is sooner.
func (b *Builder) EndOfAuditLog(o *record.Origin, t int64) (end int64, isRestart bool) {
	c := b.clusters[o.Cluster]
	n := slices.IndexFunc(c.logs, func(l *log) bool { return l.origin == o })
	if n < 0 || c.logs[n].instance == nil {
		return t, false
	}
	i := c.logs[n].instance
	// A rotated file goes on where the last one ended, after a pause that is no longer than any other in an audit log.
	const longestPause = int64(time.Minute)
	end = t
	for _, p := range i.periods(func(l *log) bool { return l.origin.Audit }) {
		if p.Start <= end+longestPause {
			end = max(end, p.End)
		}
	}
	for _, r := range i.runs(i.events(nil), func(event) bool { return false }) {
		if start := r.Start.UnixNano(); r.HasStart && t < start && start < end {
			return start, true
		}
	}
	return end, false
}
