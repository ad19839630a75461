package job

import (
	"context"
	"errors"
	"time"

	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/command/delivery"
)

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
	verdict := ""
	if report != nil {
		verdict = report.Verdict.Text
	}
	if !j.Quiet && j.summary.Files > 0 {
		d.Report(j.Stderr, verdict)
	}
	loss := d.Loss()
	if loss == nil && j.summary.Stopped && !j.Follow {
		loss = ErrInterrupted
	}
	return errors.Join(err, loss)
}
