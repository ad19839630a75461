package converter_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
)

const block = `I0304 10:00:01.900400       1 trace.go:236] Trace[22]: "Get" url:/api/v1/nodes/n1 (04-Mar-2026 10:00:01.000) (total time: 900ms):
Trace[22]: ---"About to write a response" 890ms (10:00:01.890)
Trace[22]: [900.1ms] [900.1ms] END
`

func printSpans(_ context.Context, traces ptrace.Traces) error {
	for _, resource := range traces.ResourceSpans().All() {
		for _, span := range resource.ScopeSpans().At(0).Spans().All() {
			fmt.Println(span.Name(), span.EndTimestamp().AsTime().Sub(span.StartTimestamp().AsTime()))
		}
	}
	return nil
}

func ExampleConvert() {
	discard := func(context.Context, ptrace.Traces) error { return nil }
	summary, err := converter.Convert(context.Background(), []string{"../testdata/cases/grep-steps-only.log"}, converter.Options{}, discard)
	if err != nil {
		log.Fatal(err)
	}
	for _, skipped := range summary.Skipped {
		fmt.Printf("%d times: %v\n", skipped.Count, skipped.First[0])
	}
	// Output: 3 times: ../testdata/cases/grep-steps-only.log:1: lines of a Trace block without its header
}

func ExampleConvertReader() {
	if _, err := converter.ConvertReader(context.Background(), "kube-apiserver.log", strings.NewReader(block), converter.Options{}, printSpans); err != nil {
		log.Fatal(err)
	}
	// Output:
	// Get nodes 900.1ms
	// About to write a response 890ms
}

func ExampleConverter() {
	ctx, now := context.Background(), time.Date(2026, 3, 4, 10, 0, 2, 0, time.UTC)
	c := converter.New(converter.Options{JoinWait: time.Second}, printSpans)
	err := c.Advance(ctx, now)
	for line := range strings.Lines(block) {
		if err == nil {
			err = c.Push(ctx, converter.Source{ID: "cp0/kube-apiserver"}, converter.Line{Text: line})
		}
	}
	fmt.Println("held:", c.Held())
	if err == nil {
		err = c.Advance(ctx, now.Add(time.Second))
	}
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// held: 1
	// Get nodes 900.1ms
	// About to write a response 890ms
}
