package e2e

import (
	"context"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

// These tests take the steps of docs/logs.md on a real API server. Every cluster here runs with that page's audit policy.

func TestTheDocumentedStepTurnsTraceBlocksOn(t *testing.T) {
	c := startCluster(t)
	c.addWebhook().Store(int64(700 * time.Millisecond))
	blocks := func() int {
		c.createConfigMap(t.Context())
		return len(spantest.Convert(t, converter.Options{}, c.logOf("kube-apiserver")).Named("Create configmaps"))
	}
	if blocks()+blocks() > 0 {
		t.Fatal("there are blocks by default")
	}
	c.turnBlocksOn()
	eventually(t, "a block", func() bool { return blocks() > 0 })
}

func TestRequestsThatHangOnAFrozenEtcdBecomeSpans(t *testing.T) {
	const writes = 5
	c := startCluster(t)
	eventually(t, "a write", func() bool { return c.kubectl("create", "configmap", "first").Run() == nil })
	must(t, c.etcd.Signal(syscall.SIGSTOP))
	var writers sync.WaitGroup
	defer writers.Wait()
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	for range writes {
		writers.Go(func() { c.createConfigMap(ctx) })
	}
	time.Sleep(6 * time.Second)
	c.call(t.Context(), http.MethodGet, "/version", "") // so that the log reaches this far
	copied := filepath.Join(t.TempDir(), "audit.log")
	writeFile(t, copied, spantest.Read(t, c.auditLog))

	hung := slices.DeleteFunc(spantest.Convert(t, converter.Options{}, copied).Named("Create configmaps"), func(n *spantree.Node) bool {
		return !n.Bool(semconv.Unfinished) || n.Duration() < int64(3*time.Second) || n.Client() != "shop-operator"
	})
	if report := reportOn(t, copied); len(hung) != writes || !report.Verdict.ActionNeeded {
		t.Errorf("%d of %d writes are unfinished spans, and the verdict is: %s", len(hung), writes, report.Verdict.Text)
	}
}

func (c *cluster) turnBlocksOn() {
	c.Helper()
	step := exec.CommandContext(c.Context(), "/bin/sh", "-ec", documented(c.T, "logs.md", "printf 2"))
	step.Env = append(c.environment(), "KUBECONFIG="+c.kubeconfig)
	if output, err := step.CombinedOutput(); err != nil {
		c.Fatalf("%v: %s", err, output)
	}
}
