package exporter

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
)

// How long a server is left alone before one more attempt.
const (
	restAfterGivingUp = 30 * time.Second
	restAfterRefusal  = time.Second
	restForGood       = 100 * 365 * 24 * time.Hour
)

// rest is a time in which the server is not tried, so that an export to a dead one does not take for ever.
type rest struct {
	reason string
	until  time.Time
}

// sendWithRetries returns the last reply.
func (e *OTLP) sendWithRetries(ctx context.Context, spans ptrace.Traces) reply {
	giveUpAt := time.Now().Add(e.target.RetryFor)
	if e.rest != nil {
		if time.Now().Before(e.rest.until) {
			return reply{verdict: failed, reason: e.rest.reason}
		}
		giveUpAt = time.Now() // one attempt only
	}
	pauses := backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 5 * time.Second}
	for ctx.Err() == nil {
		r := e.attempt(ctx, spans)
		if ctx.Err() != nil {
			return r
		}
		if r.verdict != retry {
			e.conclude(r)
			return r
		}
		left := time.Until(giveUpAt)
		pause := e.limitPause(cmp.Or(r.delay, min(pauses.NextBackOff(), left)))
		if left <= 0 || pause > left {
			return e.giveUp(r)
		}
		e.noteFailure(fmt.Sprintf("%s; trying again for up to %s", e.target.scrub(r.reason), e.target.RetryFor))
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return reply{verdict: failed}
}

// conclude takes note of a reply that is not worth a retry.
func (e *OTLP) conclude(r reply) {
	e.rest = nil
	switch {
	case r.verdict == accepted:
		e.worked = true
		if r.rejected <= 0 {
			e.noteSuccess()
		}
	case r.verdict == hopeless && (e.worked || e.target.RetryEvery > 0):
		e.startRest(r.reason, restAfterRefusal) // it may be the server that is set up wrongly, and only for now
	case r.verdict == hopeless:
		e.startRest(r.reason, restForGood)
	}
}

func (e *OTLP) giveUp(last reply) reply {
	if last.delay > 0 {
		last.reason += fmt.Sprintf("; it asked for a wait of %s", last.delay.Round(time.Millisecond))
	}
	e.startRest(last.reason, max(restAfterGivingUp, last.delay))
	return last
}

func (e *OTLP) startRest(reason string, length time.Duration) {
	e.rest = &rest{reason: reason, until: time.Now().Add(e.limitPause(length))}
}

func (e *OTLP) limitPause(pause time.Duration) time.Duration {
	if e.target.RetryEvery > 0 {
		return min(pause, e.target.RetryEvery)
	}
	return pause
}

// noteFailure tells of an outage, once for each reason.
func (e *OTLP) noteFailure(message string) {
	e.failing = true
	e.notify(message)
}

// noteSuccess tells a long-running caller that an outage is over, and gets ready to tell of the next.
func (e *OTLP) noteSuccess() {
	if e.failing && e.target.RetryEvery > 0 {
		e.told = nil
		e.target.Notify("delivery works again")
	}
	e.failing = false
}

func (e *OTLP) attempt(ctx context.Context, spans ptrace.Traces) reply {
	limited, cancel := context.WithTimeout(ctx, e.target.Timeout)
	defer cancel()
	r := e.transport.send(limited, ptraceotlp.NewExportRequestFromTraces(spans))
	if r.connection == nil {
		e.reached = true
		return r
	}
	r = e.target.explain(r)
	if r.hungUp && !e.reached && ctx.Err() == nil && e.target.offersTLS(ctx) {
		return reply{verdict: hopeless, reason: e.target.expectsTLS()}
	}
	return r
}
