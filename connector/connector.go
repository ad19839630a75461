package hindspanconnector

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/tap"
	"github.com/hindspan/hindspan/internal/live"
)

var (
	// Neither error is permanent, so a receiver that retries offers the batch again.
	errQueueFull = errors.New("hindspan: the next consumer is not taking spans, and the queue is full")
	errShutDown  = errors.New("hindspan: the connector has shut down")
)

// logsToTraces feeds one converter. One goroutine moves its time on and another
// empties the queue, so a slow consumer never holds the lock that logs need.
type logsToTraces struct {
	id      component.ID
	config  *Config
	next    consumer.Traces
	logger  *zap.Logger
	metrics metric.Registration

	stop    context.CancelFunc
	running sync.WaitGroup

	// mu guards the rest.
	mu        sync.Mutex
	converter *converter.Converter
	tap       tap.Tap[converter.Snapshot]
	// diagnosis is nil without the setting explain, and journal without storage.
	diagnosis *live.Diagnosis
	journal   *journal
	resumed   *resumption
	queue     queue
	counts    counts
	tallies   tallies
	repeats   repeats
	closed    bool
	// refusing is set while the next consumer is.
	refusing bool
	// clock is the converter's time. It is behind the wall's by paused.
	clock, lastTick time.Time
	paused          time.Duration
	// told holds the reasons for skipping that have been logged.
	told map[string]bool
}

type counts struct{ delivered, dropped, refused, repeated int64 }

func newConnector(id component.ID, telemetry component.TelemetrySettings, config *Config, next consumer.Traces) (*logsToTraces, error) {
	location, err := config.location()
	if err != nil {
		return nil, err
	}
	c := &logsToTraces{id: id, config: config, next: next, logger: telemetry.Logger, stop: func() {}, told: map[string]bool{}, tallies: newTallies()}
	c.repeats.recall(nil)
	options := converter.Options{Timezone: location, JoinWait: config.JoinWait, MaxHeld: config.MaxHeldRecords, Tap: &c.tap}
	if config.Explain {
		c.diagnosis = live.New(diagnosis.Options{}, &c.tap)
		c.diagnosis.Send, c.diagnosis.Announce, c.diagnosis.Explained = c.queue.add, c.announce, c.tallies.addSlowTime
		options.Signals = c.diagnosis.AddSignals
	}
	c.converter = converter.New(options, c.take)
	return c, c.registerMetrics(telemetry.MeterProvider)
}

func (*logsToTraces) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c *logsToTraces) Start(ctx context.Context, host component.Host) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.config.Storage != nil {
		if err := c.resume(ctx, host); err != nil {
			return fmt.Errorf("hindspan: cannot go on from what is in the storage extension %q: %w", c.config.Storage, err)
		}
	}
	c.lastTick = time.Now()
	if err := c.moveTo(ctx, c.lastTick.Add(-c.paused)); err != nil {
		return err
	}
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	c.running.Go(func() { c.repeat(ctx, c.advance) })
	c.running.Go(func() { c.repeat(ctx, c.deliver) })
	return nil
}

