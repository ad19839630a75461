package input

import "io"

func (w *Walker) stopped() bool {
	select {
	case <-w.Stop:
		return true
	default:
		return false
	}
}

// meter counts what is read, and stops when the walker does.
type meter struct {
	walker *Walker
	source io.Reader
}

func (m *meter) Read(p []byte) (int, error) {
	if m.walker.stopped() {
		return 0, ErrStopped
	}
	n, err := m.source.Read(p)
	m.walker.BytesRead.Add(int64(n))
	return n, err
}

type meterAt struct {
	walker *Walker
	source io.ReaderAt
}

func (m meterAt) ReadAt(p []byte, offset int64) (int, error) {
	if m.walker.stopped() {
		return 0, ErrStopped
	}
	n, err := m.source.ReadAt(p, offset)
	m.walker.BytesRead.Add(int64(n))
	return n, err
}

// stoppable reads on another goroutine, since a read from a pipe cannot be cancelled portably.
type stoppable struct {
	source io.Reader
	stop   <-chan struct{}
	buffer []byte
	done   chan readResult
}

type readResult struct {
	n   int
	err error
}

func newStoppable(source io.Reader, stop <-chan struct{}) io.Reader {
	return &stoppable{source: source, stop: stop, buffer: make([]byte, chunkSize), done: make(chan readResult, 1)}
}

func (s *stoppable) Read(p []byte) (int, error) {
	buffer := s.buffer[:min(len(p), len(s.buffer))]
	go func() {
		n, err := s.source.Read(buffer)
		s.done <- readResult{n, err}
	}()
	select {
	case result := <-s.done:
		return copy(p, buffer[:result.n]), result.err
	case <-s.stop:
		return 0, ErrStopped // and meter never calls again
	}
}
