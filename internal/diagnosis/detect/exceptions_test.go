package detect

import (
	"slices"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	ft "github.com/hindspan/hindspan/internal/diagnosis/facttest"
	"github.com/hindspan/hindspan/semconv"
)

// reasons holds cases whose names say why a rule exists.
type reasons map[string]struct {
	facts list
	// want is part of the explanations. With a leading ! it must not be.
	want string
}

func (all reasons) check(t *testing.T, instances ...evidence.Instance) {
	t.Helper()
	for name, c := range all {
		got := explainIn(cluster.New("", instances, nil), list{}.With(c.facts))
		if want, isUnwanted := strings.CutPrefix(c.want, "!"); strings.Contains(got, want) == isUnwanted {
			t.Errorf("%s: want %q, got %s", name, c.want, got)
		}
	}
}

func dials(seconds float64) *fact.Fact {
	return ft.Stall(semconv.StallUnreachable, 0, seconds, func(f *fact.Fact) { f.Service, f.Instance = attr.APIServer, "api0" })
}

func failures(count float64, service, message string, options ...ft.Option) list {
	return ft.Lines(count, service, evidence.Failed, append(options, ft.Saying(message))...)
}

func TestOutages(t *testing.T) {
	kine := ft.Covered(attr.Kine, 0, 40)
	reasons{
		"others were up to vote, so a refused dial during an election is no outage": {list{dials(30), ft.Stall(semconv.StallElection, 1, 2)}, "!etcd-unavailable"},
		"etcd logs only what it serves, so another member was up":                   {list{dials(30), ft.Call(28, 29), ft.Request(fact.OnStorage, 28, 29)}, "!etcd-unavailable"},
		"but a lone member has no other":                                            {list{dials(30), ft.Call(28, 29, lone), ft.Request(fact.OnStorage, 28, 29)}, "etcd-unavailable"},
		"an address that stays away for longer than a restart is a member down":     {list{dials(300), ft.Traffic("app", 0, 300, 1)}, "An etcd member is down"},
		"kine is not called etcd":                                                   {list{kine, dials(30)}, "kine unavailable"},
		"the API server's log alone shows a lost leader":                            {ft.Lines(5, attr.APIServer, evidence.StorageFailed, ft.Saying("etcdserver: no leader")), "it had no leader"},
		"a member without a log that came back may have been restarted":             {append(lostPeer(40), ft.Covered(attr.Etcd, 0, 300)), "etcd-unavailable(b1) high by effects"},
		"one that has not come back is down":                                        {append(lostPeer(40), ft.Covered(attr.Etcd, 0, 41)), "etcd-unavailable(b1) high urgent"},
		"a peer that refuses connections is dead, not slow": {slices.Concat(
			ft.Lines(40, attr.Etcd, evidence.PeerLost, ft.About("b1"), ft.Saying("connection refused")),
			ft.Lines(40, attr.Etcd, evidence.PeerSlow, ft.About("b1"))), "!etcd-peer-network"},
		"a leader that hands over is no fault": {list{ft.Line(attr.Etcd, evidence.LeadershipTransferred, 0), ft.Stall(semconv.StallElection, 0, 0.2)}, "high by effects: etcd's leader handed over"},
	}.check(t)
}

func TestFaultsThatNameThemselves(t *testing.T) {
	const expired = "x509: certificate has expired or is not yet valid"
	later := ft.Covered(attr.APIServer, 0, 600)
	noSpace := ft.Line(attr.Etcd, evidence.NoSpace, 0)
	reasons{
		"a certificate that is being rotated fails briefly":    {append(failures(3, attr.APIServer, expired), later), "certificate() high by effects"},
		"the other side's refusal is of the writer's own":      {failures(12, attr.Etcd, "remote error: tls: bad certificate"), "certificate(etcd cp0) high urgent"},
		"a member that turns one peer away names that peer":    {failures(3, attr.Etcd, "cluster ID mismatch", ft.About("b1")), "etcd-membership(b1)"},
		"an agent that reconnects fails one call":              {failures(1, attr.APIServer, "No agent available"), "apiserver-node-path() high by effects"},
		"a client that gives up on a large object is harmless": {failures(1, attr.APIServer, "etcdserver: request is too large"), "object-too-large() high harmless"},
		"another program's full disk is not etcd's":            {failures(3, attr.APIServer, "no space left on device"), "unknown() medium urgent: A disk refused"},
		"and once is an accident":                              {failures(1, attr.APIServer, "no space left on device"), "unknown() medium by effects"},
		"a compaction that keeps failing fills the database":   {ft.Lines(3, attr.Etcd, evidence.MaintenanceFailed), "etcd-maintenance(cp0) high urgent"},
		"an alarm lasts":       {list{noSpace}, "is unresolved true"},
		"until it is disarmed": {list{noSpace, ft.Line(attr.Etcd, evidence.SpaceFreed, 60)}, "is unresolved false"},
		"a cache that stays empty is no ordinary refill": {ft.Lines(40, attr.APIServer, evidence.CacheFailed), "watch-cache() high urgent"},
		"checks that fail for longer than a start":       {append(ft.Lines(300, attr.APIServer, evidence.AggregatedAPIFailed, ft.About("v1.a.io")), later), "aggregated-api(v1.a.io) high urgent"},
		"a late kubelet is only a guess at a busy node":  {ft.Lines(40, "kubelet", evidence.HostBusy, ft.By("n1")), "host-starved(n1) low urgent"},
		"a member that does not keep up is the slow one": {append(ft.Lines(2, attr.Etcd, evidence.Backlogged, ft.By("cp2")), ft.Call(0, 1)), "etcd-consensus(cp2)"},
	}.check(t)
}

