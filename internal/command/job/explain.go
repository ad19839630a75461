package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/command/explain"
	"github.com/hindspan/hindspan/internal/command/terminal"
	"github.com/hindspan/hindspan/internal/live"
)

// readSpans is like read, for the commands that write spans. It returns a report only if they are explained.
func (j *Job) readSpans(ctx context.Context, to consumers) (*diagnosis.Report, error) {
	j.writesSpans = true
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

func (j *Job) couldHaveExplained() bool {
	return j.writesSpans && !j.Explain && !j.Follow && j.summary.Records > 0
}

// followAndExplain passes traces on at once, announces incidents on standard error, and adds their spans when they end.
func (j *Job) followAndExplain(ctx context.Context, to consumers) error {
	d := live.New(j.diagnosisOptions())
	d.Send = to.traces
	d.Announce = func(e live.Event) { fmt.Fprintln(j.Stderr, "hindspan:", terminal.Safe(e.String())) }
	d.Prepare = func(s *converter.Snapshot) {
		j.Filter.Traces(s.Held)
		s.Coverage = j.Filter.Signals(s.Coverage)
		if j.Redact {
			j.redactor.Traces(s.Held)
			j.redactor.Signals(s.Coverage)
			j.redactor.Summary(&converter.Summary{Inventory: s.Inventory})
		}
	}
	j.Options.Advanced = d.Advance
	return j.read(ctx, consumers{traces: both(d.AddTraces, to.traces), signals: d.AddSignals, drain: to.drain})
}
