package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/internal/base/terminal"
)

const (
	// kubectl runs a program named pluginFile for "kubectl hindspan", and one named completerFile to complete its arguments.
	pluginFile    = "kubectl-hindspan"
	completerFile = "kubectl_complete-hindspan"
)

// adoptName takes the role that the program's file name gives it, and returns the arguments to run with.
func (a *app) adoptName(commandLine []string) []string {
	name, arguments := strings.TrimSuffix(filepath.Base(commandLine[0]), ".exe"), commandLine[1:]
	a.isPlugin = name == pluginFile
	if name == completerFile {
		return append([]string{cobra.ShellCompRequestCmd}, arguments...)
	}
	return arguments
}

// name is what the user types to run the program.
func (a *app) name() string {
	if a.isPlugin {
		return "kubectl hindspan"
	}
	return "hindspan"
}

// help takes the place of cobra's, which does not wrap.
func (a *app) help(command *cobra.Command, _ []string) {
	_, _ = io.WriteString(a.Stdout, a.helpText(command, terminal.Of(a.Stdout).Width)) // there is nowhere to report a failure
}

func (a *app) helpText(command *cobra.Command, width int) string {
	var text strings.Builder
	description := cmp.Or(command.Long, command.Short)
	text.WriteString(terminal.Wrap("", strings.TrimSpace(description), width))
	usage := command.UseLine()
	if command.HasAvailableSubCommands() {
		usage = command.CommandPath() + " COMMAND"
	}
	text.WriteString("\nUsage:\n" + terminal.Wrap("  ", usage, width))
	if command.HasExample() { // which is not wrapped, so that it can be pasted
		text.WriteString("\nExamples:\n" + strings.ReplaceAll(command.Example, "hindspan ", a.name()+" ") + "\n")
	}
	if command.HasAvailableSubCommands() {
		text.WriteString("\nCommands:\n")
	}
	for _, sub := range command.Commands() {
		if sub.IsAvailableCommand() {
			text.WriteString(terminal.Wrap(fmt.Sprintf("  %-*s ", sub.NamePadding(), sub.Name()), sub.Short, width))
		}
	}
	const switchValues = "[=true|false]" // which pflag adds to every switch
	flags := strings.ReplaceAll(command.Flags().FlagUsagesWrapped(width), switchValues, strings.Repeat(" ", len(switchValues)))
	text.WriteString("\nFlags:\n" + flags)
	return text.String()
}

// refuseUnknownTopics makes "help nothing" and "completion tcsh" misuse. cobra would print help and succeed.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		case "completion":
			command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() } // cobra checks the arguments only of a command that runs
		}
	}
}
