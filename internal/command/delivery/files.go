package delivery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/base/scratch"
	"github.com/hindspan/hindspan/internal/base/spanfile"
	"github.com/hindspan/hindspan/internal/command/transform"
)

// DefaultUndelivered is where undelivered spans go, with a number added if the file exists.
const DefaultUndelivered = "hindspan-undelivered.jsonl"

// leftover is the file of undelivered spans, made only when there are some.
type leftover struct {
	wanted string
	inputs []string
	name   string
	file   *os.File
	saved  int
}

// save writes at once, so that a second interrupt loses nothing that was counted as saved.
func (l *leftover) save(_ context.Context, traces ptrace.Traces) error {
	if traces.SpanCount() == 0 {
		return nil
	}
	parts, err := spanfile.Encode(traces, spanfile.JSONLines)
	if err == nil && l.file == nil {
		err = l.open()
	}
	if err == nil {
		_, err = l.file.Write(slices.Concat(parts[:]...))
	}
	if err != nil {
		return fmt.Errorf("cannot save the undelivered spans, so export the logs again: %w", err)
	}
	l.saved += traces.SpanCount()
	return nil
}

// open never overwrites spans from an earlier run, and never adds to a file that is being read.
func (l *leftover) open() (err error) {
	names := []string{DefaultUndelivered, filepath.Join(os.TempDir(), DefaultUndelivered)}
	if l.wanted != "" {
		names = slices.Insert(names, 0, l.wanted)
		if !l.isInput(l.wanted) {
			if l.file, err = os.OpenFile(l.wanted, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
				l.name = l.wanted
				return nil
			}
		}
	}
	for _, name := range names {
		extension := filepath.Ext(name)
		l.name = name
		for n := 2; ; n++ {
			if l.file, err = os.OpenFile(l.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); !errors.Is(err, fs.ErrExist) {
				break
			}
			l.name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), n, extension)
		}
		if err == nil {
			return nil
		}
	}
	return err
}

func (l *leftover) isInput(name string) bool {
	info, err := os.Stat(name)
	return err == nil && slices.ContainsFunc(l.inputs, func(input string) bool {
		other, err := os.Stat(input)
		if input == "-" {
			other, err = os.Stdin.Stat()
		}
		return err == nil && os.SameFile(info, other)
	})
}

func (l *leftover) close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}

// spool holds all spans on disk until the shift that makes them end now is known.
type spool struct {
	file   *os.File
	writer *exporter.File
	latest int64
}

func (s *spool) add(ctx context.Context, traces ptrace.Traces) (err error) {
	if s.file == nil {
		if s.file, err = scratch.File(); err != nil {
			return err
		}
		s.writer = exporter.NewProto(s.file)
	}
	s.latest = max(s.latest, transform.LatestEnd(traces))
	return s.writer.Export(ctx, traces)
}

func (s *spool) replay(now time.Time, send func(ptrace.Traces) error) error {
	if s.file == nil {
		return nil
	}
	defer s.file.Close()
	seekErr := s.writer.Close()
	if seekErr == nil {
		_, seekErr = s.file.Seek(0, io.SeekStart)
	}
	if seekErr != nil {
		return fmt.Errorf("cannot keep the spans in a temporary file; set TMPDIR to a folder with more room: %w", seekErr)
	}
	var damage error
	err := spanfile.Read(s.file, spanfile.Proto, func(traces ptrace.Traces) error {
		transform.Shift(traces, now.UnixNano()-s.latest)
		return send(traces)
	}, func(_ int, err error) { damage = err })
	return errors.Join(err, damage)
}

// Quote makes text one word for a POSIX shell.
func Quote(text string) string {
	if text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=+") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
