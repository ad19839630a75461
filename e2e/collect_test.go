package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/bundle"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// secret is put wherever collect must not look.
const secret = "hunter2"

const nodeManifest = `apiVersion: v1
kind: Node
metadata: {name: cp0, annotations: {note: ` + secret + `}}
status:
  addresses: [{type: InternalIP, address: 127.0.0.1}]
  daemonEndpoints: {kubeletEndpoint: {Port: %s}}
  conditions: [{type: Ready, status: "True", reason: KubeletReady}]
`

const podManifest = `apiVersion: v1
kind: Pod
metadata: {name: %[1]s-cp0, namespace: kube-system, labels: {component: %[1]s}}
spec:
  nodeName: cp0
  volumes: [{name: audit, hostPath: {path: /var/log/audit}}]
  containers: [{name: %[1]s, image: test, command: [%[1]s, "--listen-metrics-urls=http://%[2]s", --audit-log-path=/logs/audit.log],
    volumeMounts: [{name: audit, mountPath: /logs}], env: [{name: PASSWORD, value: ` + secret + `}]}]
status:
  phase: Running
  containerStatuses: [{name: %[1]s, image: test, imageID: test, ready: true, restartCount: 1, lastState: {%[3]s}}]
`

const killedForMemory = `terminated: {exitCode: 137, reason: OOMKilled, finishedAt: "2026-12-25T11:49:50Z"}`

const otherManifests = `apiVersion: v1
kind: Event
metadata: {name: ours, namespace: kube-system}
involvedObject: {kind: Pod, name: etcd-cp0, namespace: kube-system}
reason: Unhealthy
message: Liveness probe failed
lastTimestamp: "2026-12-25T11:49:45Z"
---
apiVersion: v1
kind: Event
metadata: {name: other, namespace: kube-system}
involvedObject: {kind: Pod, name: coredns, namespace: kube-system}
message: ` + secret + `
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: viewer}
rules: [{apiGroups: [""], resources: [pods, pods/log], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: viewer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: viewer}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: viewer}]
`

// collected is the outcome of one run of collect.
type collected struct {
	*testing.T
	bundle.Contents
	file     string
	exitCode int
}

func (c *cluster) collect(t *testing.T, arguments ...string) collected {
	t.Helper()
	got := collected{T: t, file: filepath.Join(t.TempDir(), "b.tar.gz")}
	arguments = append([]string{"collect", "--kubeconfig", c.kubeconfig, "-o", got.file, "--format", "json"}, arguments...)
	command := exec.CommandContext(t.Context(), spantest.Path("bin", "hindspan"), arguments...)
	command.Env = c.environment()
	output, _ := command.Output() // the exit code is kept
	got.exitCode = command.ProcessState.ExitCode()
	if err := json.Unmarshal(output, &got.Contents); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	t.Logf("%s", output)
	return got
}

// wantFlaws takes, for each piece that is not whole, a beginning of "about: state: problem".
func (c collected) wantFlaws(exitCode int, want ...string) {
	c.Helper()
	var got []string
	for _, p := range c.Pieces {
		if p.State != bundle.Whole {
			got = append(got, fmt.Sprintf("%s: %s: %s", p.About, p.State, p.Problem))
		}
	}
	if c.exitCode != exitCode || !slices.EqualFunc(got, want, strings.HasPrefix) {
		c.Errorf("exit code %d, with:\n%s", c.exitCode, strings.Join(got, "\n"))
	}
}

func (c collected) wantAdvice(text string) {
	c.Helper()
	if !strings.Contains(strings.Join(c.Advice, "\n"), text) {
		c.Errorf("no advice has %q", text)
	}
}

// files returns the content of each file in the bundle.
func (c collected) files() map[string]string {
	c.Helper()
	unpacked, err := gzip.NewReader(strings.NewReader(spantest.Read(c, c.file)))
	if err != nil {
		c.Fatal(err)
	}
	files := map[string]string{}
	for archive := tar.NewReader(unpacked); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		content, readErr := io.ReadAll(archive)
		if err = errors.Join(err, readErr); err != nil {
			c.Fatal(err)
		}
		files[header.Name] = string(content)
	}
}

