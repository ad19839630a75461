package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc/codes"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/otlptest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

// These tests count the requests that go into the shipped configs against the spans that come out.

// certificates is a folder that holds the folders agent and converter.
type certificates string

// makeCertificates runs the command in the manual.
func makeCertificates(t *testing.T) certificates {
	t.Helper()
	c := certificates(t.TempDir())
	c.renew(t)
	return c
}

// renew returns the manifests of the two Secrets.
func (c certificates) renew(t *testing.T) string {
	t.Helper()
	secrets, err := exec.CommandContext(t.Context(), spantest.Path("deploy", "certificates"), string(c)).Output()
	must(t, err)
	return string(secrets)
}

func (c certificates) of(role string) string { return "HINDSPAN_TLS=" + filepath.Join(string(c), role) }

// fleet is one agent, one converter and a backend.
type fleet struct {
	*testing.T
	certificates           certificates
	backend                *otlptest.Server
	address, state, folder string
	written                int
}

func newFleet(t *testing.T) *fleet {
	t.Helper()
	return &fleet{T: t, certificates: makeCertificates(t), backend: otlptest.Start(t, "grpc", nil, nil),
		address: freeAddress(t), state: t.TempDir(), folder: t.TempDir()}
}

func (f *fleet) auditLog() string { return filepath.Join(f.folder, "audit", "audit.log") }
func (f *fleet) podLog() string {
	return filepath.Join(f.folder, "kube-system_kube-apiserver-cp0_0b5e7c1a9d3f4e62a8c07b1d5e9f3a24", "kube-apiserver", "0.log")
}
func (f *fleet) backendSetting() string {
	return "HINDSPAN_BACKEND=" + strings.TrimPrefix(f.backend.URL, "http://")
}

func (f *fleet) startConverter() {
	startCollector(f.T, "fleet-converter.yaml", f.certificates.of("converter"), "HINDSPAN_LISTEN="+f.address, f.backendSetting())
	awaitListener(f.T, f.address)
}

// startReader starts an agent, or the Collector that does both jobs.
func (f *fleet) startReader(config string) (stop func()) {
	return startCollector(f.T, config, f.readersSettings()...)
}

func (f *fleet) readersSettings() []string {
	return []string{f.certificates.of("agent"), "HINDSPAN_CLUSTER=east", "HINDSPAN_CONVERTERS=[" + f.address + "]",
		"HINDSPAN_STATE=" + f.state, "HINDSPAN_POD_LOGS=" + f.folder, "HINDSPAN_AUDIT_LOG=" + f.auditLog(), f.backendSetting()}
}

func (f *fleet) nextRequest() logtest.Request {
	f.written++
	start := float64(f.written) / 100
	return logtest.Request{Name: "Get", URL: fmt.Sprint("/api/v1/nodes/n", f.written), Start: start, End: start + 1,
		AuditID: fmt.Sprintf("%08x-0000-4000-8000-00000000abcd", f.written)}
}

// writeEvents appends slow requests to the audit log, each with a body of the given size.
func (f *fleet) writeEvents(count, size int) { f.writeEventsWith(count, strings.Repeat("x", size)) }

func (f *fleet) writeEventsWith(count int, body string) {
	var log logtest.Log
	for range count {
		log.Audit(f.nextRequest(), 200)
	}
	appendFile(f.T, f.auditLog(), strings.ReplaceAll(log.String(), "hunter2", body))
}

// writeBlocks appends slow requests to the API server's log, as a container runtime does.
func (f *fleet) writeBlocks(count int) {
	var text strings.Builder
	for range count {
		r := f.nextRequest()
		log := logtest.Log{Serial: f.written}
		log.Handler(r)
		for line := range strings.Lines(log.String()) {
			text.WriteString(logtest.At(r.End).Format(time.RFC3339Nano) + " stderr F " + line)
		}
	}
	appendFile(f.T, f.podLog(), text.String())
}

// awaitAll waits for every request that has been written, and fails if one came twice.
func (f *fleet) awaitAll() {
	f.Helper()
	seen := map[string]int{}
	defer func() { f.Logf("%d of %d requests arrived", len(seen), f.written) }()
	eventually(f.T, "every request", func() bool {
		clear(seen)
		for _, request := range f.backend.Accepted() {
			spantree.Each(request.Traces, func(_ pcommon.Map, span ptrace.Span) {
				if id := attr.Str(span.Attributes(), semconv.AuditID); id != "" && !spantree.IsAdded(span) {
					seen[id]++
				}
			})
		}
		return len(seen) == f.written
	})
	for id, times := range seen {
		if times > 1 {
			f.Fatalf("%s came %d times", id, times)
		}
	}
}

