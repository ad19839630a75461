package hindspanconnector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/live"
)

// A converter never reads a clock, so the same lines at the same times put it in the same state.
// To resume, the connector plays the journal to a new one. That makes many traces again, and
// those which had been queued before are dropped. The rest is just what was held at the kill.

const (
	// longestHold is how long the converter can hold a record beyond join_wait: a request's time-out, with slack.
	longestHold = 80 * time.Second
	// longestPause is the longest stop that the converter's clock leaves out. Later than that, nothing that it waits for will come.
	longestPause = time.Hour
)

// resumption knows which traces were queued before the restart.
type resumption struct {
	// stoppedAt is on the converter's clock, and hold is the longest that a record is held.
	stoppedAt time.Time
	hold      time.Duration
	queued    map[pcommon.SpanID]bool
}

func (r *resumption) isOverBy(now time.Time) bool { return now.Sub(r.stoppedAt) > r.hold }

// dropQueued goes by time where it can, since the journal's first lines may be the end of a record, which would look like a new one.
func (r *resumption) dropQueued(traces ptrace.Traces, now time.Time) {
	isOld := r.stoppedAt.Sub(now) > r.hold
	isDropped := map[ptrace.Span]bool{}
	for _, root := range spantree.Build(traces) {
		if isOld || r.queued[root.SpanID()] {
			root.Walk(func(n *spantree.Node) { isDropped[n.Span] = true })
		}
	}
	spantree.RemoveIf(traces, func(span ptrace.Span) bool { return isDropped[span] })
}

func (c *logsToTraces) resume(ctx context.Context, host component.Host) error {
	extension, isStorage := host.GetExtensions()[*c.config.Storage].(storage.Extension)
	if !isStorage {
		return errors.New("the service has no such storage extension")
	}
	s, err := c.openUndamaged(ctx, extension)
	if err != nil {
		return err
	}
	hold := c.config.JoinWait + longestHold
	s.journal.keeps = 2 * hold
	if c.config.Explain {
		s.journal.keeps = hold + max(hold, live.Reach)
	}
	if err := c.goOnFrom(ctx, s); err != nil {
		c.journal = nil // so that nothing overwrites it
		return errors.Join(fmt.Errorf("%w; to start afresh without it, move the connector's file out of the extension's folder", err), s.journal.client.Close(ctx))
	}
	return nil
}

func (c *logsToTraces) goOnFrom(ctx context.Context, s *state) error {
	if s.journal.index.Format != format {
		return fmt.Errorf("it has format %d, from a later release", s.journal.index.Format)
	}
	c.journal, c.queue, c.resumed = &s.journal, s.queue, s.resumed
	if stopped := time.Since(s.journal.index.Clock); stopped < longestPause {
		c.paused = stopped
	}
	if s.incidents != nil && c.diagnosis != nil {
		if err := c.diagnosis.Restore(s.incidents); err != nil {
			return err
		}
	}
	return c.journal.each(ctx, func(number uint64, e entry) error { return c.replay(ctx, number, e) })
}

func (j *journal) each(ctx context.Context, visit func(number uint64, e entry) error) error {
	for number := j.index.FirstEntry; number < j.index.NextEntry; number++ {
		encoded, err := j.client.Get(ctx, entryKey(number))
		if err != nil {
			return err
		}
		e, err := decodeEntry(encoded)
		if err == nil {
			err = visit(number, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *resumption) noteQueued(e entry) error {
	// Older ones are dropped by their time.
	if r.stoppedAt.Sub(e.clock) > 2*r.hold+checkpointEvery {
		return nil
	}
	for id := range slices.Chunk(e.content, len(pcommon.SpanID{})) {
		if len(id) < len(pcommon.SpanID{}) {
			return errors.New("the ids of the queued spans are garbled")
		}
		r.queued[pcommon.SpanID(id)] = true
	}
	return nil
}

func (c *logsToTraces) replay(ctx context.Context, number uint64, e entry) error {
	if !e.clock.Equal(c.clock) {
		if err := c.moveTo(ctx, e.clock); err != nil {
			return err
		}
		if c.diagnosis != nil {
			c.diagnosis.DropSettled()
		}
	}
	switch e.kind {
	case linesEntry:
		logs, err := unpackLogs(e.content)
		if err != nil {
			return err
		}
		return c.push(ctx, logs)
	case checkpointEntry:
		c.journal.checkpoints = append(c.journal.checkpoints, place{number, e.clock})
		if number == c.journal.index.FirstEntry {
			return c.recall(e.content)
		}
	case idsEntry:
	}
	return nil
}

func (c *logsToTraces) recall(content []byte) error {
	stored := checkpoint{silences: c.tallies.silences}
	if err := json.Unmarshal(content, &stored); err != nil {
		return err
	}
	c.repeats.recall(stored.Files)
	return c.tap.Recall(stored.Sources)
}
