// Package input turns paths into streams of text: it walks folders, opens
// archives and compressed files, and decodes UTF-16. Nothing is ever extracted
// under its own name.
//
// A format is recognised by its first bytes and not by its name, and formats may nest. A Walker visits the streams
// in an order that depends only on their names. A Chunker then cuts each into runs of whole lines, which are the
// unit of parallel work. A file that cannot be read is reported, and the walk goes on.
package input

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync/atomic"

	"github.com/hindspan/hindspan/internal/base/stoppable"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// File is one stream of text.
type File struct {
	// Path starts at the last element of the argument. It goes into spans.
	Path string
	// Given starts with the whole argument. It goes into messages.
	Given string
	// Found is set for a file in a folder or an archive, which may be anything.
	Found bool
}

func (f File) child(name string) File {
	name = path.Clean("/" + filepath.ToSlash(name))
	return File{Path: path.Join(f.Path, name), Given: path.Join(f.Given, name), Found: true}
}

// ErrStopped is the read error after Walker.Stop closes.
var ErrStopped = stoppable.ErrStopped

// Walker visits every stream under its arguments.
type Walker struct {
	Stdin io.Reader
	// Stop ends reading when it closes, even in the middle of a blocked read.
	Stop <-chan struct{}
	// Visit reads one stream. A ReadError from it is passed to Failed; any other error ends the walk.
	Visit func(File, io.Reader) error
	// Failed is told of each file that could not be read to its end.
	Failed func(File, error)
	// NotFollowed is told of each link to a folder whose files will not be visited.
	NotFollowed func(File)
	// BytesRead counts bytes as they are on disk.
	BytesRead atomic.Int64

	ahead ahead
}

// ReadError marks an error as the fault of one input, so that the others are still read.
type ReadError struct{ Err error }

func (e ReadError) Error() string { return e.Err.Error() }
func (e ReadError) Unwrap() error { return e.Err }

// Name is the start of the paths under an argument.
func Name(argument string) string {
	if argument == Stdin {
		return "stdin"
	}
	name := filepath.Base(argument)
	if name == ".." || name == string(filepath.Separator) {
		return "."
	}
	return name
}

// Walk visits the streams under one argument, in an order that depends only on their names.
func (w *Walker) Walk(argument string) error {
	root := File{Path: Name(argument), Given: filepath.ToSlash(argument)}
	if argument == Stdin {
		return w.Read(File{Path: root.Path, Given: root.Path}, w.Stdin)
	}
	if info, err := os.Stat(argument); err != nil || !info.IsDir() {
		return w.reportFailure(root, w.open(root, argument))
	}
	return eachFile(argument, func(name string, _ int64, err error) error {
		file := root.child(name)
		if errors.Is(err, errLinkedFolder) {
			w.NotFollowed(file)
			return nil
		}
		if err != nil {
			return w.reportFailure(file, ReadError{err})
		}
		return w.reportFailure(file, w.open(file, filepath.Join(argument, name)))
	})
}

// Read visits the streams in a reader.
func (w *Walker) Read(file File, r io.Reader) error {
	return w.reportFailure(file, w.unpack(file, &meter{w, stoppable.Reader(r, w.Stop)}, nesting{}))
}

// eachFile follows links to files, as in /var/log/containers, but not links to
// folders, which may loop. It passes over pipes and devices, which may block.
func eachFile(root string, visit func(name string, size int64, err error) error) error {
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return visit(name, 0, err)
		}
		if entry.IsDir() {
			return nil
		}
		info, err := os.Stat(filepath.Join(root, name))
		if err != nil {
			return visit(name, 0, err)
		}
		if info.IsDir() && !leadsInto(root, filepath.Join(root, name)) {
			return visit(name, 0, errLinkedFolder)
		}
		if !info.Mode().IsRegular() {
			return nil
		}
		return visit(name, info.Size(), nil)
	})
}

var errLinkedFolder = errors.New("a link to a folder")

// leadsInto reports whether a link's target lies in a folder, so that a walk of that folder reaches it anyway.
func leadsInto(folder, link string) bool {
	inside, err := filepath.Rel(realPath(folder), realPath(link))
	return err == nil && filepath.IsLocal(inside)
}

func realPath(name string) string {
	absolute, _ := filepath.Abs(name)              // both fail only if the file has just gone,
	resolved, _ := filepath.EvalSymlinks(absolute) // and an empty path then lies in no folder
	return resolved
}

func (w *Walker) open(file File, name string) error {
	if early := w.ahead.take(name); early != nil {
		defer early.close()
		return w.unpack(file, early.reader(w), nesting{compressions: 1})
	}
	f, err := Open(name, w.Stop)
	if err != nil {
		return ReadError{err}
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return w.Read(file, f)
	}
	var magic [len(zipMagic)]byte
	if _, err := f.ReadAt(magic[:], 0); err == nil && string(magic[:]) == zipMagic {
		return w.unzip(file, meterAt{w, f}, info.Size(), nesting{archives: 1})
	}
	return w.unpack(file, &meter{w, f}, nesting{})
}

// Open opens a file. A FIFO blocks until it has a writer, so stop ends the wait.
func Open(name string, stop <-chan struct{}) (*os.File, error) {
	if info, err := os.Stat(name); err != nil || info.Mode().IsRegular() {
		return os.Open(name)
	}
	return stoppable.Call(stop, 0, func() (*os.File, error) { return os.Open(name) })
}

// reportFailure passes to Failed an error that concerns only this file, and returns any other.
func (w *Walker) reportFailure(file File, err error) error {
	failure, isReadError := errors.AsType[ReadError](err)
	if !isReadError || errors.Is(err, ErrStopped) {
		return err
	}
	w.Failed(file, WithoutPath(failure.Err))
	return nil
}

// WithoutPath takes the path out of a file system's error, for a message that names the file itself.
func WithoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
