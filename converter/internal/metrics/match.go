package metrics

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/scrape"
	"github.com/hindspan/hindspan/internal/catalog"
)

// matching finds out which process of the control plane each target is, so that its series and its log have one name.
type matching struct {
	targets []*Target
	logged  []evidence.Instance
	// nodeAt gives the name of the node that has an address.
	nodeAt map[string]string
	// places holds each process that is known, with its node and its address.
	places []place
}

type place struct {
	evidence.Source
	node, address string
}

// Match gives the series of one cluster's targets their sources, and leaves out those of other programs and other hosts.
// If the history cannot be used, it returns why.
func Match(targets []*Target, logged []evidence.Instance) (series []evidence.Signal, problem string) {
	m := matching{targets: targets, logged: logged, nodeAt: map[string]string{}}
	servers := m.servers()
	if labels := scrape.ClusterLabels(processesOf(servers)); labels != nil {
		return nil, scrape.SeveralClusters(labels)
	}
	if m.isOfOtherEtcd(servers) {
		return nil, "the history is of another etcd cluster than the logs, by the members' ids, so none of it was used"
	}
	for _, t := range targets {
		node, address := cmp.Or(t.subjectOf(catalog.NodeName), t.NodeName(t.Service)), cmp.Or(t.subjectOf(catalog.NodeAddress), t.Address())
		if node != "" && address != "" {
			m.nodeAt[address] = node
		}
	}
	sources := map[*Target]evidence.Source{}
	for _, t := range servers {
		sources[t] = m.identify(t, t.Service, servers)
		if process := m.processOf(t); process != nil && (t.Service == attr.APIServer || sources[process].Service == "") {
			sources[process] = sources[t]
		}
	}
	for _, t := range targets {
		if t.Service == catalog.Container && !scrape.IsBystander(t.Process, append(processesOf(servers), scrape.Process{Service: attr.APIServer})) {
			sources[t] = m.identify(t, t.Container, nil)
		}
	}
	for _, t := range targets {
		if t.Service == catalog.Host {
			sources[t] = m.tenantOf(t)
		}
		for _, s := range t.Series {
			if s.Source = sources[t]; s.Source.Service != "" && s.Within(time.Time{}, time.Time{}) {
				series = append(series, s)
			}
		}
	}
	if len(series) == 0 {
		problem = "the history has no series of etcd or an API server"
	}
	return series, problem
}

func processesOf(targets []*Target) (all []scrape.Process) {
	for _, t := range targets {
		all = append(all, t.Process)
	}
	return all
}

func (t *Target) isServer() bool {
	return t.Service == attr.Etcd || t.Service == attr.APIServer || t.Service == attr.Kine
}

// servers returns the targets that are etcd, kine or an API server of the control plane.
func (m *matching) servers() []*Target {
	all := slices.DeleteFunc(slices.Clone(m.targets), func(t *Target) bool { return !t.isServer() })
	processes := processesOf(all)
	return slices.DeleteFunc(all, func(t *Target) bool { return scrape.IsBystander(t.Process, processes) })
}

func (m *matching) isOfOtherEtcd(servers []*Target) bool {
	var inLogs []string
	for _, i := range m.logged {
		inLogs = append(inLogs, i.MemberIDs...)
	}
	hasID := func(t *Target) bool { return t.subjectOf(catalog.MemberID) != "" }
	isLogged := func(t *Target) bool { return t.hasID(inLogs) }
	// One member may have been replaced, or may be the only one that is scraped.
	return len(inLogs) > 0 && slices.ContainsFunc(servers, hasID) && !slices.ContainsFunc(servers, isLogged) &&
		!slices.ContainsFunc(servers, func(t *Target) bool { return m.loggedOn(attr.Etcd, t.NodeName(attr.Etcd), t.Address()) != nil })
}

// processOf returns the part of a target that has its memory and its CPU time, or nil.
func (m *matching) processOf(t *Target) *Target {
	if at := slices.IndexFunc(m.targets, func(other *Target) bool { return other.Target == t.Target && other.Service == catalog.AnyProcess }); at >= 0 {
		return m.targets[at]
	}
	return nil
}

