// Package scrape knows Prometheus' labels and the replies of its query API. Both the reader of files and the client of a server use it.
package scrape

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// Target is what Prometheus scrapes: a process, a container or a host.
type Target struct {
	Job, Instance, Namespace, Pod, Container, Node string
	// Cluster holds the labels that can name a cluster, and Replica those that name one of several Prometheus servers.
	Cluster, Replica string
}

// Other labels can differ within one cluster, as a zone does, so only their names show which are a cluster's.
var namesCluster = regexp.MustCompile(`(?i)cluster|tenant|^(env|environment|_id|site|stage|region|dc|datacenter|project|project_id)$`)

// TargetOf returns the target that a series comes from.
func TargetOf(labels model.Metric) Target {
	t := Target{
		Job: string(labels["job"]), Instance: string(labels["instance"]), Namespace: string(labels["namespace"]),
		Pod: string(labels["pod"]), Container: string(labels["container"]), Node: string(labels["node"]),
	}
	var cluster []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		switch {
		case name == "prometheus" || strings.Contains(string(name), "replica"):
			t.Replica += string(labels[name]) + "\n"
		case namesCluster.MatchString(string(name)) && name != "cluster_version":
			cluster = append(cluster, string(name)+"="+string(labels[name]))
		}
	}
	t.Cluster = strings.Join(cluster, "\n")
	return t
}

// Address is the target's host, as Prometheus reaches it. It is empty for loopback, which tells no host from another.
func (t *Target) Address() string {
	host, _, err := net.SplitHostPort(t.Instance)
	if err != nil {
		host = t.Instance
	}
	if host == "localhost" || net.ParseIP(host).IsLoopback() {
		return ""
	}
	return host
}

// NodeName is that of the target's node, if its labels give it. A static pod is named after its node.
func (t *Target) NodeName(service string) string {
	node, isStatic := strings.CutPrefix(t.Pod, service+"-")
	if !isStatic || strings.Trim(node, "0123456789") == "" {
		node = ""
	}
	return cmp.Or(t.Node, node)
}

// IsSameHost allows for a name that is given with its domain in one place, and without it in another.
func IsSameHost(a, b string) bool {
	isShortFor := func(short, long string) bool { return strings.HasPrefix(long, short+".") && net.ParseIP(long) == nil }
	return a != "" && b != "" && (a == b || isShortFor(a, b) || isShortFor(b, a))
}

// Process is a target that runs one service.
type Process struct {
	Target
	Service string
}

// IsKubernetesOwn reports a series of an API server that only kube-apiserver has, and no server that is built on its library.
func IsKubernetesOwn(labels model.Metric) bool {
	isBuiltIn := labels["resource"] != "" && kube.IsBuiltInGroup(string(labels["group"]))
	return isBuiltIn || strings.HasPrefix(string(labels[model.MetricNameLabel]), "aggregator_")
}

// IsBystander reports an application's own etcd. That runs neither in the control plane's namespaces nor beside an API server.
func IsBystander(p Process, all []Process) bool {
	isSystem := slices.Contains([]string{"", "default", "kube-system", "openshift-etcd", "openshift-kube-apiserver"}, p.Namespace) || strings.Contains(p.Namespace, "monitoring")
	isServer := func(other Process) bool { return other.Service == attr.APIServer }
	isBeside := func(other Process) bool { return isServer(other) && other.Namespace == p.Namespace }
	return !isSystem && slices.ContainsFunc(all, isServer) && !slices.ContainsFunc(all, isBeside)
}

// ClusterLabels returns the names of the labels that show some processes to be of several clusters, or nil.
func ClusterLabels(all []Process) []string {
	names := map[string]bool{}
	for n := range all {
		for _, other := range all[:n] {
			for _, name := range all[n].differences(other, all) {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func (p Process) differences(other Process, all []Process) (names []string) {
	for pair := range strings.SplitSeq(p.Cluster, "\n") {
		name, _, _ := strings.Cut(pair, "=")
		if strings.Contains("\n"+other.Cluster, "\n"+name+"=") && !slices.Contains(strings.Split(other.Cluster, "\n"), pair) {
			names = append(names, name)
		}
	}
	if p.Service != other.Service || len(names) > 0 {
		return names
	}
	// Two jobs can scrape the same servers, as the API server's and the kubelet's do on k3s.
	isShared := func(a, b Process) bool {
		return slices.ContainsFunc(all, func(twin Process) bool {
			return twin.Job == b.Job && twin.Namespace == b.Namespace && twin.Address() == a.Address()
		})
	}
	switch {
	case isShared(p, other) || isShared(other, p) || p.Job == "kubelet" || other.Job == "kubelet":
	case p.Namespace != other.Namespace:
		names = append(names, "namespace")
	case p.Job != other.Job:
		names = append(names, "job")
	}
	return names
}

// SeveralClusters words what to do about history that has such labels. It gives no values, since those may be private.
func SeveralClusters(labels []string) string {
	return fmt.Sprintf("the history is of several clusters, which differ in the label %s, so none of it was used; choose one with --prometheus-label %s=VALUE",
		strings.Join(labels, " and "), labels[0])
}

// Selector gives, for some labels, the values of which a series must have one.
type Selector map[string][]string

// ParseSelector reads some NAME=VALUE. It takes them in PromQL's quotes and braces too.
func ParseSelector(pairs []string) (Selector, error) {
	s := Selector{}
	for pair := range strings.FieldsFuncSeq(strings.Join(pairs, ","), func(c rune) bool { return c == ',' }) {
		name, value, _ := strings.Cut(strings.Trim(pair, "{} "), "=")
		if !model.LegacyValidation.IsValidLabelName(name) || value == "" || value[0] == '~' {
			return nil, errors.New("--prometheus-label takes NAME=VALUE, such as cluster=prod")
		}
		s[name] = append(s[name], strings.Trim(value, `"`))
	}
	return s, nil
}

// Matches reports whether a series is chosen.
func (s Selector) Matches(labels model.Metric) bool {
	for name, values := range s {
		if !slices.Contains(values, string(labels[model.LabelName(name)])) {
			return false
		}
	}
	return true
}

// PromQL words the selector as matchers, each with a comma after it.
func (s Selector) PromQL() (text string) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		var patterns []string
		for _, value := range s[name] {
			patterns = append(patterns, regexp.QuoteMeta(value))
		}
		text += fmt.Sprintf("%s=~%q,", name, strings.Join(slices.Compact(slices.Sorted(slices.Values(patterns))), "|"))
	}
	return text
}
