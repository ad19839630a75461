package inventory

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
)

// startUp is how long after its start a member may still be replaying old changes of membership.
const startUp = 10 * stamp.Second

// learn applies what a line says about its program. It returns an event if the membership grew.
func (p *program) learn(parsed *record.Parsed, at int64) *record.Record {
	if p.direction.isBackwards() {
		p.learnBackwards(parsed, at)
		return nil
	}
	if parsed.Identity == nil {
		return nil
	}
	news, old := detach(*parsed.Identity), p.log.origin.Identity
	starting := isStart(parsed)
	if starting && at != p.started {
		p.restart(at)
	}
	p.announced = fillIdentity(news, p.announced)
	next := fillIdentity(news, old)
	isOtherMember := differ(news.Name, old.Name) || differ(news.MemberID, old.MemberID)
	if isOtherMember { // whose log follows in the same stream
		p.announced = fillIdentity(news, record.Identity{})
		next = p.announced
	}
	onlyAdds := next.Voters == old.Voters && fillIdentity(old, news) == next && !starting
	if isOtherMember || next != old && p.log.isUsed && !onlyAdds {
		p.renewOrigin()
	}
	p.setIdentity(next)
	grew := news.Voters > max(old.Voters, 1) && stamp.Abs(at-p.started) >= startUp
	if !grew {
		return nil
	}
	message := fmt.Sprintf("the cluster now has %d voting members", news.Voters)
	return record.NewEvent(parsed.Time, 0, record.Event{Signal: evidence.MemberAdded, Message: message})
}

func isStart(parsed *record.Parsed) bool {
	return parsed.Record != nil && parsed.Record.Signal() == evidence.Started
}

// restart notes a start. The log does not cover the time since its previous line.
func (p *program) restart(at int64) {
	p.started, p.announced = at, record.Identity{}
	for _, lane := range [...]*clock.Lane{p.absolute, p.wall} {
		if lane != nil {
			lane.DropStartUp(at)
		}
	}
	p.endCoverage()
}

func (p *program) setIdentity(identity record.Identity) {
	if p.log.origin.Identity != identity {
		p.log.origin.Identity, p.log.cluster.isChanged = identity, true
	}
}

// renewOrigin leaves the old origin, as it is, to the records that have it.
func (p *program) renewOrigin() {
	p.endCoverage()
	origin := *p.log.origin
	p.log = p.builder.addLog(&origin, p.log.place)
	p.absolute, p.wall, p.lastLane = nil, nil, nil
}

// beginOtherLog forgets who was writing. If it is the same member after all, [Builder.Identify] finds that out.
func (p *program) beginOtherLog() {
	p.renewOrigin()
	p.log.origin.Identity, p.announced = record.Identity{}, record.Identity{}
	p.hasPassedStart = false
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

// fillIdentity returns id with its blanks filled from other.
func fillIdentity(id, other record.Identity) record.Identity {
	return record.Identity{
		Version:   cmp.Or(id.Version, other.Version),
		Name:      cmp.Or(id.Name, other.Name),
		MemberID:  cmp.Or(id.MemberID, other.MemberID),
		ClusterID: cmp.Or(id.ClusterID, other.ClusterID),
		Voters:    cmp.Or(id.Voters, other.Voters),
	}
}

// detach returns a copy that does not hold on to the chunk that it was read from.
func detach(id record.Identity) record.Identity {
	const longestName = 253
	for _, text := range []*string{&id.Version, &id.Name, &id.MemberID, &id.ClusterID} {
		*text = strings.Clone((*text)[:min(len(*text), longestName)])
	}
	return id
}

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
