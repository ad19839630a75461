package collect

import (
	"bytes"
	"compress/gzip"
	"slices"
	"strings"
	"testing"
	"time"
)

const apiServerPod = `{"items":[{"metadata":{"name":"kube-apiserver-cp0","uid":"1-2","annotations":{"kubernetes.io/config.mirror":"abc"}},
"spec":{"nodeName":"cp0","volumes":[{"name":"audit","hostPath":{"path":"HOST"}},{"name":"all","hostPath":{"path":"/srv"}}],
"containers":[{"name":"healthcheck"},{"name":"kube-apiserver","command":["kube-apiserver","--audit-log-path=PATH"],
"volumeMounts":[{"name":"audit","mountPath":"/logs/audit/"},{"name":"all","mountPath":"/logs"}]}]}}]}`

func apiServer(t *testing.T, onHost, inContainer string) container {
	t.Helper()
	found := containersIn([]byte(strings.NewReplacer("HOST", onHost, "PATH", inContainer).Replace(apiServerPod)), "kube-system")
	if len(found) != 1 || found[0].podFolder != "kube-system_kube-apiserver-cp0_abc" {
		t.Fatalf("found %+v", found)
	}
	return found[0]
}

func TestTheAuditLogIsFollowedThroughItsMount(t *testing.T) {
	for _, c := range []struct{ onHost, inContainer, served, advice string }{
		{"/var/log/k8s", "/logs/audit/a.log", "k8s/a.log", "--node-logs would fetch it"},
		{"/var/lib/rancher", "/logs/audit/a.log", "", "at /var/lib/rancher/a.log, where the kubelet does not serve it"},
		{"/var/log/k8s", "/logs/audit/../../etc/a.log", "", "at /etc/a.log"},
		{"/var/log/k8s?query=x", "/logs/audit/a.log", "", "does not serve it"},
		{"/var/log/audit/kube", "/logs/audit/a.log", "", "talosctl read /var/log/audit/kube/a.log"},
		{"/var/log/k8s", "-", "", "PUT /debug/flags/v"},
	} {
		server := apiServer(t, c.onHost, c.inContainer)
		file, isServed := server.servedAuditLog()
		advice := new(Collector).adviseOnAuditLogs([]container{server, server})
		if isServed != (c.served != "") || isServed && file != c.served || len(advice) != 1 || !strings.Contains(advice[0], c.advice) {
			t.Errorf("%+v: got %q, %t, %q", c, file, isServed, advice)
		}
	}
}

func TestOnlyRotatedFilesWithinSinceAreAskedFor(t *testing.T) {
	var page string
	for _, name := range strings.Fields(`a.log a-2026-03-04T09-59-00.000.log a-2026-03-04T10-01-00.000.log.gz b-2026-03-04T10-01-00.000.log
		0.log 0.log.20260303-210000.gz 0.log.20260304-020000.gz 0.log.20260304-110000 0.log.20260304-110000.gz 0.log.20260304-120000.tmp`) {
		page += `<a href="` + name + `">` + name + "</a>\n"
	}
	var got []string
	for _, r := range apiServer(t, "/var/log", "/logs/audit/a.log").rotatedLogs() {
		got = append(got, r.namesIn([]byte(page), time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC))...)
	}
	// The last ended at 10:00 UTC if its node is in California.
	if want := []string{"a-2026-03-04T10-01-00.000.log.gz", "0.log.20260304-110000", "0.log.20260304-020000.gz"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestANodesFileIsTrimmedToSince(t *testing.T) {
	for _, c := range []struct{ old, kept string }{
		{"2026-03-04T10:59:59.9+01:00 stderr F {\"time\":\"2027-01-01T00:00:00Z\"}\n", "2026-03-04T10:00:00Z stderr F b\n2026-03-04T09:00:00Z stderr F c\n"},
		{`{"requestObject":{"time":"2027-01-01T00:00:00Z"},"stageTimestamp":"2026-03-04T09:59:59.000000Z"}` + "\n", `{"stageTimestamp":"2026-03-04T10:00:01.000000Z"}` + "\n"},
		{"2026-03-04T09:00:00Z stderr F a\n", ""},
		{"", "a line with no time\n"},
	} {
		var packed, got bytes.Buffer
		packer := gzip.NewWriter(&packed)
		if _, err := packer.Write([]byte(c.old + c.kept)); err != nil || packer.Close() != nil {
			t.Fatal(err)
		}
		err := request{isGzipped: true, since: time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC)}.trim(&got, &packed)
		if err != nil || got.String() != c.kept {
			t.Errorf("got %q, %v; want %q", got.String(), err, c.kept)
		}
	}
}

func TestTheContainersOfKOpsAndOfHostedControlPlanesAreFound(t *testing.T) {
	const pods = `{"items":[{"metadata":{"name":"etcd-manager-main-i-1"},"spec":{"containers":[{"name":"etcd-manager"}]}},
{"metadata":{"name":"tenant-5d8"},"spec":{"containers":[{"name":"kube-apiserver"},{"name":"kine"},{"name":"konnectivity"}]}},
{"metadata":{"name":"web"},"spec":{"containers":[{"name":"nginx"}]}}]}`
	var vital []string
	for _, r := range requestsFor(containersIn([]byte(pods), "tenant"), nil) {
		if r.vital {
			vital = append(vital, r.about)
		}
	}
	if want := []string{"log of etcd-manager-main-i-1", "log of kube-apiserver in tenant-5d8", "log of kine in tenant-5d8"}; !slices.Equal(vital, want) {
		t.Errorf("got %q", vital)
	}
	kept, err := podsRequest(place{namespace: "tenant"}).keep([]byte(pods))
	if err != nil || bytes.Contains(kept, []byte(`"web"`)) || !bytes.Contains(kept, []byte("tenant-5d8")) {
		t.Errorf("kept %s, %v", kept, err)
	}
}
