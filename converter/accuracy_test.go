package converter_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

var calm = []string{"k1.29-etcd3.5", "k1.34-etcd3.7-ha", "k1.34-json-etcd3.6-console"}

func auditIDOf(n *spantree.Node) string {
	for ; n != nil; n = n.Parent {
		if id := n.Str(semconv.AuditID); id != "" {
			return id
		}
	}
	return ""
}

type accuracy struct{ made, right, joinable, found int }

func (a *accuracy) add(f *spantest.Fixture, spans *spantest.Spans) {
	under := map[string]string{}
	for _, n := range spans.All() {
		if n.IsEtcd() && n.Kind == semconv.KindTrace {
			under[n.Str(semconv.LogID)] = auditIDOf(n)
		}
	}
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	for _, want := range f.Joins {
		got := under[want.LogID]
		count(&a.made, got != "")
		count(&a.right, got != "" && got == want.AuditID)
		count(&a.joinable, want.Logged)
		count(&a.found, want.Logged && got == want.AuditID)
	}
}

func (a *accuracy) require(t *testing.T, what string, recall int) {
	t.Helper()
	const precision = 99
	t.Logf("%s: precision %d/%d, recall %d/%d", what, a.right, a.made, a.found, a.joinable)
	if a.right*100 < a.made*precision || a.found*100 < a.joinable*recall || a.joinable == 0 {
		t.Errorf("%s: want at least %d%% precision and %d%% recall", what, precision, recall)
	}
}

func TestAccuracyOfJoins(t *testing.T) {
	var blocks, auditOnly, busy accuracy
	for _, name := range calm {
		f := spantest.Load(t, spantest.Recording(name))
		blocks.add(f, spantest.Convert(t, defaults, f.Logs...))
		etcd := slices.DeleteFunc(slices.Clone(f.Logs), func(log string) bool { return strings.HasSuffix(log, "apiserver.log") })
		auditOnly.add(f, spantest.Convert(t, defaults, append(etcd, f.Audit)...))
	}
	blocks.require(t, "blocks and etcd", 97)
	auditOnly.require(t, "audit and etcd", 90)
	f := spantest.Load(t, spantest.Recording("k1.30-etcd3.6-busy"))
	busy.add(f, spantest.Convert(t, defaults, f.Logs...))
	busy.require(t, "busy", 95)
}

func TestAccuracyOnTheNewestKubernetes(t *testing.T) {
	for _, name := range []string{"k1.37-etcd3.7", "k1.38-etcd3.7"} {
		var a accuracy
		f := spantest.Load(t, spantest.Recording(name))
		a.add(f, spantest.Convert(t, defaults, f.Logs...))
		a.require(t, name, 95)
	}
}

func TestAccuracyOfStatements(t *testing.T) {
	joined, total := 0, 0
	for _, n := range spantest.Convert(t, defaults, spantest.Incident("k1.30-kine")).All() {
		if n.Service != attr.Kine {
			continue
		}
		total++
		if n.Parent != nil {
			joined++
		}
	}
	t.Logf("SQL statements that found a request: %d/%d", joined, total)
	same(t, "more than half", total > 100 && 2*joined > total, true)
}

var zapTimestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|\+\d{4})`)

func skewed(log string, by time.Duration) string {
	return zapTimestamp.ReplaceAllStringFunc(log, func(text string) string {
		at, _ := time.Parse("2006-01-02T15:04:05Z0700", text)
		return at.Add(by).Format("2006-01-02T15:04:05.000000Z0700")
	})
}

func TestAccuracyWithSkew(t *testing.T) {
	for _, skew := range []time.Duration{250 * time.Millisecond, -7 * time.Second} {
		var a accuracy
		for _, name := range calm {
			f := spantest.Load(t, spantest.Recording(name))
			var files []string
			for _, path := range f.Logs {
				log := spantest.Read(t, path)
				if strings.HasPrefix(filepath.Base(path), "etcd") {
					log = skewed(log, skew)
				}
				files = append(files, filepath.Base(path), log)
			}
			spans := spantest.ConvertFiles(t, defaults, files...)
			a.add(f, spans)
			same(t, name+": the offset is reported", hasNotice(spans.Summary, "its clock is offset"), true)
			for _, n := range spans.All() {
				if n.IsEtcd() && n.Kind == semconv.KindTrace {
					same(t, name+": the offset is right to 3 ms", distance(n.Int(semconv.ClockOffset), -int64(skew)) <= 3*ms, true)
					same(t, name+": the logged start is kept", distance(n.Int(semconv.LoggedStart), n.Start+int64(skew)) <= 7*ms, true)
				}
			}
		}
		a.require(t, "etcd moved by "+skew.String(), 97)
	}
}

func TestAccuracyOfNestedEnds(t *testing.T) {
	near, total := 0, 0
	for _, path := range spantest.Recordings() {
		f := spantest.Load(t, path)
		for _, n := range spantest.Convert(t, defaults, f.Logs...).All() {
			best := int64(-1)
			for _, real := range f.Nested {
				if n.Kind == semconv.KindNested && real.AuditID == auditIDOf(n) && real.Name == n.Str(semconv.Operation) {
					if miss := max(distance(real.Start, n.Start), distance(real.End, n.End)); best < 0 || miss < best {
						best = miss
					}
				}
			}
			if best >= 0 {
				if total++; best <= 25*ms {
					near++
				}
			}
		}
	}
	t.Logf("nested traces within 25 ms: %d/%d", near, total)
	same(t, "99% within 25 ms", total > 500 && near*100 >= total*99, true)
}

func TestAccuracyOfBlocksLoggedApart(t *testing.T) {
	for _, name := range []string{"k1.18-etcd3.4", "k1.23-etcd3.4-zap"} {
		s := spantest.Convert(t, defaults, spantest.Recording(name)).Summary
		t.Logf("%s: %d/%d found their request", name, s.SeparateBlocksJoined, s.SeparateBlocks)
		same(t, name, s.SeparateBlocks > 30 && s.SeparateBlocksJoined == s.SeparateBlocks, true)
	}
}

func TestTheZoneComesFromMatchesWhenNoLineShowsIt(t *testing.T) {
	f := spantest.Load(t, spantest.Recording("k1.34-etcd3.7-ha"))
	var files []string
	for _, path := range f.Logs {
		files = append(files, filepath.Base(path), regexp.MustCompile(`(?m)^.*"etcd-client".*\n`).ReplaceAllString(spantest.Read(t, path), ""))
	}
	spans := spantest.ConvertFiles(t, defaults, files...)
	checkRoots(t, f, spans)
	same(t, "the zone is reported", hasNotice(spans.Summary, "moved them by -5h30m"), true)

	withAudit := spantest.Convert(t, defaults, spantest.Folder(t, files[len(files)-2:]...), f.Audit)
	same(t, "audit ids show the zone too", hasNotice(withAudit.Summary, "moved them by -5h30m"), true)
}

func TestRecordingsOfOtherTimesDoNotMoveEachOther(t *testing.T) {
	for _, api := range spantest.Recordings() {
		for _, etcd := range []string{"k1.29-etcd3.5", "k1.18-etcd3.4", "k1.30-etcd3.6-busy"} {
			if filepath.Base(api) != etcd {
				s := spantest.Convert(t, defaults, filepath.Join(api, "kube-apiserver.log"), spantest.Recording(etcd, "etcd.log")).Summary
				same(t, filepath.Base(api)+" with "+etcd+" was moved", hasNotice(s, "moved"), false)
			}
		}
	}
}

func TestAWrongZoneIsPointedOut(t *testing.T) {
	for hours, want := range map[int]bool{0: false, 2: true} {
		options := defaults
		options.Timezone = time.FixedZone("given", hours*3600)
		spans := spantest.Convert(t, options, spantest.Recording("k1.29-etcd3.5"))
		same(t, "a notice about the zone", hasNotice(spans.Summary, "if --timezone is wrong"), want)
	}
}
