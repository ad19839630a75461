package top

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// plainRow is a row as the simplest possible calculation gives it.
type plainRow struct {
	requests, failed, clientErrors int
	latencies                      []time.Duration
}

type plainEvent struct {
	AuditID, Stage, Verb, RequestURI         string
	User                                     struct{ Username string }
	ResponseStatus                           struct{ Code int }
	RequestReceivedTimestamp, StageTimestamp time.Time
	ObjectRef                                struct{ Subresource string }
}

// calculate groups the last event of each request by user and verb.
func calculate(t *testing.T, files []string) map[string]*plainRow {
	t.Helper()
	last := map[string]plainEvent{}
	for _, file := range files {
		for line := range strings.Lines(spantest.ReadUnpacked(t, file)) {
			var e plainEvent
			if err := json.Unmarshal([]byte(line), &e); err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			if _, isKnown := last[e.AuditID]; !isKnown || e.Stage != "RequestReceived" {
				last[e.AuditID] = e
			}
		}
	}
	rows := map[string]*plainRow{}
	for _, e := range last {
		name, code := e.User.Username+" "+e.Verb, e.ResponseStatus.Code
		rows[name] = cmp.Or(rows[name], &plainRow{})
		row := rows[name]
		if row.requests++; (code == 429 || code >= 500) && strings.HasPrefix(e.RequestURI, "/api") {
			row.failed++
		} else if code/100 == 4 {
			row.clientErrors++
		}
		if e.Verb != "watch" && code != 0 {
			row.latencies = append(row.latencies, e.StageTimestamp.Sub(e.RequestReceivedTimestamp))
		}
	}
	return rows
}

func isNear(got time.Duration, latencies []time.Duration, share float64) bool {
	if len(latencies) == 0 {
		return got == 0
	}
	want := slices.Sorted(slices.Values(latencies))[int(math.Ceil(share*float64(len(latencies))-1e-9))-1]
	return (got - want).Abs() <= want/100
}

func TestEveryAuditLogGivesWhatAPlainCalculationGives(t *testing.T) {
	tried := 0
	for _, folder := range slices.Concat(spantest.Recordings(), spantest.Incidents()) {
		files, _ := filepath.Glob(filepath.Join(folder, "audit*"))
		if len(files) == 0 {
			continue
		}
		tried++
		top := New(Query{By: []Key{User, Verb}})
		discard := func(context.Context, ptrace.Traces) error { return nil }
		if _, err := converter.Convert(t.Context(), slices.Concat(files, files[:1]), converter.Options{Signals: top.AddSignals, SignalsOnly: true}, discard); err != nil {
			t.Fatal(err)
		}
		rows, plain := top.Result().Rows, calculate(t, files)
		if len(rows) != len(plain) {
			t.Errorf("%s: %d rows, want %d", folder, len(rows), len(plain))
		}
		for _, row := range rows {
			name := *row.User + " " + *row.Verb
			want := cmp.Or(plain[name], &plainRow{})
			isExact := row.Requests == want.requests && row.Failed == want.failed && row.ClientErrors == want.clientErrors && row.Timed == len(want.latencies)
			if !isExact || !isNear(row.P50, want.latencies, 0.5) || !isNear(row.P99, want.latencies, 0.99) || !isNear(row.Max, want.latencies, 1) {
				t.Errorf("%s, %s: got %+v, want %d requests, %d failed, %d client errors, %d timed",
					filepath.Base(folder), name, row, want.requests, want.failed, want.clientErrors, len(want.latencies))
			}
		}
	}
	if tried < 20 {
		t.Errorf("only %d folders have an audit log", tried)
	}
}

func counted(request evidence.Request, calls ...evidence.Call) []evidence.Signal {
	return []evidence.Signal{{Kind: evidence.Counted, Calls: &evidence.Calls{Requests: []evidence.Request{request}, Calls: calls}}}
}

func TestAnObjectiveIsMissedOnlyByAP99OfTheServersOwnTime(t *testing.T) {
	const late = int64(1100 * time.Millisecond)
	for name, c := range map[string]struct {
		verb            string
		quick, slow     int
		excused, misses int64
	}{
		"two in a hundred": {"get", 98, 2, 0, 1}, "one in a hundred": {"get", 99, 1, 0, 0}, "too few for a p99": {"get", 0, 99, 0, 0},
		"in a webhook": {"create", 0, 100, late, 0}, "a list has longer": {"list", 0, 100, 0, 0},
	} {
		top := New(Query{})
		calls := slices.Concat(make([]evidence.Call, c.quick), slices.Repeat([]evidence.Call{{Duration: late, Excused: c.excused}}, c.slow))
		if err := top.AddSignals(t.Context(), counted(evidence.Request{Verb: c.verb, Resource: "pods", Status: 200}, calls...)); err != nil {
			t.Fatal(err)
		}
		if got := len(top.Result().Missed); got != int(c.misses) {
			t.Errorf("%s: %d objectives are missed", name, got)
		}
	}
}

func TestATableStaysBoundedAndKeepsItsHeavyRowsExact(t *testing.T) {
	const rounds = 3 * mostGroups
	top := New(Query{By: []Key{Object}})
	for n := range rounds {
		if err := top.AddSignals(t.Context(), counted(evidence.Request{Resource: "pods"}, evidence.Call{Name: "hot"}, evidence.Call{Name: strconv.Itoa(n)})); err != nil {
			t.Fatal(err)
		}
	}
	r := top.Result()
	if len(r.Rows) > mostGroups+1 || r.Rows[0].Requests != rounds || r.Rows[0].Approximate || !strings.Contains(strings.Join(r.Notes, ""), "approximate") {
		t.Errorf("%d rows, the first %+v, with the notes %q", len(r.Rows), r.Rows[0], r.Notes)
	}
}