// subjectOf returns that of the target's last series of a metric, or "".
func (t *Target) subjectOf(metric evidence.Metric) (subject string) {
	for _, s := range t.Series {
		if s.Series.Metric == metric {
			subject = s.Subject.Name
		}
	}
	return subject
}

func (t *Target) hasID(ids []string) bool {
	return slices.ContainsFunc(t.Series, func(s evidence.Signal) bool {
		return s.Series.Metric == catalog.MemberID && slices.Contains(ids, s.Subject.Name)
	})
}

// identify tries the surest signs first: etcd's id, the host, the time of a start, and last that there is only one.
func (m *matching) identify(t *Target, service string, servers []*Target) evidence.Source {
	p := place{Source: evidence.Source{Service: service}, node: cmp.Or(t.NodeName(service), m.nodeAt[t.Address()]), address: t.Address()}
	isAlone := servers != nil && !slices.ContainsFunc(servers, func(other *Target) bool { return other.Service == service && other.Instance != t.Instance })
	own := cmp.Or(
		m.only(service, func(i *evidence.Instance) bool { return t.hasID(i.MemberIDs) }),
		m.loggedOn(service, p.node, p.address),
		m.only(service, func(i *evidence.Instance) bool { return startedTogether(m.processOf(t), i) }),
		m.only(service, func(*evidence.Instance) bool { return isAlone }))
	twin := slices.IndexFunc(m.places, func(other place) bool { return other.Service == service && other.isOn(p.node, p.address) })
	switch {
	case own != nil:
		p.Instance, p.node = own.Name, cmp.Or(p.node, own.Node)
	case twin >= 0:
		p.Instance = m.places[twin].Instance
	case service == attr.Etcd:
		p.Instance = cmp.Or(p.node, t.Pod, t.Instance)
	case p.node != "":
		p.Instance = service + "-" + p.node
	default:
		p.Instance = cmp.Or(t.Pod, t.Instance)
	}
	m.places = append(m.places, p)
	return p.Source
}

func (p place) isOn(node, address string) bool {
	return isSameHost(p.node, node) || isSameHost(p.address, address)
}

var isSameHost = scrape.IsSameHost

// only returns the one instance of a service that passes a test, or nil.
func (m *matching) only(service string, test func(*evidence.Instance) bool) (found *evidence.Instance) {
	for n := range m.logged {
		if i := &m.logged[n]; i.Service == service && !i.Bystander && test(i) {
			if found != nil {
				return nil
			}
			found = i
		}
	}
	return found
}

func (m *matching) loggedOn(service, node, address string) *evidence.Instance {
	return m.only(service, func(i *evidence.Instance) bool {
		isIt := func(name string) bool { return isSameHost(name, node) || isSameHost(name, address) }
		return isIt(i.Node) || isIt(strings.TrimPrefix(i.Name, service+"-"))
	})
}

// startedTogether reports a process whose start is that of one of an instance's runs. process may be nil.
func startedTogether(process *Target, i *evidence.Instance) bool {
	// Linux gives the time of the boot in whole seconds, and the first line comes a moment after the start.
	const slack = 2 * time.Second
	return process != nil && slices.ContainsFunc(process.Series, func(s evidence.Signal) bool {
		points := s.Series.Points
		started := time.UnixMilli(int64(1000 * points[len(points)-1].Value))
		isIt := func(run evidence.Run) bool { return run.HasStart && run.Start.Sub(started).Abs() <= slack }
		return s.Series.Metric == catalog.StartTime && slices.ContainsFunc(i.Runs, isIt)
	})
}

// tenantOf returns the process that a host's series are put down to: its etcd, or else its API server. It is zero for any other host.
func (m *matching) tenantOf(host *Target) evidence.Source {
	node := cmp.Or(host.subjectOf(catalog.NodeName), host.Node, host.Address())
	for _, service := range [...]string{attr.Etcd, attr.APIServer} {
		if at := slices.IndexFunc(m.places, func(p place) bool { return p.Service == service && p.isOn(node, host.Address()) }); at >= 0 {
			return m.places[at].Source
		}
		if i := m.loggedOn(service, node, host.Address()); i != nil {
			return evidence.Source{Service: service, Instance: i.Name}
		}
	}
	return evidence.Source{}
}
