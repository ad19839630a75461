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
