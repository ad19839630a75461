// Package known holds the table of the log lines that hindspan understands, and
// reads lines by it. docs/development.md says how to add a row.
//
// A row gives the words with which a message begins, and what it means: a signal, something about the writer, or a
// reader for a record. The first row that fits wins. The rows are indexed by their first bytes, so the same table
// also tells at a glance that a line is routine.
package known

import (
	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/evidence"
)

// row says what one log line means. In the table, the first row that fits a line wins.
type row struct {
	from family
	// text is how the message begins, or with a final $ all of it. {name} stands
	// for a value, which is then a field of the line like those that were logged as such.
	text string
	// file, if set, is the source file that must have logged the line.
	file string

	// anywhere is set if the text may stand anywhere in a warning or an error, as when one error wraps another.
	anywhere bool

	// A line makes a signal, or an event that the join turns into a stall or puts on a request.
	signal evidence.Kind
	event  record.EventType
	// took names the fields whose sum is the length of the event.
	took []string
	// about names the field that holds the subject, and amount the one that holds a number.
	about  subject
	amount string
	// refine corrects the event by what else the line says. It reports false to drop it.
	refine func(fields, *record.Event) bool
	// read handles a line that needs code of its own. It runs after the row's event has been made, if it has one.
	read func(*logline.Line, *record.Parsed)

	// isDial is set for gRPC's lines, of which read knows only some.
	isDial bool
	// namesLeader is set if the value {leader} is the id of the new leader.
	namesLeader bool
	// identity names the fields in which the line says who wrote it.
	identity identity
	// harmless is set for a warning that every healthy cluster prints.
	harmless bool
	// apiServer is set if only kube-apiserver writes the line, and not the other servers that are built on its library.
	apiServer bool
	// program is set if the line is the start-up line of that program alone.
	program string
	// distinctive is set if the opening of the text shows by itself whose line it is, so that it is found even without its header.
	distinctive bool
}

const scheduler, controllerManager = "kube-scheduler", "kube-controller-manager"

// family is a group of programs that log alike.
type family uint8

const (
	etcd family = iota
	raft        // etcd's raft library, whose lines are matched after the member's id that opens them
	klog        // Kubernetes' programs
	kine
	host // k3s, RKE2 and k0s themselves
	families
)

type subject struct {
	kind  evidence.SubjectType
	field string
}

type identity struct {
	version, name, member, cluster string
	// alone is set if the line shows a cluster of one member.
	alone bool
}

var (
	peer       = subject{evidence.SubjectMember, "peer"}
	follower   = subject{evidence.SubjectMember, "follower-peer-id"}
	remotePeer = subject{evidence.SubjectMember, "remote-peer-id"}
)

var localMember = identity{version: "local-server-version", member: "local-member-id", cluster: "cluster-id"}

