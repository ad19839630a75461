package main

import (
	"github.com/spf13/cobra"
)

func (a *app) inspectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "inspect [PATH...]",
		Short:   "Say which processes wrote the logs, and what is missing",
		Long:    "List each process with its files and its runs, then the other files, and last what is missing for a firm verdict.",
		Example: "  hindspan inspect bundle.tar.gz",
	}
	in := a.newUnfilteredInput(command)
	in.addOutputFlags(command)
	command.RunE = in.runE(in.Inspect)
	return command
}
