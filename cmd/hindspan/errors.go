package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hindspan/hindspan/internal/command/job"
	"github.com/hindspan/hindspan/internal/command/terminal"
)

// complain prints each error on a line of its own.
func (a *app) complain(err error) {
	for _, each := range job.Separate(err) {
		text := terminal.Safe(each.Error())
		if !a.ran { // cobra's suggestions have lines of their own
			text = strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(text)
		}
		fmt.Fprintln(a.Stderr, "hindspan:", text)
	}
}

var flagName = regexp.MustCompile(`^[a-z-]{0,20}`)

// withoutValues rewords the errors in which pflag repeats a whole argument, since that may hold a secret.
func withoutValues(_ *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	switch {
	case errors.As(err, &unknown) && unknown.GetSpecifiedShortnames() != "":
		return fmt.Errorf("unknown shorthand flag: -%s; long flags take two dashes", unknown.GetSpecifiedName())
	case errors.As(err, &unknown):
		return fmt.Errorf("unknown flag: --%s", flagName.FindString(unknown.GetSpecifiedName()))
	case errors.As(err, new(*pflag.InvalidSyntaxError)):
		return errors.New("bad flag syntax: an argument begins with three dashes, or has no name before its =")
	}
	return err
}
