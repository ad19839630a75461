package e2e

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// cluster is a real etcd and a real API server, on loopback.
type cluster struct {
	*testing.T
	programs, kubeconfig, auditLog    string
	address, certificate, etcdMetrics string
	// podLogs is laid out as the kubelet's folder is.
	podLogs string
	etcd    *os.Process
}

const (
	// Each user has a context of the same name, and is known by that name as a token.
	users = "admin,admin,1,system:masters\nviewer,viewer,2\ncollector,collector,3,system:masters\n"
)

func startCluster(t *testing.T) *cluster {
	t.Helper()
	folder := t.TempDir()
	in := func(name string) string { return filepath.Join(folder, name) }
	c := &cluster{T: t, programs: fromMake(t, "HINDSPAN_KUBERNETES"), kubeconfig: in("kubeconfig"), auditLog: in("audit.log"), etcdMetrics: freeAddress(t)}

	c.podLogs, c.certificate = in("pods"), in("certs/apiserver.crt")
	clients, peers := freeAddress(t), "http://"+freeAddress(t)
	c.etcd = c.start("etcd", "--logger", "zap", "--data-dir", in("etcd"), "--listen-client-urls", "http://"+clients, "--advertise-client-urls", "http://"+clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers, "--listen-metrics-urls", "http://"+c.etcdMetrics)
	awaitListener(t, clients)

	writeFile(t, in("key"), newKey(t))
	writeFile(t, in("users"), users)
	writeFile(t, in("policy"), documented(t, "logs.md", "apiVersion: audit"))
	c.address = freeAddress(t)
	c.start("kube-apiserver", "--etcd-servers", "http://"+clients, "--bind-address", "127.0.0.1", "--secure-port", portOf(c.address), "--cert-dir", in("certs"),
		"--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24",
		"--service-account-key-file", in("key"), "--service-account-signing-key-file", in("key"), "--service-account-issuer", "https://localhost",
		"--token-auth-file", in("users"), "--authorization-mode", "RBAC", "--disable-admission-plugins", "ServiceAccount",
		"--kubelet-preferred-address-types", "Hostname,InternalIP", "--audit-policy-file", in("policy"), "--audit-log-path", c.auditLog)
	writeFile(t, c.kubeconfig, kubeconfig(c.address, c.certificate))
	eventually(t, "the API server", func() bool { return c.kubectl("get", "namespace", "kube-system").Run() == nil })
	return c
}

func (c *cluster) logOf(program string) string {
	return filepath.Join(c.podLogs, "kube-system_"+program+"-cp0_0b5e7c1a9d3f4e62a8c07b1d5e9f3a24", program, "0.log")
}

// start runs a server that is killed in the end, since an API server whose etcd has gone is slow to stop. Its log is written as a container runtime would.
func (c *cluster) start(program string, arguments ...string) *os.Process {
	c.Helper()
	writeFile(c.T, c.logOf(program), "")
	log, err := os.OpenFile(c.logOf(program), os.O_APPEND|os.O_WRONLY, 0)
	must(c.T, err)
	command := exec.CommandContext(context.WithoutCancel(c.Context()), filepath.Join(c.programs, program), arguments...)
	command.Env = []string{}
	output, err := command.StderrPipe()
	must(c.T, err)
	must(c.T, command.Start())
	var copying sync.WaitGroup
	copying.Go(func() {
		lines := bufio.NewReader(output)
		for line, err := lines.ReadString('\n'); err == nil; line, err = lines.ReadString('\n') {
			fmt.Fprint(log, time.Now().UTC().Format(time.RFC3339Nano), " stderr F ", line)
		}
	})
	c.Cleanup(func() {
		kill(command)
		copying.Wait()
		must(c.T, log.Close())
		if text := spantest.Read(c, log.Name()); c.Failed() {
			c.Logf("%s:\n%s", program, text[max(len(text)-2000, 0):])
		}
	})
	return command.Process
}

func (c *cluster) transport() *http.Transport {
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM([]byte(spantest.Read(c, c.certificate)))
	return &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true}
}

