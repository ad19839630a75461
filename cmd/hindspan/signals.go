package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hindspan/hindspan/internal/base/stoppable"
	"github.com/hindspan/hindspan/internal/command/terminal"
)

// blockedOutputGrace is how long a write may stay blocked after an interrupt.
const blockedOutputGrace = 2 * time.Second

var (
	errInterrupted   = errors.New("interrupted")
	errOutputBlocked = fmt.Errorf("%w while nothing was reading the output, which is therefore incomplete", errInterrupted)
)

// watchSignals makes the first signal end a.interrupt, and the second the process.
func (a *app) watchSignals() {
	interrupt, cancel := context.WithCancelCause(context.Background())
	a.interrupt = interrupt
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	a.stderr = guard(interrupt, a.stderr)
	go func() {
		<-signals
		cancel(errInterrupted)
		<-signals
		if len(a.cleanUp) > 0 {
			(<-a.cleanUp)()
		}
		fmt.Fprintln(a.stderr, "hindspan: interrupted again; quitting without saving what is held")
		os.Exit(exitFailure)
	}()
}

// guard returns a writer that cannot stay blocked after an interrupt, as one to a full pipe would.
func guard(interrupt context.Context, w io.Writer) io.Writer {
	if terminal.Of(w).Interactive {
		return w
	}
	return guarded{stoppable.Writer(w, interrupt.Done(), blockedOutputGrace)}
}

type guarded struct{ writer io.Writer }

func (g guarded) Write(p []byte) (int, error) {
	n, err := g.writer.Write(p)
	if errors.Is(err, stoppable.ErrStopped) {
		err = errOutputBlocked
	}
	return n, err
}
