// Package outfile writes a file so that it is either complete or untouched.
package outfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// File is written under a temporary name until Commit.
type File struct {
	*os.File
	final string
	// direct is set when there is no temporary name.
	direct bool
}

// Create begins a file. A device or a pipe is written directly, and so is any
// file if direct is set, for output that is read while it grows.
func Create(name string, direct bool) (*File, error) {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	info, err := os.Stat(name)
	f := &File{final: name, direct: direct || err == nil && !info.Mode().IsRegular()}
	mode := fs.FileMode(0o666)
	if err == nil {
		mode = info.Mode().Perm()
	}
	if f.direct {
		f.File, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, mode)
	} else {
		temporary := filepath.Join(filepath.Dir(name), "."+filepath.Base(name)+"."+rand.Text()[:8]+".tmp")
		f.File, err = os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	}
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		return nil, fmt.Errorf("cannot write %s: %w", name, pathError.Err)
	}
	return f, err
}

// Replaces reports whether Commit would replace a file that has content.
func (f *File) Replaces() bool {
	info, err := os.Stat(f.final)
	return !f.direct && err == nil && info.Size() > 0
}

// Commit puts the file in its place.
func (f *File) Commit() error {
	err := f.Close()
	if err == nil && !f.direct {
		err = os.Rename(f.Name(), f.final)
	}
	if err != nil {
		f.Abort()
		return fmt.Errorf("cannot write %s: %w", f.final, err)
	}
	return nil
}

// Abort removes what was written. It does nothing after Commit.
func (f *File) Abort() {
	_ = f.Close() // the content is being thrown away
	if !f.direct {
		_ = os.Remove(f.Name()) // gone already after Commit
	}
}

// Rename changes the name that Commit will give the file.
func (f *File) Rename(name string) { f.final = name }
