package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/internal/command/formats"
	"github.com/hindspan/hindspan/internal/command/outfile"
	"github.com/hindspan/hindspan/internal/command/terminal"
)

// outputFlags is --format and --output.
type outputFlags struct {
	formats      formats.Set
	format, file string
}

func newOutputFlags(command *cobra.Command) *outputFlags {
	o := &outputFlags{formats: formats.Of(command.Name())}
	command.Flags().StringVar(&o.format, "format", "", o.formats.Help())
	command.Flags().StringVarP(&o.file, "output", "o", "", "write to this `file`")
	choices(command, "format", o.formats.Names()...)
	return o
}

// open opens the output, and lets write fill it in the format that the flags choose.
func (in *input) open(o *outputFlags, write func(*formats.Format, io.Writer) error) error {
	ending, err := outfile.Ending(o.file)
	if err != nil {
		return usageError{err}
	}
	format, err := o.formats.Chosen(o.format, ending)
	if err != nil {
		return usageError{err}
	}
	isGzipped := format != nil && format.IsGzipped
	if isGzipped && outfile.Packing(o.file) == ".zst" {
		return usagef("%s is compressed with gzip already, and its viewers cannot open zstd; leave .zst out of the name", format.Name)
	}
	return in.writeTo(o.file, isGzipped, func(w io.Writer) error {
		isTerminal := terminal.Of(w).Interactive
		if format == nil {
			format = o.formats.Default(isTerminal)
		}
		if isTerminal && format.NotForTerminal != "" {
			return usagef("%s: redirect it, or use -o", format.Name+" "+format.NotForTerminal)
		}
		return write(format, w)
	})
}

// render lets fill write the output through a renderer, and prints the closing summary.
func (in *input) render(o *outputFlags, fill func(formats.Renderer) error) error {
	return in.conclude(in.open(o, func(format *formats.Format, w io.Writer) error {
		if format.Explains && in.follow {
			return usagef("%s needs the end of the input, so it cannot go with --follow", format.Name)
		}
		in.explain = in.explain || format.Explains
		err := fill(format.New(w, terminal.Of(w)))
		if format.ShowsNotices && in.hasResult(err) {
			in.summary.Notices = nil
		}
		return err
	}))
}
