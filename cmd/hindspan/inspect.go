package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/command/formats"
	"github.com/hindspan/hindspan/internal/command/inspect"
)

var inspectionWriters = map[string]func(*inspect.Inspection, io.Writer) error{
	"text": (*inspect.Inspection).WriteText, "json": (*inspect.Inspection).WriteJSON,
}

func (a *app) inspectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "inspect [PATH...]",
		Short:   "Say what each file is, and what is missing",
		Long:    "Say what was made of each file, or why it was passed over, and what is missing for a firm verdict.",
		Example: "  hindspan inspect bundle.tar.gz",
	}
	output := newOutputFlags(command)
	in := a.newUnfilteredInput(command)
	command.RunE = in.runE(func(ctx context.Context) error {
		var noLogs error
		err := in.open(output, func(format *formats.Format, w io.Writer) error {
			var inspector inspect.Inspector
			discard := func(context.Context, ptrace.Traces) error { return nil }
			err := in.read(ctx, consumers{traces: discard, signals: inspector.AddSignals})
			if errors.Is(err, converter.ErrNoLogs) { // why every file was passed over is just what is being asked
				noLogs, err = err, nil
			}
			if !in.hasResult(err) {
				return err
			}
			return errors.Join(err, inspectionWriters[format.Name](inspector.Finish(&in.summary), w))
		})
		return in.conclude(errors.Join(err, noLogs))
	})
	return command
}
