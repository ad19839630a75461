package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/command/explain"
)

func (in *input) addExplainFlag(command *cobra.Command) {
	in.canExplain = true
	command.Flags().BoolVar(&in.explain, "explain", false, "put each trace's cause on it, name steps for their work, and add a trace of each incident")
}

// readSpans is like read, for the commands that write spans. It returns a report only if they are explained.
func (in *input) readSpans(ctx context.Context, to consumers) (*diagnosis.Report, error) {
	if !in.explain {
		return nil, in.read(ctx, to)
	}
	explainer := explain.New(diagnosis.Options{Filtered: in.filter.ByContent()})
	defer explainer.Close()
	readErr := in.read(ctx, consumers{traces: explainer.AddTraces, signals: explainer.AddSignals, drain: to.drain})
	if !in.hasResult(readErr) {
		return nil, readErr
	}
	if !to.drain {
		ctx = in.interrupt
	}
	report, err := explainer.Finish(ctx, in.summary, to.traces)
	return report, errors.Join(readErr, err)
}

func (in *input) couldHaveExplained() bool {
	return in.canExplain && !in.explain && !in.follow && in.summary.Records > 0
}
