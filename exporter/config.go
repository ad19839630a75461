package exporter

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// Config describes an OTLP server. A field that is left zero comes from the
// standard OTEL_EXPORTER_OTLP_TRACES_* or OTEL_EXPORTER_OTLP_* variable, or else has OTLP's default.
type Config struct {
	// Endpoint is a base URL. For HTTP, /v1/traces is added unless the URL ends in it.
	Endpoint string
	// Protocol is http/protobuf, http/json or grpc.
	Protocol string
	// Headers are sent in addition to those in the environment, and win over them.
	Headers http.Header
	// CAFile, CertFile and KeyFile are PEM files: a private CA, and a client's certificate and key.
	CAFile, CertFile, KeyFile string
	// Compression is gzip or none.
	Compression string
	// Timeout limits one attempt.
	Timeout time.Duration

	// RetryFor is how long to keep trying without progress. It defaults to a minute; a negative value means one attempt.
	RetryFor time.Duration
	// Rate, if above 0, is the most traces to send in a second.
	Rate float64
	// Notify is told of trouble that does not yet lose spans, such as the first retry.
	Notify func(message string)
}

const (
	protocolProto = "http/protobuf"
	protocolJSON  = "http/json"
	protocolGRPC  = "grpc"
)

// target is a Config with everything resolved.
type target struct {
	Config
	url *url.URL
	// tls is what a secure connection would use, whether or not url asks for one.
	tls *tls.Config
}

func (t *target) secure() bool { return t.url.Scheme == "https" }

// address is the host and port.
func (t *target) address() string {
	port := "80"
	if t.secure() {
		port = "443"
	}
	return net.JoinHostPort(t.url.Hostname(), cmp.Or(t.url.Port(), port))
}

func setting(name string) string {
	return cmp.Or(strings.TrimSpace(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name)), strings.TrimSpace(os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
}

func resolve(c Config) (*target, error) {
	c.Protocol = cmp.Or(c.Protocol, strings.ToLower(setting("PROTOCOL")), protocolProto)
	c.Compression = cmp.Or(c.Compression, strings.ToLower(setting("COMPRESSION")), "none")
	c.CAFile = cmp.Or(c.CAFile, setting("CERTIFICATE"))
	c.CertFile, c.KeyFile = cmp.Or(c.CertFile, setting("CLIENT_CERTIFICATE")), cmp.Or(c.KeyFile, setting("CLIENT_KEY"))
	c.RetryFor = cmp.Or(c.RetryFor, time.Minute)
	if c.Protocol != protocolProto && c.Protocol != protocolJSON && c.Protocol != protocolGRPC {
		return nil, fmt.Errorf("unknown protocol %q: use http/protobuf, http/json or grpc", c.Protocol)
	}
	if c.Compression != "gzip" && c.Compression != "none" {
		return nil, fmt.Errorf("unknown compression %q: use gzip or none", c.Compression)
	}
	if c.Timeout == 0 {
		ms, err := strconv.ParseUint(cmp.Or(setting("TIMEOUT"), "10000"), 10, 31)
		if err != nil {
			return nil, errors.New("OTEL_EXPORTER_OTLP_TIMEOUT must be a whole number of milliseconds")
		}
		c.Timeout = cmp.Or(time.Duration(ms)*time.Millisecond, 24*time.Hour) // 0 means no limit
	}
	t := &target{Config: c}
	return t, errors.Join(t.resolveURL(), t.resolveHeaders(), t.resolveTLS())
}

func (t *target) resolveURL() error {
	endpoint, given, exact := t.Endpoint, t.Endpoint != "", false
	if !given {
		endpoint = cmp.Or(setting("ENDPOINT"), "http://localhost:4318")
		exact = strings.TrimSpace(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")) != ""
		if setting("ENDPOINT") == "" && t.Protocol == protocolGRPC {
			endpoint = "http://localhost:4317"
		}
	}
	schemeless := !strings.Contains(endpoint, "://")
	if schemeless {
		endpoint = "https://" + endpoint
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The text is not repeated, since it may hold a password.
		return errors.New("the endpoint must be a URL such as http://localhost:4318 or https://host/otlp")
	}
	local := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	if insecure := setting("INSECURE"); schemeless && (strings.EqualFold(insecure, "true") || insecure == "" && given && local && t.CAFile+t.CertFile == "") {
		u.Scheme = "http"
	}
	switch {
	case t.Protocol == protocolGRPC:
		u.Path = ""
	case exact:
		u.Path = cmp.Or(u.Path, "/")
	case !given || !strings.HasSuffix(u.Path, "/v1/traces"):
		u.Path, u.RawPath = strings.TrimSuffix(u.Path, "/")+"/v1/traces", ""
	}
	t.url = u
	return nil
}

func (t *target) resolveHeaders() error {
	headers := http.Header{}
	pairs, err := parsePairs(setting("HEADERS"))
	if err != nil {
		return fmt.Errorf("OTEL_EXPORTER_OTLP_HEADERS: %w", err)
	}
	for _, pair := range pairs {
		headers.Set(pair[0], pair[1])
	}
	if t.url != nil && t.url.User != nil {
		password, _ := t.url.User.Password()
		headers.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(t.url.User.Username()+":"+password)))
		t.url.User = nil
	}
	for name, values := range t.Headers {
		headers[http.CanonicalHeaderKey(name)] = values
	}
	for name, values := range headers {
		// A name is not repeated either: a misplaced = can put a secret in it.
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(strings.Join(values, "")) {
			return errors.New("a header has a character that HTTP does not allow, such as a space in its name or a line break in its value")
		}
	}
	t.Headers = headers
	return nil
}

