package exporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	"golang.org/x/time/rate"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
)

// OTLP sends spans to a server and accounts for every one. It is not safe for concurrent use.
type OTLP struct {
	target    *target
	transport transport
	// limiter's burst is the most traces in a request, or 0 if there is no Rate.
	limiter *rate.Limiter
	extra   []attribute.KeyValue
	told    []string
	// reached is set once the server has answered as an OTLP server.
	reached bool
	// worked is set once it has accepted spans, failing while it does not.
	worked, failing bool
	rest            *rest
}

// DeliveryError says which spans of one Export did not arrive. All others did.
type DeliveryError struct {
	// Rejected counts the spans that the server refused for what they are. Sending them again will not help.
	Rejected int
	// Undelivered holds the spans that can be sent again.
	Undelivered ptrace.Traces
	// Err is the reason, with the server's own words and without header values.
	Err error
}

func (e *DeliveryError) Error() string {
	return fmt.Sprintf("%d spans rejected and %d undelivered: %v", e.Rejected, e.Undelivered.SpanCount(), e.Err)
}

func (e *DeliveryError) Unwrap() error { return e.Err }

// NewOTLP checks the configuration. It does not connect.
func NewOTLP(config Config) (*OTLP, error) {
	t, err := resolve(config)
	if err != nil {
		return nil, err
	}
	e := &OTLP{target: t, limiter: rate.NewLimiter(rate.Inf, 0)}
	if t.Rate > 0 {
		e.limiter = rate.NewLimiter(rate.Limit(t.Rate), max(int(t.Rate/10), 1))
	}
	if t.Protocol == protocolGRPC {
		e.transport = &grpcTransport{target: t}
	} else {
		e.transport = newHTTPTransport(t)
	}
	for _, warning := range t.warnings {
		e.notify(warning)
	}
	e.readResource()
	return e, nil
}

// Endpoint returns the URL that spans go to, without any credentials or query.
// Its path may still hold a secret.
func (e *OTLP) Endpoint() string {
	return e.target.url.Scheme + "://" + e.target.url.Host + e.target.url.EscapedPath()
}

// Close releases the connection.
func (e *OTLP) Close() error { return e.transport.close() }

// notify passes on a message that has not been told before.
func (e *OTLP) notify(message string) {
	const mostMessages = 20
	if len(e.told) < mostMessages && !slices.Contains(e.told, message) {
		e.told = append(e.told, message)
		e.target.Notify(message)
	}
}

func (e *OTLP) readResource() {
	if _, err := parsePairs(os.Getenv("OTEL_RESOURCE_ATTRIBUTES")); err != nil {
		e.notify("OTEL_RESOURCE_ATTRIBUTES is ignored: " + err.Error())
		return
	}
	for _, each := range resource.Environment().Attributes() {
		if string(each.Key) == attr.ServiceName {
			e.notify("the service name in the environment is ignored, since it would merge etcd and the API server into one service")
		} else {
			e.extra = append(e.extra, each)
		}
	}
}

// Export sends traces, which it may change, and returns when each span has been
// delivered or given up on. Its error is always a [*DeliveryError].
func (e *OTLP) Export(ctx context.Context, traces ptrace.Traces) error {
	for _, r := range traces.ResourceSpans().All() {
		for _, each := range e.extra {
			if value, existed := r.Resource().Attributes().GetOrPutEmpty(string(each.Key)); !existed {
				value.SetStr(each.Value.String())
			}
		}
	}
	ptraceotlp.NewExportRequestFromTraces(traces).SanitizeUTF8()
	loss := &DeliveryError{Undelivered: ptrace.NewTraces()}
	for _, b := range cut(traces, e.limiter.Burst()) {
		if e.rest == nil {
			_ = e.limiter.WaitN(ctx, b.traces) // deliver sees the same context
		}
		e.deliver(ctx, b.spans, loss)
	}
	if loss.Err == nil {
		return nil
	}
	return loss
}

func (e *OTLP) deliver(ctx context.Context, spans ptrace.Traces, loss *DeliveryError) {
	r := e.sendWithRetries(ctx, spans)
	switch r.verdict {
	case accepted:
		if r.rejected <= 0 {
			if r.reason != "" {
				e.notify("the server took the spans, with a warning: " + e.target.scrub(r.reason))
			}
			return
		}
		loss.Rejected += min(r.rejected, spans.SpanCount())
		r.reason = "the server rejected spans: " + cmp.Or(r.reason, "it gave no reason")
	case tooLarge:
		if spans.SpanCount() > 1 {
			for _, half := range spantree.Halve(spans) {
				e.deliver(ctx, half, loss)
			}
			return
		}
		fallthrough
	case invalid:
		loss.Rejected += spans.SpanCount()
	default:
		spans.ResourceSpans().MoveAndAppendTo(loss.Undelivered.ResourceSpans())
	}
	if ctx.Err() != nil {
		loss.Err = cmp.Or(loss.Err, context.Cause(ctx))
		return
	}
	reason := e.target.scrub(r.reason)
	loss.Err = cmp.Or(loss.Err, errors.New(reason))
	if e.target.RetryEvery > 0 {
		e.noteFailure("delivery is failing: " + reason)
	}
}

// verdict is what to do after an attempt.
type verdict uint8

const (
	accepted verdict = iota
	retry
	tooLarge
	invalid  // the server refused these spans
	failed   // it could not take them, and OTLP forbids another try
	hopeless // no request will succeed until the settings change
)

type reply struct {
	verdict verdict
	reason  string
	// delay is how long the server asked to be left alone.
	delay time.Duration
	// rejected counts the spans that were refused in a partial success.
	rejected int
	// connection is the error if no answer came. hungUp is set if that error says no more.
	connection error
	hungUp     bool
}

func success(response ptraceotlp.ExportResponse) reply {
	partial := response.PartialSuccess()
	return reply{rejected: int(partial.RejectedSpans()), reason: partial.ErrorMessage()}
}

type transport interface {
	send(context.Context, ptraceotlp.ExportRequest) reply
	close() error
}

// batchBytes is far below the 4 MiB at which gRPC servers stop.
const batchBytes = 1 << 20

type batch struct {
	spans  ptrace.Traces
	traces int
}

// cut divides traces into batches of at most batchBytes, and of mostTraces unless
// that is 0. A trace stays whole, because Tempo files its pieces apart.
func cut(traces ptrace.Traces, mostTraces int) []batch {
	const framing = 256 // an allowance for each span's share of its resource
	var sizer ptrace.ProtoMarshaler
	var order []pcommon.TraceID
	sizes := map[pcommon.TraceID]int{}
	if mostTraces == 0 && sizer.TracesSize(traces) <= batchBytes {
		if traces.SpanCount() == 0 {
			return nil
		}
		return []batch{{spans: traces}}
	}
	spantree.Each(traces, func(_ pcommon.Map, span ptrace.Span) {
		if sizes[span.TraceID()] == 0 {
			order = append(order, span.TraceID())
		}
		sizes[span.TraceID()] += sizer.SpanSize(span) + framing
	})
	var batches []batch
	placeOf, size := make(map[pcommon.TraceID]int, len(order)), 0
	for _, id := range order {
		if n := len(batches); n == 0 || size+sizes[id] > batchBytes || batches[n-1].traces == mostTraces {
			batches, size = append(batches, batch{}), 0
		}
		batches[len(batches)-1].traces++
		placeOf[id], size = len(batches)-1, size+sizes[id]
	}
	for i, spans := range spantree.Distribute(traces, len(batches), func(span ptrace.Span) int { return placeOf[span.TraceID()] }) {
		batches[i].spans = spans
	}
	return batches
}
