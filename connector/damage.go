package hindspanconnector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.uber.org/zap"
)

const whatIsLost = "the spans that waited in it are lost, as are the last minutes' lines and the ids of open incidents"

// openUndamaged passes over stores whose content a power cut has garbled, and leaves them as they are.
// Those whose structure is damaged never get this far: package hindspanprovider has set them aside.
func (c *logsToTraces) openUndamaged(ctx context.Context, extension storage.Extension) (*state, error) {
	const mostDamaged = 20
	for n, name := 1, ""; ; n, name = n+1, fmt.Sprint("after_damage_", n) {
		client, err := extension.GetClient(ctx, component.KindConnector, c.id, name)
		if err != nil {
			return nil, err
		}
		s := &state{journal: journal{client: client, index: index{Format: format}}}
		if err = c.read(ctx, s); err == nil {
			return s, nil
		}
		if n == mostDamaged {
			return nil, fmt.Errorf("%w; move the connector's files out of the extension's folder", err)
		}
		c.logger.Error("The stored state is damaged, and is set aside: "+whatIsLost+". Its file stays, and a new one takes over", zap.Int("file", n), zap.Error(err))
		if err := client.Close(ctx); err != nil {
			return nil, err
		}
	}
}

// state is what the last run left in storage.
type state struct {
	journal   journal
	queue     queue
	incidents []byte
	// resumed is nil if nothing is stored.
	resumed *resumption
}

// read fills in a state from its journal's client. It unpacks everything that the index lists, so any error means damage.
func (c *logsToTraces) read(ctx context.Context, s *state) error {
	j := &s.journal
	stored, err := j.client.Get(ctx, indexKey)
	if err != nil || stored == nil {
		return err
	}
	if err := json.Unmarshal(stored, &j.index); err != nil || j.index.Format != format { // a later release's is no damage
		return err
	}
	for number := j.index.FirstMessage; number < j.index.NextMessage; number++ {
		encoded, err := j.client.Get(ctx, messageKey(number))
		m := message{number: number, encoded: encoded, size: len(encoded)}
		traces, decodeErr := m.decode()
		if err != nil || decodeErr != nil {
			return errors.Join(err, decodeErr)
		}
		if m.spans = traces.SpanCount(); s.queue.spans > int64(c.config.MaxQueuedSpans) {
			m.encoded = nil
		}
		s.queue.push(m)
	}
	s.queue.next = j.index.NextMessage
	if s.incidents, err = j.client.Get(ctx, incidentsKey); err != nil || s.incidents != nil && !json.Valid(s.incidents) {
		return errors.Join(err, errors.New("the incidents are garbled"))
	}
	s.resumed = &resumption{stoppedAt: j.index.Clock, hold: c.config.JoinWait + longestHold, queued: map[pcommon.SpanID]bool{}}
	return j.each(ctx, func(_ uint64, e entry) (err error) {
		switch e.kind {
		case linesEntry:
			_, err = unpackLogs(e.content)
		case checkpointEntry:
			err = json.Unmarshal(e.content, new(checkpoint))
		case idsEntry:
			err = s.resumed.noteQueued(e)
		}
		return err
	})
}
