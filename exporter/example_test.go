package exporter_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"

	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/exporter"
)

var logs = []string{"../testdata/cases/k126-failures-minutes.log"}

func ExampleToSDK() {
	memory := tracetest.NewInMemoryExporter() // or any other SpanExporter
	if _, err := converter.Convert(context.Background(), logs, converter.Options{}, exporter.ToSDK(memory)); err != nil {
		log.Fatal(err)
	}
	spans := memory.GetSpans()
	for i, span := range spans[:3] {
		fmt.Println(span.Name, span.EndTime.Sub(span.StartTime), span.Status.Description, i > 0 && span.Parent.Equal(spans[i-1].SpanContext))
	}
	// Output:
	// Update leases 5.001462587s context deadline exceeded false
	// GuaranteedUpdate etcd3 4.997s context deadline exceeded true
	// Txn call failed 4.996s context deadline exceeded true
}

func ExampleNewJSONLines() {
	var out bytes.Buffer
	file := exporter.NewJSONLines(&out)
	summary, err := converter.Convert(context.Background(), logs, converter.Options{}, file.Export)
	if err = errors.Join(err, file.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d spans: %.17s...\n", summary.Spans, out.String())
	// Output: 7 spans: {"resourceSpans":...
}
