package known

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
)

// example is a line, split into its message and its fields, and what it must give.
type example struct {
	// from is etcd for both of its formats. file is klog's source file.
	from    family
	file    string
	message string
	// fields is the JSON of a structured line's fields.
	fields string
	warns  bool

	signal   evidence.Kind
	event    record.EventType
	took     time.Duration
	subject  string
	identity record.Identity
	flaw     record.Flaw
}

const id = "8e9e05c52164694d"

var examples = []example{
	{message: "slow fdatasync", fields: `{"took":"1.5s"}`, event: record.SlowSync, took: 1500 * time.Millisecond},
	{message: "slow fdatasync", fields: `{"took":"soon"}`, flaw: record.BadValue},
	{message: "sync duration of 1.5s, expected less than 1s", event: record.SlowSync, took: 1500 * time.Millisecond},
	{message: "failed to send out heartbeat on time (exceeded the 100ms timeout for 1s, to " + id + ")", event: record.LateHeartbeat, took: 1200 * time.Millisecond},
	{message: "failed to send out heartbeat on time (exceeded the 100ms tim", flaw: record.CutRecord},
	{message: "finished scheduled compaction at 77 (took 2s)", event: record.Compaction, took: 2 * time.Second},
	{message: "finished scheduled compaction", fields: `{"took":"16ms"}`, signal: evidence.Compacted, took: 16 * time.Millisecond},
	{message: "finished defragmenting directory", fields: `{"took":"4s"}`, event: record.Defragmentation, took: 4 * time.Second},
	{message: "finished defragmenting the storage backend", event: record.DefragmentationEnded},
	{message: "successfully sent database snapshot to client", fields: `{"took":"2 seconds ago"}`},
	{message: "raft.node: " + id + " elected leader " + id + " at term 2", event: record.LeaderElected, identity: record.Identity{MemberID: id}},
	{message: id + " switched to configuration voters=(1 2 3)", signal: evidence.Configured, identity: record.Identity{MemberID: id, Voters: 3}},
	{message: "etcd Version: 3.4.13", signal: evidence.Started, identity: record.Identity{Version: "3.4.13"}},
	{message: "restarting member " + id + " in cluster c1 at commit index 9", identity: record.Identity{MemberID: id, ClusterID: "c1"}},
	{from: klog, message: "Failed calling webhook, failing open a.example: refused", event: record.WebhookFailed, subject: "a.example"},
	{from: klog, file: "leaderelection.go", message: `"Failed to renew lease" lock="a/b"`, signal: evidence.LeaseLost},
	{from: klog, file: "controller.go", message: `"Failed to renew lease" node="a"`},

	{message: "alarm raised", fields: `{"alarm":"NOSPACE"}`, signal: evidence.NoSpace},
	{message: "alarm raised", fields: `{"alarm":"CORRUPT"}`, signal: evidence.Failed},
	{message: "alarm NOSPACE raised by peer " + id, signal: evidence.NoSpace},
	{warns: true, file: "etcdserver/raft.go:247", message: "failed to save Raft hard state and entries", signal: evidence.Failed},
	{message: "timed out waiting for read index response (local node might have slow network) timeout: 7s", event: record.ReadIndexTimeout, took: 7 * time.Second},
	{message: "waiting for ReadIndex response took too long, retrying", fields: `{"retry-timeout":"500ms"}`, signal: evidence.ReadDelayed, took: time.Second / 2},
	{message: "waiting for ReadIndex response took too long, retrying (sent-request-id: 7, retry-timeout: 500ms)", signal: evidence.ReadDelayed, took: time.Second / 2},
	{message: "prober detected unhealthy status", fields: `{"remote-peer-id":"b","error":"i/o timeout"}`, signal: evidence.PeerSlow, subject: "b"},
	{message: "prober detected unhealthy status", fields: `{"remote-peer-id":"b","error":"connect: connection refused"}`, signal: evidence.PeerLost, subject: "b"},
	{message: "health check for peer b could not connect: dial tcp: i/o timeout", signal: evidence.PeerSlow, subject: "b"},
	{message: "dropped internal Raft message since sending buffer is full", fields: `{"remote-peer-id":"b"}`, signal: evidence.PeerSlow, subject: "b"},
	{message: "dropped internal raft message to b since streamMsg's sending buffer is full (bad/overloaded network)", signal: evidence.PeerSlow, subject: "b"},
	{message: "dropped internal raft message from b since receiving buffer is full (overloaded network)", signal: evidence.Backlogged},
	{message: "lost the TCP streaming connection with peer b (stream Message reader)", signal: evidence.PeerLost, subject: "b"},
	{message: "prober found high clock drift", fields: `{"remote-peer-id":"b","clock-drift":"9s","rtt":"1ms"}`, signal: evidence.ClockDrift, subject: "b"},
	{message: "prober found high clock drift", fields: `{"remote-peer-id":"b","clock-drift":"1.2s","rtt":"2s"}`, signal: evidence.PeerSlow, subject: "b"},
	{message: "the clock difference against peer b is too high [4s > 1s]", signal: evidence.ClockDrift, subject: "b"},
	{from: kine, message: "Compact failed: database is locked", signal: evidence.StorageFailed},
	{from: kine, message: "error while range on /a : context canceled"},
	{from: klog, warns: true, message: "watch chan error: etcdserver: no leader", signal: evidence.StorageFailed},
	{from: klog, warns: true, message: "watch chan error: etcdserver: mvcc: required revision has been compacted"},
	{from: klog, warns: true, message: "fetch of node-7 took 9s", signal: evidence.UnreadAlarm, subject: "fetch of # took #"},
	{from: klog, warns: true, message: `"Unable to authenticate the request" err="context deadline exceeded"`, signal: evidence.AuthenticationFailed},
	{from: klog, warns: true, message: `"Unable to authenticate the request" err="invalid bearer token"`, signal: evidence.LoginRefused},
	{from: klog, warns: true, message: `"Unhandled Error" err="v1beta1.metrics.k8s.io failed with: failing or missing response from https://a"`,
		signal: evidence.AggregatedAPIFailed, subject: "v1beta1.metrics.k8s.io"},
	{from: klog, warns: true, message: "cacher (a): conversion webhook for toys.example/v1, Kind=Widget failed: EOF", signal: evidence.WebhookFailed, subject: "Widget.toys.example"},
	{from: klog, file: "healthz.go", message: "readyz check failed: failed to perform status section of the healthz check for KMS Provider vault, error: EOF", signal: evidence.KMSFailed, subject: "vault"},
	{from: klog, message: `"Waited before sending request" delay="6s" reason="client-side throttling, not priority and fairness"`, signal: evidence.Throttled, took: 6 * time.Second},
	{from: klog, message: "Waited for 200ms due to client-side throttling, not priority and fairness, request: GET:https://a"},
	{from: klog, message: `"Probe failed" probeType="Liveness" pod="kube-system/etcd-cp0"`, signal: evidence.ProbeFailed, subject: "etcd-cp0"},
	{from: klog, message: `"Probe failed" probeType="Liveness" pod="shop/web-0"`},
	{from: klog, message: `"Node is NotReady. Adding it to the Taint queue" node="n1"`, signal: evidence.NodeNotReady, subject: "n1"},
	{from: klog, file: "trace.go", message: `Trace "List" (started`, signal: evidence.UnreadAlarm, subject: `Trace "List" (started`},
	{from: klog, file: "server.go", message: "Version: v1.30.2", signal: evidence.Started, identity: record.Identity{Version: "1.30.2"}},
}

