package detect

import (
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog"
)

// Advice is followed on a production cluster by somebody in a hurry. It must be safe, right for the
// version and the platform that the logs show, and must not ask for what the input already has.
//
// Safe means safe when the diagnosis is wrong. So a step that deletes or replaces data comes after a check that
// confirms the diagnosis, and after a backup. Long procedures are in docs/causes.md, and e2e follows them on a real etcd.

// howToCap is empty for the control plane's own programs. Starving those of seats would do more harm than their load does.
func howToCap(client string) string {
	if kube.IsEssentialProgram(client) {
		return ""
	}
	return " Meanwhile, a FlowSchema that sends it to a small PriorityLevelConfiguration with borrowingLimitPercent: 0 caps it."
}

// howToRead says where the log of a program's last run is.
func (e *Episode) howToRead(service string) string {
	if kube.Distribution(service) != "" {
		return "journalctl -u '" + service + "*'"
	}
	switch platform := e.Inventory.Platform; platform {
	case evidence.PlatformK3s, evidence.PlatformK0s:
		return "journalctl -u '" + string(platform) + "*'"
	case evidence.PlatformMicroK8s:
		return "journalctl -u 'snap.microk8s.*'"
	case evidence.PlatformMinikube:
		return "minikube logs"
	case evidence.PlatformSystemd:
		return "journalctl -u " + service
	case evidence.PlatformTalos:
		if service == attr.Etcd {
			return "talosctl logs etcd"
		}
		return "talosctl logs -k"
	case evidence.PlatformOpenShift:
		return "oc logs --previous"
	default:
		return "crictl logs on its node, which works while the API server is down"
	}
}

// missingEvidence lists what could say more about slow storage, and is not in the input.
func (e *Episode) missingEvidence() (missing []string) {
	if e.lacksEtcdLog() {
		missing = append(missing, "the log of every etcd member")
	}
	if !e.Logs.Has(attr.APIServer, false) {
		missing = append(missing, "the API server's log")
	}
	if !e.Logs.Has(attr.APIServer, true) {
		missing = append(missing, "the audit log")
	}
	if !e.Metrics.Has(attr.APIServer) && len(e.Series.Of(catalog.RequestTime)) == 0 {
		missing = append(missing, "Prometheus' history")
	}
	return missing
}

// defragmentSafely is the only way in which defragmenting is advised, since it stops the member while it runs.
func (e *Episode) defragmentSafely() string {
	if e.Inventory.Platform == evidence.PlatformOpenShift {
		return "Take a snapshot, then defragment one member at a time, the leader last, unless the etcd operator already has."
	}
	return "Take a snapshot, then defragment one member at a time, the leader last."
}

func (e *Episode) outageAdvice() string {
	return "Check the hosts of the members that went away. Then read the end of each one's log, with " + e.howToRead(attr.Etcd) + "."
}

func (e *Episode) quotaAdvice() string {
	if e.Inventory.Platform == evidence.PlatformManaged {
		return "Ask the provider to confirm it, and to compact and defragment etcd. Back up any objects before you delete them. " +
			"Only plain deletes work meanwhile: scaling down, or deleting a running pod, is a write."
	}
	return "Confirm it with etcdctl alarm list, and take a snapshot. Then compact, defragment one member at a time, and run etcdctl alarm disarm. " +
		"Until then only reads and plain deletes work: scaling down, or deleting a running pod, is a write. " +
		"If that frees too little, raise --quota-backend-bytes and disarm first." + catalog.SeeProcedure("Free a full database")
}

func (e *Episode) lacksEtcdLog() bool {
	return !e.Logs.HasKine && (!e.Logs.ShowsStorage || e.Inventory.LacksEtcdLog)
}
