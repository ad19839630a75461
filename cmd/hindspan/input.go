package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/command/formats"
	"github.com/hindspan/hindspan/internal/command/job"
)

// input is a job, with the flags that all commands which read logs share.
type input struct {
	*job.Job
	app                *app
	since, until, zone string
	year               int
	history            historyFlags
}

func (a *app) newInput(command *cobra.Command, canFollow bool) *input {
	in := &input{Job: job.New(), app: a}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&in.since, "since", "", "keep traces from this `time` on: 22:58, 2026-03-04T10:00:00Z, or 2h for two hours ago")
	flags.StringVar(&in.until, "until", "", "keep traces up to this `time`")
	flags.DurationVar(&in.Filter.MinDuration, "min-duration", 0, "keep traces that last at least this long")
	flags.StringSliceVar(&in.Filter.Services, "service", nil, "keep traces with a span of this service `name`, such as etcd")
	flags.StringSliceVar(&in.Filter.Resources, "resource", nil, "keep traces about this resource `name`, such as pods or pods/status")
	flags.StringSliceVar(&in.Filter.Verbs, "verb", nil, "keep requests with this Kubernetes `verb`, such as list or create")
	flags.StringArrayVar(&in.Filter.Clients, "client", nil, "keep traces whose user agent or user contains this `text`, or from this address")
	flags.StringSliceVar(&in.Filter.IDs, "trace", nil, "keep the trace with this trace `id` or audit id, or its first 8 or more digits")
	flags.BoolVar(&in.Filter.Errors, "errors", false, "keep traces in which something failed")
	in.addReadingFlags(command)
	if canFollow {
		flags.BoolVarP(&in.Follow, "follow", "f", false, "read pipes as they are written, and pass traces on as they complete")
		flags.DurationVar(&in.Options.JoinWait, "join-wait", 3*time.Second, "with --follow, how long a request waits for etcd's lines")
	}
	return in
}

// newUnfilteredInput serves a command that is about the input as a whole.
func (a *app) newUnfilteredInput(command *cobra.Command) *input {
	in := &input{Job: job.New(), app: a}
	in.addReadingFlags(command)
	return in
}

func (in *input) addReadingFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&in.Options.Cluster, "cluster", "", "set k8s.cluster.name to this `name`")
	flags.StringVar(&in.zone, "timezone", "", "`zone` of the times that have none: Europe/Paris, +05:30 (default: from the logs, else UTC)")
	flags.IntVar(&in.year, "year", 0, "`year` of klog lines when the input shows none (default: the latest that is not in the future)")
	flags.BoolVar(&in.Options.Separate, "separate", false, "treat each PATH as a cluster of its own")
	flags.BoolVar(&in.Redact, "redact", false, "replace names and addresses with stand-ins")
	flags.BoolVar(&in.Strict, "strict", false, "exit 1 if any record was skipped")
	flags.BoolVarP(&in.Quiet, "quiet", "q", false, "print no progress or summary, only errors")
}

// choices completes and documents a flag that takes one of a few words.
func choices(command *cobra.Command, flag string, words ...string) {
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // fails only for an unknown flag
}

// runE wraps a command's work with the handling of the shared flags.
func (in *input) runE(work func(context.Context) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, paths []string) error {
		in.app.ran, in.Terminal, in.Paths, in.HasYear = true, in.app.Terminal, paths, in.year != 0
		if len(paths) == 0 && in.history.place == "" {
			if terminal.Typed(in.Stdin) {
				return command.Help()
			}
			in.Paths = []string{"-"}
		}
		if err := in.parseFlags(); err != nil {
			return job.UsageError{Err: err}
		}
		return work(command.Context())
	}
}

var traceIDPrefix = regexp.MustCompile(`^(-?[0-9a-fA-F]){8,32}$`)

func (in *input) parseFlags() (err error) {
	if in.zone != "" {
		if in.Options.Timezone, err = parseZone(in.zone); err != nil {
			return err
		}
	}
	if err = errors.Join(in.parseYear(), in.parseHistoryFlags()); err != nil {
		return err
	}
	if slices.ContainsFunc(in.Filter.IDs, func(id string) bool { return !traceIDPrefix.MatchString(id) }) {
		return errors.New("--trace takes a trace id or an audit id, or its first 8 or more hex digits")
	}
	err = errors.Join(in.ParseTimeFlag("--since", in.since, &in.Filter.Since), in.ParseTimeFlag("--until", in.until, &in.Filter.Until))
	switch {
	case err != nil:
		return err
	case in.Options.JoinWait < 0 || in.Follow && in.Options.JoinWait == 0:
		return errors.New("--join-wait must be above 0")
	}
	return in.CheckPeriod()
}

func (in *input) parseYear() error {
	const earliest, latest = 2014, 2200 // Kubernetes is no older
	// A clock with no zone may be this far ahead of ours.
	const widestZone = 14 * time.Hour
	switch {
	case in.year == 0 && in.Follow: // live lines are from about now
	case in.year == 0:
		in.Options.NotAfter = time.Now().Add(widestZone)
	case in.year < earliest || in.year > latest:
		return errors.New("--year must be a year such as 2026")
	default:
		in.Options.NotAfter = time.Date(in.year+1, time.January, 1, 0, 0, 0, -1, time.UTC)
	}
	return nil
}

func (in *input) addOutputFlags(command *cobra.Command) {
	all := formats.Of(command.Name())
	command.Flags().StringVar(&in.Format, "format", "", all.Help())
	command.Flags().StringVarP(&in.Output, "output", "o", "", "write to this `file`")
	choices(command, "format", all.Names()...)
}

func (in *input) addExplainFlag(command *cobra.Command) {
	command.Flags().BoolVar(&in.Explain, "explain", false, "add a span for the cause to each trace, and a trace of each incident")
	in.WritesSpans = true
	in.addHistoryFlags(command.Flags())
}

// parseZone reads the value of --timezone: a name such as Europe/Paris, or an offset such as +05:30.
func parseZone(text string) (*time.Location, error) {
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if t, err := time.ParseInLocation(layout, strings.TrimPrefix(text, "UTC"), time.UTC); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(text, offset), nil
		}
	}
	location, err := time.LoadLocation(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a zone such as Europe/Paris, or an offset such as +05:30", text)
	}
	return location, nil
}
