// Package otlptest runs OTLP servers on loopback for tests.
//
// They speak the real protocols, keep what they receive, and can be told to fail.
package otlptest

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	_ "google.golang.org/grpc/encoding/gzip" // lets the server take compressed requests
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hindspan/hindspan/internal/base/spantree"
)

// Protocols are those that a Server can speak.
var Protocols = []string{"http/protobuf", "grpc"}

// Request is one export that arrived.
type Request struct {
	// Number counts from 1.
	Number int
	Path   string
	Header http.Header
	Traces ptrace.Traces
	Size   int
}

// Answer is the reply to a Request. The zero value accepts it.
type Answer struct {
	// Status refuses a request over HTTP, and Code one over gRPC.
	Status  int
	Code    codes.Code
	Message string
	// Delay is sent as Retry-After, in whole seconds, or as RetryInfo.
	Delay time.Duration
	// Rejected makes the answer a partial success.
	Rejected int64
}

// Server records what it accepts.
type Server struct {
	ptraceotlp.UnimplementedGRPCServer
	URL    string
	answer func(context.Context, Request) Answer

	mu       sync.Mutex
	count    int
	accepted []Request
}

// Start runs a server until the test ends. answer and security may be nil.
func Start(t testing.TB, protocol string, security *tls.Config, answer func(context.Context, Request) Answer) *Server {
	t.Helper()
	s := &Server{answer: answer}
	if protocol != "grpc" {
		server := httptest.NewUnstartedServer(s)
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.TLS = security
		if security != nil {
			server.StartTLS()
		} else {
			server.Start()
		}
		t.Cleanup(server.Close)
		s.URL = server.URL
		return s
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var options []grpc.ServerOption
	s.URL = "http://" + listener.Addr().String()
	if security != nil {
		s.URL, options = "https://"+listener.Addr().String(), append(options, grpc.Creds(credentials.NewTLS(security)))
	}
	server := grpc.NewServer(options...)
	ptraceotlp.RegisterGRPCServer(server, s)
	go func() { _ = server.Serve(listener) }() // ends with Stop
	t.Cleanup(server.Stop)
	return s
}

func (s *Server) take(ctx context.Context, r Request, refused func(Answer) bool) (Answer, ptraceotlp.ExportResponse) {
	s.mu.Lock()
	s.count++
	r.Number, r.Size = s.count, (&ptrace.ProtoMarshaler{}).TracesSize(r.Traces)
	s.mu.Unlock()
	var a Answer
	if s.answer != nil {
		a = s.answer(ctx, r)
	}
	response := ptraceotlp.NewExportResponse()
	if !refused(a) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.accepted = append(s.accepted, r)
		response.PartialSuccess().SetRejectedSpans(a.Rejected)
		response.PartialSuccess().SetErrorMessage(a.Message)
	}
	return a, response
}

// Export is the gRPC service.
func (s *Server) Export(ctx context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	r := Request{Header: http.Header{}, Traces: request.Traces()}
	incoming, _ := metadata.FromIncomingContext(ctx)
	for name, values := range incoming {
		r.Header[http.CanonicalHeaderKey(name)] = values
	}
	a, response := s.take(ctx, r, func(a Answer) bool { return a.Code != codes.OK })
	refusal := status.New(a.Code, a.Message)
	if a.Delay > 0 {
		refusal, _ = refusal.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(a.Delay)})
	}
	return response, refusal.Err()
}

// ServeHTTP is the HTTP service.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, request, contentType := io.Reader(r.Body), ptraceotlp.NewExportRequest(), r.Header.Get("Content-Type")
	if r.Header.Get("Content-Encoding") == "gzip" {
		body, _ = gzip.NewReader(body)
	}
	unmarshal := request.UnmarshalProto
	if contentType == "application/json" {
		unmarshal = request.UnmarshalJSON
	}
	if content, err := io.ReadAll(body); err != nil || r.Method != http.MethodPost || unmarshal(content) != nil {
		http.Error(w, "not OTLP", http.StatusBadRequest)
		return
	}
	a, response := s.take(r.Context(), Request{Path: r.URL.Path, Header: r.Header, Traces: request.Traces()}, func(a Answer) bool { return a.Status != 0 })
	reply, _ := response.MarshalProto()
	if contentType == "application/json" {
		reply, _ = response.MarshalJSON()
	}
	w.Header().Set("Content-Type", contentType)
	if a.Status != 0 {
		if a.Delay > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(a.Delay.Seconds())))
		}
		w.WriteHeader(a.Status)
		reply, _ = proto.Marshal(status.New(codes.Unknown, a.Message).Proto())
	}
	_, _ = w.Write(reply) // the client may have gone
}

// Requests counts all requests.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

// Accepted returns the requests that were not refused.
func (s *Server) Accepted() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]Request(nil), s.accepted...)
}

// Spans returns how many spans were accepted, and how many of them are different.
func (s *Server) Spans() (total, distinct int) {
	seen := map[string]bool{}
	for _, r := range s.Accepted() {
		spantree.Each(r.Traces, func(_ pcommon.Map, span ptrace.Span) {
			total++
			seen[span.TraceID().String()+span.SpanID().String()] = true
		})
	}
	return total, len(seen)
}

// ClosedPort returns the URL of a loopback port on which nothing listens.
func ClosedPort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return "http://" + listener.Addr().String()
}
