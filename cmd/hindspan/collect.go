package main

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/internal/base/bundle"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/command/collect"
	"github.com/hindspan/hindspan/internal/command/job"
	"github.com/hindspan/hindspan/internal/command/outfile"
)

var (
	bundleEndings     = []string{".tar.gz", ".tgz", ".tar.zst", ".tar"}
	collectionWriters = map[string]func(*collect.Result, io.Writer) error{
		"text": (*collect.Result).WriteText, "json": (*collect.Result).WriteJSON,
	}
)

// collection is a run of collect.
type collection struct {
	*app
	collector                                collect.Collector
	file, kubeconfig, context, since, format string
	history                                  historyFlags
	dryRun, quiet                            bool
}

func (a *app) collectCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "collect",
		Short: "Make a bundle from a live cluster",
		Long: "Fetch the control plane's logs, status and metrics with your own kubectl, into one file that only you can read. " +
			"It changes nothing in the cluster, and asks for no Secrets or ConfigMaps. It keeps no pod specs.",
		Example: `  hindspan collect -o b.tar.gz && hindspan report b.tar.gz
  hindspan collect --node-logs --since 2h
  hindspan collect --kubectl oc --namespace clusters-tenant1`,
		Args: cobra.NoArgs,
	}
	c := &collection{app: a}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVarP(&c.file, "output", "o", "", "write the bundle to this `file` (default hindspan-TIME.tar.gz)")
	flags.StringVar(&c.since, "since", "", "fetch the logs from this `time` on: 2h, 22:58 in UTC, or 2026-03-04T10:00:00Z")
	flags.BoolVar(&c.collector.NodeLogs, "node-logs", false, "also fetch the audit log and rotated logs; needs nodes/proxy, and audit logs can hold secrets")
	c.history.add(flags, "also save the history of the Prometheus at this `place`: a URL, or NAMESPACE/SERVICE:PORT")
	flags.StringVarP(&c.collector.Namespace, "namespace", "n", "", "look for the control plane's pods in the namespace with this `name`")
	flags.StringVarP(&c.collector.Selector, "selector", "l", "", "look only at the pods with these `labels`")
	flags.StringVar(&c.collector.Kubectl.Program, "kubectl", "kubectl", "run this `program`, such as oc")
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "give kubectl this `file`")
	flags.StringVar(&c.context, "context", "", "give kubectl the context with this `name`")
	flags.DurationVar(&c.collector.Kubectl.Timeout, "timeout", 30*time.Second, "give up on a command that has brought nothing for this long")
	flags.BoolVar(&c.dryRun, "dry-run", false, "print the commands, and run none")
	flags.StringVar(&c.format, "format", "text", "text or json, for the account of what was fetched")
	flags.BoolVarP(&c.quiet, "quiet", "q", false, "print no progress")
	choices(command, "format", "text", "json")
	choices(command, "kubectl", "kubectl", "oc")
	command.RunE = func(*cobra.Command, []string) error {
		a.ran = true
		if err := c.parseFlags(time.Now()); err != nil {
			return job.UsageError{Err: err}
		}
		if c.dryRun {
			_, err := io.WriteString(a.Stdout, c.collector.Commands())
			return err
		}
		return c.run()
	}
	return command
}

func (c *collection) parseFlags(now time.Time) (err error) {
	kubectl := &c.collector.Kubectl
	if c.kubeconfig != "" {
		kubectl.Flags = append(kubectl.Flags, "--kubeconfig="+c.kubeconfig)
	}
	if c.context != "" {
		kubectl.Flags = append(kubectl.Flags, "--context="+c.context)
	}
	if c.file == "" {
		c.file = "hindspan-" + now.UTC().Format("20060102T150405Z") + ".tar.gz"
	}
	endsWell := slices.ContainsFunc(bundleEndings, func(ending string) bool { return strings.HasSuffix(c.file, ending) })
	switch {
	case collectionWriters[c.format] == nil:
		return errors.New("--format must be text or json")
	case kubectl.Timeout <= 0:
		return errors.New("--timeout must be above 0")
	case c.file == "-" && terminal.Of(c.Stdout).Interactive:
		return errors.New("a bundle is binary: redirect it, or give -o a file")
	case c.file != "-" && !endsWell:
		return fmt.Errorf("the name of a bundle must end in one of %s", strings.Join(bundleEndings, " "))
	}
	server, err := c.history.parse()
	if err == nil && c.history.place != "" {
		err = c.collector.SetPrometheus(c.history.place, server)
	}
	if err != nil {
		return err
	}
	c.collector.Since, c.collector.SinceTime, err = sinceForKubectl(c.since, now)
	return errors.Join(err, c.collector.CheckPlace())
}

// sinceForKubectl leaves a duration as it is, so that the node's clock counts and ours does not.
func sinceForKubectl(text string, now time.Time) (flags []string, since time.Time, err error) {
	if text == "" {
		return nil, time.Time{}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago > 0 {
		return []string{"--since=" + text}, now.Add(-ago), nil
	}
	since, err = job.ParseTime(text, time.UTC, now)
	if clock, isUndated := job.ParseTimeOfDay(text, time.UTC); isUndated {
		since, err = clock.Latest(now), nil
	}
	if err == nil && !since.Before(now) {
		err = errors.New("--since must be in the past")
	}
	return []string{"--since-time=" + since.UTC().Format(time.RFC3339)}, since, err
}

func (c *collection) run() error {
	if _, err := exec.LookPath(c.collector.Kubectl.Program); err != nil {
		return fmt.Errorf("cannot run %s; install it, or name yours with --kubectl: %w", c.collector.Kubectl.Program, errors.Unwrap(err))
	}
	c.say("Asking the cluster. Ctrl-C keeps what has come.")
	c.collector.Progress = func(p bundle.Piece) { c.say("  " + collect.Describe(p)) }
	if c.file == "-" {
		return c.toStdout()
	}
	file, err := outfile.CreatePrivate(c.file)
	if err != nil {
		return err
	}
	defer file.Abort()
	c.CleanUp <- file.Abort
	result, err := c.collector.Run(c.Interrupt, file, time.Now())
	if err != nil {
		return err
	}
	failure := c.failureOf(result)
	switch {
	case result.IsEmpty():
		err = errors.New("no bundle was written")
	case failure != nil || result.LacksVitalPiece():
		err = file.CommitPartial(outfile.Inputs{})
	default:
		err = file.Commit()
	}
	writeErr := collectionWriters[c.format](result, c.Stdout)
	if err == nil {
		c.say("Wrote " + c.file + ". Next: " + c.name() + " report " + terminal.Quote(c.file))
	}
	return errors.Join(failure, err, writeErr)
}

func (c *collection) toStdout() error {
	compressed := gzip.NewWriter(job.Guard(c.Interrupt, c.Stdout))
	result, err := c.collector.Run(c.Interrupt, compressed, time.Now())
	if err != nil {
		return err
	}
	return errors.Join(compressed.Close(), collectionWriters[c.format](result, c.Stderr), c.failureOf(result))
}

// failureOf is nil if the bundle is worth a report, even with pieces missing.
func (c *collection) failureOf(result *collect.Result) error {
	switch {
	case c.Interrupt.Err() != nil:
		return job.ErrInterrupted
	case !result.HasLogs:
		return errors.New("no log of etcd or an API server could be fetched")
	}
	return nil
}

func (c *collection) say(line string) {
	if !c.quiet {
		fmt.Fprintln(c.Stderr, terminal.Safe(line))
	}
}
