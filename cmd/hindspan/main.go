// Command hindspan turns etcd and kube-apiserver logs into OpenTelemetry
// traces, and says what made the control plane slow. See docs/usage.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	_ "time/tzdata" // zone names must work on a machine that has none

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/internal/command/terminal"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

var errInterrupted = errors.New("interrupted")

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format, value string) error { return usageError{fmt.Errorf(format, value)} }

// app is one run of the command.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// interrupt ends at the first SIGINT or SIGTERM. The second runs cleanUp and exits.
	interrupt context.Context
	cleanUp   chan func()
	// ran is set once the command line has been accepted.
	ran bool
}

func main() {
	tuneMemory()
	interrupt, cancel := context.WithCancelCause(context.Background())
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, interrupt: interrupt, cleanUp: make(chan func(), 1)}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel(errInterrupted)
		<-signals
		if len(a.cleanUp) > 0 {
			(<-a.cleanUp)()
		}
		fmt.Fprintln(a.stderr, "hindspan: interrupted again; quitting without saving what is held")
		os.Exit(exitFailure)
	}()
	os.Exit(a.run(os.Args[1:]))
}

// tuneMemory trades a fixed amount of memory for fewer collections, unless the user has chosen.
func tuneMemory() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(600)
		debug.SetMemoryLimit(200 << 20)
	}
}

func (a *app) run(arguments []string) int {
	root := &cobra.Command{
		Use:   "hindspan",
		Short: "Turn etcd and kube-apiserver logs into traces, and say what was slow",
		Example: `  hindspan report bundle.tar.gz
  kubectl -n kube-system logs etcd-cp0 | hindspan convert
  hindspan export etcd.log kube-apiserver.log --jaeger-url http://localhost:16686`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(a.reportCommand(), a.convertCommand(), a.exportCommand(), a.versionCommand())
	root.SetArgs(arguments)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	command, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	a.complain(err)
	if errors.As(err, new(usageError)) || !a.ran {
		fmt.Fprintf(a.stderr, "Run '%s --help' for usage.\n", command.CommandPath())
		return exitUsage
	}
	return exitFailure
}

func (a *app) complain(err error) {
	var several interface{ Unwrap() []error }
	if usage := (usageError{}); errors.As(err, &usage) {
		err = usage.error
	}
	if errors.As(err, &several) {
		for _, each := range several.Unwrap() {
			a.complain(each)
		}
		return
	}
	text := terminal.Safe(err.Error())
	if !a.ran { // cobra's suggestions have lines of their own
		text = strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(text)
	}
	fmt.Fprintln(a.stderr, "hindspan:", text)
}
