package collect

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

func TestThePathOfTheServersURLIsAddedOnlyWhereKubectlDropsIt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for kubectl is a shell script")
	}
	const proxied = "https://rancher.example/k8s/clusters/c-abc/"
	for name, c := range map[string]struct{ server, probe, want string }{
		"no path":                {"https://api.example:6443", "exit 1", "/metrics"},
		"kubectl drops the path": {proxied, `echo '{"gitVersion": "v1.32.4"}'`, "/k8s/clusters/c-abc/metrics"},
		"kubectl keeps the path": {proxied, "echo 'Error from server (NotFound): not there' >&2; exit 1", "/metrics"},
		"the proxy's own page":   {proxied, "echo '<html>'", "/metrics"},
		"no answer":              {proxied, "echo 'i/o timeout' >&2; exit 1", "/k8s/clusters/c-abc/metrics"},
	} {
		k := Kubectl{Program: filepath.Join(t.TempDir(), "kubectl"), Timeout: time.Minute}
		script := "#!/bin/sh\nif [ $1 = config ]; then echo " + c.server + "; else " + c.probe + "; fi\n"
		if err := os.WriteFile(k.Program, []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
		if got := apiServerMetricsRequest.behind(k.findRawPrefix(t.Context())).arguments[2]; got != c.want {
			t.Errorf("%s: it asks for %s, want %s", name, got, c.want)
		}
	}
}
