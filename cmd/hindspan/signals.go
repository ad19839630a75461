package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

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