func (c *logsToTraces) repeat(ctx context.Context, work func(context.Context)) {
	ticker := time.NewTicker(max(min(c.config.JoinWait/8, 250*time.Millisecond), time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			work(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// take is the converter's consumer, so it runs with mu held. It never
// refuses: the queue can pass its limit only by what the converter was holding.
func (c *logsToTraces) take(ctx context.Context, traces ptrace.Traces) error {
	m, err := encode(c.queue.next, traces)
	if err == nil && c.diagnosis != nil {
		err = c.diagnosis.AddEncoded(ctx, traces, m.encoded)
	}
	if err == nil && c.resumed != nil {
		c.resumed.dropQueued(traces, c.clock)
		m, err = encode(c.queue.next, traces)
	}
	if err != nil {
		return err
	}
	if c.journal != nil {
		c.journal.noteQueued(traces)
	}
	c.queue.push(m)
	return nil
}

func (c *logsToTraces) isQueueFull() bool {
	if c.journal != nil {
		return c.queue.bytes >= int64(c.config.MaxStoredMiB)<<20
	}
	return c.queue.spans >= int64(c.config.MaxQueuedSpans)
}

// givesUpSpans reports whether spans make way for logs. Alerts matter more than old spans do, but a consumer that is only slow is waited for.
func (c *logsToTraces) givesUpSpans() bool { return c.refusing && c.diagnosis != nil }

func (c *logsToTraces) full() bool { return c.isQueueFull() && !c.givesUpSpans() }

// ConsumeLogs takes all of a batch or none of it, so that a retry repeats no line.
func (c *logsToTraces) ConsumeLogs(ctx context.Context, logs plog.Logs) (err error) {
	var packed []byte
	if c.config.Storage != nil {
		if packed, err = packLogs(logs); err != nil {
			return err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closed:
		return errShutDown
	case c.full():
		err = errQueueFull
	case c.journal != nil:
		err = c.store(ctx, packed)
	}
	if err != nil {
		c.counts.refused += int64(logs.LogRecordCount())
		return err
	}
	return c.push(context.WithoutCancel(ctx), logs) // a sender that hangs up must not leave half a batch
}

func (c *logsToTraces) push(ctx context.Context, logs plog.Logs) error {
	return eachLine(logs, c.config.ClusterAttribute, func(source converter.Source, line numberedLine) error {
		if c.repeats.isRepeat(source, line.Line, line.number, line.beginsBatch) {
			c.counts.repeated++
			return nil
		}
		return c.converter.Push(ctx, source, line.Line)
	})
}

func (c *logsToTraces) moveTo(ctx context.Context, now time.Time) error {
	c.clock = now
	return c.converter.Advance(ctx, now)
}

func (c *logsToTraces) advance(ctx context.Context) {
	ctx = context.WithoutCancel(ctx) // a step is short, and is not to be left half done
	c.mu.Lock()
	defer c.mu.Unlock()
	// While logs are refused, what is held cannot get the lines that it waits for, so its time stands still.
	now := time.Now()
	if c.full() {
		c.paused += now.Sub(c.lastTick)
	}
	c.lastTick = now
	err := c.moveTo(ctx, now.Add(-c.paused))
	if c.diagnosis != nil && err == nil {
		err = c.diagnosis.Advance(ctx, c.clock, false)
	}
	if err != nil {
		c.logger.Error("Could not make spans", zap.Error(err))
	}
	if c.resumed != nil && c.resumed.isOverBy(c.clock) {
		c.resumed = nil
	}
	c.tallies.noteLogs(c.tap.Logs(), now, c.paused)
	c.save(ctx)
	c.tellOfSkipped()
}

func (c *logsToTraces) tellOfSkipped() {
	for _, skipped := range c.converter.Summary().Skipped {
		if !c.told[skipped.Reason] {
			c.told[skipped.Reason] = true
			c.logger.Warn("Skipped a log record; more like it are only counted", zap.Error(skipped.First[0]), zap.String("advice", skipped.Advice))
		}
	}
}

// Shutdown hands over everything that is held. It fails if any of that is neither taken nor stored.
func (c *logsToTraces) Shutdown(ctx context.Context) error {
	c.stop()
	c.running.Wait()
	wasClosed, err := c.flush(context.WithoutCancel(ctx))
	if wasClosed {
		return nil
	}
	refusal := c.drainPatiently(ctx)
	err = errors.Join(err, c.metrics.Unregister())

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.journal != nil {
		c.save(context.WithoutCancel(ctx))
		err = errors.Join(err, c.journal.client.Close(ctx))
	}
	switch {
	case refusal == nil:
	case c.journal != nil: // what could not be stored as spans is still there as lines
		c.logger.Warn("Spans wait in storage for the next start", zap.Int64("spans", c.queue.spans), zap.Error(refusal))
	default:
		err = errors.Join(err, fmt.Errorf("hindspan: %d spans are lost, because the next consumer did not take them before shutdown: %w", c.queue.spans, refusal))
	}
	return err
}

func (c *logsToTraces) flush(ctx context.Context) (wasClosed bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return true, nil
	}
	c.closed = true
	err = c.converter.Flush(ctx)
	// With storage, open incidents go on after the restart.
	if c.diagnosis != nil && c.journal == nil && err == nil {
		err = c.diagnosis.Advance(ctx, c.clock, true)
	}
	c.save(ctx)
	return false, err
}
