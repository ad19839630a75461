package exporter_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/dev/otlptest"
)

// selfSigned makes a certificate that serves as CA, server and client.
func selfSigned(t *testing.T) (security *tls.Config, certFile, keyFile string) {
	public, private, keyErr := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, marshalErr := x509.MarshalPKCS8PrivateKey(private)
	certPEM, keyPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	pair, pairErr := tls.X509KeyPair(certPEM, keyPEM)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	if err := errors.Join(keyErr, certErr, marshalErr, pairErr, os.WriteFile(certFile, certPEM, 0o600), os.WriteFile(keyFile, keyPEM, 0o600)); err != nil {
		t.Fatal(err)
	}
	security = &tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: x509.NewCertPool()}
	security.ClientCAs.AppendCertsFromPEM(certPEM)
	return security, certFile, keyFile
}

func TestTLS(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		security, cert, key := selfSigned(t)
		mutual := security.Clone()
		mutual.ClientAuth = tls.RequireAndVerifyClientCert
		plainURL, tlsURL, mutualURL := otlptest.Start(t, protocol, nil, nil).URL, otlptest.Start(t, protocol, security, nil).URL, otlptest.Start(t, protocol, mutual, nil).URL
		for _, test := range []struct {
			config exporter.Config
			reason string
		}{
			{exporter.Config{Endpoint: tlsURL, CAFile: cert}, ""},
			{exporter.Config{Endpoint: mutualURL, CAFile: cert, CertFile: cert, KeyFile: key}, ""},
			{exporter.Config{Endpoint: tlsURL}, "is not trusted"},
			{exporter.Config{Endpoint: mutualURL, CAFile: cert}, "wants a TLS client certificate"},
			{exporter.Config{Endpoint: strings.Replace(tlsURL, "https", "http", 1)}, "expects TLS"},
			{exporter.Config{Endpoint: strings.Replace(plainURL, "http", "https", 1)}, "speaks plain text"},
		} {
			test.config.Protocol, test.config.RetryFor = protocol, 5*time.Second
			got, reason := export(t.Context(), t, test.config, traces(1, 1))
			want(t, "delivered", got == "delivered", test.reason == "")
			mentions(t, reason, test.reason)
		}
	})
}

// page starts a server that always gives one answer.
func page(t *testing.T, status int, contentType, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Location", "https://sso.example/sign-in?state=1")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestTheUsualMistakesAreNamed(t *testing.T) {
	for _, test := range []struct{ endpoint, protocol, reason string }{
		{otlptest.ClosedPort(t), "http/protobuf", "nothing is listening"},
		{otlptest.ClosedPort(t), "grpc", "nothing is listening"},
		{otlptest.Start(t, "grpc", nil, nil).URL, "http/protobuf", "speaks gRPC, not HTTP"},
		{otlptest.Start(t, "http/protobuf", nil, nil).URL, "grpc", "speaks HTTP, not gRPC"},
		{page(t, 200, "text/html", "<html>Jaeger UI</html>"), "http/protobuf", "port of a web UI"},
		{page(t, 200, "text/plain", strings.Repeat("metric 1\n", 500)), "http/protobuf", "not with an OTLP reply"},
		{page(t, 404, "text/plain", "404 page not found"), "http/protobuf", "no OTLP receiver at"},
		{page(t, 302, "text/plain", ""), "http/protobuf", "redirects to https://sso.example/sign-in, and"},
	} {
		got, reason := export(t.Context(), t, exporter.Config{Endpoint: test.endpoint, Protocol: test.protocol, RetryFor: 200 * time.Millisecond}, traces(1, 1))
		want(t, test.reason, got, "0 rejected, 3 undelivered")
		mentions(t, reason, test.reason)
	}
}

func TestASuccessThatIsNoOTLPReplyCountsAsDelivered(t *testing.T) {
	for _, test := range []struct {
		contentType, body string
		warns             bool
	}{
		{"application/json", `{"partialSuccess":{},"added":"in a later version"}`, false},
		{"application/json", `{"ok":true}`, true},
		{"text/plain", "OK", true},
		{"text/html", "", true},
		{"", "", true},
	} {
		var notes []string
		config := exporter.Config{Endpoint: page(t, 200, test.contentType, test.body), Notify: func(note string) { notes = append(notes, note) }}
		got, _ := export(t.Context(), t, config, traces(1, 1))
		want(t, test.body, got, "delivered")
		want(t, test.body+" warns", strings.Contains(strings.Join(notes, ""), "no OTLP reply"), test.warns)
	}
}

func TestAnEchoedPathOrQueryIsNotShown(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "no route for "+r.URL.Path+" with "+r.URL.Query().Get("key"), http.StatusNotFound)
	}))
	defer server.Close()
	_, reason := export(t.Context(), t, exporter.Config{Endpoint: server.URL + "/hunter2?key=hunter%33"}, traces(1, 1))
	mentions(t, reason, "no route for /[hidden]/v1/traces")
	want(t, reason, strings.Contains(reason, "hunter"), false)
}

func TestAnEchoedPartOfAHeaderIsNotShown(t *testing.T) {
	for value, echo := range map[string]string{"Bearer hunter/2": `{"error":"bad token hunter\/2"}`, `Token user=a, key="hunter2"`: "bad key hunter2"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, echo, http.StatusUnauthorized) }))
		_, reason := export(t.Context(), t, exporter.Config{Endpoint: server.URL, Headers: http.Header{"Authorization": {value}}}, traces(1, 1))
		server.Close()
		mentions(t, reason, "[hidden]")
		want(t, reason, strings.Contains(reason, "hunter"), false)
	}
}
