package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/command/outfile"
	"github.com/hindspan/hindspan/internal/command/terminal"
	"github.com/hindspan/hindspan/internal/command/waterfall"
)

func (a *app) convertCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "convert [PATH...]",
		Short: "Write spans to standard output or a file",
		Long:  "Convert logs to spans. A PATH is a file, a folder or an archive; with none, or -, standard input is read.",
		Example: `  hindspan convert etcd.log kube-apiserver.log --min-duration 2s
  hindspan convert must-gather.tar.gz -o spans.jsonl`,
	}
	var format, output string
	command.Flags().StringVar(&format, "format", "", "tree, jsonl or proto (default: tree on a terminal, proto for -o *.pb, else jsonl)")
	command.Flags().StringVarP(&output, "output", "o", "", "write to this `file`")
	choices(command, "format", "tree", "jsonl", "proto")
	in := a.newInput(command, true)
	command.RunE = in.runE(func(ctx context.Context) error {
		ending, err := outfile.Ending(output)
		if err != nil {
			return usageError{err}
		}
		if format == "" && ending == ".pb" {
			format = "proto"
		}
		if format != "" && format != "tree" && format != "jsonl" && format != "proto" {
			return usagef("unknown format %q: use tree, jsonl or proto", format)
		}
		return in.conclude(in.writeTo(output, func(w io.Writer) error {
			screen, open := terminal.Of(w), exporter.NewJSONLines
			switch {
			case format == "tree" || format == "" && screen.Interactive:
				return in.read(ctx, false, waterfall.New(w, screen).Export)
			case format == "proto" && screen.Interactive:
				return usagef("%s is binary: redirect it, or use -o", format)
			case format == "proto":
				open = exporter.NewProto
			}
			file := open(w)
			readErr := in.read(ctx, false, file.Export)
			if err := file.Close(); err != nil && !errors.Is(readErr, err) {
				return errors.Join(readErr, err)
			}
			return readErr
		}))
	})
	return command
}
