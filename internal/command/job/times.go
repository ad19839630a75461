package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/explain/spool"
)

// undatedFlag is a flag that was given a time of day. Its value can be set only once the input has been read.
type undatedFlag struct {
	name  string
	given TimeOfDay
	value *time.Time
}

// ParseTimeFlag sets value now, or notes that it needs the day.
func (j *Job) ParseTimeFlag(name, text string, value *time.Time) (err error) {
	if text == "" {
		return nil
	}
	zone := cmp.Or(j.Options.Timezone, time.UTC)
	given, isUndated := ParseTimeOfDay(text, zone)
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
		spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) {
			widen(&extent, span.StartTimestamp().AsTime(), span.EndTimestamp().AsTime())
		})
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

// widen makes a period, which may be zero, reach from start to end at least.
func widen(p *converter.Period, start, end time.Time) {
	if p.Start.IsZero() || start.Before(p.Start) {
		p.Start = start
	}
	if end.After(p.End) {
		p.End = end
	}
}

// periodsOf returns what the logs cover. With no logs, the extent of converted spans or of history stands in.
func periodsOf(summary *converter.Summary, spans converter.Period) (periods []converter.Period) {
	for _, log := range summary.Coverage {
		periods = append(periods, log.Periods...)
	}
	if others := cmp.Or(spans, summary.History); len(periods) == 0 && !others.Start.IsZero() {
		periods = append(periods, others)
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

// ParseTime reads the value of --since or --until: a time, in location if it has no zone, or a duration before now.
func ParseTime(text string, location *time.Location, now time.Time) (time.Time, error) {
	if ago, err := time.ParseDuration(text); err == nil {
		return now.Add(-ago.Abs()), nil
	}
	if count, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), location); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 22:58 or 2026-03-04T10:00:00Z, or a duration such as 2h", text)
}

// clearLead is how much nearer to the input a day's time must be than any other day's.
const clearLead = time.Hour

// TimeOfDay is a time as somebody saw it on a dashboard, such as 22:58. Its day is chosen from the time that the logs cover.
type TimeOfDay struct{ clock time.Time }

// ParseTimeOfDay reads 22:58 or 22:58:30, in location unless a Z or an offset follows.
func ParseTimeOfDay(text string, location *time.Location) (TimeOfDay, bool) {
	for _, layout := range []string{"15:04", "15:04:05", "15:04Z07:00", "15:04:05Z07:00"} {
		if clock, err := time.ParseInLocation(layout, text, location); err == nil {
			return TimeOfDay{clock}, true
		}
	}
	return TimeOfDay{}, false
}

// on returns the time on the day that is some days after a moment's.
func (t TimeOfDay) on(moment time.Time, days int) time.Time {
	c := t.clock
	year, month, day := moment.In(c.Location()).Date()
	return time.Date(year, month, day+days, c.Hour(), c.Minute(), c.Second(), c.Nanosecond(), c.Location())
}

// Latest returns the last time that the clock showed t.
func (t TimeOfDay) Latest(now time.Time) time.Time {
	if today := t.on(now, 0); !today.After(now) {
		return today
	}
	return t.on(now, -1)
}

// In returns the time on the day that lies in the periods, or clearly nearest to them. There must be a period.
func (t TimeOfDay) In(periods []converter.Period) (time.Time, error) {
	// distances holds, by its time in nanoseconds, how far each day's time is from the nearest period.
	distances := map[int64]time.Duration{}
	for _, p := range periods {
		for days := -1; days <= 2; days++ { // a longer period is ambiguous anyway
			at := t.on(p.Start, days)
			distance := max(p.Start.Sub(at), at.Sub(p.End), 0)
			if known, isKnown := distances[at.UnixNano()]; !isKnown || distance < known {
				distances[at.UnixNano()] = distance
			}
		}
	}
	days := slices.Sorted(maps.Keys(distances))
	slices.SortStableFunc(days, func(a, b int64) int { return cmp.Compare(distances[a], distances[b]) })
	nearest, next := days[0], days[1]
	isOnlyOneInside := distances[nearest] == 0 && distances[next] > 0
	if !isOnlyOneInside && distances[next]-distances[nearest] < clearLead {
		return time.Time{}, fmt.Errorf("the input has more than one day, so give the date too, such as %s or %s", formatNanos(nearest), formatNanos(next))
	}
	return period.At(nearest), nil
}

func formatNanos(nanos int64) string { return period.At(nanos).Format(time.RFC3339) }
