package exporter

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/internal/base/secrets"
	"github.com/hindspan/hindspan/internal/base/words"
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
		r.verdict, r.reason = hopeless, t.address()+" speaks plain text, not TLS; begin the endpoint with http://"
	case has(`malformed HTTP response "\x00\x00`): // the start of HTTP/2's settings
		r.verdict, r.reason = hopeless, t.speaksGRPC()
	case has("looked like an HTTP/1.1 header"), has("missing selected ALPN property"), has("tls: no application protocol") && t.Protocol == protocolGRPC:
		r.verdict, r.reason = hopeless, t.speaksHTTP()
	case has("x509:"):
		_, detail, _ := strings.Cut(text, "x509: ")
		r.verdict, r.reason = hopeless, fmt.Sprintf("the TLS certificate of %s is not trusted (%s); give the certificate of its CA", t.address(), strings.Trim(detail, `"`))
	case has("tls: certificate required"), has("tls: bad certificate"), has("tls: unknown certificate"):
		r.verdict, r.reason = hopeless, t.address()+" wants a TLS client certificate that it trusts; give one, with its key"
	case has("deadline exceeded"), has("timeout"):
		r.reason = fmt.Sprintf("%s did not answer within %s", t.address(), t.Timeout)
	default:
		r.reason, r.hungUp = fmt.Sprintf("the connection to %s broke before an answer came", t.address()), true
	}
	return r
}

// offersTLS tries a handshake with a server that hung up on plain text. That is the one mistake
// which no error names, since a gRPC server with TLS closes the connection just as one that is restarting does.
func (t *target) offersTLS(ctx context.Context) bool {
	if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: t.url}); proxy != nil || t.secure() {
		return false
	}
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: 2 * time.Second}, Config: &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}}
	conn, err := dialer.DialContext(ctx, "tcp", t.address())
	if err == nil {
		_ = conn.Close() // nothing was sent
	}
	return err == nil || errors.As(err, new(*tls.CertificateVerificationError)) || strings.Contains(err.Error(), "remote error: tls")
}

const (
	// shortestSecret keeps a value such as "1" from hiding half of every message.
	shortestSecret = 3
	longestMessage = 400
)

// scrub removes the secrets from text that a server, or a library, may have echoed them in.
func (t *target) scrub(text string) string {
	all := append(secrets.InURL(t.url), t.headerSecrets()...)
	// The longest go first, so that no part of one is left around a shorter one.
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	var replacements []string
	for _, secret := range all {
		if len(secret) >= shortestSecret {
			replacements = append(replacements, secret, secrets.Hidden)
			replacements = append(replacements, strings.ReplaceAll(secret, "/", `\/`), secrets.Hidden) // as some write JSON
		}
	}
	text = strings.NewReplacer(replacements...).Replace(text)
	return words.Clip(text, longestMessage)
}

func (t *target) headerSecrets() (found []string) {
	for name, values := range t.Headers {
		if !secrets.IsUsualHeader(name) {
			found = append(found, name, strings.ToLower(name))
		}
		for _, value := range values {
			found = append(found, value, url.QueryEscape(value))
			if _, credentials, hasScheme := strings.Cut(value, " "); hasScheme {
				decoded, _ := base64.StdEncoding.DecodeString(credentials) // a bearer token gives nothing
				_, password, _ := strings.Cut(string(decoded), ":")
				found = append(found, credentials, password)
				found = append(found, parameterValues(credentials)...)
			}
		}
	}
	return found
}

// parameterValues returns the values in credentials such as `key=a, user="b"`.
func parameterValues(credentials string) (values []string) {
	for parameter := range strings.SplitSeq(credentials, ",") {
		_, value, _ := strings.Cut(parameter, "=")
		values = append(values, strings.Trim(value, `" =`))
	}
	return values
}
