// Package stoppable lets a caller walk away from a call that cannot be
// cancelled, such as opening a FIFO or reading from a pipe.
//
// The call runs on a goroutine of its own, which is left behind if it never returns. That suits a command that is
// about to exit.
package stoppable

import (
	"errors"
	"io"
	"sync"
	"time"
)

// ErrStopped is returned in place of the result of a call that was abandoned.
var ErrStopped = errors.New("stopped")

// Call runs call on another goroutine. Once stop has closed, it waits no longer than grace for the result.
func Call[T any](stop <-chan struct{}, grace time.Duration, call func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := call()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-stop:
	}
	select {
	case r := <-done:
		return r.value, r.err
	case <-time.After(grace):
		var nothing T
		return nothing, ErrStopped
	}
}

// Reader returns a reader whose Read gives up as soon as stop closes.
func Reader(source io.Reader, stop <-chan struct{}) io.Reader {
	const bufferSize = 256 << 10
	return &reader{source: source, stop: stop, buffer: make([]byte, bufferSize)}
}

type reader struct {
	source io.Reader
	stop   <-chan struct{}
	// buffer takes the bytes, because an abandoned read may still write to it.
	buffer    []byte
	abandoned bool
}

func (r *reader) Read(p []byte) (int, error) {
	if r.abandoned {
		return 0, ErrStopped
	}
	buffer := r.buffer[:min(len(p), len(r.buffer))]
	n, err := Call(r.stop, 0, func() (int, error) { return r.source.Read(buffer) })
	r.abandoned = errors.Is(err, ErrStopped)
	return copy(p, buffer[:n]), err
}

// Writer returns a writer whose Write gives up if it is still blocked grace after stop has closed.
func Writer(target io.Writer, stop <-chan struct{}, grace time.Duration) io.Writer {
	return &writer{target: target, stop: stop, grace: grace}
}

type writer struct {
	target io.Writer
	stop   <-chan struct{}
	grace  time.Duration

	mu sync.Mutex
	// buffer holds a copy of the bytes, because an abandoned write may still read them.
	buffer    []byte
	abandoned bool
}

func (w *writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.abandoned {
		return 0, ErrStopped
	}
	w.buffer = append(w.buffer[:0], p...)
	n, err := Call(w.stop, w.grace, func() (int, error) { return w.target.Write(w.buffer) })
	w.abandoned = errors.Is(err, ErrStopped)
	return n, err
}
