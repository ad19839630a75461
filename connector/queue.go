package hindspanconnector

import (
	"context"
	"slices"
	"sort"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/hindspan/hindspan/internal/base/spantree"
)

// shutdownPatience is how long Shutdown keeps offering spans to a consumer that refuses them.
const shutdownPatience = 5 * time.Second

// queue holds the messages that the next consumer has not taken, oldest first.
type queue struct {
	messages     []message
	spans, bytes int64
	// next is the number of the next message. Those from released on wait until the journal has had its chance to store them.
	next, released uint64
	// hasGivenUp is set once the log has told of spans that were given up in this outage.
	hasGivenUp bool
}

// message is kept encoded too, since a consumer owns what it is given even if it then fails.
type message struct {
	// number is shared by the parts of a message that had to be split.
	number uint64
	// encoded is nil if the message is only in storage.
	encoded     []byte
	spans, size int
	// fresh is nil once it has been offered.
	fresh *ptrace.Traces
}

func encode(number uint64, traces ptrace.Traces) (message, error) {
	encoded, err := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
	return message{number, encoded, traces.SpanCount(), len(encoded), &traces}, err
}

func (m message) decode() (ptrace.Traces, error) {
	if m.fresh != nil {
		return *m.fresh, nil
	}
	return new(ptrace.ProtoUnmarshaler).UnmarshalTraces(m.encoded)
}

func (q *queue) add(_ context.Context, traces ptrace.Traces) error {
	m, err := encode(q.next, traces)
	if err == nil {
		q.push(m)
	}
	return err
}

func (q *queue) push(m message) {
	if m.spans > 0 {
		q.messages, q.next = append(q.messages, m), m.number+1
		q.spans, q.bytes = q.spans+int64(m.spans), q.bytes+int64(m.size)
	}
}

// pop removes the first message, and returns its count of spans.
func (q *queue) pop() int64 {
	m := q.messages[0]
	q.messages[0], q.messages = message{}, q.messages[1:]
	q.spans, q.bytes = q.spans-int64(m.spans), q.bytes-int64(m.size)
	return int64(m.spans)
}

// from returns the messages that have a number or a later one.
func (q *queue) from(number uint64) []message {
	return q.messages[sort.Search(len(q.messages), func(n int) bool { return q.messages[n].number >= number }):]
}

// first is the number of the oldest message that has not been taken.
func (q *queue) first() uint64 {
	if len(q.messages) == 0 {
		return q.next
	}
	return q.messages[0].number
}

// deliver drains the queue. After a refusal it waits for as long as the server asked, and the next tick tries again.
func (c *logsToTraces) deliver(ctx context.Context) {
	refusal := c.drain(ctx)
	c.noteRefusal(ctx, refusal)
	if refusal == nil {
		return
	}
	for until := time.Now().Add(requestedDelay(refusal)); time.Now().Before(until) && ctx.Err() == nil; {
		select {
		case <-time.After(min(time.Until(until), time.Second)):
			c.noteRefusal(ctx, refusal)
		case <-ctx.Done():
		}
	}
}

// noteRefusal also makes room in the queue. Only the goroutine that delivers may, since it knows that no message is on its way.
func (c *logsToTraces) noteRefusal(ctx context.Context, refusal error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if refusal != nil && !c.refusing && ctx.Err() == nil {
		c.logger.Warn("The next consumer is refusing spans; they wait in the queue", zap.Error(refusal))
	}
	if c.refusing = refusal != nil; !c.givesUpSpans() {
		return
	}
	before := c.counts.dropped
	for c.isQueueFull() {
		c.counts.dropped += c.queue.pop()
	}
	if j := c.journal; j != nil && j.isFailing {
		c.freeStorage(ctx)
	}
	if c.counts.dropped > before && !c.queue.hasGivenUp {
		c.queue.hasGivenUp = true
		c.logger.Error("The queue has no more room, so its oldest spans are given up. dropped_spans counts them, and the diagnosis goes on")
	}
}

// freeStorage gives up the oldest tenth of the stored spans, if that can be written. A disk can be full before the queue is.
func (c *logsToTraces) freeStorage(ctx context.Context) {
	j, q := c.journal, &c.queue
	next := j.index
	next.FirstMessage = min(q.first()+(next.NextMessage-min(q.first(), next.NextMessage))/10+1, next.NextMessage)
	if q.first() >= next.FirstMessage || j.commit(ctx, next, nil) != nil {
		return
	}
	for len(q.messages) > 0 && q.first() < next.FirstMessage {
		c.counts.dropped += q.pop()
	}
	j.isFailing = false // until a write shows that this was not enough
}

// drain offers the queue to the next consumer until it is empty or refused.
func (c *logsToTraces) drain(ctx context.Context) error {
	for {
		m, isReady, err := c.borrowFirst(ctx)
		if !isReady {
			return err
		}
		traces, err := m.decode()
		if err != nil {
			c.dequeue(err)
			continue
		}
		switch err = c.next.ConsumeTraces(ctx, traces); {
		case err != nil && !isFinal(err):
			return err
		case err != nil && isTooLarge(err) && m.spans > 1:
			if err := c.halveFirst(); err != nil {
				return err
			}
		default:
			c.dequeue(err)
		}
	}
}

// borrowFirst leaves the message in the queue until it has been taken.
func (c *logsToTraces) borrowFirst(ctx context.Context) (m message, isReady bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.queue.first() >= c.queue.released {
		return message{}, false, nil
	}
	first := &c.queue.messages[0]
	if first.encoded == nil {
		first.encoded, err = c.journal.client.Get(ctx, messageKey(first.number))
	}
	m, first.fresh = *first, nil
	return m, err == nil, err
}

// halveFirst puts the two halves of the queue's first message in its place.
func (c *logsToTraces) halveFirst() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	whole := c.queue.messages[0]
	traces, err := whole.decode()
	if err != nil {
		return err
	}
	var halves []message
	for _, half := range spantree.Halve(traces) {
		m, err := encode(whole.number, half)
		if err != nil {
			return err
		}
		halves, c.queue.bytes = append(halves, m), c.queue.bytes+int64(m.size)
	}
	c.queue.bytes -= int64(whole.size)
	c.queue.messages = slices.Replace(c.queue.messages, 0, 1, halves...)
	return nil
}

func (c *logsToTraces) dequeue(refusal error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	spans := c.queue.pop()
	if refusal == nil {
		if c.refusing {
			c.logger.Info("The next consumer is taking spans again")
		}
		c.counts.delivered, c.refusing, c.queue.hasGivenUp = c.counts.delivered+spans, false, false
		return
	}
	c.counts.dropped += spans
	c.logger.Error("The next consumer rejected spans for good", zap.Int64("spans", spans), zap.Error(refusal))
}

func (c *logsToTraces) drainPatiently(ctx context.Context) error {
	for giveUpAt := time.Now().Add(shutdownPatience); ; time.Sleep(100 * time.Millisecond) {
		if err := c.drain(ctx); err == nil || ctx.Err() != nil || time.Now().After(giveUpAt) {
			return err
		}
	}
}
