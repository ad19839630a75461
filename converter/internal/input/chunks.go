package input

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

const (
	// chunkSize fits a core's cache. Chunks never depend on the number of cores, so neither does the output.
	chunkSize = 256 << 10
	// longLine is the length from which a line that has not ended loses its audit bodies.
	longLine = 64 << 10
)

// Chunk is a run of whole lines, or a piece of a line that is too long to hold.
type Chunk struct {
	Text string
	// Split is set when the last line goes on in the next chunk.
	Split bool
	// Overlong is set when that line has a record that is too long. The rest of that record is in no chunk.
	Overlong bool
}

// Chunker cuts streams into chunks, reusing one buffer.
type Chunker struct {
	// Eager hands over each line as soon as it has been read, for live input.
	Eager bool

	// held is what has been read and not handed over. Between reads it has no line break.
	held   []byte
	bodies unwrap.BodyDropper
	// refused is set while the rest of a record, or of a manifest, is being thrown away.
	refused refusal
}

// Each calls visit for every chunk of r. A failure of r is returned as a
// ReadError, after the text before it has been visited.
func (c *Chunker) Each(r io.Reader, visit func(Chunk) error) error {
	*c = Chunker{Eager: c.Eager, held: c.held[:0]}
	for {
		before := len(c.held)
		readErr := c.read(r)
		before = c.dropUnwanted(before)
		chunk := c.take(before, readErr != nil)
		if chunk != (Chunk{}) {
			if err := visit(chunk); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return ReadError{damaged(readErr)}
		}
	}
}

// read appends up to a chunk's size to what is held.
func (c *Chunker) read(r io.Reader) error {
	room := min(chunkSize, max(record.MaxLine-len(c.held), 1))
	end := len(c.held) + room
	c.held = slices.Grow(c.held, room)
	for len(c.held) < end {
		n, err := r.Read(c.held[len(c.held):end])
		c.held = c.held[:len(c.held)+n]
		if err != nil || c.Eager && n > 0 {
			return err
		}
	}
	return nil
}

// dropUnwanted removes the rest of a refused record, and the bodies in a long line.
// It takes and returns the length of the text that is known to have no line break.
func (c *Chunker) dropUnwanted(unbroken int) int {
	if c.refused != nil {
		n, end := c.refused(c.held)
		c.held = slices.Delete(c.held, 0, n)
		if end != jsonscan.Cut {
			c.refused = nil
		}
		return 0
	}
	if unbroken >= longLine || c.bodies != (unwrap.BodyDropper{}) {
		c.held = c.bodies.Drop(c.held)
		return 0
	}
	return unbroken
}

// take removes and returns the next chunk, which is empty if a line must first be read further.
func (c *Chunker) take(unbroken int, atEnd bool) Chunk {
	end := len(c.held)
	if !atEnd {
		lastBreak := bytes.LastIndexByte(c.held[unbroken:], '\n')
		if lastBreak < 0 {
			return c.takePartOfLine()
		}
		end = unbroken + lastBreak + 1
	}
	chunk := Chunk{Text: string(c.held[:end])}
	c.held = slices.Delete(c.held, 0, end)
	c.bodies = unwrap.BodyDropper{}
	return chunk
}

func (c *Chunker) takePartOfLine() Chunk {
	if len(c.held) <= record.MaxBytes {
		return Chunk{}
	}
	chunk, used, refused := splitLine(c.held)
	c.held = slices.Delete(c.held, 0, used)
	c.bodies.Forget(used)
	if refused != nil {
		c.refused = refused
		c.bodies = unwrap.BodyDropper{}
	}
	return chunk
}

// refusal throws away the rest of something too long, so that no piece of it is taken for a record.
// It returns how many bytes at the start of text belong to that, and Cut if it goes on.
type refusal func(text []byte) (int, jsonscan.End)

func restOfLine(text []byte) (int, jsonscan.End) {
	if lineEnd := bytes.IndexByte(text, '\n'); lineEnd >= 0 {
		return lineEnd, jsonscan.Closed
	}
	return len(text), jsonscan.Cut
}

// splitLine takes a chunk off a line that is longer than any record. That may be a whole
// log that has lost its line breaks, which is split between records, or one oversized thing.
func splitLine(line []byte) (chunk Chunk, used int, refused refusal) {
	text := string(line)
	if end := strings.LastIndexByte(text, '\r'); end > 0 {
		return Chunk{Text: text[:end] + "\n"}, end + 1, nil
	}
	start, isFirst, members := unclosedObject(text)
	switch {
	case members != nil && !isFirst:
		return Chunk{Text: text[:start], Split: true}, start, nil
	case unwrap.IsRecord(members), unwrap.IsManifest(members):
		object := new(jsonscan.Skipper)
		object.Skip(line[start:])
		return Chunk{Split: true, Overlong: unwrap.IsRecord(members)}, len(text), object.Skip
	}
	if end := unwrap.LastBreak(text); end > 0 {
		return Chunk{Text: text[:end], Split: true}, end, nil
	}
	return Chunk{Text: text, Split: true, Overlong: true}, len(text), restOfLine
}

// unclosedObject finds the object in which a sequence of JSON objects is cut.
// It returns no members if text is not such a sequence.
func unclosedObject(text string) (start int, isFirst bool, members []jsonscan.Member) {
	for isFirst = true; ; isFirst = false {
		offset, shape := unwrap.Find(text[start:])
		if shape != unwrap.Object {
			return 0, false, nil
		}
		start += offset
		var n int
		var end jsonscan.End
		members, n, end = jsonscan.Scan(text[start:], members[:0])
		switch {
		case end == jsonscan.Closed:
			start += n
		case end == jsonscan.Cut, isFirst && unwrap.IsManifest(members):
			return start, isFirst, members // a schema in a manifest can be nested too deep to scan
		default:
			return 0, false, nil
		}
	}
}
