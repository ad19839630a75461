package e2e

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// make node-test runs a real containerd and a real kubelet in a QEMU guest, under software emulation. The API server,
// the scheduler and the controller manager run here, on loopback. The guest can reach nothing but that API server.
//
// Its node is called localhost, and QEMU forwards the kubelet's port from there. That is how the API server reaches it.

const kubeletConfig = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
port: %s
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
staticPodPath: /etc/kubernetes/manifests
makeIPTablesUtilChains: false
runtimeRequestTimeout: 10m
containerLogMaxSize: 64Ki
containerLogMaxFiles: 50
containerLogMonitorInterval: 3s
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 1Gi}
`

// A static pod, named as kubeadm's are. Its shell waits for the file /go, and then logs as that program would.
const staticPod = `apiVersion: v1
kind: Pod
metadata: {name: %[1]s, namespace: kube-system, labels: {component: %[1]s}}
spec:
  hostNetwork: true
  volumes: [{name: audit, hostPath: {path: /var/log/kubernetes/audit, type: DirectoryOrCreate}}]
  containers:
    - name: %[1]s
      image: localhost/shell:latest
      imagePullPolicy: Never
      volumeMounts: [{name: audit, mountPath: /var/log/kubernetes/audit}]
      command: [/busybox, sh, -c, %[2]q, --audit-log-path=/var/log/kubernetes/audit/audit.log, --listen-metrics-urls=https://localhost:2381]
`

const (
	etcdLines, auditLines = 4000, 40
	waitToGo              = `until [ -e /go ]; do /busybox sleep 1; done; now() { /busybox date -u +%Y-%m-%dT%H:%M:%SZ "$@"; }; `
	etcdScript            = waitToGo + `for round in $(/busybox seq 40); do at=$(now); for n in $(/busybox seq 100); do ` +
		`echo '{"level":"info","ts":"'$at'","caller":"mvcc/index.go:214","msg":"compact tree index","revision":'$((round*1000+n))'}' >&2; ` +
		`done; /busybox sleep 1; done; exec /busybox sleep 86400`
	auditScript = waitToGo + `for n in $(/busybox seq 10 49); do echo '{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata",` +
		`"auditID":"000000'$n'-0000-4000-8000-00000000abcd","stage":"ResponseComplete","requestURI":"/api/v1/namespaces/shop/pods","verb":"create",` +
		`"responseStatus":{"code":201},"requestReceivedTimestamp":"'$(now -d @$(($(/busybox date +%s)-3)))'","stageTimestamp":"'$(now)'",` +
		`"annotations":{"apiserver.latency.k8s.io/mutating-webhook":"2.9s"}}' >>/var/log/kubernetes/audit/audit.log; /busybox sleep 1; done; exec /busybox sleep 86400`
)

// The volume stands in for a storage class. The pod is there to be evicted.
const nodeExtras = `apiVersion: v1
kind: PersistentVolume
metadata: {name: converter}
spec:
  capacity: {storage: 5Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /var/lib/converter}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: Exists}]}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: ordinary, namespace: default}
spec: {terminationGracePeriodSeconds: 1, containers: [{name: sleep, image: "localhost/shell:latest", imagePullPolicy: Never}]}
`

const guestOverlay = `resources: [%s]
images: [{name: registry.example.com/hindspan, newName: localhost/hindspan, newTag: test}]
namespace: hindspan
configMapGenerator: [{name: hindspan-agent, behavior: merge, literals: ["HINDSPAN_CONVERTERS=[%s:4317]"]}]
`

func run(t *testing.T, program string, arguments ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), program, arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%s %q: %v: %s", program, arguments, err, output)
	}
}

