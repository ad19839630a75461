package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"

	"github.com/hindspan/hindspan/internal/command/job"
)

// watchSignals makes the first signal end a.Interrupt, and the second the process.
func (a *app) watchSignals() {
	interrupt, cancel := context.WithCancelCause(context.Background())
	a.Interrupt = interrupt
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	a.Stderr = job.Guard(interrupt, a.Stderr)
	go func() {
		<-signals
		cancel(job.ErrInterrupted)
		<-signals
		if len(a.CleanUp) > 0 {
			(<-a.CleanUp)()
		}
		fmt.Fprintln(a.Stderr, "hindspan: interrupted again; quitting without saving what is held")
		os.Exit(exitFailure)
	}()
}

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
// Each collection goes over all that is live, so the room must grow with that for the time to stay linear.
func memoryLimit(live int64) int64 {
	return max(usualMemory, live+max(live*3/4, leastRoom))
}