// parsePairs reads "k=v,k=v" with percent-encoded values. Its errors never quote the text.
func parsePairs(text string) ([][2]string, error) {
	var pairs [][2]string
	for i, pair := range strings.Split(text, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, value, ok := strings.Cut(pair, "=")
		decoded, err := url.PathUnescape(strings.TrimSpace(value))
		if key = strings.TrimSpace(key); !ok || key == "" || err != nil {
			return nil, fmt.Errorf("entry %d is not key=value with a percent-encoded value", i+1)
		}
		pairs = append(pairs, [2]string{key, decoded})
	}
	return pairs, nil
}

func (t *target) resolveTLS() error {
	t.tls = &tls.Config{MinVersion: tls.VersionTLS12}
	if t.CAFile != "" {
		pem, err := os.ReadFile(t.CAFile)
		if err != nil {
			return fmt.Errorf("cannot read the CA certificate: %w", err)
		}
		if t.tls.RootCAs = x509.NewCertPool(); !t.tls.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s holds no PEM certificate", t.CAFile)
		}
	}
	if (t.CertFile == "") != (t.KeyFile == "") {
		return errors.New("a client certificate and its key must be given together")
	}
	if strings.Contains(t.KeyFile, "-----BEGIN") {
		return errors.New("the client key must be given as the name of a file, not as its content")
	}
	if t.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
		if err != nil {
			return fmt.Errorf("cannot load the client certificate: %w", err)
		}
		t.tls.Certificates = []tls.Certificate{certificate}
	}
	return nil
}

// scrub removes the secrets from text that a server, or a library, may have echoed them in.
func (t *target) scrub(text string) string {
	var secrets []string
	for _, values := range t.Headers {
		for _, value := range values {
			secrets = append(secrets, value, url.QueryEscape(value))
			if _, credentials, ok := strings.Cut(value, " "); ok {
				decoded, _ := base64.StdEncoding.DecodeString(credentials)
				_, password, _ := strings.Cut(string(decoded), ":")
				secrets = append(secrets, credentials, password)
			}
		}
	}
	for _, secret := range append(secrets, t.url.RawQuery) {
		if len(secret) > 2 {
			text = strings.ReplaceAll(text, secret, "[hidden]")
		}
	}
	const longest = 400
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}
