package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/safejson"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/command/diagnose"
	"github.com/hindspan/hindspan/internal/command/htmlreport"
	"github.com/hindspan/hindspan/internal/command/outfile"
	"github.com/hindspan/hindspan/internal/command/terminal"
	"github.com/hindspan/hindspan/internal/command/textreport"
)

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report [PATH...]",
		Short: "Say what was slow, and why",
		Long:  "Group slow work into incidents and name the cause of each. A PATH is a file, a folder or an archive; with none, or -, standard input is read.",
		Example: `  hindspan report etcd.log kube-apiserver.log
  hindspan report bundle.tar.gz --redact -o report.html`,
	}
	var format, output string
	command.Flags().StringVar(&format, "format", "", "text, json or html (default: by the ending of -o, else text)")
	command.Flags().StringVarP(&output, "output", "o", "", "write to this `file`")
	choices(command, "format", "text", "json", "html")
	in := a.newInput(command, false)
	command.RunE = in.runE(func(ctx context.Context) error {
		ending, err := outfile.Ending(output)
		if err != nil {
			return usageError{err}
		}
		if format == "" && (ending == ".html" || ending == ".json") {
			format = ending[1:]
		}
		if format = cmp.Or(format, "text"); format != "text" && format != "json" && format != "html" {
			return usagef("unknown format %q: use text, json or html", format)
		}
		return in.conclude(in.writeTo(output, func(w io.Writer) error { return in.report(ctx, format, w) }))
	})
	return command
}

func (in *input) report(ctx context.Context, format string, w io.Writer) error {
	if format == "html" && terminal.Of(w).Interactive {
		return usagef("%s is for a browser: redirect it, or use -o report.html", format)
	}
	analyzer, page := diagnose.New(), &htmlreport.Page{}
	defer analyzer.Close()
	readErr := in.read(ctx, false, func(_ context.Context, traces ptrace.Traces) error {
		for _, root := range spantree.Build(traces) {
			if analyzer.Repeats(root) {
				continue
			}
			if err := analyzer.Add(root); err != nil {
				return err
			}
			if format == "html" {
				page.Add(root)
			}
		}
		return nil
	})
	if readErr != nil && (!onlyInputErrors(readErr) || in.summary.Files == 0) {
		return readErr
	}
	report, err := analyzer.Report(&in.summary, in.filter.ByContent())
	if err != nil {
		return err
	}
	if readErr != nil {
		report.Notes = append(report.Notes, "Some of the input could not be read, so this report may be missing evidence.")
	}
	switch format {
	case "json":
		var document []byte
		if document, err = safejson.Marshal(report, "  "); err == nil {
			_, err = w.Write(document)
		}
	case "html":
		err = page.Write(w, report)
	default:
		err = textreport.Write(w, report, terminal.Of(w))
		in.summary.Notices = nil // the report has just shown them
	}
	return errors.Join(readErr, err)
}
