package exporter_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc/codes"

	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/base/release"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/otlptest"
)

type (
	request = otlptest.Request
	answer  = otlptest.Answer
)

// traces makes some traces of three spans, each with padding bytes of text. Their spans are interleaved.
func traces(count, padding int) ptrace.Traces {
	all := ptrace.NewTraces()
	resource := all.ResourceSpans().AppendEmpty()
	resource.Resource().Attributes().PutStr("service.name", "etcd")
	spans := resource.ScopeSpans().AppendEmpty().Spans()
	for i := range 3 * count {
		span := spans.AppendEmpty()
		span.SetTraceID(pcommon.TraceID{1, byte(i % count), byte(i % count >> 8)})
		span.SetSpanID(pcommon.SpanID{byte(1 + i/count)})
		span.SetName(strings.Repeat("x", padding))
	}
	return all
}

// export returns the spans rejected and undelivered, and the reason.
func export(ctx context.Context, t *testing.T, config exporter.Config, spans ptrace.Traces) (outcome, reason string) {
	t.Helper()
	e, err := exporter.NewOTLP(config)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	var loss *exporter.DeliveryError
	if err := e.Export(ctx, spans); err == nil {
		return "delivered", ""
	} else if !errors.As(err, &loss) {
		t.Fatalf("error of the wrong type: %v", err)
	}
	return fmt.Sprintf("%d rejected, %d undelivered", loss.Rejected, loss.Undelivered.SpanCount()), loss.Error()
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s = %v, want %v", what, got, wanted)
	}
}

func mentions(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q does not mention %q", text, part)
	}
}

func eachProtocol(t *testing.T, test func(t *testing.T, protocol string)) {
	for _, protocol := range otlptest.Protocols {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			test(t, protocol)
		})
	}
}

func TestOnlyWhatOTLPCallsRetryableIsRetried(t *testing.T) {
	const delivered, rejected, undelivered = "delivered", "3 rejected, 0 undelivered", "0 rejected, 3 undelivered"
	outcomes := map[answer]string{
		{Status: 429}: delivered, {Status: 502}: delivered, {Status: 503}: delivered, {Status: 504}: delivered,
		{Status: 400}: rejected, {Status: 401}: undelivered, {Status: 404}: undelivered, {Status: 408}: undelivered, {Status: 500}: undelivered,
		{Code: codes.Canceled}: delivered, {Code: codes.DeadlineExceeded}: delivered, {Code: codes.Aborted}: delivered,
		{Code: codes.OutOfRange}: delivered, {Code: codes.Unavailable}: delivered, {Code: codes.DataLoss}: delivered,
		{Code: codes.ResourceExhausted, Delay: time.Millisecond}: delivered, {Code: codes.ResourceExhausted, Message: "RATE_LIMITED: "}: delivered,
		{Code: codes.ResourceExhausted}: undelivered, {Code: codes.InvalidArgument}: rejected, {Code: codes.Internal}: undelivered,
		{Code: codes.Unknown}: undelivered, {Code: codes.Unauthenticated}: undelivered, {Code: codes.Unimplemented}: undelivered,
		{Code: codes.FailedPrecondition}: undelivered, {Code: codes.PermissionDenied}: undelivered,
	}
	for first, outcome := range outcomes {
		t.Run(fmt.Sprint(first), func(t *testing.T) {
			t.Parallel()
			protocol := otlptest.Protocols[min(int(first.Code), 1)]
			first.Message += "its own words"
			server := otlptest.Start(t, protocol, nil, func(_ context.Context, r request) answer { return map[int]answer{1: first}[r.Number] })
			got, reason := export(t.Context(), t, exporter.Config{Endpoint: server.URL, Protocol: protocol}, traces(1, 1))
			want(t, "outcome", got, outcome)
			if want(t, "retried", server.Requests() == 2, outcome == delivered); outcome != delivered {
				mentions(t, reason, "its own words")
			}
		})
	}
}

