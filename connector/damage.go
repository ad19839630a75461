package hindspanconnector

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"
)

const whatIsLost = "the spans that waited in it are lost, as are the last minutes' lines and the ids of open incidents"

// openUndamaged passes over stores whose content a power cut has garbled, and leaves them as they are.
// Those whose structure is damaged never get this far: package hindspanprovider has set them aside.
func (c *logsToTraces) openUndamaged(ctx context.Context, extension storage.Extension) (storage.Client, error) {
	const mostDamaged = 20
	for n, name := 1, ""; ; n, name = n+1, fmt.Sprint("after_damage_", n) {
		client, err := extension.GetClient(ctx, component.KindConnector, c.id, name)
		if err != nil {
			return nil, err
		}
		if err = readAll(ctx, client); err == nil {
			return client, nil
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

// readAll reads and unpacks everything that the index lists.
func readAll(ctx context.Context, client storage.Client) error {
	j := journal{client: client}
	stored, err := client.Get(ctx, indexKey)
	if err != nil || stored == nil {
		return err
	}
	if err := json.Unmarshal(stored, &j.index); err != nil || j.index.Format != format { // a later release's is no damage
		return err
	}
	for number := j.index.FirstMessage; number < j.index.NextMessage; number++ {
		encoded, err := client.Get(ctx, messageKey(number))
		if _, decodeErr := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(encoded); err != nil || decodeErr != nil {
			return errors.Join(err, decodeErr)
		}
	}
	if saved, err := client.Get(ctx, incidentsKey); err != nil || saved != nil && !json.Valid(saved) {
		return errors.Join(err, errors.New("the incidents are garbled"))
	}
	return j.each(ctx, func(_ uint64, e entry) (err error) {
		switch e.kind {
		case linesEntry:
			_, err = unpackLogs(e.content)
		case checkpointEntry:
			err = json.Unmarshal(e.content, new(checkpoint))
		default:
		}
		return err
	})
}
