package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// slowLink passes connections on to an address at 200 kB a second, and returns its own address.
func slowLink(t *testing.T, to string) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	forward := func(from net.Conn) {
		defer from.Close()
		onward, err := new(net.Dialer).DialContext(t.Context(), "tcp", to)
		if err != nil {
			return
		}
		defer onward.Close()
		go func() { _, _ = io.Copy(from, onward) }() // ends when either side closes
		for err == nil {
			_, err = io.CopyN(onward, from, 2000)
			time.Sleep(10 * time.Millisecond)
		}
	}
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			go forward(connection)
		}
	}()
	return listener.Addr().String()
}

func TestABatchThatNeedsLongOnASlowLinkArrives(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.startConverter()
	f.address = slowLink(t, f.address)
	f.writeEventsWith(1, noise(2_500_000))
	f.writeEvents(10, 100)
	f.startReader("fleet-agent.yaml")
	f.awaitAll()
}

// noise is text that compresses little, and is the same each time.
func noise(size int) string {
	bytes := make([]byte, size*3/4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(bytes) // which cannot fail
	return base64.StdEncoding.EncodeToString(bytes)
}

func TestAnAgentPausesBetweenRetries(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.writeEvents(10, 100)
	agent := startServed(t, "fleet-agent.yaml", f.readersSettings()...)
	var pauses [][]string
	eventually(t, "three retries", func() bool {
		pauses = regexp.MustCompile(`Will retry.*"interval": "(.*?)"`).FindAllStringSubmatch(spantest.Read(t, agent.logFile), -1)
		return len(pauses) >= 3
	})
	for _, match := range pauses {
		if pause, err := time.ParseDuration(match[1]); err != nil || pause < 500*time.Millisecond {
			t.Fatalf("the agent pauses for %s", match[1])
		}
	}
}

func TestACollectorOfOnesOwnFeedsAConverter(t *testing.T) {
	f := newFleet(t)
	f.startConverter()
	f.writeEvents(150, 10)
	f.writeBlocks(150)
	settings := append(f.readersSettings(), "HINDSPAN_NODE=cp0", "HINDSPAN_CONVERTER="+f.address)
	stop := startCollector(t, "own-collector.yaml", settings...)
	f.awaitAll()
	// It keeps no state, so it now sends everything again.
	stop()
	f.writeEvents(1, 10)
	f.writeBlocks(1)
	startCollector(t, "own-collector.yaml", settings...)
	f.awaitAll()
}

func TestRenewedCertificatesNeedNoRestart(t *testing.T) {
	f := newFleet(t)
	startCollector(t, "fleet-converter.yaml", f.certificates.of("converter"), "HINDSPAN_LISTEN="+f.address, "HINDSPAN_TLS_RELOAD=1s")
	awaitListener(t, f.address)
	served := func() string {
		own := filepath.Join(string(f.certificates), "agent")
		pair, err := tls.LoadX509KeyPair(filepath.Join(own, "tls.crt"), filepath.Join(own, "tls.key"))
		must(t, err)
		trusted := x509.NewCertPool()
		trusted.AppendCertsFromPEM([]byte(spantest.Read(t, filepath.Join(own, "ca.crt"))))
		connection, err := tls.Dial("tcp", f.address, &tls.Config{ServerName: "hindspan-converter", RootCAs: trusted, Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2"}})
		must(t, err)
		defer connection.Close()
		return connection.ConnectionState().PeerCertificates[0].SerialNumber.String()
	}
	old := served()
	f.certificates.renew(t)
	eventually(t, "the new certificate", func() bool { return served() != old })
}

func TestDamagedStateFilesAreSetAside(t *testing.T) {
	f := newFleet(t)
	f.writeEvents(200, 10)
	stop := f.startReader("node.yaml")
	f.awaitAll()
	stop()
	files, _ := filepath.Glob(filepath.Join(f.state, "*"))
	for _, file := range files {
		content := []byte(spantest.Read(t, file))
		clear(content[8192:]) // the two pages of the header reached the disk, and the data did not
		writeFile(t, file, string(content))
	}
	f.written = 1000
	must(t, os.Remove(f.auditLog()))
	f.writeEvents(1, 10)
	f.written = 201
	f.startReader("node.yaml")
	f.awaitAll()
	if aside, _ := filepath.Glob(filepath.Join(f.state, "damaged-*")); len(aside) != len(files) || len(files) != 3 {
		t.Errorf("of %v, these were set aside: %v", files, aside)
	}
}
