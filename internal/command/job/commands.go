package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/command/compare"
	"github.com/hindspan/hindspan/internal/command/delivery"
	"github.com/hindspan/hindspan/internal/command/document"
	"github.com/hindspan/hindspan/internal/command/formats"
	"github.com/hindspan/hindspan/internal/command/htmlreport"
	"github.com/hindspan/hindspan/internal/command/inspect"
	"github.com/hindspan/hindspan/internal/command/top"
	"github.com/hindspan/hindspan/internal/explain"
	"github.com/hindspan/hindspan/internal/live"
)

// Convert writes spans.
func (j *Job) Convert(ctx context.Context) error {
	return j.conclude(j.open("convert", func(format *formats.Format, w io.Writer) error {
		if format.Explains && j.Follow {
			return Usagef("%s needs the end of the input, so it cannot go with --follow", format.Name)
		}
		j.Explain = j.Explain || format.Explains
		renderer := format.New(w)
		_, readErr := j.readSpans(ctx, consumers{traces: renderer.Export})
		closeErr := renderer.Close()
		if errors.Is(readErr, closeErr) { // a failed write shows in both
			return readErr
		}
		return errors.Join(readErr, closeErr)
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
func (j *Job) Top(ctx context.Context, query top.Query, isVerbose bool) (result *top.Result, err error) {
	err = j.conclude(j.open("top", func(format *formats.Format, w io.Writer) error {
		query.IsFiltered, query.HasPeriod = j.Filter.ByContent(), !j.Filter.Since.IsZero() || !j.Filter.Until.IsZero()
		if isVerbose && query.Limit == top.UsualLimit && len(query.By) == 0 && format.Name != "json" {
			query.Limit = document.Verbose.Rows
		}
		counter := top.New(query.ForPeople(format.Name != "json"))
		j.Options.SignalsOnly = true
		readErr := j.read(ctx, consumers{traces: discard, signals: counter.AddSignals})
		if !j.hasResult(readErr) {
			return readErr
		}
		result = counter.Result()
		return errors.Join(readErr, formats.Write(w, format, result, func() document.Document { return result.Document(isVerbose) }))
	}))
	return result, err
}

// Inspect writes what the input holds.
func (j *Job) Inspect(ctx context.Context) error {
	var noLogs error
	err := j.open("inspect", func(format *formats.Format, w io.Writer) error {
		inspector := inspect.Inspector{}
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
func (j *Job) Compare(ctx context.Context, split string, isVerbose bool) (change compare.Change, err error) {
	err = j.open("compare", func(format *formats.Format, w io.Writer) error {
		c, err := j.compare(ctx, split)
		if err != nil {
			j.summary = converter.Summary{} // there is no partial result to keep
			return err
		}
		change = c.Change
		return formats.Write(w, format, c, func() document.Document { return c.Document(isVerbose) })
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
		return compare.Sides(before, after, [2]converter.Summary{j.summary, j.summary}, both.At)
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
	return compare.Sides(before, after, summaries, time.Time{})
}

// readSpans is like read, for the commands that write spans. It returns a report only if they are explained.
func (j *Job) readSpans(ctx context.Context, to consumers) (*diagnosis.Report, error) {
	if !j.Explain {
		return nil, j.read(ctx, to)
	}
	if j.Follow {
		return nil, j.followAndExplain(ctx, to)
	}
	explainer := explain.New()
	defer explainer.Close()
	from := consumers{traces: explainer.AddTraces, signals: explainer.AddSignals, drain: to.drain}
	if j.Filter.ByContent() { // which chooses what is shown, and must not take the evidence away
		from.traces, from.unfiltered = explainer.Show, explainer.Judge
	}
	readErr := j.read(ctx, from)
	if !j.hasResult(readErr) {
		return nil, readErr
	}
	if !to.drain {
		ctx = j.Interrupt
	}
	report, err := explainer.Finish(ctx, j.summary, to.traces)
	return report, errors.Join(readErr, err)
}

// followAndExplain passes traces on at once, announces incidents on standard error, and adds their spans when they end.
func (j *Job) followAndExplain(ctx context.Context, to consumers) error {
	d := live.New(j.diagnosisOptions(), j.Options.Tap)
	d.Send = to.traces
	d.Announce = func(e live.Event) { j.Warn(e.String()) }
	d.Prepare = func(s *converter.Snapshot) {
		j.Filter.Traces(s.Held)
		s.Coverage = j.Filter.Signals(s.Coverage)
		if j.Redact {
			j.redactor.Traces(s.Held)
			j.redactor.Signals(s.Coverage)
			j.redactor.Summary(&converter.Summary{Inventory: s.Inventory})
		}
	}
	j.Options.Tap.Advanced = d.Advance
	return j.read(ctx, consumers{traces: both(d.AddTraces, to.traces), signals: d.AddSignals, drain: to.drain})
}

// Export sends spans to a server.
func (j *Job) Export(ctx context.Context, server *exporter.OTLP, options delivery.Options) error {
	// A signal is the normal end of --follow, so what is held gets a moment to be sent.
	const grace = 5 * time.Second
	sending := j.Interrupt
	if j.Follow {
		var cancel context.CancelCauseFunc
		sending, cancel = context.WithCancelCause(ctx)
		defer context.AfterFunc(j.Interrupt, func() { time.AfterFunc(grace, func() { cancel(ErrInterrupted) }) })()
	}
	options.Live, options.Inputs = j.Follow, j.sources()
	d := delivery.New(sending, server, options)
	report, readErr := j.readSpans(ctx, consumers{traces: d.Export, drain: true})
	err := j.conclude(errors.Join(readErr, d.Finish()))
	if !j.Quiet && j.summary.Files > 0 {
		d.Report(j.Stderr, report)
		if !j.Follow && !options.FreshIDs && !options.ShiftToNow && j.wantsMoreLogs(report) {
			fmt.Fprintln(j.Stderr, "If you add a log and export again, use --fresh-ids. A backend cannot replace a trace, and would mix the two exports.")
		}
	}
	loss := d.Loss()
	if loss == nil && j.summary.Stopped && !j.Follow {
		loss = ErrInterrupted
	}
	return errors.Join(err, loss)
}

// wantsMoreLogs reports whether another log could change the traces or the verdict. report may be nil.
func (j *Job) wantsMoreLogs(report *diagnosis.Report) bool {
	var hasEtcd, hasAPIServer, hasAudit, lacksInstance bool
	for _, i := range j.summary.Inventory {
		lacksInstance = lacksInstance || i.Missing && kube.IsControlPlane(i.Service)
		for _, log := range i.Logs {
			hasEtcd = hasEtcd || i.Service == attr.Etcd || i.Service == attr.Kine
			hasAPIServer = hasAPIServer || i.Service == attr.APIServer && !log.Audit
			hasAudit = hasAudit || log.Audit
		}
	}
	isUnsure := func(f diagnosis.Finding) bool { return f.ActionNeeded && f.Confidence != diagnosis.ConfidenceHigh }
	lacksLog := len(j.summary.Inventory) > 0 && (lacksInstance || !hasEtcd || !hasAPIServer || !hasAudit)
	return lacksLog || report != nil && slices.ContainsFunc(report.Findings, isUnsure)
}
