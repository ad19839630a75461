package input

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"

	"github.com/hindspan/hindspan/internal/base/scratch"
)

const (
	maxArchives     = 3
	maxCompressions = 8
	// maxWindow is what "zstd --long" uses by default, and twice the dictionary of "xz -9". A decoder needs as much memory.
	maxWindow = 128 << 20
	zipMagic  = "PK\x03\x04"
	// HeadSize is how much of a stream is looked at to tell what it is.
	HeadSize = 4 << 10
	// readSize keeps system calls few, although the decoders ask for little at a time.
	readSize = 64 << 10
)

var errTooDeep = ReadError{fmt.Errorf("archives are nested more than %d deep; unpack the outer one first", maxArchives)}

type nesting struct{ archives, compressions int }

// Packing is the archive or compression format of a stream.
type Packing string

// The packings.
const (
	Plain Packing = ""
	Zip   Packing = "zip"
	Tar   Packing = "tar"
	Gzip  Packing = "gzip"
	Zstd  Packing = "zstd"
	Bzip2 Packing = "bzip2"
	XZ    Packing = "xz"
)

// PackingOf recognises a stream by its first bytes.
func PackingOf(head []byte) Packing {
	has := func(offset int, magic string) bool {
		return len(head) > offset && bytes.HasPrefix(head[offset:], []byte(magic))
	}
	switch {
	case has(0, zipMagic):
		return Zip
	case has(257, "ustar"):
		return Tar
	case has(0, "\x1f\x8b\x08"):
		return Gzip
	case has(0, "\x28\xb5\x2f\xfd"):
		return Zstd
	case has(0, "BZh") && has(4, "1AY&SY"):
		return Bzip2
	case has(0, "\xfd7zXZ\x00"):
		return XZ
	}
	return Plain
}

// readers saves a bundle of many small files from spending most of its time on collecting their buffers.
var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, readSize) }}

// unpack visits whatever is in a stream.
func (w *Walker) unpack(file File, source io.Reader, depth nesting) error {
	r := readers.Get().(*bufio.Reader)
	defer readers.Put(r)
	r.Reset(&sticky{source: source})
	head, _ := r.Peek(HeadSize) // sticky repeats any error
	packing := PackingOf(head)
	switch packing {
	case Plain:
		return w.Visit(file, Decode(r))
	case Zip, Tar:
		depth.archives++
	default:
		depth.compressions++
	}
	switch {
	case depth.archives > maxArchives || depth.compressions > maxCompressions:
		return errTooDeep
	case packing == Tar:
		return w.untar(file, r, depth)
	case packing == Zip:
		return w.spoolZip(file, r, depth)
	}
	inner, err := decompress(packing, r)
	if err != nil {
		return ReadError{damaged(err)}
	}
	defer inner.Close()
	return w.unpack(file, inner, depth)
}

func decompress(packing Packing, r io.Reader) (io.ReadCloser, error) {
	switch packing {
	case Gzip:
		return gzip.NewReader(r)
	case Zstd:
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	case Bzip2:
		return io.NopCloser(bzip2.NewReader(r)), nil
	default:
		decoder, err := xz.NewReader(r, maxWindow)
		return io.NopCloser(decoder), err
	}
}

func (w *Walker) untar(file File, r io.Reader, depth nesting) error {
	archive := tar.NewReader(r)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// Only the end of a compressed stream shows whether it was whole.
			if _, err = io.Copy(io.Discard, r); err == nil {
				return nil
			}
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return ReadError{damaged(err)}
		}
		if header.Typeflag == tar.TypeReg {
			entry := file.child(header.Name)
			if err := w.reportFailure(entry, w.unpack(entry, archive, depth)); err != nil {
				return err
			}
		}
	}
}

// spoolZip copies a zip from a pipe or another archive, because its index is at the end.
func (w *Walker) spoolZip(file File, r io.Reader, depth nesting) error {
	spool, err := scratch.File()
	if err != nil {
		return ReadError{err}
	}
	defer spool.Close()
	size, err := io.Copy(spool, r)
	if err != nil {
		return ReadError{unreadableZip(err)}
	}
	return w.unzip(file, spool, size, depth)
}

func (w *Walker) unzip(file File, r io.ReaderAt, size int64, depth nesting) error {
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return ReadError{unreadableZip(err)}
	}
	slices.SortStableFunc(archive.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	for _, member := range archive.File {
		if !member.Mode().IsRegular() {
			continue
		}
		entry := file.child(member.Name)
		if err := w.reportFailure(entry, w.unzipEntry(entry, member, depth)); err != nil {
			return err
		}
	}
	return nil
}

func (w *Walker) unzipEntry(entry File, member *zip.File, depth nesting) error {
	const encrypted = 0x1
	if member.Flags&encrypted != 0 {
		return ReadError{errors.New("it is encrypted; unpack it first, with unzip and its password")}
	}
	r, err := member.Open()
	if err != nil {
		return ReadError{damaged(err)}
	}
	defer r.Close()
	return w.unpack(entry, r, depth)
}

// damaged adds advice to the errors of a stream that could not be read to its end.
func damaged(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, xz.ErrBuf):
		return fmt.Errorf("the file is cut short or damaged (%w); what came before was read, so copy it again for the rest", err)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("it was compressed with a zstd window of over %d MiB; unpack it first, with zstd -d --long=31", maxWindow>>20)
	case errors.Is(err, xz.ErrMemlimit):
		return fmt.Errorf("it was compressed with an xz dictionary of over %d MiB; unpack it first, with xz -d", maxWindow>>20)
	}
	return err
}

func unreadableZip(err error) error {
	if errors.Is(err, ErrStopped) {
		return err
	}
	return fmt.Errorf("the zip is cut short or damaged (%w), and none of it was read, because its index is at the end; copy it again", err)
}

// sticky repeats its first error, which bufio would report only once.
type sticky struct {
	source io.Reader
	err    error
}

func (s *sticky) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.source.Read(p)
	}
	return n, s.err
}
