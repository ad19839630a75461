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

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"

	"github.com/hindspan/hindspan/internal/base/scratch"
)

const (
	maxArchives     = 3
	maxCompressions = 8
	zipMagic        = "PK\x03\x04"
	// HeadSize is how much of a stream can be inspected with Peek.
	HeadSize = 4 << 10
)

var errTooDeep = ReadError{fmt.Errorf("archives are nested more than %d deep; unpack the outer one first", maxArchives)}

type nesting struct{ archives, compressions int }

// unpack recognises a stream by its first bytes and visits whatever is in it.
func (w *Walker) unpack(file File, source io.Reader, depth nesting) error {
	r := bufio.NewReaderSize(&sticky{source: source}, HeadSize)
	head, _ := r.Peek(HeadSize) // sticky repeats any error
	isZip, isTar := bytes.HasPrefix(head, []byte(zipMagic)), len(head) > 262 && string(head[257:262]) == "ustar"
	if isZip || isTar {
		if depth.archives++; depth.archives > maxArchives {
			return errTooDeep
		}
		if isTar {
			return w.untar(file, r, depth)
		}
		return w.spoolZip(file, r, depth)
	}
	inner, err := decompress(head, r)
	switch {
	case err != nil:
		return ReadError{damaged(err)}
	case inner == nil:
		return w.Visit(file, decodeText(head, r))
	}
	defer inner.Close()
	if depth.compressions++; depth.compressions > maxCompressions {
		return errTooDeep
	}
	return w.unpack(file, inner, depth)
}

// decompress returns nil if head opens no compressed stream.
func decompress(head []byte, r io.Reader) (io.ReadCloser, error) {
	switch text := string(head[:min(len(head), 10)]); {
	case strings.HasPrefix(text, "\x1f\x8b\x08"):
		return gzip.NewReader(bufio.NewReaderSize(r, 64<<10))
	case strings.HasPrefix(text, "\x28\xb5\x2f\xfd"):
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	case strings.HasPrefix(text, "BZh") && strings.HasSuffix(text, "1AY&SY"):
		return io.NopCloser(bzip2.NewReader(r)), nil
	case strings.HasPrefix(text, "\xfd7zXZ\x00"):
		decoder, err := xz.NewReader(r)
		return io.NopCloser(decoder), err
	}
	return nil, nil
}

// decodeText converts UTF-16, which PowerShell writes, with or without a byte-order mark.
func decodeText(head []byte, r io.Reader) io.Reader {
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(side int) bool { return zeros[side] > len(head)*2/5 && zeros[1-side] <= len(head)/50 }
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")) || mostly(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(r)
	case bytes.HasPrefix(head, []byte("\xfe\xff")) || mostly(0):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(r)
	}
	return r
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
			if err := w.settle(entry, w.unpack(entry, archive, depth)); err != nil {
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
		return ReadError{damaged(err)}
	}
	return w.unzip(file, spool, size, depth)
}

func (w *Walker) unzip(file File, r io.ReaderAt, size int64, depth nesting) error {
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return ReadError{damaged(err)}
	}
	slices.SortStableFunc(archive.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	for _, member := range archive.File {
		if !member.Mode().IsRegular() {
			continue
		}
		entry := file.child(member.Name)
		if err := w.settle(entry, w.unzipEntry(entry, member, depth)); err != nil {
			return err
		}
	}
	return nil
}

func (w *Walker) unzipEntry(entry File, member *zip.File, depth nesting) error {
	r, err := member.Open()
	if err != nil {
		return ReadError{damaged(err)}
	}
	defer r.Close()
	return w.unpack(entry, r, depth)
}

func damaged(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, zip.ErrFormat) {
		return fmt.Errorf("the file is cut short or damaged (%w); what came before was read, so copy it again for the rest", err)
	}
	return err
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
