package join

import (
	"testing"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

const ms = stamp.Millisecond

var apiServer, member = &record.Origin{Process: "api"}, &record.Origin{Process: "etcd"}

func audited(name string, start, end int64) *record.Record {
	id := record.Hash(0).Text(name).Int(start).Int(end)
	return &record.Record{Kind: record.KindAudit, ID: uint64(id), Origin: apiServer, Start: start, Duration: end - start,
		Request: &record.Request{Verb: "get", URI: "/api/v1/namespaces/shop/pods/" + name, Status: 200}}
}

func read(name string, start, end int64) *record.Record {
	id := record.Hash(1).Text(name).Int(start)
	return &record.Record{Kind: record.KindEtcdTrace, ID: uint64(id), Origin: member, Start: start, Duration: end - start,
		Etcd: &record.Etcd{Operation: "range", Detail: "{range_begin:/registry/pods/shop/" + name + "; range_end:; response_revision:9; }"}}
}

func TestWhatBecomesOfACall(t *testing.T) {
	for name, test := range map[string]struct {
		requests []*record.Record
		want     callState
	}{
		"one request fits":               {[]*record.Record{audited("web", 0, 400*ms), audited("db", 0, 900*ms)}, explained},
		"and is slow enough for a trace": {[]*record.Record{audited("web", 0, 600*ms)}, joined},
		"two fit equally":                {[]*record.Record{audited("web", 0, 600*ms), audited("web", 0, 601*ms)}, linked},
		"the key is another":             {[]*record.Record{audited("db", 0, 600*ms)}, free},
		"the request began later":        {[]*record.Record{audited("web", 20*ms, 700*ms)}, free},
	} {
		var e Engine
		item := Prepare(read("web", ms, 399*ms), 0)
		e.Add(item)
		for _, request := range test.requests {
			e.Add(Prepare(request, 0))
		}
		e.Settle(EndOfInput)
		if item.call.state != test.want {
			t.Errorf("%s: the state is %d, want %d", name, item.call.state, test.want)
		}
	}
}

func TestAWriteIsJoinedOnlyToARequestThatCanHaveMadeIt(t *testing.T) {
	const key = `key:"/registry/pods/shop/web"`
	creation := "compare:<target:MOD " + key + " mod_revision:0 > success:<request_put:<" + key + " value_size:9 >> failure:<>"
	deletion := "compare:<target:MOD " + key + " mod_revision:7 > success:<request_delete_range:<" + key + " > > failure:<>"
	for _, test := range []struct {
		call, verb string
		want       callState
	}{{creation, "create", joined}, {creation, "delete", free}, {deletion, "delete", joined}, {deletion, "create", free}} {
		request := audited("web", 0, 600*ms)
		request.Request.Verb = test.verb
		item := Prepare(&record.Record{Kind: record.KindEtcdStats, ID: 1, Origin: member, Start: ms, Duration: 598 * ms,
			Etcd: &record.Etcd{Method: "/etcdserverpb.KV/Txn", Request: test.call}}, 0)
		var e Engine
		e.Add(item)
		e.Add(Prepare(request, 0))
		e.Settle(EndOfInput)
		if item.call.state != test.want {
			t.Errorf("%s with %s: the state is %d, want %d", test.verb, test.call, item.call.state, test.want)
		}
	}
}

func TestACallWaitsForARequestThatIsNotDue(t *testing.T) {
	var e Engine
	e.Add(Prepare(read("web", ms, 599*ms), 1))
	e.Add(Prepare(audited("web", 0, 600*ms), 2))
	if left := e.Settle(Horizon{Admit: 2, Requests: 1, Calls: 1}); len(left) != 0 {
		t.Fatalf("%d traces left before the request was due", len(left))
	}
	if left := e.Settle(Horizon{Admit: 2, Requests: 2, Calls: 1}); len(left) != 1 || e.Counts.Joined != 1 {
		t.Errorf("%d traces left, with %d calls joined", len(left), e.Counts.Joined)
	}
}

// The call began seconds after either request did, so the nearer start proves nothing.
func TestAPoorFitWithARivalIsOnlyLinked(t *testing.T) {
	nearer, further := audited("web", 50000*ms, 61030*ms), audited("web", 10000*ms, 61300*ms)
	for want, requests := range map[callState][]*record.Record{joined: {nearer}, linked: {nearer, further}} {
		var e Engine
		item := Prepare(read("web", 60000*ms, 61000*ms), 0)
		e.Add(item)
		for _, request := range requests {
			e.Add(Prepare(request, 0))
		}
		e.Settle(EndOfInput)
		if item.call.state != want {
			t.Errorf("with %d requests the state is %d, want %d", len(requests), item.call.state, want)
		}
	}
}
