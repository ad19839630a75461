package main

import (
	"github.com/spf13/cobra"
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
	in := a.newInput(command, true)
	in.addOutputFlags(command)
	in.addExplainFlag(command)
	command.RunE = in.runE(in.Convert)
	return command
}
