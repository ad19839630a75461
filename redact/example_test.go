package redact_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/filter"
	"github.com/hindspan/hindspan/redact"
)

// A report on part of a log, fit for a public issue.
func Example() {
	wanted := filter.Filter{MinDuration: time.Second}
	redactor := redact.New()
	analyzer := diagnosis.New(diagnosis.Options{Filtered: wanted.ByContent()})
	defer analyzer.Close()

	addTraces := func(ctx context.Context, traces ptrace.Traces) error {
		wanted.Traces(traces)
		redactor.Traces(traces)
		return analyzer.AddTraces(ctx, traces)
	}
	addSignals := func(ctx context.Context, signals []evidence.Signal) error {
		signals = wanted.Signals(signals)
		redactor.Signals(signals)
		return analyzer.AddSignals(ctx, signals)
	}
	paths := []string{"../testdata/recordings/k1.23-etcd3.4-zap"}
	summary, err := converter.Convert(context.Background(), paths, converter.Options{Signals: addSignals}, addTraces)
	if err != nil {
		log.Print(err)
		return
	}
	redactor.Summary(&summary)
	report, err := analyzer.Report(summary)
	if err != nil {
		log.Print(err)
		return
	}
	for _, finding := range report.Findings {
		noun, _, _ := strings.Cut(finding.Culprit, "-") // the digits after it differ from run to run
		fmt.Println(finding.Cause, noun)
	}
	// Output:
	// webhook webhook
	// etcd-disk member
}
