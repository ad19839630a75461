package exporter

import (
	"context"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
)

// ToSDK returns a consumer that calls an SDK exporter directly, and returns
// its errors. No batch processor is involved, since that drops spans silently.
// The caller shuts the exporter down.
func ToSDK(exporter sdk.SpanExporter) func(context.Context, ptrace.Traces) error {
	return func(ctx context.Context, traces ptrace.Traces) error {
		// A stub is the SDK's only way to make a finished span with given ids.
		stubs := make(tracetest.SpanStubs, 0, traces.SpanCount())
		for _, r := range traces.ResourceSpans().All() {
			origin := resource.NewWithAttributes(r.SchemaUrl(), keyValues(r.Resource().Attributes())...)
			for _, scope := range r.ScopeSpans().All() {
				for _, span := range scope.Spans().All() {
					stub := stubOf(span)
					stub.Resource, stub.InstrumentationScope = origin, instrumentation.Scope{Name: scope.Scope().Name(), Version: scope.Scope().Version(), SchemaURL: scope.SchemaUrl()}
					stubs = append(stubs, stub)
				}
			}
		}
		return exporter.ExportSpans(ctx, stubs.Snapshots())
	}
}

func spanContext(traceID pcommon.TraceID, spanID pcommon.SpanID) trace.SpanContext {
	return trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID(traceID), SpanID: trace.SpanID(spanID), TraceFlags: trace.FlagsSampled})
}

func stubOf(span ptrace.Span) tracetest.SpanStub {
	stub := tracetest.SpanStub{
		Name:        span.Name(),
		SpanContext: spanContext(span.TraceID(), span.SpanID()),
		SpanKind:    trace.SpanKind(span.Kind()),
		StartTime:   span.StartTimestamp().AsTime(),
		EndTime:     span.EndTimestamp().AsTime(),
		Attributes:  keyValues(span.Attributes()),
	}
	if !span.ParentSpanID().IsEmpty() {
		stub.Parent = spanContext(span.TraceID(), span.ParentSpanID())
	}
	if span.Status().Code() == ptrace.StatusCodeError {
		stub.Status = sdk.Status{Code: codes.Error, Description: span.Status().Message()}
	}
	for _, event := range span.Events().All() {
		stub.Events = append(stub.Events, sdk.Event{Name: event.Name(), Time: event.Timestamp().AsTime(), Attributes: keyValues(event.Attributes())})
	}
	for _, link := range span.Links().All() {
		stub.Links = append(stub.Links, sdk.Link{SpanContext: spanContext(link.TraceID(), link.SpanID()), Attributes: keyValues(link.Attributes())})
	}
	return stub
}

func keyValues(m pcommon.Map) []attribute.KeyValue {
	all := make([]attribute.KeyValue, 0, m.Len())
	for key, value := range m.All() {
		switch value.Type() {
		case pcommon.ValueTypeInt:
			all = append(all, attribute.Int64(key, value.Int()))
		case pcommon.ValueTypeBool:
			all = append(all, attribute.Bool(key, value.Bool()))
		case pcommon.ValueTypeDouble:
			all = append(all, attribute.Float64(key, value.Double()))
		case pcommon.ValueTypeSlice:
			var texts []string
			for _, element := range value.Slice().All() {
				texts = append(texts, element.AsString())
			}
			all = append(all, attribute.StringSlice(key, texts))
		default:
			all = append(all, attribute.String(key, value.AsString()))
		}
	}
	return all
}
