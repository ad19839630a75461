// Package explain adds the diagnosis to the spans: a cause span under each wait that it explains, a trace of each incident, and a summary of all slow time.
//
// It never changes a span. A backend cannot replace one, so it would show both the old and the new. As
// it is, an explained export simply adds to a plain one, and a live converter can explain what it has already sent.
package explain

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/explain/spool"
)

// Explainer holds all spans back, on disk, until the diagnosis is known.
type Explainer struct {
	*diagnosis.Analyzer
	spool spool.Spool
	// showsSome is set if only some of the traces are passed on.
	showsSome bool
}

// New returns an Explainer, which must be closed.
func New() *Explainer { return &Explainer{Analyzer: diagnosis.New(diagnosis.Options{})} }

// AddTraces takes whole traces.
func (e *Explainer) AddTraces(ctx context.Context, traces ptrace.Traces) error {
	forgetEarlierDiagnosis(traces)
	return errors.Join(e.Analyzer.AddTraces(ctx, traces), e.spool.Add(ctx, traces))
}

// Judge takes traces as evidence alone. Then only those that are given to Show are passed on, with their incidents.
func (e *Explainer) Judge(ctx context.Context, traces ptrace.Traces) error {
	e.showsSome = true
	return e.Analyzer.AddTraces(ctx, traces)
}

// Show takes traces that Judge has had too.
func (e *Explainer) Show(ctx context.Context, traces ptrace.Traces) error {
	forgetEarlierDiagnosis(traces)
	return e.spool.Add(ctx, traces)
}

// forgetEarlierDiagnosis serves a file that has been explained before, perhaps from less evidence.
func forgetEarlierDiagnosis(traces ptrace.Traces) { spantree.RemoveIf(traces, spantree.IsAdded) }

// Finish passes on the spans with their diagnosis, and each incident's trace after the last of its parts.
func (e *Explainer) Finish(ctx context.Context, summary converter.Summary, send converter.Consumer) (*diagnosis.Report, error) {
	report, err := e.Report(summary)
	if err != nil {
		return nil, err
	}
	incidents := newIncidents(report)
	pass := func(m explained) error { return incidents.pass(ctx, m, send) }
	if err := spool.ReplayPrepared(&e.spool, incidents.addCauses, pass); err != nil {
		return report, err
	}
	return report, incidents.sendRest(ctx, send, e.showsSome)
}
