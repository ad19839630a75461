// Command hindspan turns etcd and kube-apiserver logs into OpenTelemetry
// traces, and says what made the control plane slow. See docs/usage.md.
//
// This package holds only flags, help, signals and exit codes. Each command turns its flags into a job.Job, which
// does the work, so that every command reads, filters and redacts in the same way.
package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	_ "time/tzdata" // zone names must work on a machine that has none

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hindspan/hindspan/internal/base/release"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/command/job"
)

const (
	exitFailure = 1
	exitUsage   = 2
	exitGate    = 3
)

// app is one run of the command.
type app struct {
	job.Terminal
	// isPlugin is set when kubectl runs the program.
	isPlugin bool
	// ran is set once the command line has been accepted.
	ran bool
}

func main() {
	tuneMemory()
	a := &app{Terminal: job.Terminal{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, CleanUp: make(chan func(), 1)}}
	a.watchSignals()
	os.Exit(a.run(a.adoptName(os.Args)))
}

func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		a.collectCommand(), a.reportCommand(), a.topCommand(), a.inspectCommand(), a.compareCommand(), a.convertCommand(), a.exportCommand(), a.versionCommand(),
	}
}

func (a *app) run(arguments []string) int {
	root := &cobra.Command{
		Use:   "hindspan",
		Short: "Turn etcd and kube-apiserver logs into traces, and say what went wrong",
		Long: "Turn etcd and kube-apiserver logs into traces, and say what went wrong.\n\n" +
			"Under the name " + pluginFile + ", anywhere on the PATH, this program is a kubectl plugin: kubectl hindspan.",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: a.name()},
		Example: `  hindspan collect -o bundle.tar.gz
  hindspan report bundle.tar.gz
  kubectl -n kube-system logs etcd-cp0 | hindspan convert
  hindspan export etcd.log kube-apiserver.log --jaeger-url http://localhost:16686`,
		Version:       release.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(a.commands()...)
	root.SetHelpFunc(a.help)
	root.SetFlagErrorFunc(withoutValues)
	root.SetArgs(arguments)
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	refuseUnknownTopics(root)
	command, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	a.complain(hideUnknownCommand(err, arguments))
	if errors.As(err, new(job.UsageError)) || !a.ran {
		fmt.Fprintf(a.Stderr, "Run '%s --help' for usage.\n", command.CommandPath())
		return exitUsage
	}
	if errors.Is(err, errGate) {
		return exitGate
	}
	return exitFailure
}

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
