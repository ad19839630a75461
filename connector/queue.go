package hindspanconnector

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/hindspan/hindspan/internal/base/spantree"
)

// shutdownPatience is how long Shutdown keeps offering spans to a consumer that refuses them.
const shutdownPatience = 5 * time.Second

// queue holds the messages that the next consumer has not taken, oldest first.
type queue struct {
	messages []message
	spans    int64
	// next is the number of the next message. Those from released on wait until the journal has had its chance to store them.
	next, released uint64
}

// message is kept encoded too, since a consumer owns what it is given even if it then fails.
type message struct {
	// number is shared by the parts of a message that had to be split.
	number  uint64
	encoded []byte
	spans   int
	// fresh is nil once it has been offered.
	fresh *ptrace.Traces
}

func encode(number uint64, traces ptrace.Traces) (message, error) {
	encoded, err := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
	return message{number, encoded, traces.SpanCount(), &traces}, err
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
		q.messages, q.spans, q.next = append(q.messages, m), q.spans+int64(m.spans), q.next+1
	}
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
		m, isReady := c.borrowFirst()
		if !isReady {
			return nil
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
func (c *logsToTraces) borrowFirst() (m message, isReady bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.queue.first() >= c.queue.released {
		return message{}, false
	}
	m = c.queue.messages[0]
	c.queue.messages[0].fresh = nil
	return m, true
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
		halves = append(halves, m)
	}
	c.queue.messages = slices.Replace(c.queue.messages, 0, 1, halves...)
	return nil
}

func (c *logsToTraces) dequeue(refusal error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	q := &c.queue
	spans := int64(q.messages[0].spans)
	q.messages[0], q.messages, q.spans = message{}, q.messages[1:], q.spans-spans
	if refusal == nil {
		c.counts.delivered += spans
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

// isFinal reports whether offering the same spans again cannot help. Tempo 2
// limits the rate without the RetryInfo that OTLP asks for, so exporters call its reply permanent.
func isFinal(refusal error) bool {
	return consumererror.IsPermanent(refusal) && !strings.Contains(refusal.Error(), "RATE_LIMITED")
}

// throttle matches the error with which the Collector's exporters pass on a
// server's Retry-After or RetryInfo. Its type is not exported, so only the text has the delay.
var throttle = regexp.MustCompile(`Throttle \(([^)]+)\)`)

// requestedDelay returns how long the server asked to be left alone, or 0.
func requestedDelay(refusal error) time.Duration {
	match := throttle.FindStringSubmatch(refusal.Error())
	if match == nil {
		return 0
	}
	delay, _ := time.ParseDuration(match[1]) // 0 if it is not one
	return max(delay, 0)
}

// isTooLarge reports whether the server refused a message for its size. The Collector's exporters
// pass that on only as text: gRPC's own words, or HTTP's status 413.
func isTooLarge(refusal error) bool {
	text := refusal.Error()
	return strings.Contains(text, "larger than max") || strings.Contains(text, "too large") || strings.Contains(text, "Status Code 413")
}
