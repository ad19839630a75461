package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hindspan/hindspan/internal/base/scratch"
)

// Streams are visited one after another, so that the result does not depend on timing. Decompression
// is the one step that cannot be shared out within a file. So while one file is read, other cores
// decompress the next ones into temporary files. When a file's turn comes, that work stops: the
// visitor gets what is in the temporary file, and then the rest straight from the decoder.

const (
	// mostAhead is more than the stages after this one can keep up with.
	mostAhead = 3
	// mostBytesAhead bounds one temporary file. It holds a rotated audit log of the usual 100 MB.
	mostBytesAhead = 128 << 20
)

// ahead holds the compressed files that are still to be visited.
type ahead struct {
	names []string
	// begun holds the first few of them. One that cannot be decompressed early is nil.
	begun []*early
}

// Expect names the arguments that will be walked, in their order. [Walker.Close] must follow.
// It returns the bytes under them all, or -1 if one is a pipe.
func (w *Walker) Expect(arguments []string) (total int64) {
	hasPipe := false
	add := func(name string, size int64) {
		total += size
		// zstd needs no help, and a decoder of xz can take 64 MiB.
		if ending := filepath.Ext(name); ending == ".gz" || ending == ".tgz" || ending == ".bz2" {
			w.ahead.names = append(w.ahead.names, name)
		}
	}
	for _, argument := range arguments {
		switch info, err := os.Stat(argument); {
		case argument == Stdin:
			hasPipe = true
		case err != nil: // Walk reports it
		case info.Mode().IsRegular():
			add(argument, info.Size())
		case info.IsDir():
			_ = eachFile(argument, func(name string, size int64, err error) error {
				if err == nil {
					add(filepath.Join(argument, name), size)
				}
				return nil
			})
		default:
			hasPipe = true
		}
	}
	if hasPipe {
		return -1
	}
	return total
}

// Close gives up the files that were expected and not walked.
func (w *Walker) Close() {
	for _, e := range w.ahead.begun {
		e.close()
	}
	w.ahead = ahead{}
}

// take returns the work done on a file, or nil. It begins on the files after it.
func (a *ahead) take(name string) (found *early) {
	at := slices.Index(a.names[:min(len(a.names), mostAhead)], name)
	if at < 0 {
		return nil
	}
	for range at + 1 {
		found.close() // it has vanished from its folder
		found, a.names = nil, a.names[1:]
		if len(a.begun) > 0 {
			found, a.begun = a.begun[0], a.begun[1:]
		}
	}
	for len(a.begun) < min(len(a.names), runtime.GOMAXPROCS(0)-1, mostAhead) {
		a.begun = append(a.begun, beginEarly(a.names[len(a.begun)]))
	}
	return found
}

// early is a file that is being decompressed before its turn.
type early struct {
	file    *os.File
	decoded io.Reader
	// temporary holds the first size bytes of decoded, and unwritten the next ones if it could not take them.
	temporary *os.File
	size      int64
	unwritten []byte

	mustStop atomic.Bool
	running  sync.WaitGroup
}

// beginEarly returns nil on any trouble, which the usual way of reading then meets and reports.
func beginEarly(name string) *early {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	e := &early{file: file}
	packed := bufio.NewReaderSize(file, readSize)
	head, _ := packed.Peek(HeadSize)
	if packing := PackingOf(head); packing == Gzip || packing == Bzip2 {
		if decoder, err := decompress(packing, packed); err == nil {
			e.decoded = &sticky{source: decoder}
			e.temporary, _ = scratch.File()
		}
	}
	if e.temporary == nil {
		_ = file.Close()
		return nil
	}
	e.running.Go(e.run)
	return e
}

func (e *early) run() {
	buffer := make([]byte, chunkSize)
	for e.size < mostBytesAhead && !e.mustStop.Load() {
		n, readErr := io.ReadFull(e.decoded, buffer) // sticky repeats an error for the visitor
		if _, err := e.temporary.Write(buffer[:n]); err != nil {
			e.unwritten = buffer[:n]
			return
		}
		e.size += int64(n)
		if readErr != nil {
			return
		}
	}
}

func (e *early) stop() {
	e.mustStop.Store(true)
	e.running.Wait()
}

// reader returns all of the decompressed stream.
func (e *early) reader(w *Walker) io.Reader {
	e.stop()
	whole := io.MultiReader(io.NewSectionReader(e.temporary, 0, e.size), bytes.NewReader(e.unwritten), e.decoded)
	return &earlyMeter{walker: w, early: e, source: whole, readEarly: e.offset()}
}

func (e *early) offset() int64 {
	offset, _ := e.file.Seek(0, io.SeekCurrent) // it is a regular file
	return offset
}

func (e *early) close() {
	if e != nil {
		e.stop()
		_ = errors.Join(e.file.Close(), e.temporary.Close()) // nothing that is kept was written
	}
}
