package live

import (
	"context"
	"slices"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/base/tap"
)

// cluster follows one cluster's incidents. Its exported fields are stored, so they keep their names.
type cluster struct {
	Name string
	// Cut is the time before which all is settled, and forgotten.
	Cut  time.Time
	Open []*Incident
	// Ended holds the incidents whose facts are still in the window. Each judgement finds them again.
	Ended []*Incident

	of *Diagnosis
	// messages holds the traces that may still get a cause span.
	messages []*message
	logs     []tap.Log
	// These are on the caller's clock.
	now, lookedAt, judgedAt, cutAt time.Time
	// report is the last judgement, which was made on basis.
	report *diagnosis.Report
	basis  basis
}

// basis stands for all that a judgement depends on.
type basis struct {
	trouble
	arrived, cut time.Time
}

type trouble struct{ facts, heldSpans int }

func (c *cluster) advance(ctx context.Context, snapshot func() converter.Snapshot, isLast bool) error {
	window := c.of.window
	for window.Len(c.Name) > mostFacts {
		// The rest is the start of the next piece, which is better judged with some past.
		const settled = mostFacts * 7 / 8
		if err := c.cut(ctx, snapshot(), window.TimeOf(c.Name, settled).Add(time.Nanosecond)); err != nil {
			return err
		}
	}
	if c.now.Sub(c.lookedAt) < judgeEvery && !isLast {
		return nil
	}
	c.lookedAt = c.now
	if err := c.look(ctx, snapshot(), isLast); err != nil {
		return err
	}
	if c.cutAt.IsZero() {
		c.cutAt = c.now
	}
	if c.now.Sub(c.cutAt) < cutEvery {
		return nil
	}
	c.cutAt = c.now
	at := c.nextCut()
	if slices.ContainsFunc(c.Open, func(i *Incident) bool { return i.Start.Before(at) }) {
		return c.cut(ctx, snapshot(), at)
	}
	c.forget(at) // all that is older has been sent
	return nil
}

// isDue reports an incident that is about to be announced or to end, even if no more trouble comes.
func (c *cluster) isDue(i *Incident) bool {
	return i.ActionNeeded && !i.IsAnnounced || c.isOver(i)
}

// look judges all the facts again, unless that could change nothing that matters now.
func (c *cluster) look(ctx context.Context, snapshot converter.Snapshot, isLast bool) (err error) {
	now := basis{trouble{c.of.window.Len(c.Name), snapshot.Held.SpanCount()}, time.Time{}, c.Cut}
	for _, l := range c.logs {
		now.arrived = latest(now.arrived, l.Arrived)
	}
	isIdle := now.trouble == c.basis.trouble && c.now.Sub(c.judgedAt) < idleEvery && !slices.ContainsFunc(c.Open, c.isDue)
	if isIdle && !isLast {
		return nil
	}
	if now != c.basis || c.report == nil || isLast {
		if c.report, err = c.of.window.Judge(snapshot, time.Time{}); err != nil {
			return err
		}
	}
	c.judgedAt, c.basis = c.now, now
	return c.act(ctx, c.report, snapshot, isLast)
}

// act announces what is new, and ends what is over.
func (c *cluster) act(ctx context.Context, report *diagnosis.Report, snapshot converter.Snapshot, isLast bool) error {
	foundAs := c.follow(report)
	isHeld := map[int]bool{}
	for _, root := range spantree.Build(snapshot.Held) {
		if n, belongs := report.IncidentOf(c.Name, root.TraceID()); belongs {
			isHeld[n] = true
		}
	}
	var over []*Incident
	pieces := map[int]*Incident{}
	for _, i := range c.Open {
		n, isFound := foundAs[i]
		var found *diagnosis.Incident
		if isFound {
			found = &report.Incidents[n]
		}
		_, isNews := c.timeOf(i)
		isQuiet := c.isOver(i) && (!isFound || !found.OpenUntil.IsZero() || !isNews)
		if isFound {
			c.update(i, found, &report.Findings[found.Finding], !isQuiet && !isLast)
		}
		// Logs that are read long after they were written come at different speeds.
		awaitsRecords := isFound && isHeld[n]
		hasAllEvidence := c.now.Sub(i.changedAt) >= 2*judgeEvery && !awaitsRecords
		if isLast || isQuiet && hasAllEvidence {
			over = append(over, i)
			if isFound {
				pieces[n] = i
			}
		}
	}
	if err := c.send(ctx, report, pieces); err != nil {
		return err
	}
	c.end(over, isLast)
	return nil
}

