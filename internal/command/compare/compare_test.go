package compare

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/attr"
)

func TestHowAFindingChanged(t *testing.T) {
	const minute = time.Minute
	for name, c := range map[string]struct {
		before, after float64
		covered       time.Duration
		doubts        []string
		want, whole   Change
	}{
		"new":                    {0, 1, 10 * minute, nil, New, Worse},
		"clearly more":           {10, 16, 10 * minute, nil, Worse, Worse},
		"a little more":          {10, 14, 10 * minute, nil, Same, Same},
		"a little less":          {14, 10, 10 * minute, nil, Same, Same},
		"clearly less":           {16, 10, 10 * minute, nil, Better, Better},
		"gone":                   {1, 0, 5 * minute, nil, Gone, Better},
		"too rare to have shown": {1, 0, 4 * minute, nil, Unknown, Unknown},
		"gone, but a log is too": {9, 0, 10 * minute, []string{"a log is missing"}, Unknown, Unknown},
	} {
		comparison := Comparison{Before: Outline{Covered: 10 * minute}, After: Outline{Covered: c.covered}, Doubts: c.doubts}
		f := Finding{Before: c.before, After: c.after, wasThere: c.before > 0, isThere: c.after > 0}
		f.Change = comparison.changeOf(&f)
		comparison.Findings = []Finding{f}
		if whole, text := comparison.conclude(); f.Change != c.want || whole != c.whole {
			t.Errorf("%s: the finding is %s, and the whole %s: %s", name, f.Change, whole, text)
		}
	}
}

func TestEachLogMustCoverTheLaterSide(t *testing.T) {
	member := diagnosis.Coverage{Service: attr.Etcd, Covered: time.Hour}
	audit := func(minutes int) diagnosis.Coverage {
		return diagnosis.Coverage{Service: attr.APIServer, Audit: true, Shows: diagnosis.ShowsAllRequests, Covered: time.Duration(minutes) * time.Minute}
	}
	c := Comparison{Before: Outline{Covered: time.Hour}, After: Outline{Covered: time.Hour}}
	for want, after := range map[string][]diagnosis.Coverage{
		"[]": {member, member, audit(43)}, "1 of the 2": {member, audit(60)}, "only 68%": {member, member, audit(41)},
	} {
		if got := fmt.Sprint(c.doubtsOnCoverage([]diagnosis.Coverage{member, member, audit(60)}, after)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFewerButFarWorseRequestsAreWorse(t *testing.T) {
	before := severity{failed: 4, worst: 2 * time.Second}
	for after, want := range map[*severity]Change{
		{failed: 9, worst: 5 * time.Second}:  Better,
		{failed: 10, worst: 2 * time.Second}: Worse,
		{failed: 0, worst: 6 * time.Second}:  Worse,
	} {
		comparison := Comparison{Before: Outline{Covered: time.Minute}, After: Outline{Covered: time.Minute}}
		f := Finding{Before: 100, After: 50, wasThere: true, isThere: true, before: before, after: *after}
		if got := comparison.changeOf(&f); got != want {
			t.Errorf("%+v is %s, want %s", after, got, want)
		}
	}
}

func TestABreakdownIsWorseDespiteDoubts(t *testing.T) {
	const ok, action, inconclusive = diagnosis.StatusOK, diagnosis.StatusAction, diagnosis.StatusInconclusive
	both, onlyAudit := []string{"audit", "etcd"}, []string{"audit"}
	side := func(status diagnosis.Status, logs []string, seconds int) Outline {
		return Outline{Status: status, Logs: logs, Covered: time.Duration(seconds) * time.Second}
	}
	for name, c := range map[string]struct {
		before, after Outline
		want          Change
	}{
		"the later side lacks a log":        {side(ok, both, 30), side(action, onlyAudit, 60), Worse},
		"the later side is short":           {side(ok, both, 30), side(action, both, 5), Worse},
		"the earlier side lacks a log":      {side(ok, onlyAudit, 60), side(action, both, 60), Unknown},
		"the earlier side is short":         {side(ok, both, 29), side(action, both, 60), Unknown},
		"the earlier side shows too little": {side(inconclusive, both, 60), side(action, onlyAudit, 60), Unknown},
		"old trouble may have a new name":   {side(action, both, 60), side(action, onlyAudit, 60), Unknown},
	} {
		comparison := Comparison{Before: c.before, After: c.after, Findings: []Finding{{Change: New, isThere: true}}}
		comparison.Doubts = comparison.doubts()
		if got, text := comparison.conclude(); got != c.want {
			t.Errorf("%s: got %s, want %s: %s", name, got, c.want, text)
		}
	}
}