func appendFile(t *testing.T, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o750))
	file, err := os.OpenFile(name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(t, err)
	_, err = file.WriteString(content)
	must(t, err)
	must(t, file.Close())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func rotate(t *testing.T, from, to string) {
	t.Helper()
	content := spantest.Read(t, from)
	must(t, os.Rename(from, to))
	if strings.HasSuffix(to, ".gz") {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := io.WriteString(w, content)
		must(t, err)
		must(t, w.Close())
		must(t, os.Remove(to))
		writeFile(t, to, packed.String())
	}
}

func TestLargeEventsAllArrive(t *testing.T) {
	f := newFleet(t)
	f.writeEvents(1000, 10_000)
	f.writeEvents(1, 5_000_000)
	f.writeEvents(499, 100)
	f.writeEvents(1, 20_000_000)
	f.writeEvents(100, 100)
	f.startConverter()
	f.startReader("fleet-agent.yaml")
	f.awaitAll()
}

func TestRotationDuringARestartLosesNothing(t *testing.T) {
	for _, config := range []string{"node.yaml", "fleet-agent.yaml"} {
		t.Run(config, func(t *testing.T) {
			f := newFleet(t)
			write := func() {
				f.writeBlocks(500)
				f.writeEvents(500, 100)
			}
			f.startConverter()
			write()
			stop := f.startReader(config)
			f.awaitAll()
			stop()

			write()
			rotate(t, f.podLog(), f.podLog()+".20260921-140000.gz")
			rotate(t, f.auditLog(), strings.TrimSuffix(f.auditLog(), ".log")+"-2026-09-21T14-00-00.000.log")
			write()
			rotate(t, f.podLog(), f.podLog()+".20260921-150000")
			rotate(t, f.auditLog(), f.auditLog()+".1")
			write()
			f.startReader(config)
			f.awaitAll()
		})
	}
}

func TestAnAgentThatRestartsWhileItsConverterIsDownLosesNothing(t *testing.T) {
	f := newFleet(t)
	f.writeEvents(1000, 1000)
	f.writeBlocks(1000)
	// It is stopped while it waits with a batch of each log. Something that hangs up at once shows when it has begun to.
	nobody, err := net.Listen("tcp", f.address)
	must(t, err)
	agent := collectorCommand(t, "fleet-agent.yaml", f.readersSettings()...)
	must(t, agent.Start())
	defer kill(agent)
	for range 2 {
		attempt, err := nobody.Accept()
		must(t, errors.Join(err, attempt.Close()))
	}
	// It does not let go of those batches, so it ends as under a kubelet: asked first, and then killed.
	must(t, agent.Process.Signal(syscall.SIGTERM))
	time.Sleep(3 * time.Second)
	kill(agent)
	must(t, nobody.Close())
	rotate(t, f.podLog(), f.podLog()+".20260604-100000.gz")
	f.startReader("fleet-agent.yaml")
	f.startConverter()
	f.awaitAll()
}

func TestAMessageThatIsTooLargeForTheBackendIsSplit(t *testing.T) {
	f := newFleet(t)
	f.backend = otlptest.Start(t, "grpc", nil, func(_ context.Context, r otlptest.Request) otlptest.Answer {
		if r.Size > 20_000 {
			return otlptest.Answer{Code: codes.ResourceExhausted, Message: "grpc: received message larger than max"}
		}
		return otlptest.Answer{}
	})
	f.writeEvents(1000, 100)
	f.startReader("node.yaml")
	f.awaitAll()
}

func TestAConverterTakesLinesOnlyFromItsOwnAgents(t *testing.T) {
	f := newFleet(t)
	f.startConverter()
	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM([]byte(spantest.Read(t, filepath.Join(string(f.certificates), "ca.crt"))))
	isAnswered := func(from certificates) bool {
		config := &tls.Config{RootCAs: authority, ServerName: "hindspan-converter", NextProtos: []string{"h2"}}
		if from != "" {
			pair, err := tls.LoadX509KeyPair(filepath.Join(string(from), "agent", "tls.crt"), filepath.Join(string(from), "agent", "tls.key"))
			must(t, err)
			config.Certificates = []tls.Certificate{pair}
		}
		connection, err := (&tls.Dialer{Config: config}).DialContext(t.Context(), "tcp", f.address)
		if err != nil {
			return false
		}
		defer connection.Close()
		_, err = connection.Read(make([]byte, 1)) // a server of HTTP/2 speaks first
		return err == nil
	}
	if own, none, foreign := isAnswered(f.certificates), isAnswered(""), isAnswered(makeCertificates(t)); !own || none || foreign {
		t.Errorf("its own agent is answered: %t; one with no certificate: %t; a stranger: %t", own, none, foreign)
	}
}

func TestABackendThatIsNotOnLoopbackGetsTLS(t *testing.T) {
	// A proxy on loopback stands in for the network, and shows the first byte that would have crossed it.
	proxy, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer proxy.Close()
	must(t, proxy.(*net.TCPListener).SetDeadline(time.Now().Add(patience)))
	f := newFleet(t)
	f.writeEvents(1, 100)
	command := collectorCommand(t, "node.yaml", "HINDSPAN_AUDIT_LOG="+f.auditLog(), "HINDSPAN_BACKEND=passthrough:///tempo.invalid:4317",
		"HTTPS_PROXY=http://"+proxy.Addr().String())
	must(t, command.Start())
	defer kill(command)

	connection, err := proxy.Accept()
	must(t, err)
	defer connection.Close()
	received := make([]byte, 4096)
	_, err = connection.Read(received)
	must(t, err)
	_, err = io.WriteString(connection, "HTTP/1.1 200 OK\r\n\r\n")
	must(t, err)
	_, err = connection.Read(received)
	must(t, err)
	const tlsHandshake = 0x16
	if received[0] != tlsHandshake {
		t.Errorf("the connection begins with %q", received[:24])
	}
}
