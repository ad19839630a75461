package job

import (
	"context"
	"errors"
	"io"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/command/compare"
	"github.com/hindspan/hindspan/internal/command/document"
	"github.com/hindspan/hindspan/internal/command/formats"
	"github.com/hindspan/hindspan/internal/command/htmlreport"
	"github.com/hindspan/hindspan/internal/command/inspect"
	"github.com/hindspan/hindspan/internal/command/terminal"
	"github.com/hindspan/hindspan/internal/command/top"
)

// Convert writes spans.
func (j *Job) Convert(ctx context.Context) error {
	return j.conclude(j.open("convert", func(format *formats.Format, w io.Writer) error {
		if format.Explains && j.Follow {
			return Usagef("%s needs the end of the input, so it cannot go with --follow", format.Name)
		}
		j.Explain = j.Explain || format.Explains
		renderer := format.New(w, terminal.Of(w))
		_, readErr := j.readSpans(ctx, consumers{traces: renderer.Add})
		finishErr := renderer.Finish()
		if errors.Is(readErr, finishErr) { // a failed write shows in both
			return readErr
		}
		return errors.Join(readErr, finishErr)
	}))
}

// Report writes the diagnosis, and returns its status.
func (j *Job) Report(ctx context.Context, isVerbose bool) (status diagnosis.Status, err error) {
	err = j.conclude(j.open("report", func(format *formats.Format, w io.Writer) error {
		analyzer := diagnosis.New(j.diagnosisOptions())
		defer analyzer.Close()
		to := consumers{traces: analyzer.AddTraces, signals: analyzer.AddSignals, keepLinks: true}
		var page *htmlreport.Page
		if format.Name == "html" {
			page = htmlreport.New()
			to.traces, to.signals = both(to.traces, page.AddTraces), both(to.signals, page.AddSignals)
		}
		readErr := j.read(ctx, to)
		if !j.hasResult(readErr) {
			return readErr
		}
		report, err := analyzer.Report(j.summary)
		if err != nil {
			return err
		}
		status = report.Verdict.Status
		if format.ShowsNotices {
			j.summary.Notices = nil
		}
		if page != nil {
			return errors.Join(readErr, page.Write(w, report))
		}
		detail := document.Brief
		if isVerbose {
			detail = document.Verbose
		}
		return errors.Join(readErr, formats.Write(w, format, report, func() document.Document { return document.OfReport(report, detail).Whole() }))
	}))
	return status, err
}

func both[T any](first, second func(context.Context, T) error) func(context.Context, T) error {
	return func(ctx context.Context, value T) error { return errors.Join(first(ctx, value), second(ctx, value)) }
}

// Top writes tables over all requests. It returns nil if the input could not be read.
func (j *Job) Top(ctx context.Context, query top.Query) (result *top.Result, err error) {
	err = j.conclude(j.open("top", func(format *formats.Format, w io.Writer) error {
		counter := top.New(query.ForPeople(format.Name != "json"))
		j.Options.SignalsOnly = true
		readErr := j.read(ctx, consumers{traces: discard, signals: counter.AddSignals})
		if !j.hasResult(readErr) {
			return readErr
		}
		result = counter.Result()
		return errors.Join(readErr, formats.Write(w, format, result, result.Document))
	}))
	return result, err
}

// Inspect writes what the input holds.
func (j *Job) Inspect(ctx context.Context) error {
	var noLogs error
	err := j.open("inspect", func(format *formats.Format, w io.Writer) error {
		var inspector inspect.Inspector
		err := j.read(ctx, consumers{traces: discard, signals: inspector.AddSignals})
		if errors.Is(err, converter.ErrNoLogs) { // why every file was passed over is just what is being asked
			noLogs, err = err, nil
		}
		if !j.hasResult(err) {
			return err
		}
		result := inspector.Finish(&j.summary)
		return errors.Join(err, formats.Write(w, format, result, result.Document))
	})
	return j.conclude(errors.Join(err, noLogs))
}

// Compare writes what changed between two paths, or at a time if split is not empty.
func (j *Job) Compare(ctx context.Context, split string) (change compare.Change, err error) {
	err = j.open("compare", func(format *formats.Format, w io.Writer) error {
		c, err := j.compare(ctx, split)
		if err != nil {
			j.summary = converter.Summary{} // there is no partial result to keep
			return err
		}
		change = c.Change
		return formats.Write(w, format, c, c.Document)
	})
	return change, err
}

// compare fails if any input cannot be read, since what is missing could pass for an improvement.
func (j *Job) compare(ctx context.Context, split string) (*compare.Comparison, error) {
	options := j.diagnosisOptions()
	before, after := compare.NewSide(options), compare.NewSide(options)
	defer before.Close()
	defer after.Close()
	var summaries [2]converter.Summary
	if split != "" {
		both := &compare.Split{Before: before, After: after}
		if err := j.ParseTimeFlag("--split", split, &both.At); err != nil {
			return nil, UsageError{Err: err}
		}
		if err := j.conclude(j.read(ctx, consumers{traces: both.AddTraces, signals: both.AddSignals, keepLinks: true})); err != nil {
			return nil, err
		}
		return compare.Sides(before, after, [2]converter.Summary{j.summary, j.summary})
	}
	paths := j.Paths
	if len(paths) != len(summaries) {
		return nil, UsageError{Err: errors.New("compare takes two PATHs, or --split and any number")}
	}
	for n, side := range []*compare.Side{before, after} {
		j.Paths, j.filtered = paths[n:n+1], 0
		if err := j.conclude(j.read(ctx, consumers{traces: side.AddTraces, signals: side.AddSignals, keepLinks: true})); err != nil {
			return nil, err
		}
		summaries[n] = j.summary
	}
	return compare.Sides(before, after, summaries)
}
