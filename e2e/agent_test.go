package e2e

import (
	"encoding/base64"
	"io"
	"math/rand/v2"
	"net"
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
