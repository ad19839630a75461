package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/internal/command/job"
)

var errGate = errors.New("--fail-on")

// failOnFlag is --fail-on, which lets a script or a cron job act on a result.
type failOnFlag struct {
	value   string
	allowed []string
}

func addFailOnFlag(command *cobra.Command, usage string, allowed ...string) *failOnFlag {
	f := &failOnFlag{allowed: allowed}
	command.Flags().StringVar(&f.value, "fail-on", "", usage)
	choices(command, "fail-on", allowed...)
	return f
}

func (f *failOnFlag) check() error {
	if f.value != "" && !slices.Contains(f.allowed, f.value) {
		return job.Usagef("--fail-on must be %s", strings.Join(f.allowed, " or "))
	}
	return nil
}

// gate returns a run's own error, or else the one that the flag asks for.
func (f *failOnFlag) gate(err error, fails bool, why string) error {
	if err == nil && f.value != "" && fails {
		return fmt.Errorf("%w: %s", errGate, why)
	}
	return err
}
