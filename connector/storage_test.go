package hindspanconnector

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

var storageID = component.MustNewID("file_storage")

type host map[component.ID]component.Component

func (h host) GetExtensions() map[component.ID]component.Component { return h }

// disk is a storage extension that can be full. make e2e uses the real one.
type disk struct {
	component.StartFunc
	component.ShutdownFunc
	storage.Client

	mu     sync.Mutex
	values map[string][]byte
	// room, if not 0, is the most bytes that it takes.
	room int
	// next is given to whoever asks for a second store.
	next *disk
}

func newDisk() *disk { return &disk{Client: storage.NewNopClient(), values: map[string][]byte{}} }

func (d *disk) GetClient(_ context.Context, _ component.Kind, _ component.ID, name string) (storage.Client, error) {
	if name != "" {
		return d.next, nil
	}
	return d, nil
}

func (d *disk) Get(_ context.Context, key string) ([]byte, error) { return d.values[key], nil }

func (d *disk) Batch(_ context.Context, operations ...*storage.Operation) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	next := maps.Clone(d.values)
	for _, o := range operations {
		if next[o.Key] = slices.Clone(o.Value); o.Type == storage.Delete {
			delete(next, o.Key)
		}
	}
	if d.room > 0 && sizeOf(next) > max(d.room, sizeOf(d.values)) {
		return syscall.ENOSPC
	}
	d.values = next
	return nil
}

func sizeOf(values map[string][]byte) (size int) {
	for _, value := range values {
		size += len(value)
	}
	return size
}

func startWith(t testing.TB, extension component.Component) *rig {
	config := defaults()
	config.Explain, config.Storage = true, &storageID
	return startOn(t, config, host{storageID: extension})
}

// kill stops the connector without letting it write or send anything more.
func (r *rig) kill() *spantest.Spans {
	r.stop()
	r.running.Wait()
	return &r.spans
}

func sleepUntil(t time.Time) { time.Sleep(time.Until(t)) }

func lineBatch(line logtest.TimedLine) plog.Logs {
	logs := plog.NewLogs()
	resource := logs.ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr("k8s.cluster.name", "a")
	record := resource.ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	record.Body().SetStr(line.Text)
	record.Attributes().PutStr("log.file.path", line.File)
	return logs
}

// inFull describes each span with all that a backend compares.
func inFull(all ...*spantest.Spans) (lines []string) {
	for _, spans := range all {
		for _, n := range spans.All() {
			lines = append(lines, fmt.Sprintln(n.Kind, n.Name(), n.TraceID(), n.SpanID(), n.ParentSpanID(), n.Start, n.End, n.Events().Len(), n.Links().Len(),
				n.Attributes().AsRaw(), n.Resource.AsRaw()))
		}
	}
	slices.Sort(lines)
	return lines
}

// playWithKills plays lines at their own times, and restarts the connector at once before those whose number passes a test.
func playWithKills(t *testing.T, lines []logtest.TimedLine, killsAt func(n int) bool) (sent []*spantest.Spans) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		sleepUntil(lines[0].At.Truncate(time.Second))
		r := startWith(t, d)
		for n, line := range lines {
			if killsAt(n) {
				sleepUntil(time.Now().Truncate(time.Second).Add(time.Second + time.Nanosecond)) // so that ticks keep their times
				sent = append(sent, r.kill())
				r = startWith(t, d)
			}
			sleepUntil(line.At)
			r.feed(lineBatch(line))
		}
		time.Sleep(12 * time.Minute)
		sent = append(sent, r.finish())
		if size := sizeOf(d.values); size > 100_000 {
			t.Errorf("%d bytes are still stored", size)
		}
	})
	return sent
}

func TestKillsLoseNoSpanAndChangeNone(t *testing.T) {
	logs, _ := filepath.Glob(spantest.Incident("k1.37-etcd3.7-queue/*.log.gz"))
	lines, err := logtest.InTimeOrder(logs, 2026)
	must(t, err)
	// Only what was slow, to keep the test quick. The first lines say who is who.
	lines = slices.DeleteFunc(lines, func(l logtest.TimedLine) bool {
		return l.File == "audit.log" && !strings.Contains(l.Text, "apiserver.latency.k8s.io")
	})
	want := inFull(playWithKills(t, lines, func(int) bool { return false })...)
	got := inFull(playWithKills(t, lines, func(n int) bool { return n%(len(lines)/5) == len(lines)/6 })...)

	// An incident's id comes from how it looked at first sight, which a restart may move.
	isAdded := func(line string) bool {
		return strings.Contains(line, semconv.Incident) || strings.Contains(line, semconv.Copy)
	}
	count := func(lines []string, kind string) int {
		return len(slices.DeleteFunc(slices.Compact(slices.Clone(lines)), func(line string) bool {
			return !strings.HasPrefix(line, kind+" ") || strings.Contains(line, semconv.Copy)
		}))
	}
	for _, kind := range []string{semconv.KindIncident, semconv.KindCause} {
		if count(got, kind) != count(want, kind) || count(want, kind) < 3 {
			t.Errorf("got %d spans of the kind %s, want %d", count(got, kind), kind, count(want, kind))
		}
	}
	got, want = slices.Compact(slices.DeleteFunc(got, isAdded)), slices.DeleteFunc(want, isAdded)
	for _, line := range got {
		if _, isWanted := slices.BinarySearch(want, line); !isWanted {
			t.Fatalf("this span is new, or has changed: %s", line)
		}
	}
	if len(got) != len(want) || len(want) < 500 {
		t.Errorf("got %d spans, want %d", len(got), len(want))
	}
}

