package cluster

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// mostMembers bounds the members, and the etcd clusters, that are told apart.
const mostMembers = 256

// Members sums up what each etcd member logged.
type Members struct {
	byName   map[string]*Member
	nameOfID map[string]string
	// ClusterIDs holds the ids of the etcd clusters that the members belong to.
	ClusterIDs []string
}

// Member is one etcd member over the whole input.
type Member struct {
	Name string
	// Role is leader, follower or both, or empty if nothing shows it.
	Role                                              string
	SlowCalls, SlowSyncs, LateHeartbeats, PeerTrouble int
	DatabaseBytes, QuotaBytes                         int64
	Growth                                            Growth
}

func (ms *Members) name(id, name string) {
	if id != "" && name != "" && len(ms.nameOfID) < mostMembers {
		ms.nameOfID[id] = name
	}
}

func (ms *Members) add(f *fact.Fact) {
	if f.Kind == fact.Signal && f.Subject == f.Instance && f.Subject != "" {
		return // what a pod's status says is no log of the member's
	}
	m := ms.named(f.Member())
	ms.name(f.MemberID, f.Instance)
	if f.ClusterID != "" && len(ms.ClusterIDs) < mostMembers && !slices.Contains(ms.ClusterIDs, f.ClusterID) {
		ms.ClusterIDs = append(ms.ClusterIDs, f.ClusterID)
	}
	switch {
	case f.Kind == fact.Call && f.Duration() >= kube.SlowCall:
		m.SlowCalls++
	case fact.IsSync(f):
		m.SlowSyncs++
	case fact.IsLateBeat(f):
		m.LateHeartbeats++
		m.lead(true)
	case f.Signal == evidence.PeerSlow, f.Signal == evidence.PeerLost:
		m.PeerTrouble += int(f.Times)
	case f.Signal == evidence.BecameLeader, f.Signal == evidence.BecameFollower:
		m.lead(f.Signal == evidence.BecameLeader)
	case f.Signal == evidence.DatabaseSize:
		m.DatabaseBytes = f.Amount
		m.Growth.add(Size{f.Start, f.Amount})
	case f.Signal == evidence.DatabaseQuota:
		m.QuotaBytes = f.Amount
	}
}

// named returns a member, which is not kept if there are too many.
func (ms *Members) named(name string) *Member {
	m := ms.byName[name]
	if m == nil {
		m = &Member{Name: name}
		if len(ms.byName) < mostMembers {
			ms.byName[name] = m
		}
	}
	return m
}

// lead notes a role. Every member starts as a follower, so only following after having led makes it both.
func (m *Member) lead(isLeader bool) {
	const leader, follower, both = "leader", "follower", "both"
	switch {
	case m.Role == both:
	case isLeader:
		m.Role = leader
	case m.Role == leader:
		m.Role = both
	default:
		m.Role = follower
	}
}

// NameOf returns a member's name, or else its id.
func (ms *Members) NameOf(id string) string { return cmp.Or(ms.nameOfID[id], id) }

func (ms *Members) addGauges(metrics Metrics) {
	// A dump that matches no log may still be that of a member whose log does not give its id.
	allLogsHaveIDs := len(ms.nameOfID) >= len(ms.byName)
	for _, r := range metrics.Of(evidence.MetricDatabaseBytes, evidence.MetricQuotaBytes, evidence.MetricIsLeader) {
		if r.MemberID == "" || ms.nameOfID[r.MemberID] == "" && !allLogsHaveIDs {
			continue
		}
		switch m := ms.named(ms.NameOf(r.MemberID)); {
		case r.Metric == evidence.MetricDatabaseBytes:
			m.DatabaseBytes = r.Count
		case r.Metric == evidence.MetricQuotaBytes:
			m.QuotaBytes = r.Count
		case m.Role == "":
			m.lead(r.Count == 1)
		}
	}
}

// All returns the members, in the order of their names.
func (ms *Members) All() []*Member {
	return slices.SortedFunc(maps.Values(ms.byName), func(a, b *Member) int { return cmp.Compare(a.Name, b.Name) })
}

// Size is the size of a database at a time.
type Size struct{ At, Bytes int64 }

// Growth follows the size of a database, and fits a straight line to it.
type Growth struct {
	First, Last Size
	Samples     int
	// These are the sums of a least-squares fit, in hours and bytes from the first sample.
	x, y, xx, xy, yy float64
}

func (g *Growth) add(s Size) {
	// A defragmentation shrinks the file, and what came before says nothing of the trend since.
	if g.Samples == 0 || s.Bytes < g.Last.Bytes {
		*g = Growth{First: s}
	}
	x, y := time.Duration(s.At-g.First.At).Hours(), float64(s.Bytes-g.First.Bytes)
	g.Last, g.Samples = s, g.Samples+1
	g.x, g.y, g.xx, g.xy, g.yy = g.x+x, g.y+y, g.xx+x*x, g.xy+x*y, g.yy+y*y
}

// FullAt estimates when the database will reach a quota. It returns 0 unless the growth has been steady enough for that.
func (g *Growth) FullAt(quota int64) int64 {
	const (
		// etcd gives the size at each compaction, five minutes apart. Six of them cover more than one burst of work.
		fewestSamples = 6
		// leastFit is the share of the variance that the line must explain. One step in a flat line gets up to 0.77.
		leastFit = 0.9
		// furthest is how many times the observed period the estimate may look ahead.
		furthest = 20
	)
	n := float64(g.Samples)
	spreadX, spreadY, together := n*g.xx-g.x*g.x, n*g.yy-g.y*g.y, n*g.xy-g.x*g.y
	isSteady := together > 0 && together*together >= leastFit*spreadX*spreadY
	if g.Samples < fewestSamples || !isSteady || quota <= g.Last.Bytes {
		return 0
	}
	bytesAnHour := together / spreadX
	ahead := float64(quota-g.Last.Bytes) / bytesAnHour * float64(time.Hour)
	if ahead > furthest*float64(g.Last.At-g.First.At) {
		return 0
	}
	return g.Last.At + int64(ahead)
}
