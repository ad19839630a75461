package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/command/compare"
)

var comparisonWriters = map[string]func(*compare.Comparison, io.Writer) error{
	"text": (*compare.Comparison).WriteText, "markdown": (*compare.Comparison).WriteMarkdown, "json": (*compare.Comparison).WriteJSON,
}

func (a *app) compareCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "compare BEFORE AFTER | --split TIME [PATH...]",
		Short: "Say what changed, and whether a fix helped",
		Long:  "Compare two inputs, or one input before and after a time, as rates over the time that each side's logs cover.",
		Example: `  hindspan compare monday.tar.gz tuesday.tar.gz
  hindspan compare --split '2026-03-04 14:00' logs/`,
	}
	var split, format string
	command.Flags().StringVar(&split, "split", "", "compare one input before and after this `time`")
	command.Flags().StringVar(&format, "format", "text", "text, markdown or json")
	choices(command, "format", "text", "markdown", "json")
	in := a.newInput(command, false)
	command.RunE = in.runE(func(ctx context.Context) error {
		write := comparisonWriters[format]
		if write == nil {
			return usagef("%s must be text, markdown or json", "--format")
		}
		c, err := in.compare(ctx, split)
		if err != nil {
			return err
		}
		return write(c, in.stdout)
	})
	return command
}

// compare fails if any input cannot be read, since what is missing could pass for an improvement.
func (in *input) compare(ctx context.Context, split string) (*compare.Comparison, error) {
	options := diagnosis.Options{Filtered: in.filter.ByContent()}
	before, after := compare.NewSide(options), compare.NewSide(options)
	defer before.Close()
	defer after.Close()
	var summaries [2]converter.Summary
	if split != "" {
		at, err := parseTime(split, cmp.Or(in.options.Timezone, time.UTC), time.Now())
		if err != nil {
			return nil, usageError{err}
		}
		both := compare.Split{At: at, Before: before, After: after}
		if err := in.conclude(in.read(ctx, consumers{traces: both.AddTraces, signals: both.AddSignals, keepLinks: true})); err != nil {
			return nil, err
		}
		// The summary's count of spans is of both sides, and would make a quiet one look filtered.
		in.summary.Spans = 0
		return compare.Sides(before, after, [2]converter.Summary{in.summary, in.summary})
	}
	paths := in.paths
	if len(paths) != len(summaries) {
		return nil, usageError{errors.New("compare takes two PATHs, or --split and any number")}
	}
	for n, side := range []*compare.Side{before, after} {
		in.paths, in.filtered = paths[n:n+1], 0
		if err := in.conclude(in.read(ctx, consumers{traces: side.AddTraces, signals: side.AddSignals, keepLinks: true})); err != nil {
			return nil, err
		}
		summaries[n] = in.summary
	}
	return compare.Sides(before, after, summaries)
}
