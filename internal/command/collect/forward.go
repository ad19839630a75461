package collect

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"time"
)

const (
	loopback = "127.0.0.1"
	// reasonGrace is how long kubectl gets to say why a forwarded connection broke.
	reasonGrace = time.Second
)

var forwarding = regexp.MustCompile(`^Forwarding from 127\.0\.0\.1:(\d+) `)

// throughPortForward runs a port-forward for as long as it takes to copy /metrics from its other end.
func (k *Kubectl) throughPortForward(ctx context.Context, arguments []string, out io.Writer) error {
	forward, stop := context.WithCancel(ctx)
	defer stop()
	printed, printer := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- k.run(forward, arguments, printer)
		_ = printer.Close() // a pipe's Close cannot fail
	}()
	port := awaitPort(printed)
	if port == "" {
		return cmp.Or(<-ended, errors.New("the port-forward ended before it was ready"))
	}
	go func() { _, _ = io.Copy(io.Discard, printed) }() // it prints a line for each connection

	err := getMetrics(ctx, port, out)
	if err == nil {
		stop()
	} else {
		defer time.AfterFunc(reasonGrace, stop).Stop()
	}
	if reason := <-ended; err != nil && reason != nil && !errors.Is(reason, context.Canceled) {
		return reason
	}
	return err
}

// awaitPort returns the local port that kubectl has chosen, or "" if it ends first.
func awaitPort(printed io.Reader) string {
	lines := bufio.NewReader(printed)
	for {
		line, err := lines.ReadString('\n')
		if match := forwarding.FindStringSubmatch(line); match != nil {
			return match[1]
		}
		if err != nil {
			return ""
		}
	}
}

func getMetrics(ctx context.Context, port string, out io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(loopback, port)+"/metrics", nil)
	if err != nil {
		return err
	}
	// A bare transport uses no proxy and follows no redirect.
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("etcd did not answer through the port-forward: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	_, err = io.Copy(out, response.Body)
	return err
}
