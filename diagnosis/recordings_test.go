package diagnosis_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hindspan/hindspan/redact"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func TestInjectedFaultsAreNamed(t *testing.T) {
	needs(t, spantest.Recordings(), 9)
	for _, path := range spantest.Recordings() {
		f := spantest.Load(t, path)
		r := judge(t, spantest.Convert(t, converter.Options{}, path))
		for _, fault := range f.Faults {
			var named []string
			for _, i := range r.Incidents {
				if i.Start.UnixNano() < fault.End && i.End.UnixNano() > fault.Start {
					named = append(named, string(i.Cause)+" "+i.Culprit)
				}
			}
			isRight := func(cause string) bool { return strings.HasPrefix(named[0], cause+" "+fault.Culprit) }
			if len(named) != 1 || !isRight(fault.Cause) && !slices.ContainsFunc(fault.Also, isRight) {
				t.Errorf("%s: %s %s was reported as %q", f.Name, fault.Cause, fault.Culprit, named)
			}
		}
	}
}

func TestSamplesAlone(t *testing.T) {
	if len(spantest.Samples()) == 0 {
		t.Skip("the samples are not here")
	}
	for _, path := range spantest.Samples() {
		r, want := judge(t, spantest.Convert(t, converter.Options{}, path)), "Storage froze"
		if strings.HasPrefix(filepath.Base(path), "etcd") {
			want = "Commit latency on a single member"
		}
		if got := r.Incidents[r.Findings[0].WorstIncident].Summary; len(r.Findings) != 1 || !strings.HasPrefix(got, want) {
			t.Errorf("%s: %d findings, the first %q; want only %q", path, len(r.Findings), got, want)
		}
	}
}

func TestNoTimeCountsTwice(t *testing.T) {
	var api, etcd logtest.Log
	api.Get("joined", 0, 1)
	etcd.Range("/registry/configmaps/shop/joined", "", 0.001, 0.999)
	for range 2 {
		api.Get("hot", 0, 2)
		etcd.Range("/registry/configmaps/shop/hot", "", 0.001, 1.999)
	}
	etcd.Trace("linearizableReadLoop", "{}", "read index received", 0, 0.99)
	etcd.Zap(1, "slow fdatasync", "took", "1s")
	api.Handler(logtest.Request{Name: "Create", URL: "/api/v1/nodes", End: 3}, logtest.Nested("Call validating webhook", "webhook:a", 0, 3)+"]", logtest.Nested("Call validating webhook", "webhook:b", 0, 3)+"]")
	var total int64
	for _, row := range judge(t, spantest.ConvertFiles(t, converter.Options{}, "api.log", api.String(), "etcd.log", etcd.String())).Time {
		total += row.Total.Nanoseconds()
	}
	if total != 8e9 {
		t.Errorf("the table adds up to %d ns, want the 8 s that the four requests took", total)
	}
}

func TestRedactionChangesNoVerdict(t *testing.T) {
	outline := func(r *diagnosis.Report) string {
		text := fmt.Sprintln(r.Verdict.Status, r.Totals)
		var incidents []string
		for _, i := range r.Incidents {
			incidents = append(incidents, fmt.Sprintln(i.Start, i.End, i.Cause, i.Confidence, i.Requests, i.Failed, len(i.Damage), i.Culprit != ""))
		}
		slices.Sort(incidents)
		return text + strings.Join(incidents, "")
	}
	notValidYet := strings.ReplaceAll(spantest.Read(t, spantest.Case("expired-certificate")), " is after ", " is before ")
	for _, path := range append(everyFixture(), spantest.Folder(t, "etcd.log", notValidYet)) {
		spans, redactor := spantest.Convert(t, converter.Options{}, path), redact.New()
		plain := judge(t, spans)
		redacted := spans.Changed(t, redactor.Traces)
		redacted.Signals, redacted.Summary = spans.Signals, spans.Summary
		redactor.Signals(redacted.Signals)
		redactor.Summary(&redacted.Summary)
		got := judge(t, redacted)
		if diff := cmp.Diff(outline(plain), outline(got)); diff != "" {
			t.Errorf("%s (-plain +redacted):\n%s", path, diff)
		}
		for _, i := range got.Incidents {
			same := butForNames(i.Title + "\n" + i.Next)
			isSame := func(p diagnosis.Incident) bool {
				return p.Start.Equal(i.Start) && same.MatchString(p.Title+"\n"+p.Next)
			}
			if !slices.ContainsFunc(plain.Incidents, isSame) {
				t.Errorf("%s: only the redacted report says %q and %q", path, i.Title, i.Next)
			}
		}
	}
}

