package collect

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/bundle"
	"github.com/hindspan/hindspan/internal/base/kube"
)

const fromTheNodes = "Copy /var/log/pods from each control-plane node, which works while the API is down and has older logs too. On kind, run kind export logs; on minikube, minikube logs --length 100000."

// distributions says where the logs are in clusters that have no control-plane pods, by a mark in their version.
var distributions = []struct{ mark, advice string }{
	{"+k3s", "On each k3s server, save journalctl --no-pager -o short-iso -u k3s."},
	{"+k0s", "On each k0s controller, save journalctl --no-pager -o short-iso -u k0scontroller."},
	{"-eks-", "On EKS, export the api and audit log types from CloudWatch. They must have been switched on."},
	{"-gke.", "On GKE, export the API server's control-plane logs from Cloud Logging as JSON. They must have been switched on."},
	{"", "On a managed cluster, export the API server's log and the audit log from your provider; on AKS they are kube-apiserver and kube-audit. Elsewhere, save the journal of each control-plane node."},
}

// advise says how to get what is not in the bundle.
func (c *Collector) advise(found search, version []byte, pieces []bundle.Piece) []string {
	advice := []string{}
	add := func(applies bool, text string) {
		if applies {
			advice = append(advice, text)
		}
	}
	has := func(test func(container) bool) bool { return slices.ContainsFunc(found.containers, test) }
	hasPods := len(found.containers) > 0
	hasEtcd := has(func(c container) bool { return c.isServer() && c.name != attr.APIServer })
	wasRefused := slices.ContainsFunc(pieces, func(p bundle.Piece) bool { return strings.Contains(p.Problem, "(Forbidden)") })
	lacksLogs := slices.ContainsFunc(pieces, isVitalAndNotWhole)

	isPlaceGiven := c.Namespace+c.Selector != ""
	add(!hasPods && !found.failed && isPlaceGiven, "No pod there has a container named etcd, kine or kube-apiserver. Check --namespace and --selector.")
	add(!hasPods && !found.failed && !isPlaceGiven,
		"This cluster has no control-plane pods. "+whereLogsAre(version)+" For a hosted control plane, run collect on its host cluster with --namespace.")
	add(wasRefused, "To fetch everything, an account must be able to get and list pods, events and nodes, get pods/log and /metrics, and get and create pods/portforward.")
	add(wasRefused && c.NodeLogs, "--node-logs also needs get on nodes/proxy.")
	add(lacksLogs, fromTheNodes)
	add(hasPods && !hasEtcd && !found.failed, "etcd runs in no pod here. Save its log on each member: journalctl --no-pager -o short-iso -u etcd, or talosctl logs etcd.")
	add(has(func(c container) bool { return c.name == attr.Etcd && c.metricsPort == "" }),
		"etcd serves its metrics only over TLS here, to clients with a certificate, so they were not fetched.")
	return append(advice, c.adviseOnAuditLogs(found.containers)...)
}

// adviseOnAuditLogs matters since, from Kubernetes 1.31, nothing else shows requests by default.
func (c *Collector) adviseOnAuditLogs(containers []container) (advice []string) {
	for _, each := range containers {
		text := ""
		switch _, isServed := each.servedAuditLog(); {
		case each.name != attr.APIServer, isServed && c.NodeLogs:
		case isServed:
			text = "The API server keeps an audit log, which shows quick requests too. --node-logs would fetch it."
		case each.isOnTalos():
			text = "The API server keeps an audit log, which Talos' kubelet does not serve. Save it from each control-plane node with talosctl read " +
				each.auditLogOnNode + ", and give it to report beside the bundle."
		case each.auditLog != "":
			text = "The API server keeps an audit log at " + cmp.Or(each.auditLogOnNode, each.auditLog) +
				", where the kubelet does not serve it. Copy it, and give it to report beside the bundle."
		default:
			text = "The API server's arguments show no audit log file, and from Kubernetes 1.31 its own log shows no request by default. " + kube.HowToShowRequests + "."
		}
		if text != "" && !slices.Contains(advice, text) {
			advice = append(advice, text)
		}
	}
	return advice
}

func whereLogsAre(reply []byte) string {
	var version struct{ ServerVersion struct{ GitVersion string } }
	_ = json.Unmarshal(reply, &version) // with no version, the last row applies
	for _, d := range distributions {
		if strings.Contains(version.ServerVersion.GitVersion, d.mark) {
			return d.advice
		}
	}
	return ""
}