var table = []row{
	// Slow requests.
	{from: etcd, text: "trace[", read: etcdlog.ReadTrace},
	{from: etcd, text: "trace$", read: etcdlog.ReadStructuredTrace},
	{from: etcd, text: "apply request took too long$", read: etcdlog.ReadWarning},
	{from: etcd, text: "failed to apply request$", read: etcdlog.ReadWarning},
	{from: etcd, text: "request stats$", read: etcdlog.ReadStats},
	{from: etcd, text: `request "header:<`, read: etcdlog.ReadTextWarning, distinctive: true},
	{from: etcd, text: `request "`, read: etcdlog.ReadTextWarning},
	{from: etcd, text: "read-only range request", read: etcdlog.ReadTextWarning, distinctive: true},
	{from: etcd, text: "read-only txn request", read: etcdlog.ReadTextWarning, distinctive: true},
	{from: etcd, text: "apply entries took too long", read: etcdlog.ReadSlowEntries, distinctive: true},
	{from: klog, text: `HTTP" verb=`, read: kubelog.ReadRequestLine, distinctive: true},
	{from: klog, text: "WatchList initial events sent", read: kubelog.ReadWatchList},
	{from: klog, file: "httplog.go", read: kubelog.ReadRequestLine},
	{from: klog, text: `verb="{}" URI=`, read: kubelog.ReadRequestLine},
	{from: klog, text: "GET /{}: (", read: kubelog.ReadRequestLine},
	{from: klog, text: "POST /{}: (", read: kubelog.ReadRequestLine},
	{from: klog, text: "PUT /{}: (", read: kubelog.ReadRequestLine},
	{from: klog, text: "PATCH /{}: (", read: kubelog.ReadRequestLine},
	{from: klog, text: "DELETE /{}: (", read: kubelog.ReadRequestLine},
	{from: klog, text: "{method} /{}: (", file: "wrap.go", read: kubelog.ReadRequestLine},
	{from: kine, text: "Slow SQL: ", read: readSlowSQL, distinctive: true},
	{from: kine, text: "Slow SQL (started: ", read: readSlowSQL, distinctive: true},

	// Stalls.
	{from: etcd, text: "slow fdatasync$", event: record.SlowSync, took: []string{"took"}},
	{from: etcd, text: "sync duration of {took}", event: record.SlowSync, took: []string{"took"}, distinctive: true},
	{from: etcd, text: "timed out waiting for read index response (local node might have slow network)$", read: readIndexTimeout},
	{from: etcd, text: "timed out waiting for read index response (local node might have slow network) timeout: {timeout}", event: record.ReadIndexTimeout, took: []string{"timeout"}},
	{from: etcd, text: "leader failed to send out heartbeat on time", event: record.LateHeartbeat, took: []string{"expected-duration", "exceeded-duration"}},
	// etcd complains once two intervals have passed, and prints by how much.
	{from: etcd, text: "failed to send out heartbeat on time (exceeded the {interval} timeout for {late}", event: record.LateHeartbeat, took: []string{"interval", "interval", "late"}, distinctive: true},
	{from: etcd, text: "finished scheduled compaction$", event: record.Compaction, took: []string{"took"}, read: readDatabaseSize},
	{from: etcd, text: "finished scheduled compaction {}(took {took}", event: record.Compaction, took: []string{"took"}},
	{from: etcd, text: "finished defragmenting directory$", event: record.Defragmentation, took: []string{"took"}},
	{from: etcd, text: "defragmented$", event: record.Defragmentation, took: []string{"took"}},
	{from: etcd, text: "defragmenting$", event: record.DefragmentationBegan},
	{from: etcd, text: "starting to defragment", event: record.DefragmentationBegan},
	{from: etcd, text: "finished defragmenting the ", event: record.DefragmentationEnded},
	{from: etcd, text: "sent merged snapshot$", event: record.SnapshotTransfer, took: []string{"took"}},
	{from: etcd, text: "received and saved database snapshot$", event: record.SnapshotTransfer, took: []string{"download-took"}},
	{from: etcd, text: "successfully sent database snapshot to client$", event: record.SnapshotTransfer, took: []string{"took"}, read: excuseLength},
	{from: etcd, text: "triggering snapshot$", event: record.SnapshotBegan},
	{from: etcd, text: "start to snapshot", event: record.SnapshotBegan},
	{from: etcd, text: "applying snapshot", event: record.SnapshotBegan},
	{from: etcd, text: "saved snapshot", event: record.SnapshotEnded},
	{from: etcd, text: "applied snapshot$", event: record.SnapshotEnded},
	{from: etcd, text: "finished applying incoming snapshot", event: record.SnapshotEnded},
	{from: raft, text: "is starting a new election", event: record.LeaderLost},
	{from: raft, text: "lost leader", event: record.LeaderLost},
	{from: raft, text: "elected leader {leader}", event: record.LeaderElected, namesLeader: true},
	{from: raft, text: "changed leader from {} to {leader}", event: record.LeaderChanged, namesLeader: true},
	{from: klog, text: "[core]", read: kubelog.ReadDialFailure, isDial: true},
	{from: klog, text: "grpc: addrConn", read: kubelog.ReadDialFailure, isDial: true},

	// Failures, which go on their request if it has a span.
	{from: klog, text: "timeout or abort while handling", read: kubelog.ReadTimeout},
	{from: klog, text: "Timeout or abort while handling", read: kubelog.ReadTimeout},
	{from: klog, text: "Post-timeout activity", read: kubelog.ReadPostTimeout},
	{from: klog, text: "post-timeout activity", read: kubelog.ReadPostTimeout},
	{from: klog, text: "Failed calling webhook, failing {mode} {webhook}: ", event: record.WebhookFailed, about: subject{evidence.SubjectWebhook, "webhook"}, apiServer: true},

	// What etcd says of its space, its disk and its leader.
	{from: etcd, text: "message exceeded backend quota", signal: evidence.NoSpace},
	{from: etcd, text: "alarm raised$", read: readAlarm},
	{from: etcd, text: "serving /health false due to an alarm", read: readAlarm},
	{from: etcd, text: "/health error due to", read: readAlarm},
	{from: etcd, text: "alarm NOSPACE raised", signal: evidence.NoSpace, distinctive: true},
	{from: etcd, text: "enabled backend quota", signal: evidence.DatabaseQuota, amount: "quota-size-bytes"},
	{from: etcd, text: "alarm disarmed", signal: evidence.SpaceFreed, refine: byAlarm},
	{from: etcd, text: "db file is flocked by another process", signal: evidence.DatabaseLocked},
	{from: etcd, text: "another etcd process is using", signal: evidence.DatabaseLocked},
	{from: etcd, text: "Failed compaction", signal: evidence.MaintenanceFailed},
	{from: etcd, text: "failed to defragment", signal: evidence.MaintenanceFailed},
	{from: etcd, text: "publish error: ", signal: evidence.NoLeader},
	{from: etcd, text: "waiting for ReadIndex response took too long, retrying$", signal: evidence.ReadDelayed, took: []string{"retry-timeout"}},
	{from: etcd, text: "waiting for ReadIndex response took too long, retrying ({}retry-timeout: {took}", signal: evidence.ReadDelayed, took: []string{"took"}},
	{from: etcd, text: "serving /health false; no leader", signal: evidence.NoLeader},
	{from: etcd, text: "failed to publish local member to cluster through raft", signal: evidence.NoLeader},
	{from: raft, text: "stepped down to follower since quorum is not active", signal: evidence.NoLeader},
	{from: raft, text: "no leader at term", signal: evidence.NoLeader},
	{from: raft, text: "[logterm: {}] ignored Msg{}Vote from {peer} ", signal: evidence.VoteIgnored, about: peer},
	{from: etcd, text: "leadership transfer ", signal: evidence.LeadershipTransferred},
	{from: raft, text: "[term {}] received MsgTimeoutNow", signal: evidence.LeadershipTransferred},
	{from: raft, text: "starts leadership transfer", signal: evidence.LeadershipTransferred},
	{from: etcd, text: "received signal; shutting down", signal: evidence.Stopping},
	{from: etcd, text: "received {} signal, shutting down", signal: evidence.Stopping},

	// What it says of its peers, and of its clients. Warnings whose words name the fault need no row.
	{from: etcd, text: "request cluster ID mismatch$", signal: evidence.Failed, refine: nameBothClusters},
	{from: etcd, text: "same compact revision then hashes must match", signal: evidence.HashDiffers, about: follower, amount: "follower-hash"},
	{from: etcd, text: "failed compaction hash check", signal: evidence.HashDiffers, about: follower, amount: "follower-hash"},
	{from: etcd, text: "found different hash values from remote peer", signal: evidence.HashDiffers, about: remotePeer, amount: "remote-peer-hash"},
	{from: etcd, text: "Detected compaction hash mismatch$", signal: evidence.Failed, refine: nameOutvoted},
	{from: etcd, text: `rejected connection from "{address}" (error`, signal: evidence.Failed, about: subject{evidence.SubjectAddress, "address"}, refine: onlyIfFaultIsNamed},
	{from: etcd, text: "rejected connection", signal: evidence.Failed, about: subject{evidence.SubjectAddress, "remote-addr"}, refine: onlyIfFaultIsNamed},
	{from: etcd, text: "removed member$", signal: evidence.MemberRemoved, about: subject{evidence.SubjectMember, "removed-remote-peer-id"}},
	{from: etcd, text: "removed member {peer} from cluster", signal: evidence.MemberRemoved, about: peer},
	{from: etcd, text: "prober detected unhealthy status", signal: evidence.PeerSlow, about: remotePeer, refine: lostIfRefused},
	{from: etcd, text: "health check for peer {peer} could not connect", signal: evidence.PeerSlow, about: peer, refine: lostIfRefused},
	{from: etcd, text: "failed to reach the peer URL", signal: evidence.PeerSlow, about: subject{evidence.SubjectMember, "remote-member-id"}, refine: lostIfRefused},
	{from: etcd, text: "failed to send database snapshot$", signal: evidence.PeerSlow, about: remotePeer, refine: lostIfRefused},
	{from: etcd, text: "dropped {}since sending buffer is full", signal: evidence.PeerSlow, about: remotePeer},
	{from: etcd, text: "dropped internal raft message to {peer} since", signal: evidence.PeerSlow, about: peer},
	{from: etcd, text: "dropped {}since receiving buffer is full", signal: evidence.Backlogged},
	{from: etcd, text: "lost TCP streaming connection with remote peer", signal: evidence.PeerLost, about: remotePeer},
	{from: etcd, text: "lost the TCP streaming connection with peer {peer} ", signal: evidence.PeerLost, about: peer},
	{from: etcd, text: "peer became inactive", signal: evidence.PeerLost, about: subject{evidence.SubjectMember, "peer-id"}},
	{from: etcd, text: "peer {peer} became inactive", signal: evidence.PeerLost, about: peer},
	{from: etcd, text: "prober found high clock drift", signal: evidence.ClockDrift, about: remotePeer, refine: readDrift},
	{from: etcd, text: "the clock difference against peer {peer} is too high [{clock-drift} ", signal: evidence.ClockDrift, about: peer, refine: readDrift},

	// What kine and the API server depend on. Errors that quote one of storage's need no row.
	{from: kine, text: "Compact failed: ", signal: evidence.StorageFailed, refine: keepOnlyPhrases, distinctive: true},
	{from: kine, text: "Post-compact operations failed: ", signal: evidence.StorageFailed, refine: keepOnlyPhrases, distinctive: true},
	{from: kine, text: "Failed to list latest changes: ", signal: evidence.StorageFailed, refine: keepOnlyPhrases, distinctive: true},
	{from: kine, text: "Failed to ping database connection: ", signal: evidence.StorageFailed, refine: keepOnlyPhrases, distinctive: true},
	{from: kine, text: "error while range on ", signal: evidence.StorageFailed, refine: keepOnlyPhrases, distinctive: true},
	{from: kine, text: "error in txn", signal: evidence.StorageFailed, refine: keepOnlyPhrases, distinctive: true},
	{from: klog, text: "Failed to make webhook authenticator request", signal: evidence.AuthenticationFailed, refine: unlessDelegated},
	{from: klog, text: "Unable to authenticate the request", signal: evidence.AuthenticationFailed, refine: judgeRefusedLogin},
	{from: klog, text: "Failed to make webhook authorizer request", signal: evidence.AuthorizationFailed, refine: unlessDelegated},
	{from: klog, text: `oidc authenticator: initializing plugin: Get "https://{provider}/`, signal: evidence.AuthenticationFailed, about: subject{evidence.SubjectAddress, "provider"}, apiServer: true},
	{from: host, text: "Failed to check local etcd status", signal: evidence.StorageFailed, refine: onlyIfStorageIsSilent, distinctive: true},
	{from: host, text: "Failed to test data store connection", signal: evidence.StorageFailed, refine: onlyIfStorageIsSilent, distinctive: true},
	{from: host, text: "Failed to test etcd connection", signal: evidence.StorageFailed, refine: onlyIfStorageIsSilent, distinctive: true},
	{from: klog, text: "Cache consistency check failed", signal: evidence.CacheFailed, about: subject{evidence.SubjectResource, "resource"}},
	{from: klog, text: "conversion webhook for {kind} failed", anywhere: true, signal: evidence.WebhookFailed, refine: nameConversion},
	{from: klog, text: "cacher ({resource}): unexpected ListAndWatch error", anywhere: true, signal: evidence.CacheFailed, about: subject{evidence.SubjectResource, "resource"}, refine: unlessFaultIsNamed},
	{from: klog, text: " failed with: ", anywhere: true, signal: evidence.AggregatedAPIFailed, refine: nameAPIService},
	{from: klog, text: "for KMS Provider {provider}, error", anywhere: true, signal: evidence.KMSFailed, about: subject{evidence.SubjectProvider, "provider"}},
	{from: klog, text: "{} check failed: {}for KMS Provider {provider}, error", file: "healthz.go", signal: evidence.KMSFailed, about: subject{evidence.SubjectProvider, "provider"}},
	{from: klog, text: "crypt DEK, error", anywhere: true, signal: evidence.KMSFailed},
	{from: klog, text: "failed to create connection to unix socket", signal: evidence.KMSFailed},

	{from: klog, text: "{} check failed: ", file: "healthz.go", signal: evidence.UnreadAlarm, refine: describeFailedCheck},
	{from: klog, text: "[graceful-termination] shutdown event", signal: evidence.Stopping},
	{from: klog, text: "Shutting down kubernetes service endpoint reconciler", signal: evidence.Stopping},

	// Clients.
	{from: klog, text: `command failed" err="finished without leader elect`, signal: evidence.Stopping},
	{from: klog, text: "command failed", signal: evidence.Fatal},
	{from: klog, text: "successfully acquired lease", signal: evidence.LeaseAcquired},
	{from: klog, text: "Successfully acquired lease", signal: evidence.LeaseAcquired},
	{from: klog, text: "Missing timestamp for Node", signal: evidence.NodeFirstSeen},
	{from: klog, text: "Requested to terminate", signal: evidence.Stopping},
	{from: klog, text: "Failed to ensure lease exists", signal: evidence.APIUnreachable, refine: onlyIfNoAnswer},
	{from: klog, text: "Failed to update lease", signal: evidence.APIUnreachable, refine: onlyIfNoAnswer},
	{from: klog, text: "Failed to update lock", signal: evidence.APIUnreachable, refine: onlyIfNoAnswer},
	{from: klog, text: "Error updating node status", signal: evidence.APIUnreachable, refine: onlyIfNoAnswer},
	{from: klog, text: "Error retrieving lease lock", signal: evidence.APIUnreachable, refine: onlyIfNoAnswer},
	{from: klog, text: "error retrieving resource lock", signal: evidence.APIUnreachable, refine: onlyIfNoAnswer},
	{from: klog, text: "Waited for {took} due to client-side throttling", signal: evidence.Throttled, took: []string{"took"}, refine: onlyIfLong},
	{from: klog, text: "Throttling request took {took}", signal: evidence.Throttled, took: []string{"took"}, refine: onlyIfLong},
	{from: klog, text: "Waited before sending request", signal: evidence.Throttled, took: []string{"delay"}, refine: onlyIfLong},
	{from: klog, text: "Housekeeping took longer than", signal: evidence.HostBusy},
	{from: klog, text: "pleg was last seen active", anywhere: true, signal: evidence.HostBusy},

	// Damage, and workloads that do not run.
	{from: klog, text: "Error syncing pod", signal: evidence.WorkloadFailed, about: subject{evidence.SubjectPod, "pod"}, refine: byPodAndReason},
	{from: klog, text: "Operation for ", file: "nestedpendingoperations.go", signal: evidence.WorkloadFailed, refine: byPodAndReason},
	{from: klog, text: "Probe failed", signal: evidence.ProbeFailed, about: subject{evidence.SubjectPod, "pod"}, refine: onlyControlPlanePod},
	{from: klog, text: "Message for Container of pod", signal: evidence.ProbeFailed, about: subject{evidence.SubjectPod, "pod"}, refine: onlyKillForProbe},
	{from: klog, text: "Node is unresponsive", signal: evidence.NodeNotReady, about: subject{evidence.SubjectNode, "node"}},
	{from: klog, text: "Node is NotReady", signal: evidence.NodeNotReady, about: subject{evidence.SubjectNode, "node"}},
	{from: klog, text: "Node {node} is unresponsive", signal: evidence.NodeNotReady, about: subject{evidence.SubjectNode, "node"}},
	{from: klog, text: "Node {node} is NotReady", signal: evidence.NodeNotReady, about: subject{evidence.SubjectNode, "node"}},
	{from: klog, text: "Controller detected that all Nodes are not-Ready", signal: evidence.NodeNotReady},
	{from: klog, text: "leaderelection lost", signal: evidence.LeaseLost},
	{from: klog, text: "Leaderelection lost", signal: evidence.LeaseLost},
	{from: klog, text: "failed to renew lease ", signal: evidence.LeaseLost, refine: unlessCancelled},
	{from: klog, text: "Failed to renew lease", file: "leaderelection.go", signal: evidence.LeaseLost, refine: unlessCancelled},

	// Warnings that only repeat what another line says.
	{from: klog, text: "FinishRequest: post-timeout activity", harmless: true},
	{from: etcd, text: "failed to get version", harmless: true},
	{from: etcd, text: "server is likely overloaded"},
	{from: etcd, text: "ignored out-of-date read index response"},
	{from: etcd, text: "closed TCP streaming connection"},
	{from: etcd, text: "avoid queries with large range/delete range"},

	// Warnings that mean nothing.
	{from: klog, text: "Skipping API ", file: "genericapiserver.go", harmless: true},
	{from: klog, text: "Resetting endpoints for master service", harmless: true},
	{from: klog, text: "Found stale data, removed previous endpoints", harmless: true},
	{from: klog, text: "Use tokens from the TokenRequest API", harmless: true},
	{from: etcd, text: "Running http and grpc server on single port"},
	{from: etcd, text: "simple token is not cryptographically signed"},

	// Timings in a form that is not read.
	{from: klog, file: "trace.go", signal: evidence.UnreadAlarm, refine: describeUnread},

	// Who is writing.
	{from: etcd, text: "starting an etcd server$", signal: evidence.Started, identity: identity{version: "etcd-version", name: "name"}},
	{from: etcd, text: "etcd Version: {version}", signal: evidence.Started, identity: identity{version: "version"}},
	{from: etcd, text: "name = {name}", identity: identity{name: "name"}},
	{from: etcd, text: "starting member {member} in cluster {cluster}", identity: identity{member: "member", cluster: "cluster"}},
	{from: etcd, text: "restarting member {member} in cluster {cluster}", identity: identity{member: "member", cluster: "cluster"}},
	{from: etcd, text: "starting local member$", identity: localMember},
	{from: etcd, text: "restarting local member$", identity: localMember},
	{from: etcd, text: "starting etcd server$", identity: localMember},
	{from: etcd, text: "added member$", identity: localMember},
	{from: etcd, text: "published local member to cluster through raft$", read: readPublished, identity: localMember},
	{from: etcd, text: "published {}Name:{name} ", identity: identity{name: "name"}},
	{from: etcd, text: "now serving peer/client/metrics$", identity: localMember},
	{from: etcd, text: "ready to serve client requests", signal: evidence.Serving},
	{from: etcd, text: "established TCP streaming connection with remote peer$", identity: localMember},
	{from: etcd, text: "started as single-node", identity: identity{member: "local-member-id", alone: true}},
	{from: raft, text: "as single-node", identity: identity{alone: true}},
	{from: raft, text: "switched to configuration voters=(", read: readVoters},
	{from: raft, text: "became leader", signal: evidence.BecameLeader},
	{from: raft, text: "became follower", signal: evidence.BecameFollower},
	{from: raft, text: "became "},
	{from: klog, text: "Version: v{version}", file: "server.go", signal: evidence.Started, identity: identity{version: "version"}},
	{from: klog, text: "Version: v{version}", file: "controllermanager.go", signal: evidence.Started, identity: identity{version: "version"}},
	{from: klog, text: `Starting" version="v{version}"`, file: "controllermanager.go", signal: evidence.Started, identity: identity{version: "version"}, program: controllerManager},
	{from: klog, text: `Starting Kubernetes Scheduler" version="v{version}"`, signal: evidence.Started, identity: identity{version: "version"}, program: scheduler},
	{from: host, text: "Starting k3s v{version} ", signal: evidence.Started, identity: identity{version: "version"}},
	{from: host, text: "Starting rke2 v{version} ", signal: evidence.Started, identity: identity{version: "version"}},
	{from: host, text: "k3s is up and running", signal: evidence.Serving},
	{from: host, text: "rke2 is up and running", signal: evidence.Serving},
	{from: host, text: "Kube API server is now running", signal: evidence.Serving},
	{from: klog, text: "Generated self-signed cert in-memory", signal: evidence.Started},
	{from: klog, text: "Kubelet version", signal: evidence.Started},
	{from: klog, text: "Started kubelet", signal: evidence.Serving},
	{from: klog, text: "Serving securely on ", signal: evidence.Serving},
	{from: klog, text: "attempting to acquire leader lease", signal: evidence.Serving},
	{from: klog, text: "Attempting to acquire leader lease", signal: evidence.Serving},
	{from: klog, text: "all system priority classes are created", signal: evidence.Serving, apiServer: true},
	{from: klog, text: "external host was not specified", apiServer: true},
	{from: klog, text: "quota admission added", apiServer: true},
	{from: klog, file: "available_controller.go", apiServer: true},
	{from: klog, file: "remote_available_controller.go", apiServer: true},
	{from: klog, file: "crdregistration_controller.go", apiServer: true},
	{from: klog, file: "storage_rbac.go", apiServer: true},
	{from: klog, text: "allocated clusterIPs", file: "alloc.go", apiServer: true},
	{from: klog, file: "cidrallocator.go", apiServer: true},
}
