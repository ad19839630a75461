package e2e

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// cluster is a real etcd and a real API server, on loopback.
type cluster struct {
	*testing.T
	programs, kubeconfig, auditLog string
	etcdMetrics                    string
	stopEtcd                       func()
}

const (
	// Each user has a context of the same name, and is known by that name as a token.
	users = "admin,admin,1,system:masters\nviewer,viewer,2\ncollector,collector,3,system:masters\n"
	// auditPolicy records what collect asks for.
	auditPolicy = "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, users: [collector]}]"
)

func startCluster(t *testing.T) *cluster {
	t.Helper()
	folder := t.TempDir()
	in := func(name string) string { return filepath.Join(folder, name) }
	c := &cluster{T: t, programs: fromMake(t, "HINDSPAN_KUBERNETES"), kubeconfig: in("kubeconfig"), auditLog: in("audit.log"), etcdMetrics: freeAddress(t)}

	clients, peers := freeAddress(t), "http://"+freeAddress(t)
	c.stopEtcd = c.start("etcd", "--data-dir", in("etcd"), "--listen-client-urls", "http://"+clients, "--advertise-client-urls", "http://"+clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers, "--listen-metrics-urls", "http://"+c.etcdMetrics)
	awaitListener(t, clients)

	writeFile(t, in("key"), newKey(t))
	writeFile(t, in("users"), users)
	writeFile(t, in("policy"), auditPolicy)
	address := freeAddress(t)
	c.start("kube-apiserver", "--etcd-servers", "http://"+clients, "--bind-address", "127.0.0.1", "--secure-port", portOf(address), "--cert-dir", in("certs"),
		"--advertise-address", "127.0.0.1", "--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24",
		"--service-account-key-file", in("key"), "--service-account-signing-key-file", in("key"), "--service-account-issuer", "https://localhost",
		"--token-auth-file", in("users"), "--authorization-mode", "RBAC", "--disable-admission-plugins", "ServiceAccount",
		"--kubelet-preferred-address-types", "InternalIP", "--audit-policy-file", in("policy"), "--audit-log-path", c.auditLog)
	writeFile(t, c.kubeconfig, kubeconfig(address, in("certs/apiserver.crt")))
	eventually(t, "the API server", func() bool { return c.kubectl("get", "namespace", "kube-system").Run() == nil })
	return c
}

// start runs a server that is killed in the end, since an API server whose etcd has gone is slow to stop.
func (c *cluster) start(program string, arguments ...string) (kill func()) {
	c.Helper()
	var output strings.Builder
	ctx, cancel := context.WithCancel(context.WithoutCancel(c.Context()))
	command := exec.CommandContext(ctx, filepath.Join(c.programs, program), arguments...)
	command.Env, command.Stdout, command.Stderr = []string{}, &output, &output
	if err := command.Start(); err != nil {
		c.Fatal(err)
	}
	c.Cleanup(func() {
		cancel()
		_ = command.Wait() // it was killed
		if text := output.String(); c.Failed() {
			c.Logf("%s:\n%s", program, text[max(len(text)-2000, 0):])
		}
	})
	return cancel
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
