// Package catalog says once what each cause and each kind of signal is. Package failure does the same for phrases.
//
// It holds only data. Code that decides looks a row up, so nothing else lists causes or kinds of signal.
// docs/development.md says how to add to it.
package catalog

import "github.com/hindspan/hindspan/semconv"

// Cause is the id of a reason for trouble.
type Cause string

// The ids. Package diagnosis documents them.
const (
	Admission        Cause = "admission"
	AggregatedAPI    Cause = "aggregated-api"
	Audit            Cause = "audit"
	Authentication   Cause = "authentication"
	Authorization    Cause = "authorization"
	Certificate      Cause = "certificate"
	ClientThrottling Cause = "client-throttling"
	ClockDrift       Cause = "clock-drift"
	Configuration    Cause = "configuration"
	NameLookup       Cause = "name-lookup"
	WriteConflict    Cause = "write-conflict"
	Crash            Cause = "crash"
	EtcdConsensus    Cause = "etcd-consensus"
	EtcdCorruption   Cause = "etcd-corruption"
	EtcdDisk         Cause = "etcd-disk"
	EtcdLeaderChange Cause = "etcd-leader-change"
	EtcdMaintenance  Cause = "etcd-maintenance"
	EtcdMembership   Cause = "etcd-membership"
	EtcdOverloaded   Cause = "etcd-overloaded"
	EtcdPath         Cause = "apiserver-etcd-path"
	EtcdPeerNetwork  Cause = "etcd-peer-network"
	EtcdQuota        Cause = "etcd-quota"
	EtcdUnavailable  Cause = "etcd-unavailable"
	HostStarved      Cause = "host-starved"
	KMS              Cause = "kms"
	LargeList        Cause = "large-list"
	MemoryGrowth     Cause = "memory-growth"
	NodePath         Cause = "apiserver-node-path"
	ObjectTooLarge   Cause = "object-too-large"
	Queueing         Cause = "queueing"
	RequestRead      Cause = "request-read"
	ResponseWrite    Cause = "response-write"
	SQLDatastore     Cause = "sql-datastore"
	Storage          Cause = "storage"
	Unknown          Cause = "unknown"
	WatchCache       Cause = "watch-cache"
	Webhook          Cause = "webhook"
)

// CauseRow describes one cause.
type CauseRow struct {
	ID Cause
	// Title and Advice serve the hypotheses that have none of their own. Advice must be safe even if the diagnosis is wrong.
	Title, Advice string
	// IsInside is set if the remedy lies inside the control plane, where the user of a managed cluster cannot go.
	IsInside bool
	// HarmsOneParty is set if it concerns one client, object or API, and so cannot cost a program its lease.
	HarmsOneParty bool
	// IsClientsOwn is set if it is a client's own requests. When those stop coming, that is the fix.
	IsClientsOwn bool
	// IsVague is set if it names only an area. ComesAndGoes is set if it is a condition that shows at some times, and leaves vaguer signs at others.
	IsVague, ComesAndGoes bool
	// Outlasts is set if time and restarts do not cure it, so that it is never old news.
	Outlasts bool
	// Waits holds the activities whose time it explains. With none, it can explain any.
	Waits    []string
	SetOffBy Trigger
	// Produces lists its symptoms. Their own symptoms need not be repeated.
	Produces []Cause
	// FollowsAnything is set for the cause that stands for no explanation. Any other can produce it.
	FollowsAnything bool
	// WhenInferred, if set, is the cause whose symptoms and causes it has when it is only inferred.
	WhenInferred Cause
	// SlowsEachStep is set if its victims lose time again at each step, and so can be several times slower than it.
	SlowsEachStep bool
	// WaitsForSeveral is set if, as a symptom, it waits for several of the cause's victims in turn.
	WaitsForSeveral bool
}

// Trigger says what, just before an incident, can have set it off.
type Trigger uint8

// The triggers.
const (
	// NewMember is a voter that was added to etcd, which changes the quorum.
	NewMember Trigger = 1 << iota
	// StorageStop is a stop or a kill of the datastore's process.
	StorageStop
	// ServerRestart is a restart of an API server, after which all its clients list again.
	ServerRestart
)

