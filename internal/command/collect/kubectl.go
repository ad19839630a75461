package collect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/internal/base/bundle"
	"github.com/hindspan/hindspan/internal/base/terminal"
)

const (
	// longestInTimeouts ends a reply that trickles in for ever.
	longestInTimeouts = 20
	// pipeGrace is how long a credential plug-in may keep kubectl's pipes open after kubectl has gone.
	pipeGrace = time.Second
	// mostErrorBytes is how much of the end of kubectl's standard error is kept.
	mostErrorBytes = 4 << 10
)

// Kubectl is the user's own client.
type Kubectl struct {
	// Program is a name on the PATH, or a path.
	Program string
	// Flags go before every command's own arguments.
	Flags []string
	// Timeout is how long a command may bring nothing.
	Timeout time.Duration
}

// show words a command for a shell.
func (k *Kubectl) show(arguments []string) string {
	var quoted []string
	for _, word := range slices.Concat([]string{k.Program}, k.Flags, arguments) {
		quoted = append(quoted, terminal.Quote(word))
	}
	return strings.Join(quoted, " ")
}

// run copies a command's output to out. Its error is in kubectl's own words.
func (k *Kubectl) run(ctx context.Context, arguments []string, out io.Writer) error {
	command := exec.CommandContext(ctx, k.Program, slices.Concat(k.Flags, arguments)...)
	var stderr tail
	command.Stdout, command.Stderr, command.WaitDelay = out, &stderr, pipeGrace
	err := command.Run()
	said := stderr.lastLine()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil && said != "":
		return fmt.Errorf("%w, after: %s", context.Cause(ctx), said)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, new(*exec.ExitError)) && said != "":
		return errors.New(said)
	}
	return err
}

// copyReply makes a request, and gives up once out has had nothing for too long.
func (k *Kubectl) copyReply(ctx context.Context, r request, out io.Writer) error {
	longest := longestInTimeouts * k.Timeout
	ctx, release := context.WithTimeoutCause(ctx, longest, fmt.Errorf("still not done after %s; narrow --since, or raise --timeout", longest))
	defer release()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(k.Timeout, func() { cancel(fmt.Errorf("nothing came for %s, which --timeout can raise", k.Timeout)) })
	defer silence.Stop()
	var fetchErr, writeErr error
	watched := writerFunc(func(p []byte) (n int, _ error) {
		silence.Reset(k.Timeout)
		n, writeErr = out.Write(p)
		return n, writeErr
	})
	switch {
	case r.kind != overHTTP:
		fetchErr = k.run(ctx, r.arguments, watched)
	case r.arguments == nil:
		fetchErr = r.get(ctx, "", watched)
	default:
		fetchErr = k.throughPortForward(ctx, r, watched)
	}
	if writeErr != nil { // kubectl then dies of a broken pipe, which is only the effect
		return fmt.Errorf("the reply could not be kept on this machine: %w", writeErr)
	}
	return fetchErr
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// tail keeps the end of what is written to it.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.text = t.text[max(len(t.text)-mostErrorBytes, 0):]
	return len(p), nil
}

// lastLine is where kubectl gives its reason, after any warnings.
func (t *tail) lastLine() string {
	text := bytes.TrimSpace(t.text)
	return string(text[bytes.LastIndexByte(text, '\n')+1:])
}

// isRefusal reports an answer that asking again would not change.
func isRefusal(problem string) bool {
	return strings.Contains(problem, "(Forbidden)") || strings.Contains(problem, "You must be logged in")
}

// Behind a proxy such as Rancher, the server's URL has a path: https://rancher.example/k8s/clusters/c-abc.
// Up to 1.33, "kubectl get --raw /metrics" drops that path, and so gets the proxy's own metrics. Later versions keep it.
// Vendors number their builds in their own ways, so collect asks instead: with a kubectl that keeps the path,
// a request that has it again goes to a place that does not exist.

var (
	serverRequest     = request{kind: listing, arguments: []string{"config", "view", "--minify", "--output", "jsonpath={.clusters[0].cluster.server}"}}
	rawVersionRequest = request{kind: listing, arguments: []string{"get", "--raw", "/version"}}
)

// findRawPrefix returns the path that this kubectl leaves out of a raw request, or "".
func (k *Kubectl) findRawPrefix(ctx context.Context) string {
	server, err := url.Parse(strings.TrimSpace(string(k.fetch(ctx, serverRequest).reply)))
	if err != nil || server.Host == "" {
		return ""
	}
	prefix := strings.TrimSuffix(server.EscapedPath(), "/")
	if prefix == "" {
		return ""
	}
	probe := k.fetch(ctx, rawVersionRequest.behind(prefix))
	isNoSuchPlace := strings.Contains(probe.Problem, "(NotFound)") || strings.Contains(probe.Problem, "(Forbidden)")
	if isNoSuchPlace || probe.State == bundle.Whole && !strings.Contains(string(probe.reply), "gitVersion") {
		return ""
	}
	// With no answer, the prefix is the safer guess. It can make a request fail, but cannot bring another server's reply.
	return prefix
}

// behind returns the request with a prefix on its raw path, if it has one.
func (r request) behind(prefix string) request {
	if at := slices.Index(r.arguments, "--raw"); at >= 0 {
		r.arguments = slices.Clone(r.arguments)
		r.arguments[at+1] = prefix + r.arguments[at+1]
	}
	return r
}
