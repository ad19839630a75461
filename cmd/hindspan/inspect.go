package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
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
	var format string
	command.Flags().StringVar(&format, "format", "text", "text or json")
	choices(command, "format", "text", "json")
	in := a.newUnfilteredInput(command)
	command.RunE = in.runE(func(ctx context.Context) error {
		write := inspectionWriters[format]
		if write == nil {
			return usagef("%s must be text or json", "--format")
		}
		var inspector inspect.Inspector
		discard := func(context.Context, ptrace.Traces) error { return nil }
		err := in.read(ctx, consumers{traces: discard, signals: inspector.AddSignals})
		// Why every file was passed over is just what is being asked.
		if in.hasResult(err) || errors.Is(err, converter.ErrNoLogs) {
			err = errors.Join(err, write(inspector.Finish(&in.summary), in.stdout))
		}
		return in.conclude(err)
	})
	return command
}
