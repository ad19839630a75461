package main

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

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/stoppable"
	"github.com/hindspan/hindspan/internal/command/outfile"
	"github.com/hindspan/hindspan/internal/command/samefile"
	"github.com/hindspan/hindspan/internal/command/terminal"
)

func (in *input) sources() samefile.Inputs { return samefile.Inputs{Paths: in.paths, Stdin: in.stdin} }

// writeTo runs write on standard output, or on a file that replaces an older one only if it is whole.
func (in *input) writeTo(name string, isGzipped bool, write func(io.Writer) error) error {
	if name == "" || name == "-" {
		return in.writeToStdout(write)
	}
	if in.sources().IncludeName(name) {
		return usagef("%s is both an input and the output", name)
	}
	if in.follow {
		if err := in.setAsideIfCut(name); err != nil {
			return err
		}
	}
	// Opening a FIFO blocks until it has a reader.
	file, err := stoppable.Call(in.interrupt.Done(), blockedOutputGrace, func() (*outfile.File, error) { return outfile.Create(name, in.follow) })
	if err != nil {
		return err
	}
	defer file.Abort()
	in.cleanUp <- file.Abort
	if isGzipped {
		file.KeepAsWritten()
	}
	err = write(guard(in.interrupt, file))
	if err == nil && !in.failsStrict() {
		return file.Commit()
	}
	if !in.hasResult(err) {
		return err
	}
	return errors.Join(err, commitPartial(file, name, in.sources()))
}

func (in *input) writeToStdout(write func(io.Writer) error) error {
	if file, ok := in.stdout.(samefile.Stater); ok {
		if info, err := file.Stat(); err == nil && in.sources().Include(info) {
			return usagef("%s is the same file as an input", "standard output")
		}
	}
	return write(guard(in.interrupt, in.stdout))
}

// commitPartial keeps what could be read of a damaged input, but not in place of an earlier result.
func commitPartial(file *outfile.File, name string, inputs samefile.Inputs) error {
	if !file.Replaces() {
		return file.Commit()
	}
	partial := name + ".partial"
	if inputs.IncludeName(partial) {
		return fmt.Errorf("left %s as it was, and wrote nothing, since %s is an input", name, partial)
	}
	file.Rename(partial)
	if err := file.Commit(); err != nil {
		return err
	}
	return fmt.Errorf("left %s as it was, and wrote what could be read to %s", name, partial)
}

// onlyInputErrors reports whether a conversion ran to its end although some input could not be read.
func onlyInputErrors(err error) bool {
	for _, each := range separate(err) {
		if !errors.As(each, new(*converter.InputError)) {
			return false
		}
	}
	return true
}

// setAsideIfCut renames an earlier output that ends in the middle of a message, as after a kill or on a full disk.
// Whatever was appended to such a file could not be read.
func (in *input) setAsideIfCut(name string) error {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // there is no earlier output
	}
	discard := func(context.Context, ptrace.Traces) error { return nil }
	_, err = converter.Convert(in.interrupt, []string{name}, converter.Options{}, discard)
	if !errors.As(err, new(*converter.InputError)) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	folder, file := filepath.Split(name)
	stem, _, _ := strings.Cut(file, ".")
	aside := folder + stem + "-cut-" + time.Now().UTC().Format("20060102T150405.000Z") + file[len(stem):]
	if err := os.Rename(name, aside); err != nil {
		return err
	}
	fmt.Fprintln(in.stderr, "hindspan:", terminal.Safe(name+" was cut short, so it is now "+aside+", and a new file begins"))
	return nil
}