// update takes the latest word on an incident, and announces it if it is news.
func (c *cluster) update(i *Incident, found *diagnosis.Incident, finding *diagnosis.Finding, isUnderWay bool) {
	was := *i
	i.takeWords(found, finding)
	switch now, isNews := c.timeOf(i); {
	case !isUnderWay || !i.ActionNeeded || !isNews:
	case !i.IsAnnounced && c.isEcho(i):
		i.IsEcho = true
	case !i.IsAnnounced && now.Sub(i.Start) >= patience && c.now.After(i.foundAt): // one judgement may have seen half of a record's lines
		i.IsAnnounced = true
		c.announce(Event{Began, *i, true})
	case i.IsAnnounced && (i.Cause != was.Cause || i.Culprit != was.Culprit || i.IsCritical != was.IsCritical):
		c.announce(Event{Changed, *i, false})
	}
}

// isEcho reports an incident that would add nothing to one that is known: the same cause at the same time, with no other culprit.
func (c *cluster) isEcho(i *Incident) bool {
	return slices.ContainsFunc(c.Open, func(other *Incident) bool {
		addsNothing := other.Cause == i.Cause && (i.Culprit == "" || i.Culprit == other.Culprit) && (other.IsCritical || !i.IsCritical)
		return other.IsAnnounced && addsNothing && !i.Start.After(other.End) && !i.End.Before(other.Start)
	})
}

func (c *cluster) announce(e Event) {
	c.of.changes++
	c.of.Announce(e)
}

func (c *cluster) end(over []*Incident, isLast bool) {
	for _, i := range over {
		kind := Ended
		if isLast && i.isOngoing {
			kind = Unfinished
		}
		if i.IsAnnounced && !i.HadActionPiece {
			kind = Withdrawn
		}
		if i.IsAnnounced || i.HadActionPiece && !i.IsEcho {
			c.announce(Event{kind, *i, !i.IsAnnounced})
		}
		c.Ended = append(c.Ended, i)
		c.of.changes++
	}
	c.Open = slices.DeleteFunc(c.Open, func(i *Incident) bool { return slices.Contains(over, i) })
}

// nextCut returns the time up to which facts can go. It stays before each incident that is not yet long enough to be split.
func (c *cluster) nextCut() time.Time {
	position := c.position()
	cut := position.Add(-Settling)
	for _, i := range c.Open {
		unsentFrom := latest(i.Start, c.Cut)
		if position.Sub(unsentFrom) < longestPiece {
			cut = earliest(cut, latest(unsentFrom.Add(-leadIn), c.Cut))
		}
	}
	return cut
}

// cut sends the spans of all trouble that began before a time, and forgets it.
func (c *cluster) cut(ctx context.Context, snapshot converter.Snapshot, at time.Time) error {
	report, err := c.of.window.Judge(snapshot, at)
	if err != nil {
		return err
	}
	pieces := map[int]*Incident{}
	for i, n := range c.follow(report) {
		if pieces[n] = i; !i.IsAnnounced {
			i.takeWords(&report.Incidents[n], &report.Findings[report.Incidents[n].Finding])
		}
	}
	if err := c.send(ctx, report, pieces); err != nil {
		return err
	}
	c.end(slices.DeleteFunc(slices.Clone(c.Open), func(i *Incident) bool { return !i.isOverBy(at) }), false)
	c.forget(at)
	return nil
}

func (c *cluster) forget(before time.Time) {
	if before.After(c.Cut) || c.Cut.Sub(before) > longestDelay+Reach { // which only a wrong clock can have left so far ahead
		c.Cut = before
	}
	c.Ended = slices.DeleteFunc(c.Ended, func(i *Incident) bool { return i.isOverBy(c.Cut) })
	c.of.changes++
	c.of.window.Forget(c.Name, before)
	c.of.window.Recede(c.Name, c.Cut)
	c.messages = slices.DeleteFunc(c.messages, func(m *message) bool { return m.lastStart < before.UnixNano() })
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
