package inventory

import (
	"cmp"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// Exports from log stores often have the newest line first. What a program says
// of itself at its start then describes the lines above, and not those below.

const (
	// mostTrend bounds the vote on a log's direction, so that it can turn when another log follows.
	mostTrend = 8
	// backwardTrend is more than the one step back that two logs in a row can make.
	backwardTrend = -2
)

// direction tells which way the times of a program's lines run.
type direction struct {
	last  int64
	trend int
}

func (d *direction) observe(at int64) {
	if d.last != 0 {
		d.trend = min(max(d.trend+cmp.Compare(at, d.last), -mostTrend), mostTrend)
	}
	d.last = at
}

func (d *direction) isBackwards() bool { return d.trend <= backwardTrend }

// learnBackwards is learn for a log whose newest line is first.
func (p *program) learnBackwards(parsed *record.Parsed, at int64) {
	if p.hasPassedStart && stamp.Abs(at-p.started) > clock.BeforeStartLine {
		p.beginOtherLog()
	}
	if parsed.Identity == nil {
		return
	}
	news := detach(*parsed.Identity)
	if differ(news.Name, p.log.origin.Name) || differ(news.MemberID, p.log.origin.MemberID) {
		p.beginOtherLog()
	}
	next := fillIdentity(p.log.origin.Identity, news)
	next.Voters = max(next.Voters, news.Voters) // a start counts up from one, and too few would rule out the network
	p.setIdentity(next)
	if isStart(parsed) {
		p.started, p.hasPassedStart = at, true
	}
}
