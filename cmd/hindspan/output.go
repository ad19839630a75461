package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/outfile"
)

// writeTo runs write on standard output, or on a file that replaces an older one only if it is whole.
func (in *input) writeTo(name string, write func(io.Writer) error) error {
	if name == "" || name == "-" {
		return write(in.stdout)
	}
	for _, path := range in.paths {
		output, err := os.Stat(name)
		if source, sourceErr := os.Stat(path); err == nil && sourceErr == nil && os.SameFile(output, source) {
			return usagef("%s is both an input and the output", name)
		}
	}
	file, err := outfile.Create(name, in.follow)
	if err != nil {
		return err
	}
	defer file.Abort()
	in.cleanUp <- file.Abort
	if err = write(file); err == nil {
		return file.Commit()
	}
	// What could be read of a damaged input is worth having, but not in place of an earlier result.
	if !onlyInputErrors(err) || in.summary.Files == 0 {
		return err
	}
	if file.Replaces() {
		file.Rename(name + ".partial")
		err = errors.Join(err, fmt.Errorf("left %s as it was, and wrote what could be read to %s.partial", name, name))
	}
	return errors.Join(err, file.Commit())
}

// onlyInputErrors reports whether a conversion ran to its end although some input could not be read.
func onlyInputErrors(err error) bool {
	var several interface{ Unwrap() []error }
	if !errors.As(err, &several) {
		return errors.As(err, new(*converter.InputError))
	}
	for _, each := range several.Unwrap() {
		if !onlyInputErrors(each) {
			return false
		}
	}
	return true
}
