// Package exporter sends spans to an OTLP server, to a file, or to any
// SpanExporter of the OpenTelemetry SDK. Each Export method, and the result of
// [ToSDK], can be given to the converter as its consumer.
package exporter

import (
	"context"
	"io"
	"io/fs"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/parallel"
	"github.com/hindspan/hindspan/internal/base/spanfile"
)

// File writes spans in one of the two formats that hindspan reads back. It
// encodes on all cores, in the background, and keeps the order of the calls.
type File struct {
	stage *parallel.Stage[ptrace.Traces, encoded]
	// closed is set by the first Close, and err is what that returned.
	closed bool
	err    error
}

type encoded struct {
	parts [][]byte
	err   error
}

// NewJSONLines returns a File that writes OTLP JSON, one message a line.
func NewJSONLines(w io.Writer) *File { return newFile(w, spanfile.JSONLines) }

// NewProto returns a File that writes OTLP protobuf, each message behind a 4-byte big-endian length.
func NewProto(w io.Writer) *File { return newFile(w, spanfile.Proto) }

func newFile(w io.Writer, format spanfile.Format) *File {
	encode := func(traces ptrace.Traces) (e encoded) {
		e.parts, e.err = spanfile.Encode(traces, format)
		return e
	}
	return &File{stage: parallel.Start(encode, func(e encoded) error {
		for _, part := range e.parts {
			if e.err == nil {
				_, e.err = w.Write(part)
			}
		}
		return e.err
	})}
}

// Export queues traces, which the caller must not change afterwards. It may return the error of an earlier call.
func (f *File) Export(ctx context.Context, traces ptrace.Traces) error {
	if f.closed {
		return fs.ErrClosed
	}
	if err := context.Cause(ctx); err != nil || traces.SpanCount() == 0 {
		return err
	}
	return f.stage.Put(traces)
}

// Close waits until everything is written and returns the first error. It does not close the writer.
// Closing again returns the same.
func (f *File) Close() error {
	if !f.closed {
		f.closed = true
		f.err = f.stage.Close()
	}
	return f.err
}