// buildImages leaves ours, and one with only a shell, in a folder.
func buildImages(t *testing.T, guest, into string) {
	storage, shell := t.TempDir(), t.TempDir()
	buildah := []string{"--root", storage, "--runroot", storage, "--storage-driver", "vfs"}
	run(t, "make", "-C", spantest.Path(), "image", "IMAGE=localhost/hindspan:test", "IMAGE_TOOL=buildah "+strings.Join(buildah, " "))
	run(t, "cp", filepath.Join(guest, "bin", "busybox"), shell)
	writeFile(t, filepath.Join(shell, "Dockerfile"), "FROM scratch\nCOPY busybox /\nENTRYPOINT [\"/busybox\", \"sleep\", \"86400\"]\n")
	run(t, "buildah", append(buildah, "build", "--tag", "localhost/shell", shell)...)
	must(t, os.MkdirAll(into, 0o750))
	for n, image := range []string{"localhost/shell:latest", "localhost/hindspan:test"} {
		run(t, "buildah", append(buildah, "push", image, fmt.Sprintf("docker-archive:%s/%d.tar:%s", into, n, image))...)
	}
}

// bootNode returns a way to the kubelet's /logs/.
func (c *cluster) bootNode() http.Handler {
	t, guest, folder, port := c.T, fromMake(c.T, "HINDSPAN_GUEST"), c.TempDir(), portOf(freeAddress(c.T))
	root, disk, console := filepath.Join(folder, "root"), filepath.Join(folder, "disk"), filepath.Join(folder, "console")
	run(t, "cp", "-a", guest, root)
	run(t, "cp", fromMake(t, "HINDSPAN_KUBELET"), filepath.Join(root, "usr", "bin"))
	buildImages(t, guest, filepath.Join(root, "images"))
	for name, content := range map[string]string{
		"kubelet.yaml": fmt.Sprintf(kubeletConfig, port), "ca.crt": spantest.Read(t, c.certificate),
		"kubeconfig":          strings.Replace(kubeconfig("10.0.2.100:6443", "/etc/kubernetes/ca.crt"), "{server:", "{tls-server-name: 127.0.0.1, server:", 1),
		"manifests/etcd.yaml": fmt.Sprintf(staticPod, "etcd", etcdScript), "manifests/api.yaml": fmt.Sprintf(staticPod, "kube-apiserver", auditScript),
	} {
		writeFile(t, filepath.Join(root, "etc", "kubernetes", name), content)
	}
	run(t, "mke2fs", "-q", "-t", "ext4", "-d", root, disk, "3G")
	network := fmt.Sprintf("user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:%s-:%[1]s,guestfwd=tcp:10.0.2.100:6443-cmd:%s/bin/busybox nc 127.0.0.1 %s",
		port, guest, portOf(c.address))
	t.Cleanup(func() {
		if text := spantest.Read(t, console); t.Failed() {
			t.Logf("the guest's console:\n%s", text[max(len(text)-12000, 0):])
		}
	})
	serve(t, []string{}, "qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "3G", "-display", "none", "-no-reboot", "-serial", "file:"+console,
		"-kernel", filepath.Join(guest, "vmlinuz"), "-append", "root=/dev/nvme0n1 rw rootwait init=/init console=ttyS0 quiet panic=1",
		"-drive", "if=none,id=root,format=raw,cache=unsafe,file="+disk, "-device", "nvme,serial=root,drive=root", "-nic", network)
	logs := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: "127.0.0.1:" + port, Path: "/logs/"})
	logs.Transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}} // the guest signs its own certificate
	return logs
}

// await runs kubectl until its output matches, and returns that. Emulation is slow, so it is more patient than eventually.
func (c *cluster) await(pattern string, arguments ...string) (match []string) {
	c.Helper()
	var output []byte
	for giveUp := time.Now().Add(6 * time.Minute); time.Now().Before(giveUp); time.Sleep(2 * time.Second) {
		output, _ = c.kubectl(arguments...).CombinedOutput() // a failure does not match
		if match = regexp.MustCompile(pattern).FindStringSubmatch(string(output)); match != nil {
			c.Logf("%s %q has %q", time.Now().Format(time.TimeOnly), arguments, pattern)
			return match
		}
	}
	events, _ := c.kubectl("get", "events", "--all-namespaces").CombinedOutput()
	c.Fatalf("%q never had %q:\n%s\n%s", arguments, pattern, output[max(len(output)-3000, 0):], events)
	return nil
}

