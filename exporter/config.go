package exporter

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/hindspan/hindspan/internal/base/release"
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
	// RetryEvery, if above 0, suits a run that has no end. The server is then tried again at least
	// this often, whatever it answered, and Notify is told when delivery fails and when it recovers.
	RetryEvery time.Duration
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
	// warnings tells of the variables that were ignored.
	warnings []string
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
	c.CAFile = cmp.Or(c.CAFile, setting("CERTIFICATE"))
	c.CertFile = cmp.Or(c.CertFile, setting("CLIENT_CERTIFICATE"))
	c.KeyFile = cmp.Or(c.KeyFile, setting("CLIENT_KEY"))
	c.RetryFor = cmp.Or(c.RetryFor, time.Minute)
	if !slices.Contains([]string{protocolProto, protocolJSON, protocolGRPC}, c.Protocol) {
		return nil, fmt.Errorf("unknown protocol %q: use http/protobuf, http/json or grpc", c.Protocol)
	}
	if c.Notify == nil {
		c.Notify = func(string) {}
	}
	t := &target{Config: c, tls: &tls.Config{MinVersion: tls.VersionTLS12}}
	t.resolveTimeout()
	return t, errors.Join(t.resolveCompression(), t.resolveURL(), t.resolveHeaders(), t.loadCA(), t.loadClientCertificate())
}

// resolveTimeout, like resolveCompression, ignores a bad variable with a warning, as OpenTelemetry's specification asks.
func (t *target) resolveTimeout() {
	const usual, unlimited = 10 * time.Second, 24 * time.Hour
	if t.Timeout != 0 {
		return
	}
	t.Timeout = usual
	text := setting("TIMEOUT")
	if text == "" {
		return
	}
	milliseconds, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		t.warnings = append(t.warnings, "the OTLP time-out in the environment is ignored: it must be a whole number of milliseconds")
		return
	}
	t.Timeout = cmp.Or(time.Duration(milliseconds)*time.Millisecond, unlimited)
}

func (t *target) resolveCompression() error {
	given := t.Compression != ""
	t.Compression = cmp.Or(t.Compression, strings.ToLower(setting("COMPRESSION")), "none")
	switch {
	case t.Compression == "gzip" || t.Compression == "none":
	case given:
		return fmt.Errorf("unknown compression %q: use gzip or none", t.Compression)
	default:
		t.warnings = append(t.warnings, "the OTLP compression in the environment is ignored: it must be gzip or none")
		t.Compression = "none"
	}
	return nil
}

func (t *target) resolveURL() error {
	usual := "http://localhost:4318"
	if t.Protocol == protocolGRPC {
		usual = "http://localhost:4317"
	}
	endpoint := cmp.Or(t.Endpoint, setting("ENDPOINT"), usual)
	if t.Protocol == protocolGRPC {
		endpoint = strings.TrimPrefix(endpoint, "dns:///") // gRPC's name for its default resolver
	}
	hasScheme := strings.Contains(endpoint, "://")
	if !hasScheme {
		endpoint = "https://" + endpoint
	}
	u, err := url.Parse(endpoint)
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https"}, u.Scheme) {
		// The text is not repeated, since it may hold a password.
		return errors.New("the endpoint must be a URL such as http://localhost:4318 or https://host/otlp")
	}
	if !hasScheme && t.wantsPlainText(u.Hostname()) {
		u.Scheme = "http"
	}
	t.url = t.withPath(u)
	return nil
}

// wantsPlainText decides for an endpoint that has no scheme.
func (t *target) wantsPlainText(host string) bool {
	if insecure := setting("INSECURE"); insecure != "" {
		return strings.EqualFold(insecure, "true")
	}
	isLocal := host == "localhost" || net.ParseIP(host).IsLoopback()
	hasCertificates := t.CAFile != "" || t.CertFile != ""
	return t.Endpoint != "" && isLocal && !hasCertificates
}

func (t *target) withPath(u *url.URL) *url.URL {
	const tracesPath = "/v1/traces"
	given := t.Endpoint != ""
	switch {
	case t.Protocol == protocolGRPC:
		u.Path, u.RawPath = "", ""
	case !given && strings.TrimSpace(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")) != "":
		u.Path = cmp.Or(u.Path, "/") // this variable is used exactly as it is
	case !given || !strings.HasSuffix(u.Path, tracesPath):
		escaped := strings.TrimSuffix(u.EscapedPath(), "/") + tracesPath
		u.Path, _ = url.PathUnescape(escaped) // EscapedPath gives only valid escapes
		u.RawPath = escaped
	}
	return u
}

func userAgent() string { return "hindspan/" + release.Version() }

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
		key = strings.TrimSpace(key)
		if !ok || key == "" || err != nil {
			return nil, fmt.Errorf("entry %d is not key=value with a percent-encoded value", i+1)
		}
		pairs = append(pairs, [2]string{key, decoded})
	}
	return pairs, nil
}

func (t *target) loadCA() error {
	if t.CAFile == "" {
		return nil
	}
	certificate, err := readPEM("CA certificate", t.CAFile)
	if err != nil {
		return err
	}
	t.tls.RootCAs = x509.NewCertPool()
	if !t.tls.RootCAs.AppendCertsFromPEM(certificate) {
		return fmt.Errorf("%s holds no PEM certificate", t.CAFile)
	}
	return nil
}

func (t *target) loadClientCertificate() error {
	if t.CertFile == "" && t.KeyFile == "" {
		return nil
	}
	if t.CertFile == "" || t.KeyFile == "" {
		return errors.New("a client certificate and its key must be given together")
	}
	certificate, certificateErr := readPEM("client certificate", t.CertFile)
	key, keyErr := readPEM("client key", t.KeyFile)
	if err := errors.Join(certificateErr, keyErr); err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return fmt.Errorf("cannot load the client certificate: %w", err)
	}
	t.tls.Certificates = []tls.Certificate{pair}
	return nil
}

// readPEM never repeats a name that it cannot open: people pass the content by mistake, as it is or in base64.
func readPEM(what, name string) ([]byte, error) {
	if strings.Contains(name, "-----BEGIN") {
		return nil, fmt.Errorf("the %s must be given as the name of a file, not as its content", what)
	}
	content, err := os.ReadFile(name)
	var pathError *fs.PathError
	if errors.As(err, &pathError) {
		return nil, fmt.Errorf("cannot read the file of the %s: %w", what, pathError.Err)
	}
	return content, err
}
