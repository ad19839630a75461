// Package spool holds spans and signals in a temporary file, for work that needs to have seen them all.
package spool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/exporter"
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
	var damage error
	err = spanfile.Read(s.file, spanfile.Proto, visit, func(_ int, err error) { damage = err })
	return errors.Join(err, damage)
}

func noRoom(err error) error {
	return fmt.Errorf("cannot keep the results in a temporary file; set TMPDIR to a folder with more room: %w", err)
}
