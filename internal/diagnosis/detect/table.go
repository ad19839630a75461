package detect

import (
	"slices"

	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// The ids of the causes. Package diagnosis documents them.
const (
	Admission        arbiter.Cause = "admission"
	AggregatedAPI    arbiter.Cause = "aggregated-api"
	Audit            arbiter.Cause = "audit"
	Authentication   arbiter.Cause = "authentication"
	Authorization    arbiter.Cause = "authorization"
	Certificate      arbiter.Cause = "certificate"
	ClientThrottling arbiter.Cause = "client-throttling"
	ClockDrift       arbiter.Cause = "clock-drift"
	Crash            arbiter.Cause = "crash"
	EtcdConsensus    arbiter.Cause = "etcd-consensus"
	EtcdCorruption   arbiter.Cause = "etcd-corruption"
	EtcdDisk         arbiter.Cause = "etcd-disk"
	EtcdLeaderChange arbiter.Cause = "etcd-leader-change"
	EtcdMaintenance  arbiter.Cause = "etcd-maintenance"
	EtcdMembership   arbiter.Cause = "etcd-membership"
	EtcdOverloaded   arbiter.Cause = "etcd-overloaded"
	EtcdPath         arbiter.Cause = "apiserver-etcd-path"
	EtcdPeerNetwork  arbiter.Cause = "etcd-peer-network"
	EtcdQuota        arbiter.Cause = "etcd-quota"
	EtcdUnavailable  arbiter.Cause = "etcd-unavailable"
	HostStarved      arbiter.Cause = "host-starved"
	KMS              arbiter.Cause = "kms"
	LargeList        arbiter.Cause = "large-list"
	NodePath         arbiter.Cause = "apiserver-node-path"
	ObjectTooLarge   arbiter.Cause = "object-too-large"
	Queueing         arbiter.Cause = "queueing"
	RequestRead      arbiter.Cause = "request-read"
	ResponseWrite    arbiter.Cause = "response-write"
	SQLDatastore     arbiter.Cause = "sql-datastore"
	Storage          arbiter.Cause = "storage"
	Unknown          arbiter.Cause = "unknown"
	WatchCache       arbiter.Cause = "watch-cache"
	Webhook          arbiter.Cause = "webhook"
)

// row is one cause in the table.
type row struct {
	*detector
	arbiter.Rule
	// reach says how far its harm goes, and trigger what can set it off.
	reach   Reach
	trigger Trigger
}

// Reach says whom a cause can harm.
type Reach uint8

const (
	// Everyone is for a cause that can cost a program its lease, or fail its probes.
	Everyone Reach = iota
	// OneParty is for a cause that concerns only one client, object or API.
	OneParty
)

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

type symptoms = []arbiter.Cause

// causes has each cause above its symptoms.
var causes = []row{
	{detector: &certificate, Rule: arbiter.Rule{Cause: Certificate, Produces: symptoms{EtcdPeerNetwork, Authentication, Webhook, AggregatedAPI}}},
	{detector: &etcdCorruption, Rule: arbiter.Rule{Cause: EtcdCorruption, Produces: symptoms{EtcdPeerNetwork}}},
	{detector: &etcdMembership, Rule: arbiter.Rule{Cause: EtcdMembership, Produces: symptoms{EtcdPeerNetwork}}},
	{detector: &nodePath, Rule: arbiter.Rule{Cause: NodePath, Produces: symptoms{Webhook, AggregatedAPI}}},
	{detector: &hostStarved, Rule: arbiter.Rule{
		Cause: HostStarved,
		Produces: symptoms{
			EtcdDisk, SQLDatastore, Webhook, ResponseWrite, RequestRead, Authentication, Authorization, Audit,
		},
		// A kubelet that is late says nothing of the control plane's own hosts.
		WhenInferred: Unknown,
		// A throttled process waits for its quota at each hop, and a call to a webhook adds several.
		SlowsManyfold: true,
	}},
	{detector: &etcdQuota, Rule: arbiter.Rule{Cause: EtcdQuota, Produces: symptoms{Storage}}},
	{detector: &etcdMaintenance, Rule: arbiter.Rule{Cause: EtcdMaintenance, Produces: symptoms{EtcdDisk}}},
	// Without a line that names the disk or the peer, these two show no more than that etcd was slow.
	{detector: &etcdDisk, Rule: arbiter.Rule{Cause: EtcdDisk, Produces: symptoms{EtcdPeerNetwork, EtcdOverloaded}, WhenInferred: EtcdConsensus}},
	{detector: &etcdPeerNetwork, Rule: arbiter.Rule{Cause: EtcdPeerNetwork, Produces: symptoms{EtcdUnavailable}, WhenInferred: EtcdConsensus}},
	{detector: &etcdUnavailable, Rule: arbiter.Rule{Cause: EtcdUnavailable, Produces: symptoms{EtcdLeaderChange}}, trigger: NewMember | StorageStop},
	{detector: &etcdLeaderChange, Rule: arbiter.Rule{Cause: EtcdLeaderChange, Produces: symptoms{EtcdConsensus}}, trigger: NewMember},
	{detector: &etcdOverloaded, Rule: arbiter.Rule{Cause: EtcdOverloaded, Produces: symptoms{EtcdConsensus}}},
	{detector: &sqlDatastore, Rule: arbiter.Rule{Cause: SQLDatastore, Produces: symptoms{EtcdPath}}, trigger: StorageStop},
	{detector: &largeList, Rule: arbiter.Rule{Cause: LargeList, Produces: symptoms{EtcdConsensus, ResponseWrite}}, trigger: ServerRestart},
	{detector: &etcdConsensus, Rule: arbiter.Rule{Cause: EtcdConsensus, Produces: symptoms{EtcdPath}}},
	{detector: &etcdPath, Rule: arbiter.Rule{Cause: EtcdPath, Produces: symptoms{Storage}}},
	{detector: &kms, Rule: arbiter.Rule{Cause: KMS, Produces: symptoms{Storage}}},
	{detector: &objectTooLarge, Rule: arbiter.Rule{Cause: ObjectTooLarge, Produces: symptoms{WatchCache}}, reach: OneParty},
	{detector: &storage, Rule: arbiter.Rule{Cause: Storage, Produces: symptoms{Queueing, Admission, WatchCache}}, trigger: StorageStop},
	{detector: &webhook, Rule: arbiter.Rule{Cause: Webhook, Produces: symptoms{Queueing, WatchCache}}},
	{detector: &watchCache, Rule: arbiter.Rule{Cause: WatchCache}, trigger: ServerRestart},
	{detector: &authentication, Rule: arbiter.Rule{Cause: Authentication}},
	{detector: &authorization, Rule: arbiter.Rule{Cause: Authorization}},
	{detector: &admission, Rule: arbiter.Rule{Cause: Admission}},
	{detector: &audit, Rule: arbiter.Rule{Cause: Audit}},
	{detector: &aggregatedAPI, Rule: arbiter.Rule{Cause: AggregatedAPI}, reach: OneParty},
	// A request in a queue waits for several that are slow.
	{detector: &queueing, Rule: arbiter.Rule{Cause: Queueing, WaitsManyfold: true}, trigger: ServerRestart},
	{detector: &requestRead, Rule: arbiter.Rule{Cause: RequestRead}, reach: OneParty},
	{detector: &responseWrite, Rule: arbiter.Rule{Cause: ResponseWrite}, reach: OneParty},
	{detector: &clientThrottling, Rule: arbiter.Rule{Cause: ClientThrottling}},
	{detector: &clockDrift, Rule: arbiter.Rule{Cause: ClockDrift}, reach: OneParty},
	{detector: &crash, Rule: arbiter.Rule{Cause: Crash}},
	{detector: &unknown, Rule: arbiter.Rule{Cause: Unknown, FollowsAnything: true}},
}

var rules = func() *arbiter.Table {
	var all []arbiter.Rule
	for _, r := range causes {
		all = append(all, r.Rule)
	}
	return arbiter.NewTable(all)
}()

func rowOf(cause arbiter.Cause) *row {
	return &causes[slices.IndexFunc(causes, func(r row) bool { return r.Cause == cause })]
}

func detectorOf(cause arbiter.Cause) *detector { return rowOf(cause).detector }

// ReachOf says whom a cause can harm.
func ReachOf(cause arbiter.Cause) Reach { return rowOf(cause).reach }

// FollowsFrom reports whether a trigger can set a cause off.
func FollowsFrom(cause arbiter.Cause, trigger Trigger) bool { return rowOf(cause).trigger&trigger != 0 }

// OfDamage returns the cause of damage that no incident led to, such as a crash. It returns nil if that is too slight to need one.
func OfDamage(damage *fact.Fact, c *cluster.Cluster) *arbiter.Hypothesis {
	e := NewEpisode(nil, c)
	for _, row := range causes {
		if row.ofDamage == nil {
			continue
		}
		if h := row.ofDamage(e, damage); h != nil {
			h.Cause, h.ShownBy, h.Urgency = row.Cause, list{damage}, arbiter.Urgent
			e.complete(h)
			return h
		}
	}
	return nil
}

// OfDumps returns the causes that a dump of metrics proves by itself. They have no facts, and so no time.
func OfDumps(c *cluster.Cluster) (proved []*arbiter.Hypothesis) {
	e := NewEpisode(nil, c)
	for _, row := range causes {
		if row.ofDumps == nil {
			continue
		}
		if h := row.ofDumps(e); h != nil {
			h.Cause = row.Cause
			e.complete(h)
			proved = append(proved, h)
		}
	}
	return proved
}