func TestEverySpanArrivesOnceThoughTwoRequestsInThreeAreRefused(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		server := otlptest.Start(t, protocol, nil, func(_ context.Context, r request) answer {
			if r.Number%3 != 0 {
				return answer{Status: 503, Code: codes.Unavailable}
			}
			return answer{}
		})
		got, _ := export(t.Context(), t, exporter.Config{Endpoint: server.URL, Protocol: protocol, Compression: "gzip"}, traces(1000, 1000))
		total, distinct := server.Spans()
		want(t, "outcome, spans, distinct spans", fmt.Sprint(got, " ", total, distinct), "delivered 3000 3000")
		want(t, "several batches", len(server.Accepted()) >= 3, true)
		for _, r := range server.Accepted() {
			want(t, "at most 1 MiB", r.Size <= 1<<20, true)
			wholeTraces(t, r)
		}
	})
}

func wholeTraces(t *testing.T, r request) {
	t.Helper()
	counts := map[pcommon.TraceID]int{}
	spantree.Each(r.Traces, func(resource pcommon.Map, span ptrace.Span) { counts[span.TraceID()] += resource.Len() })
	for _, count := range counts {
		want(t, "spans of one trace in a request, with their resource", count, 3)
	}
}

func TestPartialSuccess(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		server := otlptest.Start(t, protocol, nil, func(_ context.Context, r request) answer {
			return answer{Rejected: int64(4 - 2*r.Number), Message: "too old"}
		})
		var notices []string
		config := exporter.Config{Endpoint: server.URL, Protocol: protocol, Notify: func(m string) { notices = append(notices, m) }}
		got, reason := export(t.Context(), t, config, traces(1, 1))
		want(t, "outcome", got, "2 rejected, 0 undelivered")
		mentions(t, reason, "too old")
		got, _ = export(t.Context(), t, config, traces(1, 1))
		want(t, "a count of 0 is a warning", got, "delivered")
		mentions(t, fmt.Sprint(notices), "too old")
	})
}

func TestOversizeBatchesAreSplit(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		server := otlptest.Start(t, protocol, nil, func(_ context.Context, r request) answer {
			if r.Size > 10000 {
				return answer{Status: 413, Code: codes.ResourceExhausted, Message: "grpc: received message larger than max"}
			}
			return answer{}
		})
		config := exporter.Config{Endpoint: server.URL, Protocol: protocol}
		got, _ := export(t.Context(), t, config, traces(21, 1000))
		total, distinct := server.Spans()
		want(t, "outcome, spans, distinct spans", fmt.Sprint(got, " ", total, distinct), "delivered 63 63")
		for _, r := range server.Accepted() {
			wholeTraces(t, r)
		}
		spans := traces(1, 1)
		spans.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(1).SetName(strings.Repeat("x", 20000))
		got, _ = export(t.Context(), t, config, spans)
		want(t, "only the span that can never fit is lost", got, "1 rejected, 0 undelivered")
	})
}

func TestGivingUpLeavesTheServerAlone(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		server := otlptest.Start(t, protocol, nil, func(context.Context, request) answer {
			return answer{Status: 429, Code: codes.ResourceExhausted, Delay: time.Hour}
		})
		got, reason := export(t.Context(), t, exporter.Config{Endpoint: server.URL, Protocol: protocol}, traces(1000, 1000))
		want(t, "outcome", got, "0 rejected, 3000 undelivered")
		want(t, "requests", server.Requests(), 1)
		mentions(t, reason, "a wait of 1h0m0s")
	})
}

func TestInterruptionReturnsWhatWasNotDelivered(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		ctx, interrupt := context.WithCancel(t.Context())
		server := otlptest.Start(t, protocol, nil, func(call context.Context, r request) answer {
			if r.Number == 1 {
				return answer{}
			}
			interrupt()
			<-call.Done()
			return answer{Status: 503, Code: codes.Unavailable}
		})
		got, _ := export(ctx, t, exporter.Config{Endpoint: server.URL, Protocol: protocol}, traces(1000, 1000))
		total, _ := server.Spans()
		want(t, "outcome", got, fmt.Sprintf("0 rejected, %d undelivered", 3000-total))
		want(t, "some were delivered", total > 0, true)
	})
}

