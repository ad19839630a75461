package kube

import "github.com/hindspan/hindspan/semconv"

// Stall describes one type of stall.
type Stall struct {
	// Name is the name of its span.
	Name    string
	Meaning string
}

// Stalls holds every value of semconv.StallType.
var Stalls = map[string]Stall{
	semconv.StallSync:            {"slow fdatasync", "one write of etcd's log to disk; nothing commits on this member meanwhile"},
	semconv.StallElection:        {"leader election", "the cluster had no leader; the wait began an election time-out earlier"},
	semconv.StallNoLeader:        {"no leader", "this member found no leader, so it could not serve"},
	semconv.StallHeartbeat:       {"late heartbeat", "the leader was too busy, or its disk too slow, to reach its followers"},
	semconv.StallReadIndex:       {"read index timed out", "reads failed because the leader did not confirm itself"},
	semconv.StallCompaction:      {"compaction", "deleting old revisions, in batches between requests"},
	semconv.StallDefragmentation: {"defragmentation", "rewriting the database; this member serves nothing meanwhile"},
	semconv.StallSnapshot:        {"snapshot", "saving, sending or applying a snapshot"},
	semconv.StallUnreachable:     {"etcd unreachable", "the API server could not connect to etcd"},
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
