package spool

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/scratch"
)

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
