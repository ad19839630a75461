package converter_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

func TestThreeRecordsOfOneRequestMerge(t *testing.T) {
	var log logtest.Log
	log.StartUp(-60, 0, 3)
	log.Txn("/registry/pods/shop/web", 0, 1)
	log.Txn("/registry/minions/n1", 0.0002, 1.0001) // interleaved, and released in the same instant
	log.Zap(3.5, "apply request took too long", "took", "499ms", "prefix", "", "request", `header:<ID:1 > txn:<compare:<target:MOD key:"/registry/secrets/a/b\000" mod_revision:0 > success:<request_put:<key:"x" value_size:77 >> failure:<>>`, "response", "size:16")
	log.Trace("transaction", "{read_only:false; response_revision:9; number_of_response:1; }", "compare", 3, 3.5001)
	log.Stats("LeaseGrant", "", -1, 5, 6)
	log.Stats("Txn", "", 0, 7, 14)
	log.Trace("frobnicate", "{level:3; }", "twiddle", 15, 16)
	spans := spantest.ConvertText(t, defaults, log.String())
	outline(t, spans, `
transaction pods 0-1000
  process raft request 0-999
transaction nodes 0-999
  process raft request 0-999
transaction secrets 0-500
  compare 0-500
lease_grant 0-1000
transaction 0-7000 !
frobnicate 0-1000
  twiddle 0-999
`)
	pod, secret := spans.One(t, "transaction pods"), spans.One(t, "transaction secrets")
	same(t, "object", []string{pod.Str(semconv.K8sNamespace), pod.Str(semconv.K8sName), pod.Str(attr.PeerAddress), pod.Str(attr.RPCMethod)},
		[]string{"shop", "web", "192.0.2.9", "etcdserverpb.KV/Txn"})
	same(t, "resource", fmt.Sprint(pod.Resource.AsRaw()), "map[hindspan.etcd.cluster_id:c1 hindspan.etcd.member_id:a000000000000000 hindspan.etcd.member_name:cp0 "+
		"hindspan.etcd.voters:3 service.instance.id:cp0 service.name:etcd service.version:3.5.12]")
	same(t, "octal escape", secret.Str(semconv.EtcdKey), "/registry/secrets/a/b\x00")
	same(t, "size", secret.Int(semconv.RequestSize), 77)
	same(t, "kind", spans.One(t, "lease_grant").Kind, semconv.KindRequest)
	same(t, "unknown detail is typed", spans.One(t, "frobnicate").Int(semconv.FieldPrefix+"level"), 3)
}

func TestMembersInOneStreamStayApart(t *testing.T) {
	var log logtest.Log
	for member := range 2 {
		log.StartUp(-60, member, 3)
		log.Range("/registry/pods/a/b", "", float64(member), float64(member)+0.5)
	}
	var got []string
	for _, root := range spantest.ConvertText(t, defaults, log.String()).Roots {
		got = append(got, attr.Str(root.Resource, attr.ServiceInstance)+" "+attr.Str(root.Resource, semconv.EtcdMemberID))
	}
	same(t, "members", got, []string{"cp0 a000000000000000", "cp1 a000000000000001"})
}

func TestStalls(t *testing.T) {
	var etcd, api logtest.Log
	etcd.StartUp(-60, 0, 3)
	member := logtest.MemberID(0)
	etcd.Zap(2, "slow fdatasync", "took", "2s")
	etcd.Zap(3, "raft.node: "+member+" lost leader "+member+" at term 2")
	etcd.Zap(4, "raft.node: "+member+" elected leader "+member+" at term 3")
	etcd.Zap(6, "finished scheduled compaction", "took", "300ms")
	etcd.Zap(9, "finished defragmenting directory", "took", "2s")
	etcd.Zap(10, "triggering snapshot")
	etcd.Zap(10.5, "saved snapshot")
	etcd.Trace("linearizableReadLoop", "{readStateIndex:1; appliedIndex:1; }", "read index received", 0.5, 2.0001)
	etcd.Range("/registry/configmaps/shop/a", "", 0.6005, 2.001)
	api.Get("a", 0.6, 2.002)
	api.Get("calm", 20, 21)
	for _, at := range []float64{30, 31, 35} {
		api.Klog(at, "logging.go:59", `[core] grpc: addrConn.createTransport failed to connect. Err: dial tcp 127.0.0.1:2379: connect: connection refused"`)
	}
	spans := spantest.ConvertFiles(t, defaults, "etcd.log", etcd.String(), "api.log", api.String())
	var stalls []string
	for _, root := range spans.Roots {
		if root.Kind == semconv.KindStall {
			stalls = append(stalls, fmt.Sprint(root.Name(), " ", root.Duration()/ms))
		}
	}
	same(t, "stalls, without the election at start-up", stalls,
		[]string{"slow fdatasync 2000", "leader election 1000", "compaction 300", "defragmentation 2000", "snapshot 500", "etcd unreachable 5000"})
	gets := spans.Named("Get configmaps")
	same(t, "the request names the sync, once", stallEvents(gets[0]), []string{"slow fdatasync on cp0, member cp0"})
	same(t, "and has no link to it", gets[0].HasLink(semconv.LinkStall), false)
	same(t, "a later one names nothing", len(stallEvents(gets[1])), 0)
	same(t, "the read links to its round", spans.One(t, "range configmaps").HasLink(semconv.LinkReadRound), true)
}

func stallEvents(n *spantree.Node) (all []string) {
	for _, event := range n.Events().All() {
		all = append(all, event.Name()+", member "+attr.Str(event.Attributes(), semconv.StallMember))
	}
	return all
}

func TestARoutineCompactionIsNoStall(t *testing.T) {
	var log logtest.Log
	log.Zap(1, "finished scheduled compaction", "took", "16ms")
	log.Zap(301, "finished scheduled compaction", "took", "900ms")
	outline(t, spantest.ConvertText(t, defaults, log.String()), "compaction 0-900\n")
}

func TestAStallThatIsStillOpenLastsUntilTheLogEnds(t *testing.T) {
	outline(t, convertCase(t, "no-leader-open"), "no leader 0-8400\n")
}

func TestCoverageHasGaps(t *testing.T) {
	var log logtest.Log
	log.StartUp(0, 0, 1)
	for _, at := range []float64{300, 600, 3000, 3100} {
		log.Zap(at, "compact tree index")
	}
	log.StartUp(3200, 0, 1)
	var got []string
	for _, c := range spantest.ConvertText(t, defaults, log.String()).Summary.Coverage {
		for _, p := range c.Periods {
			got = append(got, fmt.Sprintf("%.0f-%.0f", p.Start.Sub(logtest.Epoch).Seconds(), p.End.Sub(logtest.Epoch).Seconds()))
		}
	}
	same(t, "periods", got, []string{"0-600", "3000-3100", "3200-3201"})
}

func TestAStepWhoseUnitWasGuessedIsMarked(t *testing.T) {
	var log logtest.Log
	log.Range("/registry/pods/a/b", "", 0, 0.2)
	garbled := strings.Replace(log.String(), "199.95ms", "27.5s", 1) // 27.5µs without its µ
	step := spantest.ConvertText(t, defaults, garbled).Roots[0].Children[0]
	same(t, "length and mark", fmt.Sprint(time.Duration(step.Duration()), step.Bool(semconv.Estimated)), "27.5µs true")
}
