package join

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// failureTarget is a span that a failure line may be about.
type failureTarget struct {
	span  *layout.Span
	owner *apiTree
}

const (
	failureByID = iota
	failureByPath
	failureByWebhook
	failureByWrite
)

// printDelay is how far apart a failure line and its span's end may be.
const printDelay = 100 * stamp.Millisecond

// clockRounding is how far a block's printed clocks can be off.
const clockRounding = 3 * stamp.Millisecond

// markFailures gives time-out lines to their requests, and webhook failures to their calls.
func (e *Engine) markFailures(h *Horizon) {
	if len(e.failures) == 0 {
		return
	}
	targets, index := e.indexFailureTargets()
	var m matching
	m.solve(len(e.failures), func(i int) { offerFailureTargets(&m, e.failures[i].Record, targets, index) })
	doubtful := m.doubts(never, never)
	var waiting []Item
	for i, item := range e.failures {
		r := item.Record
		p, found := m.choice(i)
		switch {
		case found && !targets[p.slot].owner.due, !found && !h.callDue(r.End(), item.arrived):
			waiting = append(waiting, item)
		// Which of several failed calls a line is about changes nothing, but a time-out must not hit a bystander.
		case !found, doubtful[i] && r.Event.Type == record.RequestTimeout, targets[p.slot].owner.makesNoTrace():
			e.noteUnplaced(r)
		default:
			targets[p.slot].mark(r.Event, r.End())
		}
	}
	e.failures = waiting
}

func (e *Engine) noteUnplaced(r *record.Record) {
	e.Counts.Unplaced++
	e.Counts.FirstUnplaced = cmp.Or(e.Counts.FirstUnplaced, r)
	if e.Unplaced != nil {
		e.Unplaced(r)
	}
}

func failureKey(event *record.Event) uint64 {
	switch {
	case event.AuditID != "":
		return keyOf(failureByID, event.AuditID)
	case event.Type == record.RequestTimeout:
		path, _, _ := strings.Cut(event.Subject.Name, "?")
		return keyOf(failureByPath, path)
	}
	return keyOf(failureByWebhook, event.Subject.Name)
}

func offerFailureTargets(m *matching, r *record.Record, targets []failureTarget, index timeIndex) {
	const lateStart = 20 * stamp.Millisecond
	at, timeout := r.End(), webhookTimeout(r.Event.Message)
	// A timed-out call began its time-out ago; otherwise the latest to begin are the likeliest.
	latestStart := at - timeout + lateStart
	offered := false
	for _, entry := range index.before(failureKey(r.Event), latestStart, 4*nearby) {
		if cost, ok := failureCost(r.Event, at, targets[entry.id].span); ok {
			m.offer(entry.id, cost)
			offered = true
		}
	}
	if offered || timeout == 0 {
		return
	}
	// Without the call's own block, a write that began a time-out ago and ends just now is the one that made it.
	for _, entry := range index.before(keyOf(failureByWrite, ""), latestStart, 4*nearby) {
		write := targets[entry.id].span
		lag := write.End - at
		endsNow := -clockRounding < lag && lag < printDelay
		if endsNow && at-write.Start < timeout+stamp.Second+printDelay {
			m.offer(entry.id, spread(stamp.Abs(lag), lateStart))
		}
	}
}

func (e *Engine) indexFailureTargets() (targets []failureTarget, byKey timeIndex) {
	for _, u := range e.trees {
		if u.absorbed() {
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
				byKey.put(keyOf(failureByWebhook, record.Value(s.Fields(nil), "webhook")), s.Start, len(targets))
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
	return cost, lag > -clockRounding && at >= target.Clock-clockRounding
}

func (t failureTarget) mark(event *record.Event, at int64) {
	request := t.owner.top.Note()
	if event.Type == record.RequestTimeout {
		request.TimedOut, request.Failure = true, event.Message
		return
	}
	request.FailedWebhook = event.Subject.Name
	if t.span.Role.IsWebhook() {
		t.span.Note().Failure = event.Message
		t.span.EndAt(at)
	}
	if strings.Contains(event.Message, "failing closed") {
		request.Failure = event.Message
	}
}
