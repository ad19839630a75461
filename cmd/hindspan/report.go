package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/diagnosis"
)

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report [PATH...]",
		Short: "Say what went wrong, and why",
		Long:  "Group slow work and failures into incidents and name the cause of each. A PATH is a file, a folder or an archive; with none, or -, standard input is read.",
		Example: `  hindspan report etcd.log kube-apiserver.log
  hindspan report bundle.tar.gz --redact -o report.html
  hindspan report logs/ --since 1h --fail-on action -o report.md`,
	}
	in := a.newInput(command, false)
	in.addOutputFlags(command)
	isVerbose := command.Flags().BoolP("verbose", "v", false, "add the minor findings, the tables and all notes")
	failOn := addFailOnFlag(command, "exit 3 if the verdict is this `status` or worse: action or inconclusive",
		string(diagnosis.StatusAction), string(diagnosis.StatusInconclusive))
	command.RunE = in.runE(func(ctx context.Context) error {
		if err := failOn.check(); err != nil {
			return err
		}
		status, err := in.Report(ctx, *isVerbose)
		return failOn.gate(err, status == diagnosis.StatusAction || string(status) == failOn.value, "the verdict is "+string(status))
	})
	return command
}