func TestRefusedLogins(t *testing.T) {
	refused := func(client string) list {
		return ft.Lines(12, attr.APIServer, evidence.LoginRefused, func(f *fact.Fact) { f.Client, f.Status = client, 401 })
	}
	busy := ft.Traffic("other", -60, 20, 50)
	reasons{
		"a busy cluster refuses scanners all day":      {append(refused("scanner"), busy), "!authentication"},
		"a client that could log in is now locked out": {append(refused("app"), busy, ft.Traffic("app", -60, -2, 1)), "authentication(app) high urgent"},
		"several clients have no single culprit":       {slices.Concat(refused("app"), refused("web")), "authentication() high urgent"},
		"a program's own word counts, if it goes on":   {ft.Lines(40, "kubelet", evidence.LoginRefused), "authentication(kubelet) high urgent"},
	}.check(t)
}

func TestWhatRequestsShow(t *testing.T) {
	hung := func(isRead bool) list {
		return list{ft.Request(fact.OnOther, 0, 30, func(f *fact.Fact) { f.Unfinished, f.Read = true, isRead })}
	}
	from := func(client string) ft.Option { return func(f *fact.Fact) { f.Client = client } }
	slowWrites := ft.Many(10, func(n float64) *fact.Fact { return ft.Request(fact.OnStorage, n, n+1) })
	reasons{
		"hung writes alone do not show a webhook": {hung(false), "All were writes, of pods."},
		"nor do hung reads of one kind show etcd": {hung(true), "They were for pods."},
		"a dial through the proxy":                {list{ft.Request(fact.OnOther, 0, 1, func(f *fact.Fact) { f.Name = kube.ProxyPrefix + "grpc" })}, "apiserver-node-path() medium"},
		"a request line names its priority level": {list{ft.Request(fact.OnQueue, 0, 1, func(f *fact.Fact) { f.PriorityLevel = "batch" })}, "priority level batch"},
		"a list may have a size and no count":     {list{ft.Request(fact.OnListing, 0, 1, listOf(0, 9<<20))}, "a list of 9"},
		"slow responses to many blame no one": {list{ft.Request(fact.OnResponse, 0, 1, from("a")), ft.Request(fact.OnResponse, 0, 1, from("b")),
			ft.Request(fact.OnResponse, 0, 1, from("c"))}, "response-write()"},
		"a client that always wrote so much is no flood": {append(slowWrites, ft.Traffic("app", -60, 20, 100)), "!etcd-overloaded"},
	}.check(t)
}

func TestAdviceFitsThePlatformAndTheVersion(t *testing.T) {
	task := func(name string) list { return list{ft.Stall(name, 0, 2), ft.Call(0.1, 2)} }
	on := func(platform evidence.Platform) evidence.Instance {
		return evidence.Instance{Service: attr.Etcd, Platform: platform}
	}
	for platform, want := range map[evidence.Platform]string{
		evidence.PlatformMicroK8s: "snap.microk8s", evidence.PlatformTalos: "talosctl logs etcd", evidence.PlatformOpenShift: "oc logs",
		evidence.PlatformManaged: "Open a support case",
	} {
		reasons{string(platform): {list{dials(30)}, want}}.check(t, on(platform))
	}
	reasons{"the operator defragments": {task(semconv.StallDefragmentation), "etcd operator"}}.check(t, on(evidence.PlatformOpenShift))
	reasons{"only the provider has etcdctl": {list{ft.Line(attr.Etcd, evidence.NoSpace, 0)}, "Ask the provider"}}.check(t, on(evidence.PlatformManaged))
	reasons{"3.6 has no experimental flag": {task(semconv.StallCompaction), "smaller --compaction-batch-limit"}}.check(t, evidence.Instance{Service: attr.Etcd, Version: "3.6.1"})
}

func TestDamageThatNothingLedTo(t *testing.T) {
	talos := cluster.New("", []evidence.Instance{{Service: attr.APIServer, Platform: evidence.PlatformTalos}}, nil)
	if h := OfDamage(ft.Line(attr.APIServer, catalog.Stuck, 0), talos); h.Title != "Stuck starting" || !strings.Contains(h.Advice, "talosctl logs -k") {
		t.Errorf("a stuck start gives %+v", h)
	}
	if h := OfDamage(ft.Line("kube-controller-manager", evidence.NodeNotReady, 0), talos); h.Title != "Nodes not ready" {
		t.Errorf("the loss of all nodes gives %+v", h)
	}
	if h := OfDamage(ft.Line("kube-controller-manager", evidence.NodeNotReady, 0, ft.About("n1")), talos); h != nil {
		t.Errorf("one node is no matter for the control plane, but gives %+v", h)
	}
}