const etcdStart = `{"level":"info","ts":"2026-03-04T10:00:00.000Z","caller":"embed/etcd.go:308","msg":"starting an etcd server","etcd-version":"3.5.9","name":"cp7"}
{"level":"info","ts":"2026-03-04T10:00:00.100Z","caller":"embed/serve.go:100","msg":"ready to serve client requests"}`

func TestARestartedConverterKnowsItsMembersLongAfterTheirStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		r := startWith(t, d)
		r.feed(batch("a", "etcd-0", lines(etcdStart)...))
		time.Sleep(time.Hour)
		r.kill()
		r = startWith(t, d)
		r.feedSlowGet("a")
		calls := r.finish().Named("range configmaps")
		if len(calls) != 1 || attr.Str(calls[0].Resource, attr.ServiceVersion) != "3.5.9" || calls[0].Int(semconv.LogLine) != 3 {
			t.Errorf("got %s", inFull(&r.spans))
		}
	})
}

// stopWithTheBackendDown leaves one trace in the queue. With a kill, another is still held as lines.
func stopWithTheBackendDown(t *testing.T, isKill bool) *disk {
	t.Helper()
	d := newDisk()
	r := startWith(t, d)
	r.refusal.Store(new(errors.New("down")))
	r.feed(batch("b", "etcd-0", lines(etcdStart)...))
	r.feedSlowGet("a")
	time.Sleep(time.Hour)
	if r.feedSlowGet("b"); isKill {
		r.kill()
	} else {
		r.finish()
	}
	return d
}

func wantBothTraces(t *testing.T, d *disk) {
	t.Helper()
	r := startWith(t, d)
	time.Sleep(10 * time.Second)
	var versions []string
	for _, call := range r.finish().Named("range configmaps") {
		if !call.Bool(semconv.Copy) && call.Parent != nil {
			versions = append(versions, call.Cluster+attr.Str(call.Resource, attr.ServiceVersion))
		}
	}
	if slices.Sort(versions); !slices.Equal(versions, []string{"a", "b3.5.9"}) {
		t.Errorf("got %q", versions)
	}
}

func TestAStopWhileTheBackendIsDownLosesNothing(t *testing.T) {
	for _, isKill := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) { wantBothTraces(t, stopWithTheBackendDown(t, isKill)) })
	}
}

func TestWithTheBackendDownSpansWaitOnDiskAndAlertsGoOn(t *testing.T) {
	for name, c := range map[string]struct {
		mebibytes, room int
		losesSpans      bool
	}{"there is room": {1024, 0, false}, "the queue is full": {1, 0, true}, "the disk is full": {1024, 1500_000, true}} {
		synctest.Test(t, func(t *testing.T) {
			sleepUntil(logtest.At(0))
			d, config := newDisk(), defaults()
			d.room, config.Explain, config.Storage, config.MaxQueuedSpans, config.MaxStoredMiB = c.room, true, &storageID, 10, c.mebibytes
			r := startOn(t, config, host{storageID: d})
			r.refusal.Store(new(consumererror.NewPermanent(errors.New("rpc error: code = Unimplemented desc = unknown service"))))
			r.feedSlowWrites(0, 900)
			r.mu.Lock()
			inMemory := slices.DeleteFunc(slices.Clone(r.queue.messages), func(m message) bool { return m.encoded == nil })
			r.mu.Unlock()
			if r.series("active_incidents") == "" || len(inMemory) > 10 {
				t.Errorf("%s: no alert, or %d messages in memory", name, len(inMemory))
			}
			r.refusal.Store(nil)
			time.Sleep(10 * time.Second)
			dropped := r.counter("dropped_spans")
			requests := slices.DeleteFunc(r.finish().Roots, func(n *spantree.Node) bool { return n.Str(semconv.AuditID) == "" })
			if dropped > 0 != c.losesSpans || len(requests) < 900 != c.losesSpans || len(requests) < 100 {
				t.Errorf("%s: %d requests came, and %d spans were dropped", name, len(requests), dropped)
			}
		})
	}
}

