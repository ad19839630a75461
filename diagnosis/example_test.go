package diagnosis_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
)

func Example() {
	analyzer := diagnosis.New(diagnosis.Options{})
	defer analyzer.Close()

	paths := []string{"../testdata/recordings/k1.23-etcd3.4-zap"}
	options := converter.Options{Signals: analyzer.AddSignals}
	summary, err := converter.Convert(context.Background(), paths, options, analyzer.AddTraces)
	if err != nil {
		log.Print(err)
		return
	}
	report, err := analyzer.Report(summary)
	if err != nil {
		log.Print(err)
		return
	}
	for _, finding := range report.Findings {
		fmt.Println(finding.Cause, finding.Culprit)
	}
	// Output:
	// webhook inject.example.com
	// etcd-disk cp0
}