func reportOn(t *testing.T, path string) (report diagnosis.Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(hindspan(t, "report", "--quiet", "--format", "json", path)), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func causesOf(report diagnosis.Report) (causes []string) {
	for _, f := range report.Findings {
		causes = append(causes, string(f.Cause)+" "+f.Culprit)
	}
	return causes
}

func withTimestamps(t *testing.T, log string) []byte {
	t.Helper()
	var stamped bytes.Buffer
	if err := logtest.Stamp(&stamped, strings.NewReader(log), 2026, " "); err != nil {
		t.Fatal(err)
	}
	return stamped.Bytes()
}

// sending serves a log, and then does what is given, if anything.
func sending(log []byte, then func(*http.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(log) // the client may have given up
		if then != nil {
			_ = http.NewResponseController(w).Flush()
			then(r)
		}
	}
}

func hang(r *http.Request) { <-r.Context().Done() }
func hangUp(*http.Request) { panic(http.ErrAbortHandler) }

func TestCollect(t *testing.T) {
	c := startCluster(t)
	t.Run("with no control-plane pods", func(t *testing.T) {
		got := c.collect(t)
		got.wantFlaws(1)
		got.wantAdvice("This cluster has no control-plane pods")
	})

	k := startKubelet(t, c.etcdMetrics)
	c.apply(fmt.Sprintf(nodeManifest, portOf(k.address)))
	c.apply(otherManifests)
	c.apply(fmt.Sprintf(podManifest, "etcd", c.etcdMetrics, ""))
	c.apply(fmt.Sprintf(podManifest, "kube-apiserver", "", ""))
	c.apply(fmt.Sprintf(podManifest, "kube-controller-manager", "", ""))
	c.apply(fmt.Sprintf(podManifest, "kube-scheduler", "", killedForMemory))
	recording := spantest.Recording("k1.23-etcd3.4-zap")
	etcdLog := withTimestamps(t, spantest.Read(t, filepath.Join(recording, "etcd.log")))
	apiLog := withTimestamps(t, spantest.Read(t, filepath.Join(recording, "kube-apiserver.log")))
	k.setLog(t, "etcd-cp0", sending(etcdLog, nil))
	k.setLog(t, "kube-apiserver-cp0", sending(apiLog, nil))
	for _, name := range []string{"kube-controller-manager-cp0", "kube-scheduler-cp0", "kube-scheduler-cp0 previous"} {
		k.setLog(t, name, sending(withTimestamps(t, "I1225 11:49:40.000000       1 server.go:1] "+name+"\n"), nil))
	}

	t.Run("everything", func(t *testing.T) {
		got := c.collect(t, "--context", "collector", "--since", "2h")
		got.wantFlaws(0)
		checkWholeBundle(got)
		checkOnlyReads(t, c.auditLog)
		if query := k.lastQuery("etcd-cp0"); query != "sinceSeconds=7200&timestamps=true" {
			t.Errorf("the kubelet was asked for %s", query)
		}
		// The first comes from the pods' status, and the others are the recording's faults.
		want := []string{"host-starved kube-scheduler-cp0", "etcd-disk etcd-cp0", "webhook inject.example.com"}
		sameLines(t, slices.Sorted(slices.Values(causesOf(reportOn(t, got.file)))), slices.Sorted(slices.Values(want)))
		got.wantAdvice("--node-logs would fetch it")
		if text := hindspan(t, "report", got.file); !strings.Contains(strings.Join(strings.Fields(text), " "), "kube-scheduler-cp0 was killed") {
			t.Errorf("the pods' status is not in the report:\n%s", text)
		}
	})

	t.Run("the node's logs", func(t *testing.T) { checkNodeLogs(t, c) })

	t.Run("behind a proxy whose URL has a path", func(t *testing.T) {
		got := c.collect(t, "--kubeconfig", c.behindAProxy(t))
		if metrics := got.files()["metrics/kube-apiserver.txt"]; !strings.Contains(metrics, "apiserver_request_total") {
			t.Errorf("the API server's metrics are %.100q", metrics)
		}
	})

	t.Run("a hosted control plane", func(t *testing.T) {
		c.apply("{apiVersion: v1, kind: Namespace, metadata: {name: tenant}}")
		c.apply(strings.NewReplacer("kube-system", "tenant", "component:", "app:").Replace(fmt.Sprintf(podManifest, "kube-apiserver", "", "")))
		for _, arguments := range [][]string{{"--namespace", "tenant"}, {"-n", "tenant", "--selector", "app=kube-apiserver"}} {
			got := c.collect(t, arguments...)
			if got.wantFlaws(0); got.files()["namespaces/tenant/pods/kube-apiserver-cp0/kube-apiserver/current.log"] != string(apiLog) {
				t.Errorf("%q did not fetch the log", arguments)
			}
		}
		got := c.collect(t, "--namespace", "tenant", "--selector", "app=other")
		got.wantFlaws(1)
		got.wantAdvice("Check --namespace and --selector")
	})

	t.Run("forbidden", func(t *testing.T) {
		got := c.collect(t, "--context", "viewer")
		got.wantFlaws(0, "metrics of the API server: missing: Error from server (Forbidden)", "metrics of etcd-cp0: missing: error: error upgrading connection",
			"events in kube-system: missing: Error from server (Forbidden)", "conditions of the nodes: missing: Error from server (Forbidden)")
		got.wantAdvice("an account must be able to")
	})

	t.Run("slow", func(t *testing.T) {
		k.setLog(t, "etcd-cp0", func(_ http.ResponseWriter, r *http.Request) { hang(r) })
		k.setLog(t, "kube-apiserver-cp0", sending(apiLog, hang))
		got := c.collect(t, "--timeout", "10s")
		got.wantFlaws(0, "log of etcd-cp0: missing: nothing came for 10s", "log of kube-apiserver-cp0: cut: nothing came for 10s")
		got.wantAdvice("Copy /var/log/pods")
		if kept := got.files()["namespaces/kube-system/pods/kube-apiserver-cp0/kube-apiserver/current.log"]; len(kept) < len(apiLog)/2 {
			t.Errorf("only %d bytes of %d were kept", len(kept), len(apiLog))
		}
	})

	t.Run("cut before the trouble", func(t *testing.T) {
		k.setLog(t, "etcd-cp0", sending(etcdLog[:bytes.Index(etcdLog, []byte(`"trace[`))/2], hangUp))
		k.setLog(t, "kube-apiserver-cp0", sending(apiLog[:bytes.Index(apiLog, []byte("Trace["))/2], hangUp))
		got := c.collect(t)
		got.wantFlaws(0, "log of etcd-cp0: cut", "log of kube-apiserver-cp0: cut")
		if notes := strings.Join(reportOn(t, got.file).Notes, "\n"); strings.Count(notes, "collect could not fetch all of this") != 2 {
			t.Errorf("the report's notes are:\n%s", notes)
		}
	})

	t.Run("as a plugin", func(t *testing.T) {
		folder := t.TempDir()
		if err := os.Symlink(spantest.Path("bin", "hindspan"), filepath.Join(folder, "kubectl-hindspan")); err != nil {
			t.Fatal(err)
		}
		command := exec.CommandContext(t.Context(), filepath.Join(c.programs, "kubectl"), "hindspan", "collect", "-o", "b.tar.gz")
		command.Dir, command.Env = folder, append(c.environment(), "PATH="+folder+":"+c.programs, "KUBECONFIG="+c.kubeconfig)
		if output, err := command.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("Next: kubectl hindspan report b.tar.gz")) {
			t.Errorf("%v: %s", err, output)
		}
	})

	t.Run("with etcd down", func(t *testing.T) {
		must(t, c.etcd.Kill())
		got := c.collect(t, "--timeout", "3s")
		got.wantAdvice("Copy /var/log/pods")
		if got.exitCode != 1 || got.files()["version.json"] == "" {
			t.Errorf("exit code %d, or no version", got.exitCode)
		}
	})
}

