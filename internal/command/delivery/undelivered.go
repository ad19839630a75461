package delivery

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/spanfile"
	"github.com/hindspan/hindspan/internal/command/outfile"
)

// DefaultUndelivered is where undelivered spans go, with a number added if the file exists.
const DefaultUndelivered = "hindspan-undelivered.jsonl"

// undeliveredFile holds the spans that the server did not take. It is made only when there are some.
type undeliveredFile struct {
	wanted string
	inputs outfile.Inputs
	name   string
	file   *os.File
	// saved counts the spans that are on disk and can be read back.
	saved int
}

// save writes at once, so that a second interrupt loses nothing that was counted as saved.
func (u *undeliveredFile) save(traces ptrace.Traces) error {
	count := traces.SpanCount()
	if count == 0 {
		return nil
	}
	parts, err := spanfile.Encode(traces, spanfile.JSONLines)
	if err == nil && u.file == nil {
		err = u.open()
	}
	if err == nil {
		err = u.append(slices.Concat(parts...))
	}
	if err != nil {
		return fmt.Errorf("cannot save the undelivered spans, so export the logs again: %w", err)
	}
	u.saved += count
	return nil
}

// append writes whole lines or nothing, since a full disk may take only a part.
func (u *undeliveredFile) append(lines []byte) error {
	before, err := u.file.Stat()
	if err != nil {
		return err
	}
	_, err = u.file.Write(lines)
	if !before.Mode().IsRegular() {
		return err
	}
	if err == nil {
		err = u.file.Sync()
	}
	if err != nil {
		return errors.Join(err, u.file.Truncate(before.Size()))
	}
	return nil
}

// open never overwrites spans from an earlier run, and never adds to a file that is being read.
func (u *undeliveredFile) open() (err error) {
	names := []string{DefaultUndelivered, filepath.Join(os.TempDir(), DefaultUndelivered)}
	if u.wanted != "" {
		if !u.inputs.IncludeName(u.wanted) && canAppendTo(u.wanted) {
			u.name = u.wanted
			u.file, err = os.OpenFile(u.name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
			if err == nil {
				return nil
			}
		}
		names = slices.Insert(names, 0, u.wanted)
	}
	for _, name := range names {
		if err = u.create(name); err == nil {
			return nil
		}
	}
	return err
}

// create makes a new file, with a number in its name if that is taken.
func (u *undeliveredFile) create(name string) (err error) {
	ending := filepath.Ext(name)
	u.name = name
	for number := 2; ; number++ {
		u.file, err = os.OpenFile(u.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		u.name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, ending), number, ending)
	}
}

// canAppendTo reports whether lines that are added to a file will read back.
// They will not after half a line, or in a file of another format.
func canAppendTo(name string) bool {
	const headSize = 64
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return true
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	head, headErr := io.ReadAll(io.LimitReader(file, headSize))
	last, lastErr := io.ReadAll(io.NewSectionReader(file, info.Size()-1, 1))
	return errors.Join(headErr, lastErr) == nil && spanfile.Detect(head) == spanfile.JSONLines && bytes.Equal(last, []byte("\n"))
}

func (u *undeliveredFile) close() error {
	if u.file == nil {
		return nil
	}
	return u.file.Close()
}
