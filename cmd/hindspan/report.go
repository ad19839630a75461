package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/command/formats"
)

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report [PATH...]",
		Short: "Say what was slow, and why",
		Long:  "Group slow work into incidents and name the cause of each. A PATH is a file, a folder or an archive; with none, or -, standard input is read.",
		Example: `  hindspan report etcd.log kube-apiserver.log
  hindspan report bundle.tar.gz --redact -o report.html
  hindspan report logs/ --since 1h --fail-on action -o report.md`,
	}
	output := newOutputFlags(command)
	in := a.newInput(command, false)
	var failOn string
	command.Flags().StringVar(&failOn, "fail-on", "", "exit 3 if the verdict is this `status` or worse: action or inconclusive")
	choices(command, "fail-on", string(diagnosis.StatusAction), string(diagnosis.StatusInconclusive))
	command.RunE = in.runE(func(ctx context.Context) error {
		failing, isKnown := failingStatuses[failOn]
		if !isKnown {
			return usagef("%s must be action or inconclusive", "--fail-on")
		}
		var status diagnosis.Status
		err := in.render(output, func(renderer formats.Renderer) (err error) {
			status, err = in.report(ctx, renderer)
			return err
		})
		if err == nil && slices.Contains(failing, status) {
			return fmt.Errorf("%w: the verdict is %s", errGate, status)
		}
		return err
	})
	return command
}

// failingStatuses gives, for each value of --fail-on, the verdicts that fail.
var failingStatuses = map[string][]diagnosis.Status{
	"":                                   nil,
	string(diagnosis.StatusAction):       {diagnosis.StatusAction},
	string(diagnosis.StatusInconclusive): {diagnosis.StatusAction, diagnosis.StatusInconclusive},
}

var errGate = errors.New("--fail-on")

func (in *input) report(ctx context.Context, renderer formats.Renderer) (diagnosis.Status, error) {
	analyzer := diagnosis.New(diagnosis.Options{Filtered: in.filter.ByContent()})
	defer analyzer.Close()
	addTraces := func(ctx context.Context, traces ptrace.Traces) error {
		return errors.Join(analyzer.AddTraces(ctx, traces), renderer.Add(ctx, traces))
	}
	readErr := in.read(ctx, consumers{traces: addTraces, signals: analyzer.AddSignals, keepLinks: true})
	if !in.hasResult(readErr) {
		return "", readErr
	}
	report, err := analyzer.Report(in.summary)
	if err != nil {
		return "", err
	}
	if readErr != nil {
		report.Notes = append(report.Notes, "Some of the input could not be read, so this report may be missing evidence.")
		if report.Verdict.Status == diagnosis.StatusOK {
			report.Verdict.Status = diagnosis.StatusInconclusive
			report.Verdict.Text = "Inconclusive, since some of the input could not be read. In the rest: " + report.Verdict.Text
		}
	}
	return report.Verdict.Status, errors.Join(readErr, renderer.Finish(report))
}
