package job

import (
	"context"
	"errors"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/command/explain"
)

// readSpans is like read, for the commands that write spans. It returns a report only if they are explained.
func (j *Job) readSpans(ctx context.Context, to consumers) (*diagnosis.Report, error) {
	j.writesSpans = true
	if !j.Explain {
		return nil, j.read(ctx, to)
	}
	explainer := explain.New(j.diagnosisOptions())
	defer explainer.Close()
	readErr := j.read(ctx, consumers{traces: explainer.AddTraces, signals: explainer.AddSignals, drain: to.drain})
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
