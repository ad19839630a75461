package diagnosis_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func everyFixture() []string {
	return slices.Concat(spantest.Recordings(), spantest.Incidents(), spantest.Cases(), spantest.Samples())
}

const history = "prometheus.om.gz"

// views gives the files that somebody may hold of an incident.
var views = map[string][]string{
	"bundle": {"*.log*", "metrics-*"}, "logs": {"etcd*.log*", "kine*.log*", "kube-*.log*"}, "audit": {"audit*.log*"}, "etcd": {"etcd*.log*"},
	"history": {"*.log*", "metrics-*", history}, "series": {history},
}

// wider gives, for a cause, the vaguer one that is also true of it.
var wider = map[string]string{
	"etcd-disk": "etcd-consensus", "etcd-peer-network": "etcd-consensus", "etcd-leader-change": "etcd-consensus", "etcd-consensus": "storage",
	"etcd-maintenance": "storage", "etcd-unavailable": "storage", "etcd-quota": "storage", "apiserver-etcd-path": "storage", "sql-datastore": "storage",
}

func overlaps(fault spantest.Fault, i diagnosis.Incident) bool {
	return i.Start.UnixNano() <= fault.End && i.End.UnixNano() >= fault.Start
}

// trueDuring returns the causes that may be given while a fault ran.
func trueDuring(fault spantest.Fault, all []spantest.Fault) []string {
	causes := []string{"unknown"}
	for _, other := range all {
		if other.Start < fault.End && fault.Start < other.End {
			causes = append(causes, other.Also...)
			for cause := other.Cause; cause != ""; cause = wider[cause] {
				causes = append(causes, cause)
			}
		}
	}
	return causes
}

func weigh(fault spantest.Fault, all []spantest.Fault, r *diagnosis.Report) (named, wrong bool) {
	for _, i := range r.Incidents {
		if !overlaps(fault, i) {
			continue
		}
		blamesInnocent := slices.ContainsFunc(fault.Innocent, func(name string) bool { return strings.Contains(i.Culprit, name) })
		isFalse := blamesInnocent || !slices.Contains(trueDuring(fault, all), string(i.Cause))
		wrong = wrong || isFalse && i.Confidence != diagnosis.ConfidenceLow
		named = named || i.Confidence != diagnosis.ConfidenceLow && string(i.Cause) == fault.Cause && strings.Contains(i.Culprit, fault.Culprit)
	}
	return named, wrong
}

func filesOf(t *testing.T, folder string, patterns []string) (paths []string) {
	for _, pattern := range patterns {
		found, err := filepath.Glob(filepath.Join(folder, pattern))
		if err != nil {
			t.Fatal(err)
		}
		paths = append(paths, found...)
	}
	return paths
}

func TestAccuracyOnIncidents(t *testing.T) {
	needs(t, spantest.Incidents(), 24)
	var required, judged int
	for _, folder := range spantest.Incidents() {
		f := spantest.Load(t, folder)
		for view, patterns := range views {
			paths := filesOf(t, folder, patterns)
			if len(paths) == 0 || slices.Contains(patterns, history) && len(filesOf(t, folder, []string{history})) == 0 {
				continue
			}
			r := judge(t, spantest.Convert(t, converter.Options{}, paths...))
			if len(f.Faults) == 0 && r.Verdict.Status != diagnosis.StatusOK {
				t.Errorf("%s, %s: a healthy cluster gets %+v", f.Name, view, r.Verdict)
			}
			for _, fault := range f.Faults {
				isEnough := slices.Contains(fault.Enough, view)
				if named, wrong := weigh(fault, f.Faults, r); wrong || isEnough && !named {
					t.Errorf("%s, %s: %s %s: named %t, confidently wrong %t", f.Name, view, fault.Cause, fault.Culprit, named, wrong)
				}
				judged++
				if isEnough {
					required++
				}
			}
		}
	}
	if required < 111 {
		t.Errorf("only %d views allow an answer", required)
	}
	t.Logf("judged %d views of a fault, of which %d allow an answer", judged, required)
}

