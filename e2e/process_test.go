// Package e2e tests the built programs against real servers and a real browser. Run it with "make e2e".
package e2e

import (
	"bytes"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hindspan/hindspan/internal/dev/otlptest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// patience only keeps a broken test from hanging. Nothing here measures speed.
const patience = 3 * time.Minute

func fromMake(t *testing.T, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		t.Fatalf("%s is not set: run make e2e", variable)
	}
	return value
}

var handedOut sync.Map

func freeAddress(t *testing.T) string {
	t.Helper()
	for {
		address := strings.TrimPrefix(otlptest.ClosedPort(t), "http://")
		if _, taken := handedOut.LoadOrStore(address, true); !taken {
			return address
		}
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for giveUpAt := time.Now().Add(patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(giveUpAt) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func awaitListener(t *testing.T, address string) {
	t.Helper()
	eventually(t, "a listener on "+address, func() bool {
		connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && connection.Close() == nil
	})
}

// serve runs a server until the test ends, or until stop is called, which waits for a clean exit.
func serve(t *testing.T, environment []string, program string, arguments ...string) (stop func()) {
	t.Helper()
	var output bytes.Buffer
	command := exec.CommandContext(context.WithoutCancel(t.Context()), program, arguments...)
	command.Env, command.Stdout, command.Stderr = environment, &output, &output
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	stop = sync.OnceFunc(func() {
		_ = command.Process.Signal(syscall.SIGTERM) // Wait reports an early exit
		defer time.AfterFunc(patience, func() { _ = command.Process.Kill() }).Stop()
		// node-exporter does not catch the signal.
		if err := command.Wait(); err != nil && err.Error() != "signal: terminated" || t.Failed() {
			t.Errorf("%s ended with %v:\n%s", filepath.Base(program), err, output.Bytes()[max(output.Len()-4000, 0):])
		}
	})
	t.Cleanup(stop)
	return stop
}

// hindspan runs the command, and returns all that it printed.
func hindspan(t *testing.T, arguments ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), spantest.Path("bin", "hindspan"), arguments...)
	command.Dir, command.Env = t.TempDir(), []string{}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("hindspan %q: %v\n%s", arguments, err, output)
	}
	return string(output)
}

func writeFile(t *testing.T, name, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// sameLines compares two sorted lists.
func sameLines(t *testing.T, got, want []string) {
	t.Helper()
	only := func(in, notIn []string) string {
		in = slices.DeleteFunc(slices.Clone(in), func(line string) bool { _, found := slices.BinarySearch(notIn, line); return found })
		return strings.Join(in[:min(len(in), 10)], "\n")
	}
	if !slices.Equal(got, want) || len(want) == 0 {
		t.Fatalf("got %d lines, want %d. Extra:\n%s\nMissing:\n%s", len(got), len(want), only(got, want), only(want, got))
	}
}

// documented returns the block of code in a page of the manual that begins with some text.
func documented(t *testing.T, page, beginning string) string {
	t.Helper()
	block := regexp.MustCompile("(?s)```\\w+\n(" + regexp.QuoteMeta(beginning) + ".*?)```").FindStringSubmatch(spantest.Read(t, spantest.Path("docs", page)))
	if block == nil {
		t.Fatalf("docs/%s has no block that begins with %q", page, beginning)
	}
	return block[1]
}
