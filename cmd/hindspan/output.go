package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/command/outfile"
)

// writeTo runs write on standard output, or on a file that replaces an older one only if it is whole.
func (in *input) writeTo(name string, write func(io.Writer) error) error {
	if name == "" || name == "-" {
		return write(in.stdout)
	}
	if in.isInput(name) {
		return usagef("%s is both an input and the output", name)
	}
	file, err := outfile.Create(name, in.follow)
	if err != nil {
		return err
	}
	defer file.Abort()
	in.cleanUp <- file.Abort
	if err = write(file); err == nil && !in.failsStrict() {
		return file.Commit()
	}
	// What could be read of a damaged input is worth having, but not in place of an earlier result.
	if err != nil && !onlyInputErrors(err) || in.summary.Files == 0 {
		return err
	}
	if file.Replaces() {
		file.Rename(name + ".partial")
		err = errors.Join(err, fmt.Errorf("left %s as it was, and wrote what could be read to %s.partial", name, name))
	}
	return errors.Join(err, file.Commit())
}

// isInput reports whether a file is one of the paths, or a log in one of them. An earlier result in there is neither.
func (in *input) isInput(name string) bool {
	absolute, err := filepath.Abs(name)
	if info, statErr := os.Stat(name); err != nil || statErr != nil || !info.Mode().IsRegular() {
		return false
	}
	given := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && slices.ContainsFunc(in.paths, func(each string) bool {
			source, err := os.Stat(each)
			return err == nil && os.SameFile(info, source)
		})
	}
	for path := absolute; !given(path); path = filepath.Dir(path) {
		if path == filepath.Dir(path) {
			return false
		}
	}
	if given(absolute) {
		return true
	}
	// Only the summary matters, so the first spans end the reading.
	summary, _ := converter.Convert(in.interrupt, []string{name}, converter.Options{}, func(context.Context, ptrace.Traces) error { return io.EOF })
	return summary.Files > 0 && summary.Lines > 0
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
