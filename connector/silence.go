package hindspanconnector

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/tap"
)

const (
	// These end the alerts about a cluster that is gone, and about a node that was replaced.
	forgetClusterAfter, forgetLogAfter = 7 * 24 * time.Hour, 24 * time.Hour
	// mostLogsInCluster is an etcd and an audit log for each of a dozen nodes.
	mostLogsInCluster = 24
	auditLog          = "audit"
)

// silences knows when each cluster was last heard from, and each of its logs that is never quiet for long.
// It is stored, so its fields keep their names.
type silences struct {
	Newest map[string]time.Time
	// Logs is by cluster, and then by the kind of log, a space, and its node or instance.
	Logs map[string]map[string]time.Time
}

// note takes the logs of one cluster. behind is how far the converter's clock is behind the wall's.
func (s *silences) note(cluster string, logs []tap.Log, now time.Time, behind time.Duration) {
	if s.Logs[cluster] == nil {
		s.Logs[cluster] = map[string]time.Time{}
	}
	own := s.Logs[cluster]
	for _, l := range logs {
		// A line cannot be newer than its arrival, whatever its date.
		heard := slices.MinFunc([]time.Time{l.Newest, l.Arrived.Add(behind)}, time.Time.Compare)
		if heard.After(s.Newest[cluster]) {
			s.Newest[cluster] = heard
		}
		kind, source := l.Service, l.Instance
		if l.Audit || l.Service == attr.APIServer {
			kind, source = auditLog, cmp.Or(l.Node, l.Instance)
		}
		key := kind + " " + clip(source)
		last, isKnown := own[key]
		switch {
		case kind != auditLog && kind != attr.Etcd, !isKnown && len(own) == mostLogsInCluster:
		case l.Service == attr.APIServer && !l.Audit:
			// Its audit log is awaited from now on. One that names no node may be any server's.
			if _, hasNameless := own[auditLog+" "]; !isKnown && !hasNameless {
				own[key] = now
			}
		case heard.After(last) && now.Sub(heard) <= forgetLogAfter:
			own[key] = heard
		}
	}
	// Once agents name their nodes, the nameless audit log is no more.
	if slices.ContainsFunc(logs, func(l tap.Log) bool { return l.Audit && l.Node != "" && l.Newest.After(own[auditLog+" "]) }) {
		delete(own, auditLog+" ")
	}
}

func (s *silences) forgetOld(now time.Time) {
	// An earlier release stored a line's date even if that was in the future.
	maps.DeleteFunc(s.Newest, func(_ string, at time.Time) bool { return now.Sub(at) > forgetClusterAfter || at.Sub(now) > time.Hour })
	for cluster, own := range s.Logs {
		maps.DeleteFunc(own, func(_ string, at time.Time) bool { return now.Sub(at) > forgetLogAfter })
		if _, isKnown := s.Newest[cluster]; !isKnown {
			delete(s.Logs, cluster)
		}
	}
}

func age(newest time.Time) float64 { return max(time.Since(newest).Seconds(), 0) }

func (s *silences) clusterAges() values {
	ages := values{}
	for cluster, at := range s.Newest {
		ages[series{cluster: cluster}] = age(at)
	}
	return ages
}

func (s *silences) logAges() values {
	ages := values{}
	for cluster, own := range s.Logs {
		for key, at := range own {
			kind, source, _ := strings.Cut(key, " ")
			ages[series{cluster: cluster, log: kind, source: source}] = age(at)
		}
	}
	return ages
}
