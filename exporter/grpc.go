package exporter

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

type grpcTransport struct {
	target     *target
	connection *grpc.ClientConn
}

func (g *grpcTransport) close() error {
	connection := g.connection
	g.connection = nil
	if connection == nil {
		return nil
	}
	return connection.Close()
}

func (g *grpcTransport) connect() (err error) {
	security := insecure.NewCredentials()
	if g.target.secure() {
		security = credentials.NewTLS(g.target.tls)
	}
	g.connection, err = grpc.NewClient(g.target.address(), grpc.WithTransportCredentials(security),
		grpc.WithUserAgent(userAgent()), grpc.WithDisableServiceConfig(), grpc.WithDisableRetry())
	return err
}

func (g *grpcTransport) send(ctx context.Context, spans ptraceotlp.ExportRequest) reply {
	if g.connection == nil {
		if err := g.connect(); err != nil {
			return reply{verdict: hopeless, reason: err.Error()}
		}
	}
	headers := metadata.MD{}
	for name, values := range g.target.Headers {
		headers.Set(name, values...)
	}
	var options []grpc.CallOption
	if g.target.Compression == "gzip" {
		options = append(options, grpc.UseCompressor(gzip.Name))
	}
	answer, err := ptraceotlp.NewGRPCClient(g.connection).Export(metadata.NewOutgoingContext(ctx, headers), spans, options...)
	if err == nil {
		return success(answer)
	}
	s := status.Convert(err)
	r := g.refusal(s)
	if r.verdict == retry && r.delay == 0 && g.connection.GetState() != connectivity.Ready {
		// A fresh connection next time, so that gRPC's own back-off does not add to ours.
		r.connection = errors.Join(errors.New(s.Message()), g.close())
	}
	return r
}

func (g *grpcTransport) refusal(s *status.Status) reply {
	r := reply{verdict: failed, reason: fmt.Sprintf("the server answered %s: %s", s.Code(), s.Message())}
	hasRetryInfo := false
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			hasRetryInfo, r.delay = true, max(info.GetRetryDelay().AsDuration(), 0)
		}
	}
	advise := func(advice string) reply { return reply{verdict: hopeless, reason: advice + " (" + r.reason + ")"} }
	switch s.Code() {
	case codes.Canceled, codes.DeadlineExceeded, codes.Aborted, codes.OutOfRange, codes.Unavailable, codes.DataLoss:
		r.verdict = retry
	case codes.ResourceExhausted:
		// Tempo 2 limits the rate without the RetryInfo that OTLP asks for.
		if hasRetryInfo || strings.Contains(s.Message(), "RATE_LIMITED") {
			r.verdict = retry
		} else if strings.Contains(s.Message(), "larger than max") || strings.Contains(s.Message(), "too large") {
			r.verdict = tooLarge
		}
	case codes.InvalidArgument:
		r.verdict = invalid
	case codes.Unauthenticated, codes.PermissionDenied:
		return advise(credentialsAdvice)
	default:
		if strings.Contains(s.Message(), "unexpected HTTP status") || strings.Contains(s.Message(), "content-type") {
			return advise(g.target.speaksHTTP())
		} else if s.Code() == codes.Unimplemented {
			return advise(fmt.Sprintf("%s has no OTLP trace service; %s", g.target.address(), g.target.portHint(false)))
		}
	}
	return r
}
