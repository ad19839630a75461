package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/release"
	"github.com/hindspan/hindspan/internal/command/compare"
	"github.com/hindspan/hindspan/internal/command/job"
	"github.com/hindspan/hindspan/internal/command/top"
)

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report [PATH...]",
		Short: "Say what went wrong, and why",
		Long:  "Group slow work and failures into incidents and name the cause of each. A PATH is a file, a folder or an archive; with none, or -, standard input is read.",
		Example: `  hindspan report etcd.log kube-apiserver.log
  hindspan report --prometheus http://localhost:9090 --since 24h
  hindspan report bundle.tar.gz --redact -o report.html
  hindspan report logs/ --since 1h --fail-on action -o report.md`,
	}
	in := a.newInput(command, false)
	in.addOutputFlags(command)
	in.addHistoryFlags(command.Flags())
	isVerbose := command.Flags().BoolP("verbose", "v", false, "add the minor findings, the tables and all notes")
	failOn := addFailOnFlag(command, "exit 3 if the verdict is this `status` or worse: action or inconclusive",
		string(diagnosis.StatusAction), string(diagnosis.StatusInconclusive))
	command.RunE = in.runE(func(ctx context.Context) error {
		status, err := in.Report(ctx, *isVerbose)
		return failOn.gate(err, status == diagnosis.StatusAction || string(status) == failOn.value, "the verdict is "+string(status))
	})
	return command
}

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
	isVerbose := command.Flags().BoolP("verbose", "v", false, "add the slow seconds by activity, client and resource")
	in := a.newInput(command, false)
	in.addOutputFlags(command)
	in.addHistoryFlags(command.Flags())
	failOn := addFailOnFlag(command, "exit 3 if the change is this `word`: worse", string(compare.Worse))
	command.RunE = in.runE(func(ctx context.Context) error {
		change, err := in.Compare(ctx, split, *isVerbose)
		if err == nil && failOn.value != "" && change == compare.Unknown {
			return errors.New("--fail-on worse: the sides cannot be compared, so a change for the worse could not be ruled out")
		}
		return failOn.gate(err, change == compare.Worse, "it is worse")
	})
	return command
}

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

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(a.Stdout, "hindspan %s %s %s/%s\n", release.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}

var errGate = errors.New("--fail-on")

// failOnFlag is --fail-on, which lets a script or a cron job act on a result.
type failOnFlag struct{ value string }

// addFailOnFlag also has the command refuse any other value, before it runs.
func addFailOnFlag(command *cobra.Command, usage string, allowed ...string) *failOnFlag {
	f := &failOnFlag{}
	command.Flags().StringVar(&f.value, "fail-on", "", usage)
	choices(command, "fail-on", allowed...)
	command.PreRunE = func(*cobra.Command, []string) error {
		if f.value != "" && !slices.Contains(allowed, f.value) {
			return job.Usagef("--fail-on must be %s", strings.Join(allowed, " or "))
		}
		return nil
	}
	return f
}

// gate returns a run's own error, or else the one that the flag asks for.
func (f *failOnFlag) gate(err error, fails bool, why string) error {
	if err == nil && f.value != "" && fails {
		return fmt.Errorf("%w: %s", errGate, why)
	}
	return err
}

func (a *app) topCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "top [PATH...]",
		Short: "Say who makes the load, and how fast all requests are",
		Long:  "Add up all API requests, quick ones too. It needs the audit log, or the API server's log at -v=3.",
		Example: `  hindspan top audit.log
  hindspan top audit.log --by client,verb,resource --sort total
  hindspan top audit.log --by client --verb list --every 1m
  hindspan top logs/ --since 1h --fail-on slo`,
	}
	flags := command.Flags()
	by := flags.StringSlice("by", nil, "make one table, grouped by these `keys`: "+strings.Join(top.KeyNames, ", "))
	sort := flags.String("sort", "requests", "with --by, order the rows by this `column`: "+strings.Join(top.SortNames, ", "))
	every := flags.Duration("every", 0, "split each table into periods of this `length`, such as 1m")
	limit := flags.Int("limit", 0, "show this many `rows` of each table or period, or all for 0 (default: 3, 20 with --by alone, and all in JSON)")
	isVerbose := flags.BoolP("verbose", "v", false, "add lists without a limit, watches, and the objects rewritten most often")
	choices(command, "by", top.KeyNames...)
	choices(command, "sort", top.SortNames...)
	failOn := addFailOnFlag(command, "exit 3 if a p99 misses Kubernetes' objective; the `word` is slo", "slo")
	in := a.newInput(command, false)
	in.addOutputFlags(command)
	command.RunE = in.runE(func(ctx context.Context) error {
		query, err := parseQuery(*by, *sort, flags.Changed("sort"), *limit, *every)
		if err != nil {
			return job.UsageError{Err: err}
		}
		if !flags.Changed("limit") {
			query.Limit = top.UsualLimit
		}
		result, err := in.Top(ctx, query, *isVerbose)
		if err != nil {
			return err
		}
		if failOn.value != "" && result.Unchecked != "" {
			return fmt.Errorf("--fail-on slo: %s, so the objectives could not be checked", result.Unchecked)
		}
		return failOn.gate(nil, len(result.Missed) > 0, "a p99 misses its objective")
	})
	return command
}

func parseQuery(by []string, sort string, hasSort bool, limit int, every time.Duration) (q top.Query, err error) {
	q.Limit, q.Every = limit, every
	switch q.By, err = top.ParseKeys(by); {
	case err != nil:
	case limit < 0:
		err = errors.New("--limit cannot be negative")
	case every != 0 && every < time.Second:
		err = errors.New("--every must be 1s or more")
	case len(q.By) > 0:
		q.Sort, err = top.ParseSort(sort)
	case hasSort:
		err = errors.New("--sort needs --by")
	}
	return q, err
}
