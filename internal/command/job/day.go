package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/command/spool"
	"github.com/hindspan/hindspan/internal/command/timeofday"
)

// undatedFlag is a flag that was given a time of day. Its value can be set only once the input has been read.
type undatedFlag struct {
	name  string
	given timeofday.Time
	value *time.Time
}

// ParseTimeFlag sets value now, or notes that it needs the day.
func (j *Job) ParseTimeFlag(name, text string, value *time.Time) (err error) {
	if text == "" {
		return nil
	}
	zone := cmp.Or(j.Options.Timezone, time.UTC)
	given, isUndated := timeofday.Parse(text, zone)
	switch {
	case isUndated && j.Follow:
		return fmt.Errorf("with --follow, %s needs a date too", name)
	case isUndated:
		j.undated = append(j.undated, undatedFlag{name, given, value})
	default:
		*value, err = ParseTime(text, zone, time.Now())
	}
	return err
}

// convertAndDate is like converter.Convert, but holds everything back until the undated flags have their day.
func (j *Job) convertAndDate(ctx context.Context, paths []string, options converter.Options, consume converter.Consumer) (converter.Summary, error) {
	var spans spool.Spool
	var signals spool.Signals
	var extent converter.Period
	consumeSignals := options.Signals
	if consumeSignals != nil {
		options.Signals = signals.Add
	}
	summary, readErr := converter.Convert(ctx, paths, options, func(ctx context.Context, traces ptrace.Traces) error {
		widen(&extent, traces)
		return spans.Add(ctx, traces)
	})
	if readErr != nil && !onlyInputErrors(readErr) {
		return summary, readErr
	}
	if err := j.dateFlags(periodsOf(&summary, extent)); err != nil {
		return summary, UsageError{Err: err}
	}
	err := signals.Replay(func(some []evidence.Signal) error { return consumeSignals(ctx, some) })
	if err == nil {
		err = spans.Replay(func(traces ptrace.Traces) error { return cmp.Or(context.Cause(ctx), consume(ctx, traces)) })
	}
	return summary, errors.Join(readErr, err)
}

func widen(extent *converter.Period, traces ptrace.Traces) {
	spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		if start := span.StartTimestamp().AsTime(); extent.Start.IsZero() || start.Before(extent.Start) {
			extent.Start = start
		}
		if end := span.EndTimestamp().AsTime(); end.After(extent.End) {
			extent.End = end
		}
	})
}

// periodsOf returns what the logs cover. Converted spans come with no logs, so their own extent stands in.
func periodsOf(summary *converter.Summary, spans converter.Period) (periods []converter.Period) {
	for _, log := range summary.Coverage {
		periods = append(periods, log.Periods...)
	}
	if len(periods) == 0 && !spans.Start.IsZero() {
		periods = append(periods, spans)
	}
	return periods
}

func (j *Job) dateFlags(periods []converter.Period) (err error) {
	if len(periods) == 0 {
		return nil // there is nothing that a time could keep or drop
	}
	for _, flag := range j.undated {
		if *flag.value, err = flag.given.In(periods); err != nil {
			return fmt.Errorf("%s: %w", flag.name, err)
		}
	}
	return j.CheckPeriod()
}

// CheckPeriod fails if --until is before --since.
func (j *Job) CheckPeriod() error {
	if !j.Filter.Until.IsZero() && j.Filter.Until.Before(j.Filter.Since) {
		return errors.New("--until is before --since")
	}
	return nil
}

// tellDays says which day each undated flag was given.
func (j *Job) tellDays() {
	for _, flag := range j.undated {
		if !flag.value.IsZero() {
			fmt.Fprintf(j.Stderr, "Took %s to be %s.\n", flag.name, flag.value.Format(time.RFC3339))
		}
	}
}