func checkWholeBundle(got collected) {
	got.Helper()
	if info, err := os.Stat(got.file); err != nil || info.Mode().Perm() != 0o600 {
		got.Errorf("others can read the bundle: %v", err)
	}
	files := got.files()
	for name, content := range files {
		if strings.Contains(content, secret) || strings.Contains(content, `"spec"`) {
			got.Errorf("%s holds what it must not", name)
		}
	}
	for name, text := range map[string]string{
		"version.json":                       "serverVersion",
		"nodes.json":                         "KubeletReady",
		"metrics/kube-apiserver.txt":         "apiserver_request_total",
		"metrics/etcd-cp0.txt":               "etcd_disk_wal_fsync_duration_seconds",
		"namespaces/kube-system/pods.json":   "OOMKilled",
		"namespaces/kube-system/events.json": "Liveness probe failed",
		"namespaces/kube-system/pods/kube-scheduler-cp0/kube-scheduler/previous.log":                  "kube-scheduler-cp0 previous",
		"namespaces/kube-system/pods/kube-controller-manager-cp0/kube-controller-manager/current.log": "kube-controller-manager-cp0",
	} {
		if !strings.Contains(files[name], text) {
			got.Errorf("%s lacks %q", name, text)
		}
	}
}

// checkOnlyReads takes the API server's own word for what was asked of it.
func checkOnlyReads(t *testing.T, auditLog string) {
	t.Helper()
	var asked []string
	for line := range strings.Lines(spantest.Read(t, auditLog)) {
		var event struct {
			Verb      string
			User      struct{ Username string }
			ObjectRef struct{ Resource, Subresource string }
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(err)
		}
		if event.User.Username == "collector" {
			asked = append(asked, strings.TrimSpace(event.Verb+" "+event.ObjectRef.Resource+" "+event.ObjectRef.Subresource))
		}
	}
	slices.Sort(asked)
	sameLines(t, slices.Compact(asked), []string{"get", "get pods", "get pods log", "get pods portforward", "list events", "list nodes", "list pods", "list services"})
}

