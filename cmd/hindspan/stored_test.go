package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// What users stored with a release must open, whole, in every later one. The files in
// testdata/stored were written by releases, and are never made again.

func TestStoredFilesOpenWhole(t *testing.T) {
	type content struct {
		files, traces, spans int
		// worst is the first finding's cause and culprit.
		worst string
	}
	stored := map[string]content{
		"spans-v1.jsonl":           {1, 97, 308, "etcd-disk cp0, cp1, cp2"},
		"spans-v1.pb":              {1, 97, 308, "etcd-disk cp0, cp1, cp2"},
		"explained-v1.jsonl.gz":    {1, 227, 1343, "storage "},
		"causes-v1.jsonl.gz":       {1, 222, 1458, "etcd-disk cp0"},
		"bundle-v1-history.tar.gz": {1, 0, 0, "etcd-peer-network cp1"},
		"bundle-v1.tar.gz":         {7, 156, 324, "etcd-consensus etcd-cp1"},
	}
	files, err := os.ReadDir(spantest.Path("testdata", "stored"))
	files = slices.DeleteFunc(files, func(f os.DirEntry) bool { return strings.HasPrefix(f.Name(), "connector-") }) // which opens those itself
	if err != nil || len(files) != len(stored) {
		t.Fatalf("%d files are stored and %d are checked: %v", len(files), len(stored), err)
	}
	for name, want := range stored {
		path := spantest.Path("testdata", "stored", name)
		spans := &spantest.Spans{}
		summary, err := converter.Convert(t.Context(), []string{path}, converter.Options{}, spans.Consume)
		if err != nil || len(summary.Skipped) > 0 {
			t.Fatalf("%s: %v, and skipped %v", name, err, summary.Skipped)
		}
		worst := reportOn(t, path).Findings[0]
		got := content{summary.Files, len(spans.Roots), len(spans.All()), string(worst.Cause) + " " + worst.Culprit}
		if got != want {
			t.Errorf("%s has %+v, want %+v", name, got, want)
		}
	}
}

func TestAStoredExplanationKeepsItsWordsAndCountsNothingTwice(t *testing.T) {
	path := spantest.Path("testdata", "stored", "explained-v1.jsonl.gz")
	if again := output(t, "convert", path); again != spantest.ReadUnpacked(t, path) {
		t.Error("converting the file again changed it")
	}
	totals := reportOn(t, path).Totals
	if totals.Requests != 197 || totals.EtcdCalls != 86 {
		t.Errorf("the report counts %d requests and %d etcd calls, but the logs had 197 and 86", totals.Requests, totals.EtcdCalls)
	}
}

func reportOn(t *testing.T, arguments ...string) (report diagnosis.Report) {
	t.Helper()
	text := output(t, append([]string{"report", "--format", "json"}, arguments...)...)
	if err := json.Unmarshal([]byte(text), &report); err != nil {
		t.Fatal(err)
	}
	return report
}