// Row returns the row of a cause, or an empty one.
func (c Cause) Row() *CauseRow {
	for n := range Causes {
		if Causes[n].ID == c {
			return &Causes[n]
		}
	}
	return &CauseRow{}
}

// Words that the detectors build advice from.
const (
	InSmallSteps = " Do that in small steps, since the limit protects the API server."
	// MemoryAdvice is for an incident that a kill by the kernel began.
	MemoryAdvice = "Raise the container's memory limit if its node has room, or else the node's memory, and look for large lists just before the kill."
	// rejoinSafely is the only way in which replacing a member is advised. kubeadm's first node lists only itself in its flags.
	rejoinSafely = "Remove the member first, and add it again. Start it on an empty folder with the --initial-cluster that member add prints " +
		"and --initial-cluster-state=existing, since with its old flags it can found a new, empty cluster."
)

// SeeProcedure points to steps that are too long for a report.
func SeeProcedure(heading string) string {
	return ` The steps are under "` + heading + `" in docs/causes.md.`
}

var forStorage = []string{semconv.ActivityStorage, semconv.ActivityCache, semconv.ActivityRaft, semconv.ActivityDatabase}

type causes = []Cause

// Causes has each cause above its symptoms.
var Causes = []CauseRow{
	{ID: Configuration, Title: "Refused configuration", IsInside: true, Produces: causes{EtcdPeerNetwork},
		Advice: "Compare the flag, file, token or address that the line names with what the process last ran with. Copy its data folder before you change any of them."},
	{ID: NameLookup, Title: "Names do not resolve", IsInside: true, Waits: forStorage, Produces: causes{EtcdPeerNetwork},
		Advice: "Look the name up from that host or pod, with dig or getent hosts, and check the resolver that it uses."},
	{ID: Certificate, Title: "Bad certificate", Produces: causes{EtcdPeerNetwork, Authentication, Webhook, AggregatedAPI},
		Advice: "Check the certificate's dates and its issuer with openssl x509 -noout -dates -issuer. " +
			"If they are wrong, back up the files, renew it from the same CA, and restart what holds it, one instance at a time."},
	{ID: EtcdCorruption, Title: "Damaged etcd data", Outlasts: true, IsInside: true, Waits: forStorage, Produces: causes{EtcdPeerNetwork},
		Advice: "Confirm which member is damaged with etcdctl endpoint hashkv --cluster, and take a snapshot from one of the majority. " +
			"Go on only if the others have a quorum. " + rejoinSafely + " Then run etcdctl alarm disarm. " +
			"With no quorum, back up every data folder, and restore a snapshot with --bump-revision and --mark-compacted." + SeeProcedure("Procedures")},
	{ID: EtcdMembership, Title: "etcd membership", IsInside: true, Waits: forStorage, Produces: causes{EtcdPeerNetwork},
		Advice: "Confirm it with etcdctl member list on a healthy member, and take a snapshot there. Go on only if the others have a quorum. " +
			rejoinSafely + SeeProcedure("Replace a member")},
	{ID: NodePath, Title: "API server cannot reach the nodes", Produces: causes{Webhook, AggregatedAPI},
		Advice: "Check the konnectivity agents' pods, and their connection to the konnectivity server. Logs, exec, webhooks and aggregated APIs all need them."},
	{ID: MemoryGrowth, Title: "Memory growth", Outlasts: true, IsInside: true, Produces: causes{HostStarved},
		Advice: "Find what grew: the number and size of objects, watches, or large lists. hindspan top on the audit log shows who sent them. " +
			"More memory for the process buys time, if its node has room."},
	{ID: HostStarved, Title: "CPU starvation", ComesAndGoes: true, IsInside: true,
		Produces: causes{EtcdDisk, SQLDatastore, Webhook, ResponseWrite, RequestRead, Authentication, Authorization, Audit},
		// A kubelet that is late says nothing of the control plane's own hosts.
		WhenInferred: Unknown,
		// A throttled process waits for its quota at each hop, and a call to a webhook adds several.
		SlowsEachStep: true,
		Advice:        "Check the CPU limit of the container or VM, and then /proc/pressure on the host. container_cpu_cfs_throttled_periods_total shows throttling."},
	{ID: EtcdQuota, Title: "etcd's database is full", Outlasts: true, Waits: forStorage, Produces: causes{Storage}},
	{ID: EtcdMaintenance, Title: "etcd maintenance", IsInside: true, Waits: forStorage, Produces: causes{EtcdDisk}},
	// Without a line that names the disk or the peer, these two show no more than that etcd was slow.
	{ID: EtcdDisk, Title: "Slow etcd disk", ComesAndGoes: true, IsInside: true, Waits: forStorage, Produces: causes{EtcdPeerNetwork, EtcdOverloaded}, WhenInferred: EtcdConsensus,
		Advice: "Check etcd_disk_wal_fsync_duration_seconds, whose p99 should be under 10 ms. " +
			"iostat -x on the host shows how busy the disk is, and iotop what else uses it."},
	{ID: EtcdPeerNetwork, Title: "Slow network between etcd members", ComesAndGoes: true, IsInside: true, Waits: forStorage, Produces: causes{EtcdUnavailable}, WhenInferred: EtcdConsensus,
		Advice: "Check the paths between the members, on port 2380, for loss and delay. etcd_network_peer_round_trip_time_seconds shows them from both ends. " +
			"A peer that is short of CPU, or whose host is off, looks the same from outside."},
	{ID: EtcdUnavailable, Title: "etcd unavailable", IsInside: true, Waits: forStorage, SetOffBy: NewMember | StorageStop, Produces: causes{EtcdLeaderChange}},
	{ID: EtcdLeaderChange, Title: "etcd leader change", IsInside: true, Waits: forStorage, SetOffBy: NewMember, Produces: causes{EtcdConsensus},
		Advice: "Find out why the old leader went silent: its log, its host's CPU and disk, and the network between members. " +
			"etcd_server_leader_changes_seen_total shows how often it happens."},
	{ID: WriteConflict, Title: "Write conflicts", IsClientsOwn: true, HarmsOneParty: true, Produces: causes{Admission},
		Advice: "Find out which fields each client sets, with kubectl get --show-managed-fields. Give each field one owner, and have clients back off after a 409."},
	{ID: EtcdOverloaded, Title: "etcd overloaded", IsClientsOwn: true, Waits: forStorage, Produces: causes{EtcdConsensus},
		Advice: "hindspan top on the audit log shows who writes most. " +
			"etcd_disk_backend_commit_duration_seconds shows whether the disk is why etcd cannot keep up."},
	{ID: SQLDatastore, Title: "Slow or failing SQL datastore", ComesAndGoes: true, IsInside: true, Waits: forStorage, SetOffBy: StorageStop, Produces: causes{EtcdPath},
		Advice: "For SQLite or dqlite, check the node's disk and the size of the database file. For an SQL server, check its load and the path to it. " +
			"If compaction fails, the kine table grows and every statement slows."},
	{ID: LargeList, Title: "Expensive lists", IsClientsOwn: true, SetOffBy: ServerRestart, Produces: causes{EtcdConsensus, ResponseWrite},
		Advice: "Have the client page its lists with limit, select by label or field, or use an informer."},
	{ID: EtcdConsensus, Title: "Slow etcd consensus", IsVague: true, ComesAndGoes: true, IsInside: true, Waits: forStorage, Produces: causes{EtcdPath},
		Advice: "On each member, compare etcd_disk_wal_fsync_duration_seconds with etcd_network_peer_round_trip_time_seconds: " +
			"the one that rose at this time is the cause."},
	{ID: EtcdPath, Title: "Slow path between API server and etcd", IsInside: true, Waits: forStorage, Produces: causes{Storage},
		Advice: "Check the network and any proxy between the API server and etcd, and the API server's CPU. " +
			"etcd_request_duration_seconds shows the wait as the API server sees it."},
	{ID: KMS, Title: "Slow or failing KMS", IsInside: true, Waits: []string{semconv.ActivityKMS}, Produces: causes{Storage},
		Advice: "Check the KMS plug-in's log and the key service behind it. " +
			"With KMS v2, apiserver_envelope_encryption_kms_operations_latency_seconds shows its calls."},
	{ID: ObjectTooLarge, Title: "Object too large", HarmsOneParty: true, IsClientsOwn: true, Produces: causes{WatchCache},
		Advice: "Make the object smaller, or split it. For a list, page it with limit. " +
			"Raising etcd's --max-request-bytes slows every other write, and does not lift the API server's own limit."},
	{ID: Storage, Title: "Slow or failing storage", IsVague: true, IsInside: true, Waits: forStorage, SetOffBy: StorageStop, Produces: causes{Queueing, Admission, WatchCache}},
	{ID: Webhook, Title: "Slow or failing webhook", Waits: []string{semconv.ActivityWebhook}, Produces: causes{Queueing, WatchCache},
		Advice: "Check the webhook's pods and their logs. Ask its owner before you narrow its rules, since it may enforce a policy. " +
			"Do not lower timeoutSeconds: with failurePolicy Fail, slow writes would then be refused."},
	{ID: WatchCache, Title: "Watch cache behind", SetOffBy: ServerRestart,
		Advice: "Look in the API server's log for why the cache of this resource was rebuilt. " +
			"If only one client's requests wait, it may be asking for a resourceVersion from another cluster or from before a restore."},
	{ID: Authentication, Title: "Slow authentication", Waits: []string{semconv.ActivityAuthentication},
		Advice: "Check the token webhook or the OIDC provider, and the path to it. " +
			"A longer --authentication-token-webhook-cache-ttl asks it less often, but a revoked token then works for longer."},
	{ID: Authorization, Title: "Slow authorization", Waits: []string{semconv.ActivityAuthorization},
		Advice: "Check the authorization webhook and the path to it. apiserver_authorization_webhook_duration_seconds names it."},
	{ID: Admission, Title: "Slow built-in admission", Waits: []string{semconv.ActivityAdmission},
		Advice: "apiserver_admission_controller_admission_duration_seconds names the plug-in. " +
			"Those for quotas and for cloud volumes wait for other services, and admission policies can be costly."},
	{ID: Audit, Title: "Slow audit log", IsInside: true, Waits: []string{semconv.ActivityAudit},
		Advice: "Check the disk under --audit-log-path, or the audit webhook. " +
			"The file is written before each response, so a narrower audit policy also helps."},
	{ID: AggregatedAPI, Title: "Slow or unavailable aggregated API", HarmsOneParty: true, Waits: []string{semconv.ActivityAggregatedAPI},
		Advice: "kubectl get apiservices shows its service. Check that service's pods, and the path to them. " +
			"Only if its software has been uninstalled, back up the APIService's YAML and delete it."},
	// A request in a queue waits for several that are slow.
	{ID: Queueing, Title: "Queueing in the API server", IsClientsOwn: true, Waits: []string{semconv.ActivityQueue}, SetOffBy: ServerRestart, WaitsForSeveral: true,
		Advice: "Check apiserver_flowcontrol_request_wait_duration_seconds by priority level. hindspan top shows who sends the most."},
	{ID: RequestRead, Title: "Slow uploads from clients", HarmsOneParty: true, IsClientsOwn: true, Waits: []string{semconv.ActivityRequestRead},
		Advice: "Check the client's network path and any proxy before the API server, and the size of what it sends."},
	{ID: ResponseWrite, Title: "Slow responses to clients", HarmsOneParty: true, IsClientsOwn: true, Waits: []string{semconv.ActivityResponse},
		Advice: "Check the client's CPU and its network path, and apiserver_response_sizes."},
	{ID: ClientThrottling, Title: "A client's own rate limit",
		Advice: "Have the program ask for less, or raise its limit: QPS and Burst in client-go, often --kube-api-qps and --kube-api-burst." + InSmallSteps},
	{ID: ClockDrift, Title: "Clock drift", IsInside: true, HarmsOneParty: true,
		Advice: "Check time synchronisation on each control-plane node, with chronyc tracking or timedatectl."},
	{ID: Crash, Title: "Crash", IsInside: true},
	{ID: Unknown, Title: "Unexplained trouble", IsVague: true, FollowsAnything: true},
}
