package statuslog

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
)

const noon = "2026-01-02T12:00:00Z"

func kinds(parsed ...record.Parsed) (found []evidence.Kind) {
	for _, p := range parsed {
		if p.Beside != nil {
			found = append(found, p.Beside.Event.Signal)
		}
	}
	return found
}

func TestOnlyTheControlPlanesUnitsCount(t *testing.T) {
	const exit = ".service: Main process exited, code=exited, status=1/FAILURE"
	for message, want := range map[string][]evidence.Kind{
		"etcd" + exit:        {evidence.Exited},
		"etcd-backup" + exit: nil,
		"Killed process 7 (kube-controller) total-vm:9kB, UID:0 pgtables:1kB":   {evidence.OutOfMemory},
		"Killed process 7 (kube-controller) total-vm:9kB, UID:999 pgtables:1kB": nil,
		"Stopping k3s.service - Lightweight Kubernetes...":                      {evidence.UnitStopped},
	} {
		if got := kinds(ReadSystemLine(&logline.Line{Time: stamp.Parse(noon), Message: message})); !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", message, got, want)
		}
	}
}

func TestASignalBecomesTheExitCodeThatAShellGives(t *testing.T) {
	if got := describe("etcd.service: Main process exited, code=killed, status=9/KILL").Amount; got != 137 {
		t.Errorf("got %d, want 137", got)
	}
}

func TestWhatAManifestShows(t *testing.T) {
	pod := func(container, reason, waiting string) string {
		return fmt.Sprintf(`{"status":{"containerStatuses":[{"name":%q,"state":{"waiting":{"reason":%q}},
			"lastState":{"terminated":{"reason":%q,"finishedAt":%q}}}]}}`, container, waiting, reason, noon)
	}
	node := func(ready string) string {
		return fmt.Sprintf(`{"status":{"nodeInfo":{},"conditions":[{"type":"Ready","status":%q,"lastTransitionTime":%q}]}}`, ready, noon)
	}
	probe := func(message string) string {
		return fmt.Sprintf(`{"involvedObject":{"name":"etcd-cp0"},"reason":"Unhealthy","message":%q,"lastTimestamp":%q}`, message, noon)
	}
	for manifest, want := range map[string][]evidence.Kind{
		pod("etcd", "OOMKilled", ""):             {evidence.OutOfMemory},
		pod("etcd", "Error", "CrashLoopBackOff"): {evidence.Exited, evidence.CrashLooping},
		pod("shop", "Error", "CrashLoopBackOff"): nil,
		node("Unknown"):                          {evidence.NodeNotReady},
		node("True"):                             nil,
		probe("Liveness probe failed"):           {evidence.ProbeFailed},
		probe("Startup probe failed"):            nil,
	} {
		if got := kinds(Read(manifest)...); !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", manifest, got, want)
		}
	}
}
