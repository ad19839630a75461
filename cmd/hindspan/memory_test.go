package main

import "testing"

func TestTheMemoryLimitAlwaysLeavesRoomAboveWhatIsLive(t *testing.T) {
	if limit := memoryLimit(30 << 20); limit != usualMemory {
		t.Errorf("the limit for a usual heap is %d MiB", limit>>20)
	}
	for live := int64(1 << 20); live < 1<<34; live *= 2 {
		if room := memoryLimit(live) - live; room < leastRoom {
			t.Errorf("%d MiB live leaves %d MiB", live>>20, room>>20)
		}
	}
}
