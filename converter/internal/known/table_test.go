package known

import (
	"fmt"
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

// example is a line as it is logged, and what it must give.
type example struct {
	// from is etcd for both of its formats. file is klog's source file.
	from    family
	file    string
	message string
	// fields is the JSON of a structured line's fields.
	fields string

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
	{message: id + " switched to configuration voters=(1 2 3)", identity: record.Identity{MemberID: id, Voters: 3}},
	{message: "etcd Version: 3.4.13", signal: evidence.Started, identity: record.Identity{Version: "3.4.13"}},
	{message: "restarting member " + id + " in cluster c1 at commit index 9", identity: record.Identity{MemberID: id, ClusterID: "c1"}},
	{from: klog, message: "Failed calling webhook, failing open a.example: refused", event: record.WebhookFailed, subject: "a.example"},
	{from: klog, file: "leaderelection.go", message: `"Failed to renew lease" lock="a/b"`, signal: evidence.LeaseLost},
	{from: klog, file: "controller.go", message: `"Failed to renew lease" node="a"`},
	{from: klog, file: "server.go", message: "Version: v1.30.2", signal: evidence.Started, identity: record.Identity{Version: "1.30.2"}},
}

func (e *example) read() record.Parsed {
	line := &logline.Line{Time: stamp.Time{Nanos: 1e18, Form: stamp.Zoned}, Caller: e.file, Message: e.message}
	if e.fields != "" {
		line.Members, _, _ = jsonscan.Scan(e.fields, nil)
	}
	if e.from == klog {
		return Klog(line)
	}
	return Etcd(line)
}

func TestWhatEachLineGives(t *testing.T) {
	for _, want := range examples {
		p := want.read()
		got := example{from: want.from, file: want.file, message: want.message, fields: want.fields, flaw: p.Flaw}
		if r := p.Record; r != nil {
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
