package diagnosis

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/semconv"
)

// mostMembers bounds the members, and the etcd clusters, that are told apart.
const mostMembers = 256

// members sums up what each etcd member logged.
type members struct {
	byName map[string]*Member
	// nameOfID has the members that are known by more than their files.
	nameOfID   map[string]string
	clusterIDs []string
}

func (ms *members) add(f *fact) {
	m := ms.named(f.member)
	if f.memberID != "" && !f.unnamed && len(ms.nameOfID) < mostMembers {
		ms.nameOfID[strings.Clone(f.memberID)] = m.Name
	}
	if f.clusterID != "" && len(ms.clusterIDs) < mostMembers && !slices.Contains(ms.clusterIDs, f.clusterID) {
		ms.clusterIDs = append(ms.clusterIDs, strings.Clone(f.clusterID))
	}
	switch {
	case isCall(f):
		m.SlowCalls++
	case f.stall == semconv.StallSync:
		m.SlowSyncs++
	case f.stall == semconv.StallHeartbeat:
		m.LateHeartbeats++
		m.lead(true)
	case f.signal == evidence.PeerSlow, f.signal == evidence.PeerLost:
		m.PeerTrouble += int(f.times)
	case f.signal == evidence.BecameLeader, f.signal == evidence.BecameFollower:
		m.lead(f.signal == evidence.BecameLeader)
	case f.signal == evidence.DatabaseSize:
		m.DatabaseBytes = f.amount
	case f.signal == evidence.DatabaseQuota:
		m.QuotaBytes = f.amount
	}
}

// named returns a member that is not kept if there are too many.
func (ms *members) named(name string) *Member {
	if ms.byName == nil {
		ms.byName, ms.nameOfID = map[string]*Member{}, map[string]string{}
	}
	m := ms.byName[name]
	if m == nil {
		m = &Member{Name: strings.Clone(name)}
		if len(ms.byName) < mostMembers {
			ms.byName[m.Name] = m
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

// nameOf returns a member's name, or else its id.
func (ms *members) nameOf(id string) string { return cmp.Or(ms.nameOfID[id], id) }

func (ms *members) addGauges(all metrics) {
	// A dump that matches no log may still be that of a member whose log does not give its id.
	allLogsHaveIDs := len(ms.nameOfID) >= len(ms.byName)
	for _, r := range all {
		isPlaced := ms.nameOfID[r.memberID] != "" || allLogsHaveIDs
		if r.memberID == "" || !isPlaced {
			continue
		}
		switch m := ms.named(ms.nameOf(r.memberID)); r.Metric {
		case evidence.MetricDatabaseBytes:
			m.DatabaseBytes = r.Count
		case evidence.MetricQuotaBytes:
			m.QuotaBytes = r.Count
		case evidence.MetricIsLeader:
			if m.Role == "" {
				m.lead(r.Count == 1)
			}
		default:
		}
	}
}

// table is empty for a single member.
func (ms *members) table(cluster string) (rows []Member) {
	if len(ms.byName) < 2 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(ms.byName)) {
		row := *ms.byName[name]
		row.Cluster = cluster
		rows = append(rows, row)
	}
	return rows
}
