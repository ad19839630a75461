package e2e

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync"
	"testing"

	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// kubelet stands in for what the API server asks of a real one for collect: logs and port-forwards.
type kubelet struct {
	address string
	// forwardTo is the only address that a port-forward can reach.
	forwardTo string

	mu sync.Mutex
	// logs holds how each pod's log is served. A previous log has " previous" after the name.
	logs map[string]http.HandlerFunc
	// queries holds the last query for each log.
	queries map[string]string
}

func startKubelet(t *testing.T, forwardTo string) *kubelet {
	t.Helper()
	k := &kubelet{forwardTo: forwardTo, logs: map[string]http.HandlerFunc{}, queries: map[string]string{}}
	mux := http.NewServeMux()
	mux.HandleFunc("/containerLogs/{namespace}/{pod}/{container}", k.serveLog)
	mux.HandleFunc("/portForward/", k.servePortForward)
	server := httptest.NewTLSServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	k.address = server.Listener.Addr().String()
	return k
}

// setLog holds until the test ends.
func (k *kubelet) setLog(t *testing.T, name string, serve http.HandlerFunc) {
	swap := func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.logs[name], serve = serve, k.logs[name]
	}
	swap()
	t.Cleanup(swap)
}

func (k *kubelet) lastQuery(name string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.queries[name]
}

func (k *kubelet) serveLog(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("pod")
	if r.FormValue("previous") == "true" {
		name += " previous"
	}
	k.mu.Lock()
	serve := k.logs[name]
	k.queries[name] = r.URL.RawQuery
	k.mu.Unlock()
	if serve == nil {
		serve = http.NotFound
	}
	serve(w, r)
}

func (k *kubelet) servePortForward(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
		return // it has answered
	}
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			k.forward(stream)
		}()
		return nil
	})
	if connection != nil {
		defer connection.Close()
		<-connection.CloseChan()
	}
}

// forward serves one of the two streams that each connection has: one for its data, and one for an error.
func (k *kubelet) forward(stream httpstream.Stream) {
	defer stream.Close()
	isData := stream.Headers().Get("streamType") == "data"
	if stream.Headers().Get("port") != portOf(k.forwardTo) {
		if !isData {
			_, _ = io.WriteString(stream, "connection refused") // the client may have gone
		}
		return
	}
	if !isData {
		return
	}
	target, err := net.Dial("tcp", k.forwardTo)
	if err != nil {
		return
	}
	defer target.Close()
	go func() { _, _ = io.Copy(target, stream) }() // either end may hang up
	_, _ = io.Copy(stream, target)
}

// serveNodeLogs returns a kubeconfig through which a node's /logs/ is a handler's. A real API server does not
// proxy to a node on loopback, so this one route is stood in for. The rest is passed on.
func (c *cluster) serveNodeLogs(t *testing.T, node string, logs http.Handler) (kubeconfigFile string) {
	t.Helper()
	route := "/api/v1/nodes/" + node + "/proxy/logs/"
	passOn := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: c.address})
	passOn.Transport = c.transport()
	mux := http.NewServeMux()
	mux.Handle("/", passOn)
	mux.Handle(route, http.StripPrefix(route, logs))
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	folder := t.TempDir()
	writeFile(t, filepath.Join(folder, "ca.crt"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	writeFile(t, filepath.Join(folder, "kubeconfig"), kubeconfig(server.Listener.Addr().String(), filepath.Join(folder, "ca.crt")))
	return filepath.Join(folder, "kubeconfig")
}