func TestOnARealKubelet(t *testing.T) {
	if os.Getenv("HINDSPAN_GUEST") == "" {
		t.Skip("run make node-test")
	}
	c := startCluster(t)
	for _, program := range []string{"kube-controller-manager", "kube-scheduler"} {
		c.start(program, "--kubeconfig", c.kubeconfig, "--secure-port", "0", "--leader-elect=false")
	}
	nodeLogs := c.bootNode()
	c.await(`localhost +Ready`, "get", "nodes")
	c.await(`labeled`, "label", "node", "localhost", "node-role.kubernetes.io/control-plane=")

	// The guest has no DNS, so the agent is given the converter's address once that is known.
	install := func(converter string) {
		overlay := t.TempDir()
		base, err := filepath.Rel(overlay, spantest.Path("deploy", "kubernetes", "cluster"))
		must(t, err)
		writeFile(t, filepath.Join(overlay, "kustomization.yaml"), fmt.Sprintf(guestOverlay, base, converter))
		c.await(`daemonset.apps/hindspan-agent`, "apply", "--kustomize", overlay)
	}
	c.apply(nodeExtras)
	install("127.0.0.1")
	c.apply(makeCertificates(t).renew(t))
	address := c.await(`1/1 +Running.* (10\.88\.\S+)`, "get", "pod", "hindspan-converter-0", "--namespace", "hindspan", "--output", "wide")[1]
	install(address)
	c.await(`successfully rolled out`, "rollout", "status", "daemonset/hindspan-agent", "--namespace", "hindspan", "--watch=false")

	for _, pod := range []string{"etcd-localhost", "kube-apiserver-localhost"} {
		c.await(`^$`, "exec", "--namespace", "kube-system", pod, "--", "/busybox", "touch", "/go")
	}
	metrics := []string{"exec", "--namespace", "kube-system", "etcd-localhost", "--", "/busybox", "wget", "-qO-", "http://" + address + ":8888/metrics"}
	c.await(`active_incidents\{cause="webhook",cluster="default",.*severity="warning"\} 1`, metrics...)
	c.await(`hindspan_lines `+strconv.Itoa(etcdLines+auditLines)+`\n`, metrics...)
	c.await(`log_age_seconds\{cluster="default",log="audit",source="localhost"\}`, metrics...)

	t.Run("collect fetches the rotated logs and the audit log", func(t *testing.T) {
		got, revisions, kinds := c.collect(t, "--kubeconfig", c.serveNodeLogs(t, "localhost", nodeLogs), "--node-logs", "--timeout", "2m"), map[string]bool{}, map[bool]int{}
		got.wantFlaws(0)
		for _, content := range got.files() {
			for _, revision := range regexp.MustCompile(`"revision":\d+`).FindAllString(content, -1) {
				revisions[revision] = true
			}
		}
		for _, piece := range got.Pieces {
			if strings.Contains(piece.Command, "0.log.") {
				kinds[strings.Contains(piece.Command, ".gz")]++
			}
		}
		if r := reportOn(t, got.file); len(revisions) != etcdLines || r.Totals.AllRequests != auditLines || kinds[true] == 0 || kinds[false] == 0 {
			t.Errorf("%d of etcd's lines and %d requests, from these rotated files, by whether they are compressed: %v", len(revisions), r.Totals.AllRequests, kinds)
		}
	})

	ours := []string{"get", "pods", "--namespace", "hindspan", "--output", "jsonpath={range .items[*]}{.metadata.uid} {.status.phase} {..restartCount} {end}"}
	before := c.await(`^(\S+ Running \d ){2}$`, ours...)[0]
	c.await(`^$`, "exec", "--namespace", "kube-system", "etcd-localhost", "--", "/busybox", "fallocate", "-l", "1800M", "/var/log/kubernetes/audit/filler")
	c.await(`Evicted`, "get", "pod", "ordinary", "--output", "jsonpath={.status.reason}")
	time.Sleep(30 * time.Second) // the kubelet evicts one pod every ten seconds
	if after := c.await(`.+`, ours...)[0]; after != before {
		t.Errorf("under disk pressure our pods went from %s to %s", before, after)
	}
}
