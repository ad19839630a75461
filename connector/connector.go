package hindspanconnector

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/spantree"
)

// shutdownPatience is how long Shutdown keeps offering spans to a consumer that refuses them.
const shutdownPatience = 5 * time.Second

var (
	// Neither error is permanent, so a receiver that retries offers the batch again.
	errQueueFull = errors.New("hindspan: the next consumer is not taking spans, and the queue is full")
	errShutDown  = errors.New("hindspan: the connector has shut down")
)

// logsToTraces feeds one converter. One goroutine moves its time on and another
// empties the queue, so a slow consumer never holds the lock that logs need.
type logsToTraces struct {
	config  *Config
	next    consumer.Traces
	logger  *zap.Logger
	metrics metric.Registration
	stop    context.CancelFunc
	running sync.WaitGroup
	// refusing is set while the next consumer is. It belongs to the goroutine that delivers.
	refusing bool

	// mu guards the rest.
	mu        sync.Mutex
	converter *converter.Converter
	queue     []ptrace.Traces
	counts    counts
	closed    bool
	lastTick  time.Time
	paused    time.Duration
	// told holds the reasons for skipping that have been logged.
	told map[string]bool
}

type counts struct{ queued, delivered, dropped, refused int64 }

func newConnector(telemetry component.TelemetrySettings, config *Config, next consumer.Traces) (*logsToTraces, error) {
	location, err := config.location()
	if err != nil {
		return nil, err
	}
	c := &logsToTraces{config: config, next: next, logger: telemetry.Logger, stop: func() {}, told: map[string]bool{}, lastTick: time.Now()}
	c.converter = converter.New(converter.Options{Timezone: location, JoinWait: config.JoinWait, MaxHeld: config.MaxHeldRecords}, c.enqueue)
	if err := c.converter.Advance(context.Background(), time.Now()); err != nil {
		return nil, err
	}
	c.metrics, err = c.registerMetrics(telemetry.MeterProvider)
	return c, err
}

func (*logsToTraces) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (c *logsToTraces) Start(ctx context.Context, _ component.Host) error {
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	every := func(work func()) {
		ticker := time.NewTicker(max(min(c.config.JoinWait/8, 250*time.Millisecond), time.Millisecond))
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				work()
			case <-ctx.Done():
				return
			}
		}
	}
	c.running.Go(func() { every(func() { c.advance(ctx) }) })
	c.running.Go(func() { every(func() { c.deliver(ctx) }) })
	return nil
}

// enqueue is the converter's consumer, so it runs with mu held. It never
// refuses: the queue can pass its limit only by what the converter was holding.
func (c *logsToTraces) enqueue(_ context.Context, traces ptrace.Traces) error {
	c.queue = append(c.queue, traces)
	c.counts.queued += int64(traces.SpanCount())
	return nil
}

func (c *logsToTraces) full() bool { return c.counts.queued >= int64(c.config.MaxQueuedSpans) }

// ConsumeLogs takes all of a batch or none of it, so that a retry repeats no line.
func (c *logsToTraces) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return errShutDown
	}
	if c.full() {
		c.counts.refused += int64(logs.LogRecordCount())
		return errQueueFull
	}
	return eachLine(logs, c.config.ClusterAttribute, func(source converter.Source, line converter.Line) error {
		return c.converter.Push(ctx, source, line)
	})
}

func (c *logsToTraces) advance(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// While logs are refused, what is held cannot get the lines that it waits for, so its time stands still.
	now := time.Now()
	if c.full() {
		c.paused += now.Sub(c.lastTick)
	}
	c.lastTick = now
	_ = c.converter.Advance(ctx, now.Add(-c.paused)) // fails only if enqueue does
	for _, skipped := range c.converter.Summary().Skipped {
		if !c.told[skipped.Reason] {
			c.told[skipped.Reason] = true
			c.logger.Warn("Skipped a log record; more like it are only counted", zap.Error(skipped.First[0]), zap.String("advice", skipped.Advice))
		}
	}
}

// deliver drains the queue. After a refusal it waits for as long as the server asked, and the next tick tries again.
func (c *logsToTraces) deliver(ctx context.Context) {
	refusal := c.drain(ctx)
	if refusal == nil {
		if c.refusing {
			c.logger.Info("The next consumer is taking spans again")
		}
		c.refusing = false
		return
	}
	if !c.refusing && ctx.Err() == nil {
		c.logger.Warn("The next consumer is refusing spans; they wait in the queue", zap.Error(refusal))
	}
	c.refusing = true
	select {
	case <-time.After(requestedDelay(refusal)):
	case <-ctx.Done():
	}
}

// drain offers the queue to the next consumer until it is empty or refused.
func (c *logsToTraces) drain(ctx context.Context) error {
	for {
		c.mu.Lock()
		if len(c.queue) == 0 {
			c.mu.Unlock()
			return nil
		}
		traces := c.queue[0]
		c.mu.Unlock()

		// The consumer owns what it is given, even if it then fails.
		offered := ptrace.NewTraces()
		traces.CopyTo(offered)
		err := c.next.ConsumeTraces(ctx, offered)
		switch {
		case err != nil && !isFinal(err):
			return err
		case err != nil && isTooLarge(err) && traces.SpanCount() > 1:
			c.halveFirst()
		default:
			c.dequeue(traces, err)
		}
	}
}

// halveFirst puts the two halves of the queue's first message in its place.
func (c *logsToTraces) halveFirst() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue = slices.Replace(c.queue, 0, 1, spantree.Halve(c.queue[0])...)
}

func (c *logsToTraces) dequeue(traces ptrace.Traces, refusal error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	spans := int64(traces.SpanCount())
	c.queue[0], c.queue, c.counts.queued = ptrace.Traces{}, c.queue[1:], c.counts.queued-spans
	if refusal == nil {
		c.counts.delivered += spans
		return
	}
	c.counts.dropped += spans
	c.logger.Error("The next consumer rejected spans for good", zap.Int64("spans", spans), zap.Error(refusal))
}

// Shutdown hands over everything that is held, and fails if any of it is not taken.
func (c *logsToTraces) Shutdown(ctx context.Context) error {
	c.stop()
	c.running.Wait()
	c.mu.Lock()
	wasClosed := c.closed
	c.closed = true
	err := c.converter.Flush(ctx)
	c.mu.Unlock()
	if wasClosed {
		return nil
	}
	return errors.Join(err, c.drainPatiently(ctx), c.metrics.Unregister())
}

func (c *logsToTraces) drainPatiently(ctx context.Context) error {
	for giveUpAt := time.Now().Add(shutdownPatience); ; {
		err := c.drain(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil || time.Now().After(giveUpAt) {
			c.mu.Lock()
			defer c.mu.Unlock()
			return fmt.Errorf("hindspan: %d spans are lost, because the next consumer did not take them before shutdown: %w", c.counts.queued, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}
