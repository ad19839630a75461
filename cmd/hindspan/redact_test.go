package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func converted(t *testing.T, arguments ...string) *spantest.Spans {
	t.Helper()
	return spantest.ConvertText(t, converter.Options{}, output(t, append([]string{"convert"}, arguments...)...))
}

func TestRedactedIDsDoNotDependOnHiddenNames(t *testing.T) {
	idsOf := func(namespace string, flags ...string) (ids []string) {
		var files []string
		for _, name := range []string{"etcd.log", "kube-apiserver.log"} {
			log := spantest.Read(t, filepath.Join(spantest.Recording("k1.23-etcd3.4-zap"), name))
			files = append(files, name, strings.ReplaceAll(log, "shop", namespace))
		}
		for _, n := range converted(t, append(flags, spantest.Folder(t, files...))...).All() {
			ids = append(ids, n.TraceID().String()+n.SpanID().String())
		}
		slices.Sort(ids)
		return ids
	}
	if slices.Equal(idsOf("shop"), idsOf("mill")) {
		t.Fatal("the name does not reach any id, so this shows nothing")
	}
	if !slices.Equal(idsOf("shop", "--redact"), idsOf("mill", "--redact")) {
		t.Error("the ids tell which name was hidden")
	}
}

func TestRedactedLinksLeadToTheirSpans(t *testing.T) {
	spans := converted(t, "--redact", spantest.Recording("k1.34-etcd3.7-ha")).All()
	links := 0
	for _, n := range spans {
		for _, link := range n.Links().All() {
			links++
			isTarget := func(s *spantree.Node) bool { return s.TraceID() == link.TraceID() && s.SpanID() == link.SpanID() }
			if !slices.ContainsFunc(spans, isTarget) {
				t.Fatalf("a link of %s leads nowhere", n.Name())
			}
		}
	}
	if links == 0 {
		t.Error("there are no links")
	}
}

func TestAnIDThatARedactedReportCitesCanBeLookedUp(t *testing.T) {
	logs := spantest.Recording("k1.34-etcd3.7-ha")
	cited := 0
	for _, evidence := range reportOn(t, "--redact", logs).Incidents[0].Evidence {
		if evidence.TraceID == "" {
			continue
		}
		cited++
		roots := converted(t, "--redact", "--trace", evidence.TraceID[:8], logs).Roots
		if len(roots) != 1 || roots[0].TraceID().String() != evidence.TraceID {
			t.Errorf("%s, cited for %q, gives %d traces", evidence.TraceID, evidence.Text, len(roots))
		}
	}
	if cited < 2 {
		t.Errorf("%d traces are cited, but there should be a stall and a request", cited)
	}
}

func TestAnExecsCommandIsNeverQuoted(t *testing.T) {
	const line = `E0604 10:00:32.000000 1 wrap.go:58] "apiserver panic'd" method="POST" URI="/api/v1/namespaces/a/pods/b/exec?command=mysql&command=-pSECRET"`
	report := output(t, "report", "--year", "2026", "--format", "json", spantest.Folder(t, "kube-apiserver.log", line+"\n"))
	if strings.Contains(report, "SECRET") || !strings.Contains(report, "command=REDACTED") {
		t.Error(report)
	}
}
