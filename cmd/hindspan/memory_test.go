package main

import (
	"runtime"
	"runtime/debug"
	"testing"
)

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

func TestTheMemoryLimitRisesWithWhatIsLive(t *testing.T) {
	const mostCollections = 1000
	followLiveHeap()
	held := make([]byte, 2*usualMemory)
	for range mostCollections {
		runtime.GC()
		if debug.SetMemoryLimit(-1) > int64(len(held)) {
			runtime.KeepAlive(held)
			return
		}
	}
	t.Error("the limit stayed below what is live")
}
