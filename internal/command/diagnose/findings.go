package diagnose

import (
	"cmp"
	"slices"
)

// detailedIncidents is how many incidents keep their evidence, beside the worst of each finding.
const detailedIncidents = 2000

var causes = map[Cause]struct{ title, next string }{
	EtcdDisk: {"Slow etcd disk", "Check etcd_disk_wal_fsync_duration_seconds (p99 should be under 10 ms) and etcd_disk_backend_commit_duration_seconds, " +
		"and what else uses the disk. fio with --fdatasync=1 measures it directly."},
	EtcdConsensus: {"Slow etcd consensus", "Compare etcd_disk_wal_fsync_duration_seconds with etcd_network_peer_round_trip_time_seconds on each member; " +
		"the one that rose is the cause. Logs that include each member's start-up also help."},
	EtcdLeaderChange: {"etcd leader change", "Find out why the old leader went silent: its log, its host's CPU and disk, and the network between members. " +
		"etcd_server_leader_changes_seen_total shows how often it happens."},
	EtcdUnavailable: {"etcd unavailable", "Read the end of the previous etcd container's log (kubectl logs --previous), and the kubelet's and the kernel's, for a kill or a failed probe."},
	EtcdMaintenance: {"etcd maintenance", "Check the database's size and the rate of writes. Defragment one member at a time, at a quiet hour; for compaction, see --compaction-batch-limit."},
	HostStarved:     {"CPU starvation", "Check container_cpu_cfs_throttled_periods_total and the CPU limit of the container or VM, then /proc/pressure on the host."},
	EtcdPath: {"Slow path between API server and etcd", "Compare the API server's etcd_request_duration_seconds with etcd's grpc_server_handling_seconds. " +
		"Check the network and any proxy between them, and the API server's CPU."},
	Storage:       {"Slow storage", "Add the log of every etcd member for this time. On a managed cluster, look at etcd_request_duration_seconds or ask the provider."},
	Webhook:       {"Slow admission webhook", "Check the webhook's pods and logs. Narrow its rules, and lower its timeoutSeconds."},
	LargeList:     {"Expensive lists", "Have the client page its lists with limit, select by label or field, or use an informer. A FlowSchema can cap it meanwhile."},
	Queueing:      {"Queueing in the API server", "Check apiserver_flowcontrol_request_wait_duration_seconds by priority level, and which client fills that level."},
	ResponseWrite: {"Slow responses to clients", "Check the client's CPU and its network path, and apiserver_response_sizes."},
	Unknown:       {"Unexplained slowness", "Add the API server's log at -v=2 or more, etcd's log, and the audit log for this time."},
}

// incidentLog collects incidents and groups them into findings.
type incidentLog struct {
	incidents []Incident
	findings  []Finding
	index     map[[3]string]int
}

func (l *incidentLog) add(incident Incident) {
	key := [3]string{incident.Cluster, string(incident.Cause), incident.Culprit}
	at, known := l.index[key]
	if !known {
		if l.index == nil {
			l.index = map[[3]string]int{}
		}
		at, l.index[key] = len(l.findings), len(l.findings)
		l.findings = append(l.findings, Finding{Cause: incident.Cause, Title: causes[incident.Cause].title, Culprit: incident.Culprit,
			Cluster: incident.Cluster, Start: incident.Start, Example: len(l.incidents)})
	}
	f := &l.findings[at]
	f.Incidents, f.Requests, f.EtcdCalls, f.Failed = f.Incidents+1, f.Requests+incident.Requests, f.EtcdCalls+incident.EtcdCalls, f.Failed+incident.Failed
	f.End, f.Worst, f.ActionNeeded = incident.End, max(f.Worst, incident.Worst), f.ActionNeeded || incident.serious
	if f.Incidents >= 3 {
		f.Every = int64(incident.Start.Sub(f.Start)) / int64(f.Incidents-1)
	}
	l.incidents = append(l.incidents, incident)
	lesser := len(l.incidents) - 1
	if example := &l.incidents[f.Example]; cmp.Or(incident.Failed-example.Failed, cmp.Compare(incident.Worst, example.Worst)) > 0 {
		f.Example, lesser = lesser, f.Example
	}
	if lesser >= detailedIncidents && lesser != f.Example {
		l.incidents[lesser].Evidence, l.incidents[lesser].Damage = nil, nil
	}
}

// finish returns the incidents in order of time, and the findings worst first.
func (l *incidentLog) finish() ([]Incident, []Finding) {
	order := make([]int, len(l.incidents))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return l.incidents[a].Start.Compare(l.incidents[b].Start) })
	incidents, place := make([]Incident, len(order)), make([]int, len(order))
	for i, from := range order {
		incidents[i], place[from] = l.incidents[from], i
	}
	findings := append([]Finding{}, l.findings...)
	for i := range findings {
		findings[i].Example = place[findings[i].Example]
	}
	rank := func(f Finding) int {
		if f.ActionNeeded {
			return 1 + min(f.Failed, 1)
		}
		return 0
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(rank(b)-rank(a), cmp.Compare(b.Worst, a.Worst)) })
	return incidents, findings
}
