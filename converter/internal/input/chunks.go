package input

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

// chunkSize fits a core's cache. Chunks never depend on the number of cores, so neither does the output.
const chunkSize = 256 << 10

// Chunk is a run of whole lines, or a piece of a line that is too long to hold.
type Chunk struct {
	Text string
	// Split is set when the last line goes on in the next chunk.
	Split bool
	// Overlong is set when that line had to be split in the middle of a record.
	Overlong bool
}

// Chunker cuts streams into chunks, reusing one buffer.
type Chunker struct {
	buffer []byte
	// Eager hands over each line as soon as it has been read, for live input.
	Eager bool
}

// Each calls visit for every chunk of r. A failure of r is returned as a
// ReadError, after the text before it has been visited.
func (c *Chunker) Each(r io.Reader, visit func(Chunk) error) error {
	held, want := 0, chunkSize
	for {
		c.buffer = slices.Grow(c.buffer[:held], want-held)[:want]
		n, readErr := c.fill(r, c.buffer[held:])
		held += n
		chunk := Chunk{}
		if readErr != nil {
			chunk.Text = string(c.buffer[:held])
		} else if end := bytes.LastIndexByte(c.buffer[held-n:held], '\n'); end >= 0 {
			chunk.Text = string(c.buffer[:held-n+end+1])
		} else if held > record.MaxBytes {
			chunk = splitLine(string(c.buffer[:held]))
		}
		if chunk.Text != "" {
			if err := visit(chunk); err != nil {
				return err
			}
			held = copy(c.buffer, c.buffer[len(chunk.Text):held])
		}
		switch {
		case errors.Is(readErr, io.EOF):
			return nil
		case readErr != nil:
			return ReadError{damaged(readErr)}
		}
		want = min(held+chunkSize, max(record.MaxBytes+1<<10, held+1))
	}
}

func (c *Chunker) fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil && (n == 0 || !c.Eager) {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}

func splitLine(text string) Chunk {
	if end := strings.LastIndexByte(text, '\r'); end > 0 {
		return Chunk{Text: text[:end] + "\n"}
	}
	if end := unwrap.LastBreak(text); end > 0 {
		return Chunk{Text: text[:end], Split: true}
	}
	return Chunk{Text: text, Split: true, Overlong: true}
}

// IsBinary judges a file by its head. A log that was truncated in place may begin with zeros.
func IsBinary(head []byte) bool {
	head = bytes.TrimLeft(head, "\x00")
	odd := 0
	for rest := head; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError || r < ' ' && r != '\n' && r != '\t' && r != '\r' && r != 0x1b {
			odd++
		}
		rest = rest[size:]
	}
	return odd*8 > len(head)
}
