// Package known holds the table of the log lines that hindspan understands, and
// reads lines by it. docs/development.md says how to add a row.
package known

import (
	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/sqllog"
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

	// A line makes a signal, or an event that the join turns into a stall or puts on a request.
	signal evidence.Kind
	event  record.EventType
	// took names the fields whose sum is the length of the event.
	took []string
	// about names the field that holds the subject.
	about subject
	// read handles a line that needs code of its own.
	read func(*logline.Line, *record.Parsed)

	// identity names the fields in which the line says who wrote it.
	identity identity
	// apiServer is set if only an API server writes the line.
	apiServer bool
	// distinctive is set if the opening of the text shows by itself whose line it is, so that it is found even without its header.
	distinctive bool
}

// family is a group of programs that log alike.
type family uint8

const (
	etcd family = iota
	raft        // etcd's raft library, whose lines are matched after the member's id that opens them
	klog        // Kubernetes' programs
	kine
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
	{from: klog, file: "httplog.go", read: kubelog.ReadRequestLine},
	{from: klog, text: `verb="{}" URI=`, read: kubelog.ReadRequestLine},
	{from: klog, text: "GET /{}: (", read: kubelog.ReadRequestLine},
	{from: klog, text: "POST /{}: (", read: kubelog.ReadRequestLine},
	{from: klog, text: "PUT /{}: (", read: kubelog.ReadRequestLine},
	{from: klog, text: "PATCH /{}: (", read: kubelog.ReadRequestLine},
	{from: klog, text: "DELETE /{}: (", read: kubelog.ReadRequestLine},
	{from: klog, text: "{method} /{}: (", file: "wrap.go", read: kubelog.ReadRequestLine},
	{from: kine, text: "Slow SQL: ", read: sqllog.ReadSlowSQL, distinctive: true},
	{from: kine, text: "Slow SQL (started: ", read: sqllog.ReadSlowSQL, distinctive: true},

	// Stalls.
	{from: etcd, text: "slow fdatasync$", event: record.SlowSync, took: []string{"took"}},
	{from: etcd, text: "sync duration of {took}", event: record.SlowSync, took: []string{"took"}, distinctive: true},
	{from: etcd, text: "timed out waiting for read index response (local node might have slow network)$", event: record.ReadIndexTimeout, took: []string{"timeout"}},
	{from: etcd, text: "leader failed to send out heartbeat on time", event: record.LateHeartbeat, took: []string{"expected-duration", "exceeded-duration"}},
	// etcd complains once two intervals have passed, and prints by how much.
	{from: etcd, text: "failed to send out heartbeat on time (exceeded the {interval} timeout for {late}", event: record.LateHeartbeat, took: []string{"interval", "interval", "late"}, distinctive: true},
	{from: etcd, text: "finished scheduled compaction$", event: record.Compaction, took: []string{"took"}},
	{from: etcd, text: "finished scheduled compaction {}(took {took}", event: record.Compaction, took: []string{"took"}},
	{from: etcd, text: "finished defragmenting directory$", event: record.Defragmentation, took: []string{"took"}},
	{from: etcd, text: "defragmented$", event: record.Defragmentation, took: []string{"took"}},
	{from: etcd, text: "defragmenting$", event: record.DefragmentationBegan},
	{from: etcd, text: "starting to defragment", event: record.DefragmentationBegan},
	{from: etcd, text: "finished defragmenting the ", event: record.DefragmentationEnded},
	{from: etcd, text: "sent merged snapshot$", event: record.SnapshotTransfer, took: []string{"took"}},
	{from: etcd, text: "received and saved database snapshot$", event: record.SnapshotTransfer, took: []string{"download-took"}},
	{from: etcd, text: "successfully sent database snapshot to client$", read: readSnapshotToClient},
	{from: etcd, text: "triggering snapshot$", event: record.SnapshotBegan},
	{from: etcd, text: "start to snapshot", event: record.SnapshotBegan},
	{from: etcd, text: "applying snapshot", event: record.SnapshotBegan},
	{from: etcd, text: "saved snapshot", event: record.SnapshotEnded},
	{from: etcd, text: "applied snapshot$", event: record.SnapshotEnded},
	{from: etcd, text: "finished applying incoming snapshot", event: record.SnapshotEnded},
	{from: raft, text: "is starting a new election", event: record.LeaderLost},
	{from: raft, text: "lost leader", event: record.LeaderLost},
	{from: raft, text: "elected leader", event: record.LeaderElected},
	{from: raft, text: "changed leader", event: record.LeaderChanged},
	{from: klog, text: "[core]", read: kubelog.ReadDialFailure},
	{from: klog, text: "grpc: addrConn", read: kubelog.ReadDialFailure},

	// Failures, which go on their request if it has a span.
	{from: klog, text: "timeout or abort while handling", read: kubelog.ReadTimeout, apiServer: true},
	{from: klog, text: "Timeout or abort while handling", read: kubelog.ReadTimeout, apiServer: true},
	{from: klog, text: "Failed calling webhook, failing {mode} {webhook}: ", event: record.WebhookFailed, about: subject{evidence.Webhook, "webhook"}, apiServer: true},

	// Damage.
	{from: klog, text: "leaderelection lost", signal: evidence.LeaseLost},
	{from: klog, text: "Leaderelection lost", signal: evidence.LeaseLost},
	{from: klog, text: "failed to renew lease ", signal: evidence.LeaseLost},
	{from: klog, text: "Failed to renew lease", file: "leaderelection.go", signal: evidence.LeaseLost},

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
	{from: etcd, text: "published local member to cluster through raft$", identity: localMember},
	{from: etcd, text: "established TCP streaming connection with remote peer$", identity: localMember},
	{from: etcd, text: "started as single-node", identity: identity{member: "local-member-id", alone: true}},
	{from: raft, text: "as single-node", identity: identity{alone: true}},
	{from: raft, text: "switched to configuration voters=(", read: readVoters},
	{from: raft, text: "became "},
	{from: klog, text: "Version: v{version}", file: "server.go", signal: evidence.Started, identity: identity{version: "version"}},
	{from: klog, text: "external host was not specified", apiServer: true},
	{from: klog, text: "quota admission added", apiServer: true},
	{from: klog, file: "genericapiserver.go", apiServer: true},
	{from: klog, file: "storage_rbac.go", apiServer: true},
	{from: klog, text: "cacher (", file: "cacher.go", apiServer: true},
	{from: klog, file: "apf_controller.go", apiServer: true},
	{from: klog, text: "allocated clusterIPs", file: "alloc.go", apiServer: true},
	{from: klog, file: "cidrallocator.go", apiServer: true},
}
