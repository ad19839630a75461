package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/stoppable"
	"github.com/hindspan/hindspan/internal/command/outfile"
	"github.com/hindspan/hindspan/internal/command/samefile"
)

func (in *input) sources() samefile.Inputs { return samefile.Inputs{Paths: in.paths, Stdin: in.stdin} }

// writeTo runs write on standard output, or on a file that replaces an older one only if it is whole.
func (in *input) writeTo(name string, write func(io.Writer) error) error {
	if name == "" || name == "-" {
		return in.writeToStdout(write)
	}
	if in.sources().IncludeName(name) {
		return usagef("%s is both an input and the output", name)
	}
	// Opening a FIFO blocks until it has a reader.
	file, err := stoppable.Call(in.interrupt.Done(), blockedOutputGrace, func() (*outfile.File, error) { return outfile.Create(name, in.follow) })
	if err != nil {
		return err
	}
	defer file.Abort()
	in.cleanUp <- file.Abort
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