func checkNodeLogs(t *testing.T, c *cluster) {
	t.Helper()
	varLog, folders := t.TempDir(), map[string]string{}
	for _, program := range []string{"etcd", "kube-apiserver", "kube-scheduler"} { // the controller manager's is missing
		uid, err := c.kubectl("get", "pod", "-n", "kube-system", program+"-cp0", "-o", "jsonpath={.metadata.uid}").Output()
		must(t, err)
		folders[program] = filepath.Join(varLog, "pods", "kube-system_"+program+"-cp0_"+string(uid), program)
		writeFile(t, filepath.Join(folders[program], "0.log"), "")
	}
	event := func(second float64) string {
		var log logtest.Log
		log.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/a", Start: second, End: second + 1, AuditID: fmt.Sprint("id-", second)}, 200)
		return log.String()
	}
	backup := func(second float64) string {
		return filepath.Join(varLog, "audit", "audit-"+logtest.At(second).Format("2006-01-02T15-04-05.000")+".log")
	}
	writeFile(t, backup(10), event(0))
	writeFile(t, backup(200), event(50)+event(150))
	writeFile(t, filepath.Join(varLog, "audit", "audit.log"), event(300))
	line, rotated := logtest.At(120).Format(time.RFC3339Nano)+" stderr F rotated\n", "0.log."+logtest.At(130).Format("20060102-150405")
	writeFile(t, filepath.Join(folders["etcd"], rotated), line)
	rotate(t, filepath.Join(folders["etcd"], rotated), filepath.Join(folders["etcd"], rotated+".gz"))

	got := c.collect(t, "--kubeconfig", c.serveNodeLogs(t, "cp0", http.FileServer(http.Dir(varLog))), "--node-logs", "--since", logtest.At(100).Format(time.RFC3339))
	got.wantFlaws(0, "list of the rotated logs of kube-controller-manager-cp0: missing: Error from server (NotFound)")
	var fetched []string
	for name, content := range got.files() {
		if strings.Contains(name, "/node/") {
			fetched = append(fetched, content)
		}
	}
	sameLines(t, slices.Sorted(slices.Values(fetched)), slices.Sorted(slices.Values([]string{line, event(150), event(300)})))
	if report := reportOn(t, got.file); report.Totals.AllRequests != 2 {
		t.Errorf("the report counts %d requests", report.Totals.AllRequests)
	}

	refused := c.collect(t, "--node-logs", "--context", "viewer")
	refused.wantAdvice("get on nodes/proxy")
	if !slices.ContainsFunc(refused.Pieces, func(p bundle.Piece) bool {
		return p.About == "audit log of kube-apiserver-cp0" && p.State == bundle.Missing && strings.Contains(p.Problem, "Forbidden")
	}) {
		t.Error("the refused audit log is not reported")
	}
}