func TestAccuracyOnCases(t *testing.T) {
	needs(t, spantest.Cases(), 130)
	judged := 0
	for _, path := range spantest.Cases() {
		f := spantest.Load(t, path)
		if f.Report == nil {
			continue
		}
		judged++
		for _, miss := range misses(f.Report, judge(t, spantest.Convert(t, converter.Options{NotAfter: logtest.Epoch}, path))) {
			t.Errorf("%s: %s", f.Name, miss)
		}
	}
	if judged < 90 {
		t.Errorf("only %d cases have an answer", judged)
	}
	t.Logf("judged %d cases", judged)
}

func misses(want *spantest.Expectation, r *diagnosis.Report) (all []string) {
	require := func(holds bool, what string) {
		if !holds {
			all = append(all, what)
		}
	}
	isNamed := func(cause string) bool {
		return slices.ContainsFunc(r.Findings, func(f diagnosis.Finding) bool { return string(f.Cause) == cause })
	}
	require(want.ActionNeeded == nil || *want.ActionNeeded == r.Verdict.ActionNeeded, "the verdict is "+r.Verdict.Text)
	require(want.Status == nil || slices.Contains(want.Status, string(r.Verdict.Status)), "the status is "+string(r.Verdict.Status))
	require(want.Causes == nil || slices.ContainsFunc(want.Causes, isNamed), fmt.Sprint("names none of ", want.Causes))
	require(want.Failed == nil || *want.Failed == r.Totals.Failed, fmt.Sprint(r.Totals.Failed, " failed"))
	for _, cause := range want.AllCauses {
		require(isNamed(cause), "does not name "+cause)
	}
	for _, i := range r.Incidents {
		require(i.Confidence == diagnosis.ConfidenceLow || !slices.Contains(want.Never, string(i.Cause)), "wrongly names "+string(i.Cause))
	}
	text := fmt.Sprintf("%+v", r)
	for _, words := range want.Mentions {
		require(strings.Contains(text, words), "does not mention "+words)
	}
	for _, words := range want.NeverMentions {
		require(!strings.Contains(text, words), "says "+words)
	}
	return all
}

func TestTheFindingsOfAnIncidentAreItsFaultsAndNoOthers(t *testing.T) {
	for name, want := range map[string][]string{
		"k1.37-etcd3.7-queue": {"etcd-disk cp0", "queueing report-builder", "webhook inject.example.com"},
		"k1.30-kine":          {"sql-datastore ", "webhook policy.example.com"},
	} {
		var got []string
		for _, f := range judge(t, spantest.Convert(t, converter.Options{}, spantest.Incident(name))).Findings {
			if f.ActionNeeded {
				got = append(got, string(f.Cause)+" "+f.Culprit)
			}
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("%s: %q, want %q", name, got, want)
		}
	}
}

// needs fails if fixtures have gone missing, since a test of nothing would pass.
func needs(t *testing.T, fixtures []string, least int) {
	t.Helper()
	if len(fixtures) < least {
		t.Fatalf("found %d fixtures, want at least %d", len(fixtures), least)
	}
}

func TestAFullDatabaseNeedsBothTheAlarmAndTheSize(t *testing.T) {
	for folder, want := range map[string]string{"etcd3.6-full": "action etcd-quota", "etcd3.6-fixed": "ok"} {
		r := judge(t, spantest.Convert(t, converter.Options{}, spantest.Path("testdata", "dumps", folder)))
		got := string(r.Verdict.Status)
		if r.Verdict.ActionNeeded {
			got += " " + string(r.Findings[0].Cause)
		}
		if got != want {
			t.Errorf("%s: %s, want %s", folder, got, want)
		}
	}
}

func TestTheReportSaysWhoFilledTheDatabase(t *testing.T) {
	folder := spantest.Incident("k1.34-etcd3.5-damage")
	for _, view := range []string{"bundle", "audit"} {
		r := judge(t, spantest.Convert(t, converter.Options{}, filesOf(t, folder, views[view])...))
		at := slices.IndexFunc(r.Incidents, func(i diagnosis.Incident) bool { return i.Cause == diagnosis.CauseEtcdQuota })
		i := r.Incidents[at]
		if text := fmt.Sprint(i.Evidence); !strings.Contains(text, "cost-exporter added the most") || !strings.Contains(text, "secrets") {
			t.Errorf("%s: %s", view, text)
		}
		if !i.Ongoing || i.FailedClients[0].Name != "kubelet" || i.FailedResources[0].Name != "leases" {
			t.Errorf("%s: ongoing %t, failed %v on %v", view, i.Ongoing, i.FailedClients, i.FailedResources)
		}
	}
}
