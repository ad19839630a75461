package outfile

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// packer compresses. After Close, Reset begins another member of the same file, and readers join the members.
type packer interface {
	io.WriteCloser
	Reset(io.Writer)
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
func compressor(name string, w io.Writer) (packer, error) {
	switch Packing(name) {
	case ".gz", ".tgz":
		return gzip.NewWriter(w), nil
	case ".zst":
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
	}
	return nil, nil
}

// Packing returns the ending by which a name asks for compression, or "".
func Packing(name string) string {
	switch ending := strings.ToLower(filepath.Ext(name)); ending {
	case ".gz", ".tgz", ".zst":
		return ending
	}
	return ""
}
