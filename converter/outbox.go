package converter

import (
	"context"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/emit"
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/evidence"
)

const (
	// spansPerMessage keeps the work on one message within a core's cache.
	spansPerMessage   = 256
	signalsPerMessage = 256
	// requestsPerSignal is how many counted requests take as much memory as a signal.
	requestsPerSignal = 8
)

// outbox gathers what leaves the joins into messages, each for one call of a consumer.
type outbox struct {
	consumeTraces  Consumer
	consumeSignals SignalConsumer

	// ready holds the messages that are complete, oldest first.
	ready []message
	// The rest of the traces and signals wait for their message to fill.
	trees   []layout.Tree
	spans   int
	signals []evidence.Signal
	weight  int

	// These two are written only by deliver, which may have a goroutine of its own.
	sentTraces, sentSpans int
}

// message holds either whole traces or signals.
type message struct {
	trees []layout.Tree
	// traces is the trees as their consumer takes them. encode sets it.
	traces  ptrace.Traces
	signals []evidence.Signal
}

func (o *outbox) addTraces(trees []layout.Tree) {
	for _, tree := range trees {
		o.trees = append(o.trees, tree)
		tree.Root.Walk(func(*layout.Span) { o.spans++ })
		if o.spans >= spansPerMessage {
			o.closeTraces()
		}
	}
}

func (o *outbox) addEvent(r *record.Record) {
	if o.consumeSignals != nil {
		o.addSignal(emit.Signal(r))
	}
}

func (o *outbox) addSignal(s evidence.Signal) {
	if o.consumeSignals == nil {
		return
	}
	o.signals = append(o.signals, s)
	if o.weight += 1 + s.Count/requestsPerSignal; o.weight >= signalsPerMessage {
		o.closeSignals()
	}
}

// closeMessages makes the messages that are still filling ready as they are.
func (o *outbox) closeMessages() {
	o.closeTraces()
	o.closeSignals()
}

func (o *outbox) closeTraces() {
	if len(o.trees) > 0 {
		o.ready = append(o.ready, message{trees: o.trees})
		o.trees, o.spans = nil, 0
	}
}

func (o *outbox) closeSignals() {
	if len(o.signals) > 0 {
		o.ready = append(o.ready, message{signals: o.signals})
		o.signals, o.weight = nil, 0
	}
}

// drain passes on the ready messages. One that send refuses stays first in line.
func (o *outbox) drain(send func(message) error) error {
	for len(o.ready) > 0 {
		if err := send(o.ready[0]); err != nil {
			return err
		}
		o.ready[0] = message{}
		o.ready = o.ready[1:]
	}
	return nil
}

// waitingTraces counts the traces in the ready messages.
func (o *outbox) waitingTraces() (count int) {
	for _, m := range o.ready {
		count += len(m.trees)
	}
	return count
}

// encode is safe for concurrent use.
func encode(m message) message {
	if m.trees != nil {
		m.traces = emit.Traces(m.trees)
	}
	return m
}

// deliver takes a message that has been encoded.
func (o *outbox) deliver(ctx context.Context, m message) error {
	if m.signals != nil {
		return o.consumeSignals(ctx, m.signals)
	}
	spans := m.traces.SpanCount() // the consumer may change them
	if err := o.consumeTraces(ctx, m.traces); err != nil {
		return err
	}
	o.sentTraces += len(m.trees)
	o.sentSpans += spans
	return nil
}
