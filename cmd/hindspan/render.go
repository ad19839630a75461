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

// render opens the output in the format that the flags choose, lets fill write it, and prints the closing summary.
func (in *input) render(o *outputFlags, fill func(formats.Renderer) error) error {
	ending, err := outfile.Ending(o.file)
	if err != nil {
		return usageError{err}
	}
	format, err := o.formats.Chosen(o.format, ending)
	if err != nil {
		return usageError{err}
	}
	return in.conclude(in.writeTo(o.file, func(w io.Writer) error {
		screen := terminal.Of(w)
		if format == nil {
			format = o.formats.Default(screen.Interactive)
		}
		if screen.Interactive && format.NotForTerminal != "" {
			return usagef("%s: redirect it, or use -o", format.Name+" "+format.NotForTerminal)
		}
		if format.Explains && in.follow {
			return usagef("%s needs the end of the input, so it cannot go with --follow", format.Name)
		}
		in.explain = in.explain || format.Explains
		err := fill(format.New(w, screen))
		if format.ShowsNotices && in.hasResult(err) {
			in.summary.Notices = nil
		}
		return err
	}))
}
