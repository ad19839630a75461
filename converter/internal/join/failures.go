package join

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// failureTarget is a span that a failure line may be about.
type failureTarget struct {
	span  *layout.Span
	owner *unit
}

const (
	failureByID = iota
	failureByPath
	failureByWebhook
	failureByWrite
)

// printDelay is how far apart a failure line and its span's end may be.
const printDelay = 100 * stamp.Millisecond

// markFailures gives time-out lines to their requests, and webhook failures to their calls.
func (e *Engine) markFailures(h *Horizon) {
	if len(e.failures) == 0 {
		return
	}
	targets, byKey := e.shelveFailureTargets()
	var m matching
	m.reset()
	for _, item := range e.failures {
		event, at := item.record.Event, item.record.End()
		key := keyOf(failureByWebhook, event.Subject)
		if path, _, _ := strings.Cut(event.Subject, "?"); event.AuditID != "" {
			key = keyOf(failureByID, event.AuditID)
		} else if event.Type == record.RequestTimeout {
			key = keyOf(failureByPath, path)
		}
		// A timed-out call began its time-out ago; otherwise the latest to begin are the likeliest.
		latestStart := at - webhookTimeout(event.Message) + 20*stamp.Millisecond
		offered := false
		for _, entry := range byKey.before(key, latestStart, 4*nearby) {
			if cost, ok := failureCost(event, at, targets[entry.id].span); ok {
				m.offer(entry.id, cost)
				offered = true
			}
		}
		// Without the call's own block, a write that began a time-out ago and ends just now is the one that made it.
		if timeout := webhookTimeout(event.Message); !offered && timeout > 0 {
			for _, entry := range byKey.before(keyOf(failureByWrite, ""), latestStart, 4*nearby) {
				write := targets[entry.id].span
				if lag := write.End - at; lag > -3*stamp.Millisecond && lag < printDelay && at-write.Start < timeout+stamp.Second+printDelay {
					m.offer(entry.id, spread(stamp.Abs(lag), 20*stamp.Millisecond))
				}
			}
		}
		m.next()
	}
	m.solve(len(targets))
	doubtful := m.doubts(never, never)
	var waiting []Item
	for i, item := range e.failures {
		p, ok := m.choice(i)
		switch event := item.record.Event; {
		case ok && targets[p.slot].owner.due:
			// Which of several failed calls a line is about changes nothing, but a time-out must not hit a bystander.
			if event.Type == record.WebhookFailed || !doubtful[i] {
				targets[p.slot].mark(event, item.record.End())
			}
		case ok || !h.workDue(item.record.End(), item.arrived):
			waiting = append(waiting, item)
		default:
			e.Counts.Unplaced++
			e.Counts.FirstUnplaced = cmp.Or(e.Counts.FirstUnplaced, item.record)
		}
	}
	e.failures = waiting
}

func (e *Engine) shelveFailureTargets() (targets []failureTarget, byKey shelf) {
	for _, u := range e.units {
		if u.absorbed {
			continue
		}
		if u.handler != nil || u.isRequest() {
			byKey.put(keyOf(failureByID, u.AuditID), u.top.Start, len(targets))
			byKey.put(keyOf(failureByPath, u.Path), u.top.Start, len(targets))
			if u.handler != nil && isWrite(u.handler) {
				byKey.put(keyOf(failureByWrite, ""), u.top.Start, len(targets))
			}
			targets = append(targets, failureTarget{u.top, u})
		}
		u.top.Walk(func(s *layout.Span) {
			answered := func(step *layout.Span) bool { return step.Kind == layout.Step }
			if s.Role.IsWebhook() && !slices.ContainsFunc(s.Children, answered) {
				byKey.put(keyOf(failureByWebhook, kubelog.Value(s.Fields(nil), "webhook")), s.Start, len(targets))
				targets = append(targets, failureTarget{s, u})
			}
		})
	}
	byKey.sort()
	return targets, byKey
}

func isWrite(handler *layout.Span) bool {
	name, _ := handler.Text()
	return slices.Contains([]string{"Create", "Update", "Patch", "Delete"}, kube.ParseTraceName(name).Base)
}

// webhookTimeout returns the time-out in a failed call's URL, if the call ran into it.
func webhookTimeout(message string) int64 {
	_, rest, _ := strings.Cut(message, "?timeout=")
	logged, rest, _ := strings.Cut(rest, `"`)
	if timeout, ok := stamp.Duration(logged); ok && strings.Contains(rest, "deadline exceeded") {
		return timeout - stamp.Second // the URL rounds it up to whole seconds
	}
	return 0
}

func failureCost(event *record.Event, at int64, target *layout.Span) (float64, bool) {
	lag := target.End - at
	switch {
	case event.AuditID != "":
		return spread(stamp.Abs(lag), stamp.Second), lag > -Window
	case event.Type == record.RequestTimeout:
		return spread(stamp.Abs(lag), 5*stamp.Millisecond), lag > -printDelay && lag < stamp.Second
	case target.Kind == layout.Trace:
		return spread(stamp.Abs(lag), stamp.Millisecond), stamp.Abs(lag) < printDelay
	}
	// A nested call has only bounds, and its line must fall between them.
	cost := spread(stamp.Abs(lag), 5*stamp.Millisecond)
	if timeout := webhookTimeout(event.Message); timeout > 0 {
		cost += 2 * spread(stamp.Abs(at-target.Start-timeout-stamp.Second), 2*stamp.Millisecond)
	}
	return cost, lag > -3*stamp.Millisecond && at >= target.Clock-3*stamp.Millisecond
}

func (t failureTarget) mark(event *record.Event, at int64) {
	request := t.owner.top.Note()
	if event.Type == record.RequestTimeout {
		request.TimedOut, request.Failure = true, event.Message
		return
	}
	if request.FailedWebhook = event.Subject; t.span.Role.IsWebhook() {
		t.span.Note().Failure = event.Message
		t.span.EndAt(at)
	}
	if strings.Contains(event.Message, "failing closed") {
		request.Failure = event.Message
	}
}
