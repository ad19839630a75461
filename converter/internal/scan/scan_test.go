package scan

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/emit"
	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/input"
	"github.com/hindspan/hindspan/converter/internal/join"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
)

func recorded(t testing.TB, pattern string) (log string) {
	paths, _ := filepath.Glob("../../../testdata/recordings/" + pattern + "/*.log")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		log += string(text)
	}
	return log
}

// The glance that lets a line be passed over must know every message that a parser looks for.
func TestNoMessageThatMattersIsRoutine(t *testing.T) {
	literals := func(file, pattern string) (all []string) {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range regexp.MustCompile(pattern).FindAllString(string(source), -1) {
			for _, match := range regexp.MustCompile(`"([^"\n]*)"`).FindAllStringSubmatch(line, -1) {
				if len(match[1]) >= 12 {
					all = append(all, match[1])
				}
			}
		}
		if len(all) < 5 {
			t.Fatalf("found only %q in %s", all, file)
		}
		return all
	}
	for _, message := range append(literals("../etcdlog/notice.go", `(?s)\tcase ".*?:\n`), "request stats", "apply request took too long") {
		if strings.Contains(message, " ") && etcdlog.Routine(message) {
			t.Errorf("etcd's %q would be passed over", message)
		}
	}
	for _, message := range literals("../kubelog/message.go", `has\("[^"]*"\)`) {
		if kubelog.Routine("a.go:1", message, false) {
			t.Errorf("klog's %q would be passed over", message)
		}
	}
}

func records(log string) (all []*record.Record) {
	scanner := NewScanner(nil, false, func(lane *clock.Lane, r *record.Record, _ int64) {
		r.Origin, all = lane.Origin, append(all, r)
	})
	stream := scanner.Open(Source{Path: "a.log"})
	stream.Consume(Lex(input.Chunk{Text: log}))
	stream.Close()
	scanner.Finish()
	return all
}

// One benchmark for each stage, on one recording: go test ./converter/... ./internal/... -run '^$' -bench .
func BenchmarkStages(b *testing.B) {
	log := recorded(b, "k1.29-etcd3.5")
	all := records(log)
	settle := func() []layout.Tree {
		var engine join.Engine
		for _, r := range all {
			engine.Add(join.Prepare(r, 0))
		}
		return engine.Settle(join.Everything)
	}
	trees := settle()
	var buffer []byte
	for _, stage := range []struct {
		name string
		run  func()
	}{
		{"lex", func() { lexers.Put(Lex(input.Chunk{Text: log}).lexer) }},
		{"lex and assemble", func() { records(log) }},
		{"pack and unpack", func() {
			for _, r := range all {
				buffer = r.Append(buffer[:0])
				record.Decode(string(buffer))
			}
		}},
		{"lay out", func() {
			for _, r := range all {
				join.Prepare(r, 0)
			}
		}},
		{"lay out and join", func() { settle() }},
		{"emit", func() { emit.Traces(trees) }},
	} {
		b.Run(stage.name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				stage.run()
			}
		})
	}
}
