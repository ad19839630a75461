package kube

import "github.com/hindspan/hindspan/semconv"

// Stall describes one type of stall.
type Stall struct {
	// Name is the name of its span.
	Name              string
	Activity, Meaning string
}

// OnMember stands between a stall's name and its member, in the name of a span event.
const OnMember = " on "

// Stalls holds every value of semconv.StallType.
var Stalls = map[string]Stall{
	semconv.StallSync:            {"slow fdatasync", semconv.ActivityDatabase, "one write of etcd's log to disk; nothing commits on this member meanwhile"},
	semconv.StallElection:        {"leader election", semconv.ActivityRaft, "the cluster had no leader; the wait began an election time-out earlier"},
	semconv.StallNoLeader:        {"no leader", semconv.ActivityRaft, "this member found no leader, so it could not serve"},
	semconv.StallHeartbeat:       {"late heartbeat", semconv.ActivityRaft, "the leader was too busy, or its disk too slow, to reach its followers"},
	semconv.StallReadIndex:       {"read index timed out", semconv.ActivityRaft, "reads failed because the leader did not confirm itself"},
	semconv.StallCompaction:      {"compaction", semconv.ActivityDatabase, "deleting old revisions, in batches between requests"},
	semconv.StallDefragmentation: {"defragmentation", semconv.ActivityDatabase, "rewriting the database; this member serves nothing meanwhile"},
	semconv.StallSnapshot:        {"snapshot", semconv.ActivityDatabase, "saving, sending or applying a snapshot"},
	semconv.StallUnreachable:     {"etcd unreachable", semconv.ActivityStorage, "the API server could not connect to etcd"},
}

// IsStallName reports the name of a stall's span.
func IsStallName(name string) bool {
	for _, stall := range Stalls {
		if stall.Name == name {
			return true
		}
	}
	return false
}