var pseudonym = regexp.MustCompile(`[a-z]+-[0-9a-f]{4,}\b`)

// butForNames matches a redacted text with any names in place of its pseudonyms.
func butForNames(redacted string) *regexp.Regexp {
	return regexp.MustCompile("^" + pseudonym.ReplaceAllString(regexp.QuoteMeta(redacted), ".+") + "$")
}

func TestOverlappingFilesCountOnce(t *testing.T) {
	s := newScene(1)
	s.steadily("app/1", 0, 10, 7, 500)
	events := strings.SplitAfter(s.other.String(), "\n")
	var lines logtest.Log
	lines.Klog(0.002, "httplog.go:1", `"HTTP" verb="GET" URI="/api/v1/nodes/a" latency="2ms" userAgent="app/1" audit-ID="`+regexp.MustCompile(`[0-9a-f-]{36}`).FindString(events[0])+`" resp=500`)
	spans := spantest.ConvertFiles(t, converter.Options{}, "a.log", strings.Join(events[:45], ""), "b.log", strings.Join(events[17:], ""), "api.log", lines.String())
	if totals := judge(t, spans).Totals; totals.AllRequests != 70 || totals.Failed != 70 {
		t.Errorf("%d requests and %d failures, want 70 of each", totals.AllRequests, totals.Failed)
	}
}

func TestLogsWithTheNewestLineFirstGiveTheSameIncidents(t *testing.T) {
	incidents := func(files []string) (all []string) {
		for _, i := range judge(t, spantest.ConvertFiles(t, converter.Options{}, files...)).Incidents {
			all = append(all, fmt.Sprint(i.Start, i.End, i.Cause, i.Culprit, i.Confidence, i.Scope, i.Requests))
		}
		return all
	}
	for _, folder := range []string{spantest.Incident("k1.30-etcd3.5-members"), spantest.Recording("k1.18-etcd3.4"), spantest.Recording("k1.29-etcd3.5")} {
		paths, err := filepath.Glob(filepath.Join(folder, "*.log*"))
		if err != nil {
			t.Fatal(err)
		}
		var forwards, backwards []string
		for _, path := range paths {
			name, log := strings.TrimSuffix(filepath.Base(path), ".gz"), spantest.ReadUnpacked(t, path)
			lines := slices.Collect(strings.Lines(log))
			slices.Reverse(lines)
			forwards, backwards = append(forwards, name, log), append(backwards, name, strings.Join(lines, ""))
		}
		if diff := cmp.Diff(incidents(forwards), incidents(backwards)); diff != "" {
			t.Errorf("%s (-forwards +backwards):\n%s", folder, diff)
		}
	}
}

func TestAClientThatWaitsBehindASlowDiskIsNotBlamedForWantOfEarlierCounts(t *testing.T) {
	spans := spantest.Convert(t, converter.Options{}, spantest.Incident("k1.37-etcd3.7-queue"))
	spans.Signals = nil // as from a file of spans
	var findings []string
	for _, f := range judge(t, spans).Findings {
		findings = append(findings, string(f.Cause)+" "+f.Culprit)
	}
	if !slices.Contains(findings, "etcd-disk cp0") || slices.Contains(findings, "queueing storefront") {
		t.Errorf("findings = %q, want the disk and not storefront", findings)
	}
}
