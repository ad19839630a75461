package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/command/closing"
	"github.com/hindspan/hindspan/internal/command/redact"
	"github.com/hindspan/hindspan/internal/command/terminal"
	"github.com/hindspan/hindspan/internal/command/transform"
)

// input is the flags and wiring that all three commands share: reading, filtering, redacting and the summary.
type input struct {
	*app
	paths   []string
	options converter.Options
	filter  transform.Filter

	since, until, zone            string
	follow, redact, strict, quiet bool

	summary  converter.Summary
	filtered int
}

func (a *app) newInput(command *cobra.Command, canFollow bool) *input {
	in := &input{app: a}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&in.since, "since", "", "keep traces from this `time` on: 2026-03-04T10:00:00Z, or 2h for two hours ago")
	flags.StringVar(&in.until, "until", "", "keep traces up to this `time`")
	flags.DurationVar(&in.filter.MinDuration, "min-duration", 0, "keep traces that last at least this long")
	flags.StringSliceVar(&in.filter.Services, "service", nil, "keep traces with a span of this service `name`, such as etcd")
	flags.StringSliceVar(&in.filter.Resources, "resource", nil, "keep traces about this resource `name`, such as pods or pods/status")
	flags.StringArrayVar(&in.filter.Clients, "client", nil, "keep traces whose user agent or user contains this `text`, or from this address")
	flags.BoolVar(&in.filter.Errors, "errors", false, "keep traces in which something failed")
	flags.StringVar(&in.options.Cluster, "cluster", "", "set k8s.cluster.name to this `name`")
	flags.StringVar(&in.zone, "timezone", "", "`zone` of the times that have none: Europe/Paris, +05:30 (default: from the logs, else UTC)")
	flags.BoolVar(&in.options.Separate, "separate", false, "treat each PATH as a cluster of its own")
	flags.BoolVar(&in.redact, "redact", false, "replace names and addresses with stand-ins")
	flags.BoolVar(&in.strict, "strict", false, "exit 1 if any record was skipped")
	flags.BoolVarP(&in.quiet, "quiet", "q", false, "print no progress or summary, only errors")
	if canFollow {
		flags.BoolVarP(&in.follow, "follow", "f", false, "read pipes as they are written, and pass traces on as they complete")
		flags.DurationVar(&in.options.JoinWait, "join-wait", 3*time.Second, "with --follow, how long a request waits for etcd's lines")
	}
	return in
}

// choices completes and documents a flag that takes one of a few words.
func choices(command *cobra.Command, flag string, words ...string) {
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // fails only for an unknown flag
}

// runE wraps a command's work with the handling of the shared flags.
func (in *input) runE(work func(context.Context) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, paths []string) error {
		in.ran, in.paths = true, paths
		if len(paths) == 0 {
			if in.paths = []string{"-"}; terminal.Typed(in.stdin) {
				return command.Help()
			}
		}
		if err := in.parseFlags(); err != nil {
			return usageError{err}
		}
		return work(command.Context())
	}
}

func (in *input) parseFlags() (err error) {
	if in.zone != "" {
		if in.options.Timezone, err = parseZone(in.zone); err != nil {
			return err
		}
	}
	for _, bound := range []struct {
		text string
		time *time.Time
	}{{in.since, &in.filter.Since}, {in.until, &in.filter.Until}} {
		if bound.text != "" && err == nil {
			*bound.time, err = parseTime(bound.text, cmp.Or(in.options.Timezone, time.UTC), time.Now())
		}
	}
	switch {
	case err != nil:
		return err
	case !in.filter.Until.IsZero() && in.filter.Until.Before(in.filter.Since):
		return errors.New("--until is before --since")
	case in.options.JoinWait < 0 || in.follow && in.options.JoinWait == 0:
		return errors.New("--join-wait must be above 0")
	}
	return nil
}

// read converts the input. An interrupt lets what has been read through if drain is set, and otherwise ends the run.
func (in *input) read(ctx context.Context, drain bool, consume converter.Consumer) error {
	options := in.options
	if options.Stdin = in.stdin; drain || in.follow {
		options.Stop = in.interrupt.Done()
	} else {
		ctx = in.interrupt
	}
	var redactor *redact.Redactor
	if in.redact {
		redactor = redact.New()
	}
	bar := &progress{}
	convert := converter.Convert
	if in.follow {
		convert = converter.Follow
	} else if !in.quiet && terminal.Of(in.stderr).Interactive {
		bar = &progress{screen: in.stderr, started: time.Now()}
		options.Progress = bar.set
	}
	var err error
	in.summary, err = convert(ctx, in.paths, options, func(ctx context.Context, traces ptrace.Traces) error {
		bar.hideIf(terminal.Of(in.stdout).Interactive)
		if in.filtered += in.filter.Apply(traces); redactor != nil {
			redactor.Traces(traces)
		}
		return consume(ctx, traces)
	})
	if bar.hideIf(true); redactor != nil {
		redactor.Summary(&in.summary)
	}
	return err
}

func (in *input) failsStrict() bool { return in.strict && len(in.summary.Skipped) > 0 }

// conclude prints the summary, and adds the failure that --strict asks for.
func (in *input) conclude(err error) error {
	s := &in.summary
	strictFailure := in.failsStrict()
	if (!in.quiet || strictFailure) && (s.Bytes > 0 || err == nil) && !errors.Is(err, errInterrupted) {
		closing.Write(in.stderr, s, in.filtered)
	}
	if strictFailure {
		err = errors.Join(err, errors.New("--strict: records were skipped or incomplete"))
	}
	return err
}
