package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/internal/command/formats"
)

func (a *app) convertCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "convert [PATH...]",
		Short: "Write spans to standard output or a file",
		Long:  "Convert logs to spans. A PATH is a file, a folder or an archive; with none, or -, standard input is read.",
		Example: `  hindspan convert etcd.log kube-apiserver.log --min-duration 2s
  hindspan convert must-gather.tar.gz -o spans.jsonl
  hindspan convert logs/ -o slow.pprof`,
	}
	output := newOutputFlags(command)
	in := a.newInput(command, true)
	in.addExplainFlag(command)
	command.RunE = in.runE(func(ctx context.Context) error {
		return in.render(output, func(renderer formats.Renderer) error {
			_, readErr := in.readSpans(ctx, consumers{traces: renderer.Add})
			finishErr := renderer.Finish(nil)
			if errors.Is(readErr, finishErr) { // a failed write shows in both
				return readErr
			}
			return errors.Join(readErr, finishErr)
		})
	})
	return command
}
