// Package job does one run of a command: it reads, filters, redacts, diagnoses and writes.
//
// Package main only turns flags into a [Job], and calls one of its methods. Everything that decides
// what a user gets is here, once, so that all commands treat their input and their output alike.
package job

import (
	"context"
	"fmt"
	"io"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/filter"
	"github.com/hindspan/hindspan/internal/base/tap"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/command/prometheus"
	"github.com/hindspan/hindspan/redact"
)

// Job is one run. Its exported fields come from the flags.
type Job struct {
	Terminal
	Paths   []string
	Options converter.Options
	Filter  filter.Filter
	// Prometheus is --prometheus, or nil.
	Prometheus *prometheus.Server

	Follow, Redact, Strict, Quiet bool
	// WritesSpans is set for convert and export. Explain is --explain, which only they have.
	WritesSpans, Explain bool
	// HasYear is set if the user gave the year, so that it is no assumption.
	HasYear bool
	// Format and Output are --format and -o.
	Format, Output string

	undated []undatedFlag
	// redactor gives a name the same stand-in however often the input is read.
	redactor *redact.Redactor
	summary  converter.Summary
	// filtered counts the spans that the filters dropped.
	filtered int
}

// Terminal is a process's surroundings.
type Terminal struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Interrupt ends at the first SIGINT, SIGTERM or SIGHUP. The second runs what is in CleanUp, and exits.
	Interrupt context.Context
	CleanUp   chan func()
}

// Warn prints a message at once, on standard error.
func (t *Terminal) Warn(message string) { fmt.Fprintln(t.Stderr, "hindspan:", terminal.Safe(message)) }

// New returns a job with no flags set.
func New() *Job {
	return &Job{redactor: redact.New(), Options: converter.Options{Tap: new(tap.Tap[converter.Snapshot])}}
}

func (j *Job) diagnosisOptions() diagnosis.Options {
	return diagnosis.Options{Filtered: j.Filter.ByContent()}
}

func discard(context.Context, ptrace.Traces) error { return nil }

// UsageError is a mistake in the command line.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }

func (e UsageError) Unwrap() error { return e.Err }

// Usagef returns a [UsageError] with one value in it.
func Usagef(format, value string) error { return UsageError{Err: fmt.Errorf(format, value)} }

// Separate undoes errors.Join, at any depth.
func Separate(err error) []error {
	if usage, ok := err.(UsageError); ok { //nolint:errorlint // only this layer is to be taken off
		return Separate(usage.Err)
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var all []error
	for _, each := range joined.Unwrap() {
		all = append(all, Separate(each)...)
	}
	return all
}