func (e *example) read() record.Parsed {
	line := &logline.Line{Time: stamp.Time{Nanos: 1e18, Form: stamp.Zoned}, Caller: e.file, Message: e.message}
	if e.warns {
		line.Level = logline.Warning
	}
	if e.fields != "" {
		line.Members, _, _ = jsonscan.Scan(e.fields, nil)
	}
	if e.from == klog {
		return Klog(line)
	}
	if e.from == kine {
		return Bare(line)
	}
	return Etcd(line)
}

func TestWhatEachLineGives(t *testing.T) {
	for _, want := range examples {
		p := want.read()
		got := example{from: want.from, file: want.file, message: want.message, fields: want.fields, warns: want.warns, flaw: p.Flaw}
		if r := cmp.Or(p.Record, p.Beside); r != nil {
			got.signal, got.event, got.took, got.subject = r.Event.Signal, r.Event.Type, time.Duration(r.Duration), r.Event.Subject.Name
		}
		if p.Identity != nil {
			got.identity = *p.Identity
		}
		if got != want {
			t.Errorf("\n got %+v\nwant %+v", got, want)
		}
	}
}

func TestNoRowIsSkippedAtAGlance(t *testing.T) {
	for _, r := range table {
		if r.anywhere {
			continue // it is for warnings, which are never skipped
		}
		message := strings.NewReplacer("{", "", "}", "", "$", "").Replace(r.text)
		var routine bool
		switch r.from {
		case etcd:
			routine = RoutineEtcd(message)
		case raft:
			routine = RoutineEtcd(fmt.Sprint(id, " ", message))
		case kine:
			routine = FindBare(message) != 0
		default:
			routine = RoutineKlog(r.file, message, false)
		}
		if routine {
			t.Errorf("%q from %q would be passed over", r.text, r.file)
		}
	}
	if !RoutineEtcd("compact tree index") || !RoutineKlog("genericapiserver.go", "serving", true) {
		t.Error("a routine line is not passed over")
	}
}

func TestATextLineIsKnownByItsPackage(t *testing.T) {
	for text, isEtcd := range map[string]bool{"mvcc: store.index: compact 9": true, "INFO: anything": true, "shop: order placed": false} {
		p := Etcd(etcdlog.TextLine(stamp.Time{Form: stamp.Local}, text))
		if (p.Component == record.EtcdServer) != isEtcd {
			t.Errorf("%q gave component %d", text, p.Component)
		}
	}
}

// A row that an earlier one always takes the lines of would never be used, and no other test would notice.
func TestNoRowIsShadowedByAnEarlierOne(t *testing.T) {
	filled := regexp.MustCompile(`\{[^}]*\}`)
	for n := range table {
		r := &table[n]
		message := strings.TrimSuffix(filled.ReplaceAllString(r.text, "1s"), "$")
		var found *entry
		if r.anywhere {
			found, _ = findAnywhere(message)
		} else {
			found, _ = rows.find(r.from, &logline.Line{Caller: r.file}, message)
		}
		if found == nil || found.text != r.text || found.file != r.file || slices.ContainsFunc(table[:n], func(earlier row) bool {
			return earlier.from == r.from && earlier.text == r.text && earlier.file == r.file
		}) {
			t.Errorf("the row %q of %q does not get its own line; %+v does", r.text, r.file, found)
		}
	}
}
