package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/stoppable"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/command/formats"
	"github.com/hindspan/hindspan/internal/command/outfile"
)

func (j *Job) sources() outfile.Inputs { return outfile.Inputs{Paths: j.Paths, Stdin: j.Stdin} }

// writeTo runs write on standard output, or on a file that replaces an older one only if it is whole.
func (j *Job) writeTo(name string, isGzipped bool, write func(io.Writer) error) error {
	if name == "" || name == "-" {
		return j.writeToStdout(write)
	}
	if j.sources().IncludeName(name) {
		return Usagef("%s is both an input and the output", name)
	}
	if j.Follow {
		if err := j.setAsideIfCut(name); err != nil {
			return err
		}
	}
	// Opening a FIFO blocks until it has a reader.
	file, err := stoppable.Call(j.Interrupt.Done(), blockedOutputGrace, func() (*outfile.File, error) { return outfile.Create(name, j.Follow) })
	if err != nil {
		return err
	}
	defer file.Abort()
	j.CleanUp <- file.Abort
	if isGzipped {
		file.KeepAsWritten()
	}
	err = write(Guard(j.Interrupt, file))
	if err == nil && !j.failsStrict() {
		return file.Commit()
	}
	if !j.hasResult(err) {
		return err
	}
	return errors.Join(err, file.CommitPartial(j.sources()))
}

func (j *Job) writeToStdout(write func(io.Writer) error) error {
	if file, ok := j.Stdout.(outfile.Stater); ok {
		if info, err := file.Stat(); err == nil && j.sources().Include(info) {
			return Usagef("%s is the same file as an input", "standard output")
		}
	}
	return write(Guard(j.Interrupt, j.Stdout))
}

// onlyInputErrors reports whether a conversion ran to its end although some input could not be read.
func onlyInputErrors(err error) bool {
	for _, each := range Separate(err) {
		if !errors.As(each, new(*converter.InputError)) {
			return false
		}
	}
	return true
}

// setAsideIfCut renames an earlier output that ends in the middle of a message, as after a kill or on a full disk.
// Whatever was appended to such a file could not be read.
func (j *Job) setAsideIfCut(name string) error {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // there is no earlier output
	}
	_, err = converter.Convert(j.Interrupt, []string{name}, converter.Options{}, discard)
	if !errors.As(err, new(*converter.InputError)) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	folder, file := filepath.Split(name)
	stem, _, _ := strings.Cut(file, ".")
	aside := folder + stem + "-cut-" + time.Now().UTC().Format("20060102T150405.000Z") + file[len(stem):]
	if err := os.Rename(name, aside); err != nil {
		return err
	}
	j.Warn(name + " was cut short, so it is now " + aside + ", and a new file begins")
	return nil
}

// open opens the output, and lets write fill it in the format that the flags choose.
func (j *Job) open(command string, write func(*formats.Format, io.Writer) error) error {
	ending, err := outfile.Ending(j.Output)
	if err != nil {
		return UsageError{Err: err}
	}
	format, err := formats.Of(command).Chosen(j.Format, ending)
	if err != nil {
		return UsageError{Err: err}
	}
	isGzipped := format != nil && format.IsGzipped
	if isGzipped && outfile.LastEnding(j.Output) == ".zst" {
		return Usagef("%s is compressed with gzip already, and its viewers cannot open zstd; leave .zst out of the name", format.Name)
	}
	return j.writeTo(j.Output, isGzipped, func(w io.Writer) error {
		isTerminal := terminal.Of(w).Interactive
		if format == nil {
			format = formats.Of(command).Default(isTerminal)
		}
		if isTerminal && format.NotForTerminal != "" {
			return Usagef("%s: redirect it, or use -o", format.Name+" "+format.NotForTerminal)
		}
		return write(format, w)
	})
}

// blockedOutputGrace is how long a write may stay blocked after an interrupt.
const blockedOutputGrace = 2 * time.Second

var (
	// ErrInterrupted is the cause with which Terminal.Interrupt ends.
	ErrInterrupted   = errors.New("interrupted")
	errOutputBlocked = fmt.Errorf("%w while nothing was reading the output, which is therefore incomplete", ErrInterrupted)
)

// Guard returns a writer that cannot stay blocked after an interrupt, as one to a full pipe would.
func Guard(interrupt context.Context, w io.Writer) io.Writer {
	if terminal.Of(w).Interactive {
		return w
	}
	return guarded{stoppable.Writer(w, interrupt.Done(), blockedOutputGrace)}
}

type guarded struct{ writer io.Writer }

func (g guarded) Write(p []byte) (int, error) {
	n, err := g.writer.Write(p)
	if errors.Is(err, stoppable.ErrStopped) {
		err = errOutputBlocked
	}
	return n, err
}
