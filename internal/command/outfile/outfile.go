// Package outfile writes a file so that it is either complete or untouched.
//
// The content goes to a temporary file in the same folder, which is renamed at the end. Pipes, devices and live
// output cannot be replaced in that way, and are written directly.
package outfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// File is written under a temporary name until Commit. It compresses if its name ends in .gz or .zst.
type File struct {
	file       *os.File
	compressor packer
	// name is as it was given, and final the file that it leads to.
	name, final string
	// direct is set when there is no temporary name.
	direct bool
}

// Create begins a file. A device or a pipe is written directly, and so is any
// file if direct is set, for output that is read while it grows.
func Create(name string, direct bool) (*File, error) { return create(name, direct, fs.ModePerm) }

// CreatePrivate begins a file that only its owner can read, even if others could read the one that it replaces.
func CreatePrivate(name string) (*File, error) { return create(name, false, 0o600) }

func create(name string, direct bool, allowed fs.FileMode) (*File, error) {
	f := &File{name: name, final: name, direct: direct}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		f.final = resolved
	}
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(f.final); err == nil {
		mode = info.Mode().Perm()
		f.direct = direct || !info.Mode().IsRegular()
	}
	var err error
	if f.direct {
		f.file, err = os.OpenFile(f.final, os.O_WRONLY|os.O_CREATE|os.O_APPEND, mode&allowed)
	} else {
		temporary := "." + filepath.Base(f.final) + "." + rand.Text()[:8] + ".tmp"
		f.file, err = os.OpenFile(filepath.Join(filepath.Dir(f.final), temporary), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode&allowed)
	}
	if err != nil {
		return nil, f.failure(err)
	}
	f.compressor, err = compressor(name, f.file)
	return f, err
}

// failure words an error without the temporary name.
func (f *File) failure(err error) error {
	if err == nil {
		return nil
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.final, err)
}

func (f *File) Write(p []byte) (int, error) {
	if f.compressor == nil {
		n, err := f.file.Write(p)
		return n, f.failure(err)
	}
	n, err := f.compressor.Write(p)
	if err == nil && f.direct {
		// Each write is a whole member, so that a kill leaves a file that can be read and appended to.
		err = f.compressor.Close()
		f.compressor.Reset(f.file)
	}
	return n, f.failure(err)
}

// KeepAsWritten turns compression off, for content that is compressed already. Call it before the first Write.
func (f *File) KeepAsWritten() { f.compressor = nil }

// Fd lets a caller find out whether the file is a terminal.
func (f *File) Fd() uintptr { return f.file.Fd() }

// CommitPartial keeps what could be read of a damaged input, but not in place of an earlier result.
func (f *File) CommitPartial(inputs Inputs) error {
	if info, err := os.Stat(f.final); f.direct || err != nil || info.Size() == 0 {
		return f.Commit()
	}
	f.final = f.name + ".partial"
	if inputs.IncludeName(f.final) {
		return fmt.Errorf("left %s as it was, and wrote nothing, since %s is an input", f.name, f.final)
	}
	if err := f.Commit(); err != nil {
		return err
	}
	return fmt.Errorf("left %s as it was, and wrote what could be read to %s", f.name, f.final)
}

// Commit puts the file in its place.
func (f *File) Commit() error { return f.failure(f.finish()) }

func (f *File) finish() error {
	if f.compressor != nil {
		if err := f.compressor.Close(); err != nil {
			return err
		}
	}
	if f.direct {
		return f.file.Close()
	}
	// Without the sync, a crash could leave an empty file in place of the old one.
	if err := errors.Join(f.file.Sync(), f.file.Close()); err != nil {
		return err
	}
	return os.Rename(f.file.Name(), f.final)
}

// Abort removes what was written. Always defer it: it does nothing after a Commit that succeeded.
func (f *File) Abort() {
	_ = f.file.Close() // the content is being thrown away
	if !f.direct {
		_ = os.Remove(f.file.Name()) // gone already after Commit
	}
}

// packer compresses. After Close, Reset begins another member of the same file, and readers join the members.
type packer interface {
	io.WriteCloser
	Reset(io.Writer)
}

// Ending returns the ending of a name that shows its format, such as .pb in spans.pb.gz.
// It fails if the name promises a packing that cannot be written.
func Ending(name string) (string, error) {
	switch ending := LastEnding(name); ending {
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
	switch LastEnding(name) {
	case ".gz", ".tgz":
		return gzip.NewWriter(w), nil
	case ".zst":
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
	}
	return nil, nil
}

// LastEnding returns the ending by which a name may ask for compression, such as .gz in spans.pb.gz.
func LastEnding(name string) string { return strings.ToLower(filepath.Ext(name)) }
