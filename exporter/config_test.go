package exporter_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/dev/otlptest"
)

func TestEndpointRules(t *testing.T) {
	for _, test := range []struct{ flag, general, traces, protocol, insecure, want string }{
		{want: "http://localhost:4318/v1/traces"},
		{protocol: "grpc", want: "http://localhost:4317"},
		{general: "https://a.example/otlp/", want: "https://a.example/otlp/v1/traces"},
		{general: "http://a.example", traces: "http://b.example", want: "http://b.example/"},
		{traces: "http://b.example/custom", want: "http://b.example/custom"},
		{flag: "http://c.example/otlp", traces: "http://b.example", want: "http://c.example/otlp/v1/traces"},
		{flag: "http://u:p@c.example/v1/traces?token=x", want: "http://c.example/v1/traces"},
		{general: "a.example:4317", protocol: "grpc", want: "https://a.example:4317"},
		{general: "a.example:4317", protocol: "grpc", insecure: "true", want: "http://a.example:4317"},
		{general: "https://a.example", protocol: "grpc", insecure: "true", want: "https://a.example"},
		{general: "dns:///a.example:4317", protocol: "grpc", want: "https://a.example:4317"},
		{general: "http://a.example/team%2Fa", want: "http://a.example/team%2Fa/v1/traces"},
		{flag: "localhost:4317", protocol: "grpc", want: "http://localhost:4317"},
	} {
		for name, value := range map[string]string{"ENDPOINT": test.general, "TRACES_ENDPOINT": test.traces, "TRACES_PROTOCOL": test.protocol, "INSECURE": test.insecure} {
			t.Setenv("OTEL_EXPORTER_OTLP_"+name, value)
		}
		e, err := exporter.NewOTLP(exporter.Config{Endpoint: test.flag})
		if err != nil {
			t.Fatal(err)
		}
		want(t, fmt.Sprintf("%+v", test), e.Endpoint(), test.want)
	}
}

func TestTheEnvironmentAddsHeadersAndResourceAttributes(t *testing.T) {
	server := otlptest.Start(t, "http/protobuf", nil, nil)
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "Ignored=1")
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "Authorization=Basic%20YQ==, A=b c,B=env")
	t.Setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip")
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "team=a%2Cb")
	t.Setenv("OTEL_SERVICE_NAME", "merged")
	config := exporter.Config{Endpoint: server.URL, Headers: http.Header{"b": {"flag"}}}
	export(t.Context(), t, config, traces(1, 1))
	t.Setenv("OTEL_RESOURCE_ATTRIBUTES", "team=a,broken")
	export(t.Context(), t, config, traces(1, 1))
	first, second := server.Accepted()[0], server.Accepted()[1]
	h := first.Header
	want(t, "headers", strings.Join([]string{h.Get("Authorization"), h.Get("A"), h.Get("B"), h.Get("Ignored"), h.Get("Content-Encoding")}, "|"), "Basic YQ==|b c|flag||gzip")
	want(t, "resource", fmt.Sprint(first.Traces.ResourceSpans().At(0).Resource().Attributes().AsRaw()), "map[service.name:etcd team:a,b]")
	want(t, "a malformed list is dropped whole", second.Traces.ResourceSpans().At(0).Resource().Attributes().Len(), 1)
}

func TestBadSettingsAreRefusedWithoutRepeatingSecrets(t *testing.T) {
	for name, value := range map[string]string{"HEADERS": "hunter2", "ENDPOINT": "ftp://u:hunter2@x", "PROTOCOL": "udp",
		"CERTIFICATE": "missing.pem", "CLIENT_KEY": "-----BEGIN hunter2", "TRACES_HEADERS": "Bearer hunter2=="} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("OTEL_EXPORTER_OTLP_"+name, value)
			if _, err := exporter.NewOTLP(exporter.Config{}); err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("error = %v", err)
			}
		})
	}
}

func TestABadTimeOutOrCompressionInTheEnvironmentIsIgnoredWithAWarning(t *testing.T) {
	server := otlptest.Start(t, "http/protobuf", nil, nil)
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "10s")
	t.Setenv("OTEL_EXPORTER_OTLP_COMPRESSION", "zip")
	var notes string
	got, _ := export(t.Context(), t, exporter.Config{Endpoint: server.URL, Notify: func(note string) { notes += note }}, traces(1, 1))
	want(t, "outcome", got, "delivered")
	mentions(t, notes, "time-out in the environment is ignored")
	mentions(t, notes, "compression in the environment is ignored")
}
