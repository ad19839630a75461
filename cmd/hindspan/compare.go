package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/command/compare"
	"github.com/hindspan/hindspan/internal/command/formats"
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
  hindspan compare --split 14:00 logs/`,
	}
	var split string
	command.Flags().StringVar(&split, "split", "", "compare one input before and after this `time`")
	output := newOutputFlags(command)
	in := a.newInput(command, false)
	command.RunE = in.runE(func(ctx context.Context) error {
		return in.open(output, func(format *formats.Format, w io.Writer) error {
			c, err := in.compare(ctx, split)
			if err != nil {
				in.summary = converter.Summary{} // there is no partial result to keep
				return err
			}
			return comparisonWriters[format.Name](c, w)
		})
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
		both := &compare.Split{Before: before, After: after}
		if err := in.parseTimeFlag("--split", split, &both.At); err != nil {
			return nil, usageError{err}
		}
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
