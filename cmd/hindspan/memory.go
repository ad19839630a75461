package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// usualMemory is what the Go runtime may take while little is live, which is nearly always. The program's code comes on top.
	usualMemory = 104 << 20
	// leastRoom is left above what is live, so that the collector never runs without pause.
	leastRoom = 48 << 20
	// mostGrowth, in percent, keeps small runs small.
	mostGrowth = 600
)

// tuneMemory trades a fixed amount of memory for fewer collections, unless the user has chosen.
func tuneMemory() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(mostGrowth)
	followLiveHeap()
}

// followLiveHeap sets the limit on memory, now and after every collection.
func followLiveHeap() {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	debug.SetMemoryLimit(memoryLimit(int64(sample[0].Value.Uint64())))

	garbage := new(time.Time) // it holds a pointer, so the runtime does not pack it in with something live
	runtime.AddCleanup(garbage, func(struct{}) { followLiveHeap() }, struct{}{})
}

// memoryLimit rises with the live heap, since a fixed limit below it would spend half the CPU on collecting.
func memoryLimit(live int64) int64 {
	return max(usualMemory, live+max(live/4, leastRoom))
}