// call sends a request as the administrator, and returns its audit id. That is empty if there was no answer.
func (c *cluster) call(ctx context.Context, method, path, body string) (auditID string) {
	request, err := http.NewRequestWithContext(ctx, method, "https://"+c.address+path, strings.NewReader(body))
	if err != nil {
		return ""
	}
	request.Header.Set("Authorization", "Bearer admin")
	request.Header.Set("User-Agent", "shop-operator/v1")
	request.Header.Set("Content-Type", "application/json")
	response, err := c.transport().RoundTrip(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	return response.Header.Get("Audit-Id")
}

func (c *cluster) createConfigMap(ctx context.Context) (auditID string) {
	return c.call(ctx, http.MethodPost, "/api/v1/namespaces/default/configmaps", `{"metadata": {"generateName": "settings-"}}`)
}

const webhookName = "inject.example.com"

// addWebhook makes every new ConfigMap of the namespace default wait for as long as the result says.
func (c *cluster) addWebhook() (delay *atomic.Int64) {
	delay = new(atomic.Int64)
	var wasCalled atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review struct{ Request struct{ UID string } }
		_ = json.NewDecoder(r.Body).Decode(&review) // with no uid, the API server refuses the answer
		wasCalled.Store(true)
		time.Sleep(time.Duration(delay.Load()))
		fmt.Fprintf(w, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": {"uid": %q, "allowed": true}}`, review.Request.UID)
	}))
	c.Cleanup(server.Close)
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	c.apply(fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: inject}
webhooks:
  - name: %s
    clientConfig: {url: %q, caBundle: %s}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
    sideEffects: None
    admissionReviewVersions: [v1]
`, webhookName, server.URL, authority))
	eventually(c.T, "the webhook to be called", func() bool { return c.createConfigMap(c.Context()) != "" && wasCalled.Load() })
	return delay
}

func newKey(t *testing.T) string {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address) // it is one of ours
	return port
}

func kubeconfig(address, certificate string) string {
	var contexts, users string
	for _, name := range []string{"admin", "viewer", "collector"} {
		contexts += fmt.Sprintf("{name: %s, context: {cluster: test, user: %[1]s}},", name)
		users += fmt.Sprintf("{name: %s, user: {token: %[1]s}},", name)
	}
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: admin
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: %q}}]
contexts: [%s]
users: [%s]
`, address, certificate, contexts, users)
}

// behindAProxy serves the API under a path, as Rancher does, and returns a kubeconfig for that. The proxy has metrics of its own.
func (c *cluster) behindAProxy(t *testing.T) (kubeconfigFile string) {
	const prefix = "/k8s/clusters/c-abc"
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: c.address})
	forward.Transport = c.transport()
	routes := http.NewServeMux()
	routes.Handle(prefix+"/", http.StripPrefix(prefix, forward))
	routes.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "proxy_up 1\n") })
	proxy := httptest.NewTLSServer(routes)
	t.Cleanup(proxy.Close)

	certificate, kubeconfigFile := filepath.Join(t.TempDir(), "ca.crt"), filepath.Join(t.TempDir(), "kubeconfig")
	writeFile(t, certificate, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})))
	writeFile(t, kubeconfigFile, kubeconfig(proxy.Listener.Addr().String()+prefix, certificate))
	return kubeconfigFile
}

// environment puts the real kubectl on the PATH, and its cache out of the user's way.
func (c *cluster) environment() []string {
	return []string{"PATH=" + c.programs, "HOME=" + filepath.Dir(c.kubeconfig)}
}

func (c *cluster) kubectl(arguments ...string) *exec.Cmd {
	command := exec.CommandContext(c.Context(), filepath.Join(c.programs, "kubectl"), append([]string{"--kubeconfig", c.kubeconfig}, arguments...)...)
	command.Env = c.environment()
	return command
}

// apply creates objects, and then sets their status if they have one.
func (c *cluster) apply(manifest string) {
	c.Helper()
	run := func(arguments ...string) {
		command := c.kubectl(append(arguments, "--filename", "-")...)
		command.Stdin = strings.NewReader(manifest)
		if output, err := command.CombinedOutput(); err != nil {
			c.Fatalf("%v: %s\n%s", err, output, manifest)
		}
	}
	run("apply")
	if strings.Contains(manifest, "\nstatus:") {
		run("apply", "--server-side", "--force-conflicts", "--subresource", "status")
	}
}
