// Package spool holds spans and signals in a temporary file, for work that needs to have seen them all.
//
// The diagnosis is known only at the end of the input, but --explain and the HTML page need it for each trace.
// Holding the traces on disk until then keeps the memory flat.
package spool

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/base/parallel"
	"github.com/hindspan/hindspan/internal/base/scratch"
	"github.com/hindspan/hindspan/internal/base/spanfile"
)

// Spool is written, and then replayed once. The zero value is ready to use. Its file has no name, so it vanishes on any exit.
type Spool struct {
	file   *os.File
	writer *exporter.File
}

// Add takes a message.
func (s *Spool) Add(ctx context.Context, traces ptrace.Traces) (err error) {
	if s.file == nil {
		if s.file, err = scratch.File(); err != nil {
			return err
		}
		s.writer = exporter.NewProto(s.file)
	}
	return s.writer.Export(ctx, traces)
}

// Replay visits the messages in the order in which they came, and removes the file.
func (s *Spool) Replay(visit func(ptrace.Traces) error) error {
	return ReplayPrepared(s, func(traces ptrace.Traces) ptrace.Traces { return traces }, visit)
}

// ReplayPrepared is like [Spool.Replay], but first runs prepare on each message, on all cores.
func ReplayPrepared[T any](s *Spool, prepare func(ptrace.Traces) T, visit func(T) error) error {
	if s.file == nil {
		return nil
	}
	defer s.file.Close()
	err := s.writer.Close()
	if err == nil {
		_, err = s.file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return noRoom(err)
	}

	// Messages are decoded in any order. Each gives the step that is to be taken when its turn comes.
	decode := func(message []byte) (step func() error) {
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(message)
		if err != nil {
			return func() error { return err }
		}
		prepared := prepare(traces)
		return func() error { return visit(prepared) }
	}
	decoding := parallel.Start(decode, func(step func() error) error { return step() })
	err = spanfile.EachFrame(s.file, decoding.Put)
	return cmp.Or(decoding.Close(), err)
}

func noRoom(err error) error {
	return fmt.Errorf("cannot keep the results in a temporary file; set TMPDIR to a folder with more room: %w", err)
}

// Signals is a [Spool] for signals.
type Signals struct {
	file    *os.File
	encoder *gob.Encoder
}

// Add takes some signals.
func (s *Signals) Add(_ context.Context, signals []evidence.Signal) (err error) {
	if s.file == nil {
		if s.file, err = scratch.File(); err != nil {
			return err
		}
		s.encoder = gob.NewEncoder(s.file)
	}
	if err := s.encoder.Encode(signals); err != nil {
		return noRoom(err)
	}
	return nil
}

// Replay visits the signals in the order in which they came, and removes the file.
func (s *Signals) Replay(visit func([]evidence.Signal) error) error {
	if s.file == nil {
		return nil
	}
	defer s.file.Close()
	_, err := s.file.Seek(0, io.SeekStart)
	decoder := gob.NewDecoder(s.file)
	for err == nil {
		var signals []evidence.Signal
		if err = decoder.Decode(&signals); errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(signals)
		}
	}
	return err
}
