package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/hindspan/hindspan/internal/base/stoppable"
	"github.com/hindspan/hindspan/internal/command/terminal"
)

// blockedOutputGrace is how long a write may stay blocked after an interrupt.
const blockedOutputGrace = 2 * time.Second

var (
	// ErrInterrupted is the cause with which Terminal.Interrupt ends.
	ErrInterrupted   = errors.New("interrupted")
	errOutputBlocked = fmt.Errorf("%w while nothing was reading the output, which is therefore incomplete", ErrInterrupted)
)

// Guard returns a writer that cannot stay blocked after an interrupt, as one to a full pipe would.
func Guard(interrupt context.Context, w io.Writer) io.Writer {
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
