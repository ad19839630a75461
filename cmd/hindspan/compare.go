package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/internal/command/compare"
)

func (a *app) compareCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "compare BEFORE AFTER | --split TIME [PATH...]",
		Short: "Say what changed, and whether a fix helped",
		Long:  "Compare two inputs, or one input before and after a time, as rates over the time that each side's logs cover.",
		Example: `  hindspan compare monday.tar.gz tuesday.tar.gz
  hindspan compare --split 14:00 logs/`,
	}
	var split string
	command.Flags().StringVar(&split, "split", "", "compare one input before and after this `time`")
	in := a.newInput(command, false)
	in.addOutputFlags(command)
	failOn := addFailOnFlag(command, "exit 3 if the change is this `word`: worse", string(compare.Worse))
	command.RunE = in.runE(func(ctx context.Context) error {
		if err := failOn.check(); err != nil {
			return err
		}
		change, err := in.Compare(ctx, split)
		if err == nil && failOn.value != "" && change == compare.Unknown {
			return errors.New("--fail-on worse: the sides cannot be compared, so a change for the worse could not be ruled out")
		}
		return failOn.gate(err, change == compare.Worse, "it is worse")
	})
	return command
}
