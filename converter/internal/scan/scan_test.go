package scan

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/emit"
	"github.com/hindspan/hindspan/converter/internal/input"
	"github.com/hindspan/hindspan/converter/internal/inventory"
	"github.com/hindspan/hindspan/converter/internal/join"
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

func records(log string) (all []*record.Record) {
	scanner := &Scanner{Inventory: &inventory.Builder{Sink: func(lane *clock.Lane, r *record.Record, _ int64) {
		r.Origin = lane.Origin
		all = append(all, r)
	}}}
	stream := scanner.Open(inventory.Source{Path: "a.log"})
	stream.Consume(scanner.Lex(input.Chunk{Text: log}))
	stream.Close()
	scanner.Halves.Rejoin()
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
		return engine.Settle(join.EndOfInput)
	}
	trees := settle()
	var buffer []byte
	for _, stage := range []struct {
		name string
		run  func()
	}{
		{"lex", func() { lexers.Put(new(Scanner).Lex(input.Chunk{Text: log}).lexer) }},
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
