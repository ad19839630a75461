package exporter

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const credentialsAdvice = "the server refused the credentials; check the Authorization header, and X-Scope-OrgID for a multi-tenant Tempo"

func (t *target) speaksGRPC() string {
	return t.address() + " speaks gRPC, not HTTP; choose the protocol grpc, or the OTLP/HTTP port (usually 4318)"
}

func (t *target) speaksHTTP() string {
	if uiPorts[t.url.Port()] != "" {
		return t.address() + " speaks HTTP, not gRPC; " + t.portHint(true)
	}
	return t.address() + " speaks HTTP, not gRPC; choose the protocol http/protobuf, or the OTLP/gRPC port (usually 4317)"
}

func (t *target) expectsTLS() string {
	return t.address() + " expects TLS; begin the endpoint with https://"
}

func (t *target) speaksPlainText() string {
	return t.address() + " speaks plain text, not TLS; begin the endpoint with http://"
}

var uiPorts = map[string]string{"16686": "Jaeger's web UI", "16685": "Jaeger's query API", "3000": "Grafana's web UI", "3200": "Tempo's query API"}

func (t *target) portHint(webPage bool) string {
	const usual = "OTLP is usually on port 4318 for HTTP and 4317 for gRPC"
	if name := uiPorts[t.url.Port()]; name != "" {
		return "this port is " + name + ", and " + usual
	}
	if webPage {
		return "this looks like the port of a web UI, and " + usual
	}
	return "check the endpoint's port and path: " + usual
}

// explain words a failure to get an answer, and spots those that no retry can mend.
// gRPC gives only the text of such errors, so the text is what is matched.
func (t *target) explain(r reply) reply {
	if urlError := (*url.Error)(nil); errors.As(r.connection, &urlError) {
		r.connection = urlError.Err
	}
	text := r.connection.Error()
	has := func(part string) bool { return strings.Contains(text, part) }
	switch {
	case has("refused"):
		r.reason = fmt.Sprintf("nothing is listening at %s (connection refused); start the backend, or set the endpoint", t.address())
	case has("no such host"), has("produced zero addresses"):
		r.reason = fmt.Sprintf("the host name %s is not known", t.url.Hostname())
	case has("HTTP response to HTTPS client"), has("does not look like a TLS handshake"):
		r.verdict, r.reason = hopeless, t.speaksPlainText()
	case has("x509:"):
		_, detail, _ := strings.Cut(text, "x509: ")
		r.verdict, r.reason = hopeless, fmt.Sprintf("the TLS certificate of %s is not trusted (%s); give the certificate of its CA", t.address(), strings.Trim(detail, `"`))
	case has("tls: certificate required"), has("tls: bad certificate"), has("tls: unknown certificate"):
		r.verdict, r.reason = hopeless, t.address()+" wants a TLS client certificate that it trusts; give one, with its key"
	case has("deadline exceeded"), has("timeout"):
		r.reason = fmt.Sprintf("%s did not answer within %s", t.address(), t.Timeout)
	default:
		r.reason = fmt.Sprintf("the connection to %s broke before an answer came", t.address())
	}
	return r
}

// probe finds out what a server that hung up really speaks, without sending a
// request or a header. It returns the mistake, if any, and whether the server was there.
func (t *target) probe(ctx context.Context) (mistake string, examined bool) {
	const patience = 400 * time.Millisecond
	if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: t.url}); proxy != nil {
		return "", true
	}
	dial := func() (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: 5 * patience}).DialContext(ctx, "tcp", t.address())
		if err == nil {
			_ = conn.SetDeadline(time.Now().Add(patience)) // a read on a dead connection fails anyway
		}
		return conn, err
	}
	conn, err := dial()
	if err != nil {
		return "", false
	}
	// A gRPC server sends its HTTP/2 settings without being asked.
	var frame [9]byte
	_, err = io.ReadFull(conn, frame[:])
	_ = conn.Close()
	const settingsFrame = 4
	isGRPC := err == nil && frame[3] == settingsFrame && frame[0] == 0
	switch {
	case isGRPC && t.secure():
		return t.speaksPlainText(), true
	case isGRPC && t.Protocol != protocolGRPC:
		return t.speaksGRPC(), true
	case isGRPC:
		return "", true
	}
	if conn, err = dial(); err != nil {
		return "", false
	}
	defer conn.Close()
	return t.probeTLS(ctx, conn), true
}

func (t *target) probeTLS(ctx context.Context, conn net.Conn) (mistake string) {
	config := t.tls.Clone()
	config.ServerName, config.NextProtos = t.url.Hostname(), []string{"h2", "http/1.1"}
	client := tls.Client(conn, config)
	err := client.HandshakeContext(ctx)
	var notTLS tls.RecordHeaderError
	var untrusted *tls.CertificateVerificationError
	speaksTLS := err == nil || errors.As(err, &untrusted) || strings.Contains(err.Error(), "remote error: tls")
	switch {
	case errors.As(err, &notTLS) && t.secure():
		return t.speaksPlainText()
	case errors.As(err, &notTLS) && t.Protocol == protocolGRPC && string(notTLS.RecordHeader[:]) == "HTTP/":
		return t.speaksHTTP()
	case !t.secure() && speaksTLS:
		return t.expectsTLS()
	case err == nil && t.Protocol == protocolGRPC && client.ConnectionState().NegotiatedProtocol != "h2":
		return t.speaksHTTP()
	case err == nil:
		_, err = client.Read(make([]byte, 1)) // TLS 1.3 refuses a client only after the handshake
	}
	if err != nil && t.secure() {
		if r := t.explain(reply{verdict: retry, connection: err}); r.verdict == hopeless {
			return r.reason
		}
	}
	return ""
}
