package collect

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/base/bundle"
)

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
