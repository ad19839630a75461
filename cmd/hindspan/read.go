package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/filter"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/command/closing"
	"github.com/hindspan/hindspan/internal/command/terminal"
	"github.com/hindspan/hindspan/internal/command/transform"
)

// consumers is where a command wants what passes the filters.
type consumers struct {
	traces converter.Consumer
	// signals may be nil.
	signals converter.SignalConsumer
	// drain lets what has been read through after an interrupt, which otherwise ends the run.
	drain bool
	// keepLinks keeps the links to traces that were filtered out. To the diagnosis they show what a span waited for.
	keepLinks bool
}

// read converts, filters and redacts the input.
func (in *input) read(ctx context.Context, to consumers) error {
	options := in.options
	options.Stdin = in.stdin
	if to.drain || in.follow {
		options.Stop = in.interrupt.Done()
	} else {
		ctx = in.interrupt
	}
	convert, bar := converter.Convert, &progress{}
	if len(in.undated) > 0 {
		convert = in.convertAndDate
	}
	if in.follow {
		convert = converter.Follow
		options.Notify = func(n converter.Notice) { fmt.Fprintln(in.stderr, "hindspan:", terminal.Safe(n.String())) }
	} else if !in.quiet && terminal.Of(in.stderr).Interactive {
		bar = &progress{screen: in.stderr, started: time.Now()}
		options.Progress = bar.set
	}
	if to.signals != nil {
		options.Signals = func(ctx context.Context, signals []evidence.Signal) error {
			signals = in.filter.Signals(signals)
			if in.redact {
				in.redactor.Signals(signals)
			}
			return to.signals(ctx, signals)
		}
	}
	sharesTheScreen := terminal.Of(in.stdout).Interactive
	pass := func(messages ...ptrace.Traces) error {
		for _, traces := range messages {
			if sharesTheScreen {
				bar.hide()
			}
			if in.redact {
				in.redactor.Traces(traces)
			}
			if err := to.traces(ctx, traces); err != nil {
				return err
			}
		}
		return nil
	}
	links := transform.LinkPruner{Reach: transform.LinkReach, KeepsAll: !in.isFiltered() || to.keepLinks}
	if in.follow {
		links.Reach = 0 // a live trace cannot wait for more to come
	}
	var err error
	in.summary, err = convert(ctx, in.paths, options, func(_ context.Context, traces ptrace.Traces) error {
		in.filtered += in.filterFor(traces).Traces(traces)
		if links.KeepsAll && !in.redact { // which must have seen a link's target
			return pass(traces)
		}
		return pass(links.Add(traces)...)
	})
	if in.hasResult(err) {
		err = errors.Join(err, pass(links.Flush()...))
	}
	bar.hide()
	if in.year != 0 { // what the user said is no assumption
		in.summary.Notices = slices.DeleteFunc(in.summary.Notices, func(n converter.Notice) bool { return n.Code == converter.NoticeYearAssumed })
	}
	if in.redact {
		in.redactor.Summary(&in.summary)
	}
	return err
}

// hasResult reports whether a run that ended with err has something worth showing.
func (in *input) hasResult(err error) bool {
	return err == nil || onlyInputErrors(err) && in.summary.Files > 0
}

func (in *input) failsStrict() bool { return in.strict && len(in.summary.Skipped) > 0 }

// conclude prints the summary, and adds the failure that --strict asks for.
func (in *input) conclude(err error) error {
	isWanted := !in.quiet || in.failsStrict()
	hasRead := in.summary.Bytes > 0 || err == nil
	wasCutShort := errors.Is(err, errInterrupted) || errors.As(err, new(usageError))
	if isWanted && hasRead && !wasCutShort {
		closing.Write(in.stderr, &in.summary, in.isFiltered(), in.filtered)
		in.tellDays()
		if in.couldHaveExplained() {
			fmt.Fprintln(in.stderr, "--explain adds the cause to each trace, and a trace of each incident.")
		}
	}
	if in.failsStrict() {
		err = errors.Join(err, errors.New("--strict: records were skipped or incomplete"))
	}
	return err
}

func (in *input) isFiltered() bool {
	return in.filter.ByContent() || !in.filter.Since.IsZero() || !in.filter.Until.IsZero()
}

// filterFor returns the filter for a message. Under --redact, --trace also takes the id that a trace is about to get.
func (in *input) filterFor(traces ptrace.Traces) *filter.Filter {
	f := in.filter
	if !in.redact {
		return &f
	}
	in.redactor.Expect(traces)
	for _, prefix := range in.filter.IDs {
		prefix = strings.ToLower(strings.ReplaceAll(prefix, "-", ""))
		for _, root := range spantree.Build(traces) {
			if strings.HasPrefix(in.redactor.TraceID(root.TraceID()).String(), prefix) {
				f.IDs = append(slices.Clip(f.IDs), root.TraceID().String())
			}
		}
	}
	return &f
}