func TestAGarbledStateIsSetAside(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := stopWithTheBackendDown(t, true)
		d.values[messageKey(0)], d.next = make([]byte, 99), newDisk()
		r := startWith(t, d)
		r.feedSlowGet("a")
		if got := r.finish(); len(got.Named("range configmaps")) == 0 || len(d.next.values) == 0 || len(d.values[messageKey(0)]) != 99 {
			t.Errorf("got\n%s", got.Outline())
		}
	})
}

func TestAStateWithACutSpanIDIsSetAside(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := stopWithTheBackendDown(t, true)
		d.next = newDisk()
		for key := range d.values {
			if strings.HasPrefix(key, "entry/") {
				d.values[key] = entry{idsEntry, time.Now(), []byte("cut")}.encode()
			}
		}
		r := startWith(t, d)
		r.feedSlowGet("a")
		if got := r.finish(); len(got.Named("range configmaps")) == 0 || len(d.next.values) == 0 {
			t.Errorf("got\n%s", got.Outline())
		}
	})
}

// numbered is some lines of an audit log, as an agent sends them.
func numbered(path string, serial, from, to int) plog.Logs {
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	for n := from; n <= to; n++ {
		var log logtest.Log
		log.Audit(logtest.Request{Name: "Get", URL: "/api/v1/nodes/a", Start: float64(n), End: float64(n) + 0.6, AuditID: fmt.Sprint(serial, "-", n)}, 200)
		record := records.AppendEmpty()
		record.Body().SetStr(log.String())
		record.Attributes().PutStr("log.file.path", path)
		record.Attributes().PutInt("log.file.record_number", int64(n))
	}
	return logs
}

func TestLinesThatComeAgainAreLeftOutAndNoOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		r := startWith(t, d)
		for _, step := range []struct {
			what     string
			logs     plog.Logs
			repeated int64
		}{
			{"a file", numbered("audit.log", 1, 1, 10), 0},
			{"more of it", numbered("audit.log", 1, 11, 20), 0},
			{"from a checkpoint", numbered("audit.log", 1, 11, 25), 10},
			{"its end, under a new name", numbered("audit-1.log", 1, 26, 30), 0},
			{"the next file, whose first line was lost", numbered("audit.log", 2, 2, 8), 0},
			{"the one after", numbered("audit.log", 3, 1, 8), 0},
			{"a kill", plog.NewLogs(), 0},
			{"all of the first again", numbered("audit-1.log", 1, 1, 30), 30},
			{"and of the last, with more", numbered("audit.log", 3, 1, 12), 8},
		} {
			if step.what == "a kill" {
				time.Sleep(time.Hour)
				r.kill()
				r = startWith(t, d)
			}
			before := r.counter("repeated_lines")
			if r.feed(step.logs); r.counter("repeated_lines")-before != step.repeated {
				t.Errorf("%s: %d lines were left out, want %d", step.what, r.counter("repeated_lines")-before, step.repeated)
			}
		}
		r.finish()
	})
}

var storeAs = flag.String("store", "", "write the state of a killed connector to this file")

func TestTheStateOfEveryReleaseOpens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if *storeAs != "" {
			text, err := json.MarshalIndent(stopWithTheBackendDown(t, true).values, "", " ")
			must(t, errors.Join(err, os.WriteFile(*storeAs, text, 0o600)))
		}
		files, _ := filepath.Glob(spantest.Path("testdata", "stored", "connector-state-*.json"))
		if len(files) == 0 {
			t.Fatal("no state is stored")
		}
		for _, file := range files {
			d := newDisk()
			must(t, json.Unmarshal([]byte(spantest.Read(t, file)), &d.values))
			time.Sleep(24 * time.Hour)
			wantBothTraces(t, d)
		}
	})
}

func TestAFullDiskPushesBackAndMakesItsOwnRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDisk()
		d.room = 40_000
		r := startWith(t, d)
		const requests = 150
		refusals := 0
		for n := range requests {
			log := logtest.Log{Serial: n}
			log.Get("settings", float64(n), float64(n)+0.6)
			logs := batch("a", "kube-apiserver-0", log.String())
			for err := r.ConsumeLogs(t.Context(), logs); err != nil; err = r.ConsumeLogs(t.Context(), logs) {
				if refusals++; refusals > 500 || consumererror.IsPermanent(err) || !strings.Contains(err.Error(), "free some space") {
					t.Fatalf("refusal %d: %v", refusals, err)
				}
				time.Sleep(10 * time.Second)
			}
			time.Sleep(time.Second)
		}
		got := 0
		for _, root := range r.finish().Roots {
			if root.Kind == semconv.KindTrace {
				got++
			}
		}
		if got != requests || refusals == 0 {
			t.Errorf("%d of %d requests came, after %d refusals", got, requests, refusals)
		}
	})
}
