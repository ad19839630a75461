package converter_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func readings(t *testing.T, text string) (all []string) {
	t.Helper()
	for _, s := range spantest.ConvertText(t, defaults, text).Signals {
		if s.Kind == evidence.Measured {
			all = append(all, strings.TrimSpace(fmt.Sprint(s.Source.Instance, " ", s.Reading.Metric, " ", s.Reading.Count)))
		}
	}
	return all
}

func TestADumpIsReadWhereverItStands(t *testing.T) {
	const dump = "# HELP etcd_server_has_leader Whether a leader exists.\netcd_server_has_leader 0\n"
	var log logtest.Log
	log.StartUp(0, 0, 1)
	for name, text := range map[string]string{
		"under a prompt":     "root@cp0:~# curl -s 127.0.0.1:2381/metrics\n" + dump,
		"under headers":      "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n" + dump,
		"in a fence":         "Here it is:\n```\n" + dump + "```\n",
		"quoted":             "> etcd_server_has_leader 0\n",
		"under a long log":   strings.Repeat(log.String(), 50) + dump,
		"with timestamps":    "go_goroutines 5 1767000000000\netcd_server_has_leader 0 1767000000000\n",
		"as OpenMetrics has": "etcd_server_has_leader 0.0 1767000000.123\n# EOF\n",
	} {
		same(t, name, readings(t, text), []string{"etcd_server_has_leader 0"})
	}
}

func TestEveryDumpOfALoopCounts(t *testing.T) {
	well := strings.Repeat("Tue Dec 29 13:19:41 UTC 2026\netcd_server_has_leader 1\n", 5000)
	want := []string{"etcd_server_has_leader 0", "etcd_server_has_leader 1"}
	same(t, "appended dumps", readings(t, well+"etcd_server_has_leader 0\n"+well), want)
}

func TestTheSeriesOfSeveralInstancesAreNotAddedUp(t *testing.T) {
	got := readings(t, "etcd_server_has_leader{instance=\"a:2381\"} 0\netcd_server_has_leader{instance=\"b:2381\"} 1\n")
	same(t, "readings", got, []string{"a:2381 etcd_server_has_leader 0", "b:2381 etcd_server_has_leader 1"})
}

const podInYAML = `status:
  containerStatuses:
  - name: kube-apiserver
    restartCount: 4
    state: {waiting: {reason: CrashLoopBackOff}}
    lastState:
      terminated:
        finishedAt: 2026-06-04T10:00:40Z
        message: |
          {"level":"warn","ts":"2026-06-04T10:00:30.000Z","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"2s"}

          E0604 10:00:01.000000 1 server.go:1] leaderelection lost
        reason: OOMKilled
metadata:
  namespace: kube-system
  name: kube-apiserver-cp0
kind: Pod
apiVersion: v1
`

func TestObjectsInYAMLGiveTheirDamageAndNoSpans(t *testing.T) {
	indented := func(first, rest string) string {
		return first + strings.TrimSuffix(strings.ReplaceAll(podInYAML, "\n", "\n"+rest), rest)
	}
	const statusFirst = `{
  "status": {
    "containerStatuses": [
      {
        "name": "kube-apiserver",
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": {"finishedAt": "2026-06-04T10:00:40Z", "reason": "OOMKilled",
          "message": "E0604 10:00:01.000000 1 server.go:1] leaderelection lost"}}
      }
    ]
  },
  "metadata": {"namespace": "kube-system", "name": "kube-apiserver-cp0"}
}
`
	const other = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	for name, text := range map[string]string{
		"alone":                 podInYAML,
		"pasted":                "$ kubectl get pod -o yaml\n```yaml\n" + podInYAML + "```\n",
		"as a code block":       indented("    ", "    "),
		"among documents":       other + "---\n" + podInYAML + "---\n" + other,
		"in a list":             "apiVersion: v1\nitems:\n- metadata: {name: a}\n  spec: {}\n" + indented("- ", "  ") + "kind: List\n",
		"in an indented list":   "items:\n" + indented("  - ", "    ") + "apiVersion: v1\n",
		"in a bare list":        indented("- ", "  "),
		"as JSON, status first": statusFirst,
		"as JSON, in a list":    "{\n\"items\": [\n" + statusFirst + "],\n\"apiVersion\": \"v1\"\n}\n",
		"with Windows' breaks":  strings.ReplaceAll(podInYAML, "\n", "\r\n"),
	} {
		spans := spantest.ConvertText(t, defaults, text)
		var got []string
		for _, s := range spans.Signals {
			got = append(got, fmt.Sprint(s.Kind, " ", s.Subject.Name))
		}
		slices.Sort(got)
		same(t, name, got, []string{"crash-looping kube-apiserver-cp0", "out-of-memory kube-apiserver-cp0"})
		same(t, name+": spans", len(spans.Roots), 0)
	}
}

func TestBrokenYAMLIsReportedAndALogInYAMLIsStillRead(t *testing.T) {
	spans := spantest.ConvertText(t, defaults, "\n"+strings.Replace(podInYAML, "}}", "", 1))
	same(t, "the problem", spans.Summary.Skipped[0].First[0].Code+" "+fmt.Sprint(spans.Summary.Skipped[0].First[0].Line), "bad-yaml 2")

	const export = `kind: entry
message: '{"level":"warn","ts":"2026-06-04T10:00:30.000Z","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"2s"}'
`
	same(t, "an export's spans", len(spantest.ConvertText(t, defaults, export).Roots), 1)
}

func TestATableIsReadAsASpreadsheetSavesIt(t *testing.T) {
	const table = "AuditId,Stage,RequestUri,Verb,RequestReceivedTime [UTC],StageReceivedTime [UTC]\n" +
		"3880e106-65a0-4bb9-acdd-aaf6c9060001,ResponseComplete,/api/v1/nodes/a,get,2026-06-04T10:00:00Z,2026-06-04T10:00:02Z\n"
	for _, text := range []string{
		table, strings.ReplaceAll(table, ",", ";"), strings.ReplaceAll(table, ",", "\t"),
		"Query results\n\n" + table, "sep=;\n" + strings.ReplaceAll(table, ",", ";"),
	} {
		same(t, text, spantest.ConvertText(t, defaults, text).Outline(), "Get nodes 0-2000\n")
	}
}

func TestALinkToAFolderIsNamedUnlessItsFilesAreReadAnyway(t *testing.T) {
	var log logtest.Log
	log.StartUp(0, 0, 1)
	folder := spantest.Folder(t, "cp0/etcd.log", log.String())
	for name, target := range map[string]string{"latest": "cp0", "node2": t.TempDir()} {
		if err := os.Symlink(target, filepath.Join(folder, name)); err != nil {
			t.Skip(err)
		}
	}
	var named []string
	for _, n := range spantest.Convert(t, defaults, folder).Summary.Notices {
		if n.Code == converter.NoticeNotRead {
			named = append(named, filepath.Base(n.File))
		}
	}
	same(t, "the links that are named", named, []string{"node2"})
}
