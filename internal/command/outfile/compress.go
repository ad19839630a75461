package outfile

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// flushCloser is a writer that must be closed to finish its output.
type flushCloser interface {
	io.WriteCloser
	Flush() error
}

// Ending returns the ending of a name that shows its format, such as .pb in spans.pb.gz.
// It fails if the name promises a packing that cannot be written.
func Ending(name string) (string, error) {
	switch ending := strings.ToLower(filepath.Ext(name)); ending {
	case ".gz", ".zst":
		return Ending(name[:len(name)-len(ending)])
	case ".xz", ".bz2", ".zip", ".tar", ".tgz":
		return "", fmt.Errorf("cannot write a %s file; end the name in .gz or .zst, or pipe the output", ending)
	default:
		return ending, nil
	}
}

// compressor returns nil unless the name asks for compression.
func compressor(name string, w io.Writer) (flushCloser, error) {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".gz", ".tgz":
		return gzip.NewWriter(w), nil
	case ".zst":
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
	}
	return nil, nil
}
