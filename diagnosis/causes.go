package diagnosis

import "github.com/hindspan/hindspan/internal/catalog"

// Cause is the id of a reason for trouble. More will be added.
type Cause string

// The causes. docs/causes.md has the rule for each.
const (
	// CauseAdmission is time in the API server's own admission plug-ins and policies.
	CauseAdmission = Cause(catalog.Admission)
	// CauseAggregatedAPI is a slow or unavailable API that the API server only forwards to. The culprit is its group or its APIService.
	CauseAggregatedAPI = Cause(catalog.AggregatedAPI)
	// CauseAudit is time spent writing the audit log, or audit events that were lost.
	CauseAudit = Cause(catalog.Audit)
	// CauseAuthentication is time spent finding out who a client is, or clients that can no longer log in.
	CauseAuthentication = Cause(catalog.Authentication)
	// CauseAuthorization is time spent checking what a client may do.
	CauseAuthorization = Cause(catalog.Authorization)
	// CauseCertificate is a certificate that has expired or is not trusted. The culprit is its holder, or else its address.
	CauseCertificate = Cause(catalog.Certificate)
	// CauseClientThrottling is a program that waits for its own rate limiter. The culprit is that program.
	CauseClientThrottling = Cause(catalog.ClientThrottling)
	// CauseClockDrift is an etcd member whose clock is off. The culprit is that member.
	CauseClockDrift = Cause(catalog.ClockDrift)
	// CauseConfiguration is a process that refuses its flags, its configuration, its token or its address. The culprit is that process.
	CauseConfiguration = Cause(catalog.Configuration)
	// CauseCrash is a panic, a fatal error or an exit that no other cause explains. The culprit is the instance.
	CauseCrash = Cause(catalog.Crash)
	// CauseEtcdConsensus is slow raft, where the logs cannot tell a slow disk from a slow network between members.
	// The culprit is a leader whose heartbeats were late, or a member that was slow while others were not.
	CauseEtcdConsensus = Cause(catalog.EtcdConsensus)
	// CauseEtcdCorruption is a damaged database or write-ahead log, or members whose data differs. The culprit is the member.
	CauseEtcdCorruption = Cause(catalog.EtcdCorruption)
	// CauseEtcdDisk is a slow disk under etcd. The culprit is the members that have it.
	CauseEtcdDisk = Cause(catalog.EtcdDisk)
	// CauseEtcdLeaderChange is an election, other than at start-up. The culprit is the leader that went silent.
	CauseEtcdLeaderChange = Cause(catalog.EtcdLeaderChange)
	// CauseEtcdMaintenance is a compaction, a defragmentation or a snapshot. The culprit is the task and the member.
	CauseEtcdMaintenance = Cause(catalog.EtcdMaintenance)
	// CauseEtcdMembership is a member that is not in the cluster that it calls. The culprit is that member.
	CauseEtcdMembership = Cause(catalog.EtcdMembership)
	// CauseEtcdOverloaded is more writes than etcd can take. The culprit is the client whose rate rose.
	CauseEtcdOverloaded = Cause(catalog.EtcdOverloaded)
	// CauseEtcdPath is time that was lost between the API server and an etcd that shows no sign of it.
	// The culprit is the API server, if only one of several was slow.
	CauseEtcdPath = Cause(catalog.EtcdPath)
	// CauseEtcdPeerNetwork is a slow or broken network between etcd's members. The culprit is the member that is cut off or hard to reach, if one is.
	CauseEtcdPeerNetwork = Cause(catalog.EtcdPeerNetwork)
	// CauseEtcdQuota is a database that has reached its quota. The culprit is the member, if its own log says so.
	CauseEtcdQuota = Cause(catalog.EtcdQuota)
	// CauseEtcdUnavailable is an etcd that is down, unreachable or without a quorum. The culprit is the members that are gone.
	CauseEtcdUnavailable = Cause(catalog.EtcdUnavailable)
	// CauseHostStarved is a process that was short of CPU or memory. The culprit is the member or the host.
	CauseHostStarved = Cause(catalog.HostStarved)
	// CauseKMS is slow or failing encryption at rest. The culprit is the provider.
	CauseKMS = Cause(catalog.KMS)
	// CauseLargeList is lists that are large, or many at once. The culprit is their client.
	CauseLargeList = Cause(catalog.LargeList)
	// CauseMemoryGrowth is a process whose memory rose until it thrashed or died, by Prometheus' history. The culprit is that process.
	CauseMemoryGrowth = Cause(catalog.MemoryGrowth)
	// CauseNameLookup is names of etcd's peers or of storage that do not resolve. The culprit is the name, or the resolver.
	CauseNameLookup = Cause(catalog.NameLookup)
	// CauseNodePath is an API server that cannot reach nodes or services.
	CauseNodePath = Cause(catalog.NodePath)
	// CauseObjectTooLarge is a write or a list that was refused for its size. The culprit is the client, or else the resource.
	CauseObjectTooLarge = Cause(catalog.ObjectTooLarge)
	// CauseQueueing is requests that waited, or were refused, before being served. The culprit is the client that filled the queue.
	CauseQueueing = Cause(catalog.Queueing)
	// CauseRequestRead is request bodies that were slow to arrive. The culprit is their client.
	CauseRequestRead = Cause(catalog.RequestRead)
	// CauseResponseWrite is responses that were slow to leave. The culprit is their client.
	CauseResponseWrite = Cause(catalog.ResponseWrite)
	// CauseSQLDatastore is a slow or failing SQL database under kine. The culprit is the node that logged it.
	CauseSQLDatastore = Cause(catalog.SQLDatastore)
	// CauseStorage is a wait for storage whose reason the logs do not show.
	CauseStorage = Cause(catalog.Storage)
	// CauseUnknown is slowness or damage that the logs do not explain.
	CauseUnknown = Cause(catalog.Unknown)
	// CauseWatchCache is a watch cache that is behind, or is being filled again. The culprit is the resource.
	CauseWatchCache = Cause(catalog.WatchCache)
	// CauseWebhook is a slow or unreachable webhook. The culprit is its name, or for a conversion the custom resource.
	CauseWebhook = Cause(catalog.Webhook)
	// CauseWriteConflict is many 409s on one object. The culprit is the object, or a quota's namespace.
	CauseWriteConflict = Cause(catalog.WriteConflict)
)
