package inspect

import (
	"fmt"
	"slices"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
)

func (r *Inspection) logsOf(component string) []Log {
	return slices.DeleteFunc(slices.Clone(r.Logs), func(l Log) bool { return l.Component != component })
}

func (r *Inspection) has(content converter.Content) bool {
	return slices.ContainsFunc(r.Others, func(o Other) bool { return o.Content == content })
}

// missing lists what would make a verdict firmer, the most useful first.
func (r *Inspection) missing() []string {
	missing := []string{}
	unless := func(isThere bool, text string) {
		if !isThere {
			missing = append(missing, text)
		}
	}
	apiServers, etcd := r.logsOf(attr.APIServer), r.logsOf(attr.Etcd)
	members, present, voters := 0, 0, 0
	for _, i := range r.Instances {
		if i.Component == attr.Etcd && i.ControlPlane {
			members++
		}
		if i.Component == attr.Etcd && i.ControlPlane && !i.Missing {
			present++
		}
	}
	for _, l := range etcd {
		voters = max(voters, l.voters)
	}
	unless(len(r.logsOf(auditLog)) > 0, "The audit log, which has every request, quick failures too. From Kubernetes 1.31 nothing else shows requests by default.")
	unless(len(apiServers) > 0, "The API server's log, for its errors and the steps of slow requests.")
	unless(len(etcd)+len(r.logsOf(attr.Kine)) > 0, "etcd's log, or kine's, to say why storage was slow. Managed clusters offer neither.")
	unless(present == members || present == 0, fmt.Sprintf("The logs of the other etcd members: there are %d, and the input has %d.", members, present))
	unless(len(etcd) == 0 || voters > 0, "etcd's start-up lines, which give its version, its name and the number of members.")
	unless(r.has(converter.ContentMetrics), "Dumps of /metrics from etcd and the API server, which tell a disk from the network and name a webhook.")
	hasClients := len(r.logsOf("kube-scheduler"))+len(r.logsOf("kube-controller-manager")) > 0
	unless(hasClients || r.has(converter.ContentStatus), "The pods' status, and the logs of the scheduler and the controller manager, which show restarts and lost leases.")
	return missing
}
