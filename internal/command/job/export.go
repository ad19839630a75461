package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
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