func TestATimeOutIsRetried(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		server := otlptest.Start(t, protocol, nil, func(call context.Context, r request) answer {
			if r.Number > 1 {
				return answer{}
			}
			<-call.Done()
			return answer{Status: 500, Code: codes.DeadlineExceeded}
		})
		got, _ := export(t.Context(), t, exporter.Config{Endpoint: server.URL, Protocol: protocol, Timeout: 300 * time.Millisecond}, traces(1, 1))
		want(t, "outcome", got, "delivered")
	})
}

func TestInvalidUTF8CostsNothing(t *testing.T) {
	server, spans := otlptest.Start(t, "http/json", nil, nil), traces(1, 1)
	spans.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).SetName("a\xffb")
	got, _ := export(t.Context(), t, exporter.Config{Endpoint: server.URL, Protocol: "http/json"}, spans)
	want(t, "outcome", got, "delivered")
	want(t, "name", server.Accepted()[0].Traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).Name(), "a\uFFFDb")
}

func TestARateSendsSmallBatches(t *testing.T) {
	server := otlptest.Start(t, "grpc", nil, nil)
	got, _ := export(t.Context(), t, exporter.Config{Endpoint: server.URL, Protocol: "grpc", Rate: 200}, traces(50, 1))
	want(t, "outcome and requests of a tenth of a second each", fmt.Sprint(got, " ", server.Requests()), "delivered 3")
}

func TestSecretsAreSentButNeverShown(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		server := otlptest.Start(t, protocol, nil, func(_ context.Context, r request) answer {
			return answer{Status: 401, Code: codes.Unauthenticated, Message: "bad " + r.Header.Get("Authorization") + " for hunter2 in " + r.Header.Get("X-Scope-OrgID")}
		})
		_, reason := export(t.Context(), t, exporter.Config{Endpoint: strings.Replace(server.URL, "//", "//me:hunter2@", 1), Protocol: protocol,
			Headers: http.Header{"X-Scope-OrgID": {"tenant-7"}}}, traces(1, 1))
		mentions(t, reason, "refused the credentials")
		mentions(t, reason, "bad [hidden] for [hidden] in [hidden]")
	})
}

func TestARunWithNoEndKeepsTryingAndSaysSo(t *testing.T) {
	for name, refusal := range map[string]answer{
		"an early 404":    {Status: http.StatusNotFound},
		"an hour's delay": {Status: http.StatusServiceUnavailable, Delay: time.Hour},
		"a 500":           {Status: http.StatusInternalServerError},
	} {
		t.Run(name, func(t *testing.T) {
			// The first and the third request are refused, which makes two outages.
			server := otlptest.Start(t, "http/protobuf", nil, func(_ context.Context, r request) answer {
				if r.Number == 1 || r.Number == 3 {
					return refusal
				}
				return answer{}
			})
			var notes []string
			e, err := exporter.NewOTLP(exporter.Config{Endpoint: server.URL, RetryEvery: time.Nanosecond, Notify: func(note string) { notes = append(notes, note) }})
			if err != nil {
				t.Fatal(err)
			}
			defer e.Close()
			for range 4 {
				_ = e.Export(t.Context(), traces(1, 1)) // what was lost is told in the notes
			}
			if len(notes) != 4 {
				t.Fatalf("notes = %q", notes)
			}
			for _, outage := range [][]string{notes[:2], notes[2:]} {
				mentions(t, outage[0], fmt.Sprint(refusal.Status))
				want(t, "after the outage", outage[1], "delivery works again")
			}
		})
	}
}

func TestTheUserAgentHasTheVersion(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		server := otlptest.Start(t, protocol, nil, nil)
		export(t.Context(), t, exporter.Config{Endpoint: server.URL, Protocol: protocol}, traces(1, 1))
		mentions(t, server.Accepted()[0].Header.Get("User-Agent"), "hindspan/"+release.Version())
	})
}
