package input

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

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

// earlyMeter is a meter for a file that was decompressed early. Its bytes on disk count as read only as their text is handed on.
type earlyMeter struct {
	walker *Walker
	early  *early
	source io.Reader
	// readEarly is how many bytes on disk the temporary file stands for.
	readEarly         int64
	handedOn, counted int64
}

func (m *earlyMeter) Read(p []byte) (int, error) {
	if m.walker.stopped() {
		return 0, ErrStopped
	}
	n, err := m.source.Read(p)
	m.handedOn += int64(n)
	reached := m.early.offset()
	if m.handedOn < m.early.size {
		reached = m.readEarly * m.handedOn / m.early.size
	}
	m.walker.BytesRead.Add(reached - m.counted)
	m.counted = reached
	return n, err
}

// Decode converts text that begins with a byte-order mark, as PowerShell's UTF-16 does, to UTF-8.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// IsBinary judges a file by its head.
func IsBinary(head []byte) bool {
	// A file is not text if more than one byte in oddShare is odd.
	const oddShare = 8
	head = bytes.TrimLeft(head, "\x00") // a log that was truncated in place may begin with zeros
	odd := 0
	for _, r := range string(head) {
		isLayout := strings.ContainsRune("\n\t\r\x1b", r)
		if r == utf8.RuneError || r < ' ' && !isLayout {
			odd++
		}
	}
	return odd*oddShare > len(head)
}
