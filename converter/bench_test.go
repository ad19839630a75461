package converter_test

import (
	"bytes"
	"io"
	"testing"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// From bytes to each output.
func BenchmarkConvert(b *testing.B) {
	grow := func(copies, noise int) []byte {
		var log bytes.Buffer
		for _, path := range spantest.Load(b, spantest.Recording("k1.29-etcd3.5")).Logs {
			check(b, logtest.Repeat(&log, []byte(spantest.Read(b, path)), time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC), copies, noise))
		}
		return log.Bytes()
	}
	dense, sparse := grow(100, 0), grow(4, 50)
	run := func(name string, log []byte, open func() (converter.Consumer, io.Closer)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				consume, closer := open()
				_, err := converter.ConvertReader(b.Context(), "a.log", bytes.NewReader(log), defaults, consume)
				check(b, err)
				check(b, closer.Close())
			}
		})
	}
	to := func(format func(io.Writer) *exporter.File) func() (converter.Consumer, io.Closer) {
		return func() (converter.Consumer, io.Closer) {
			file := format(io.Discard)
			return file.Export, file
		}
	}
	run("dense to proto", dense, to(exporter.NewProto))
	run("dense to jsonl", dense, to(exporter.NewJSONLines))
	run("sparse to proto", sparse, to(exporter.NewProto))
	run("dense to report", dense, func() (converter.Consumer, io.Closer) {
		analyzer := diagnosis.New(diagnosis.Options{})
		return analyzer.AddTraces, analyzer
	})
}
