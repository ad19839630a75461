package scan

import (
	"cmp"
	"fmt"
	"slices"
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
	p.direction.observe(at)
	if p.direction.isBackwards() {
		p.learnBackwards(parsed, at)
		return nil
	}
	if parsed.Identity == nil {
		return nil
	}
	news, old := detach(*parsed.Identity), p.origin.Identity
	starting := isStart(parsed)
	if starting && at != p.started {
		p.restart(at)
	}
	p.announced = fillIdentity(news, p.announced)
	next := fillIdentity(news, old)
	if differ(news.Name, old.Name) || differ(news.MemberID, old.MemberID) {
		next = p.announced // another member's log follows in the same stream
	}
	onlyAdds := next.Voters == old.Voters && fillIdentity(old, news) == next && !starting
	if next != old && p.used && !onlyAdds {
		p.renewOrigin()
	}
	p.origin.SetIdentity(next)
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

// renewOrigin leaves the old origin, as it is, to the records that have it.
func (p *program) renewOrigin() {
	p.endCoverage()
	origin := *p.origin
	p.origin, p.used = &origin, false
	p.absolute, p.wall = nil, nil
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

// ShareIdentities lets a rotated file learn who wrote it from the file with the start-up lines.
func ShareIdentities(lanes []*clock.Lane) {
	type log struct{ cluster, name string }
	type run struct {
		origin *record.Origin
		start  int64
	}
	runs := map[log][]run{}
	for _, lane := range lanes {
		if periods := lane.Periods(); len(periods) > 0 {
			key := log{lane.Origin.Cluster, lane.Origin.Log}
			runs[key] = append(runs[key], run{lane.Origin, periods[0].Start})
		}
	}
	for _, group := range runs {
		slices.SortStableFunc(group, func(a, b run) int { return cmp.Compare(a.start, b.start) })
		origins := make([]*record.Origin, len(group))
		for i, r := range group {
			origins[i] = r.origin
		}
		shareIdentity(origins)
	}
}

// shareIdentity takes the origins of one log in order of time.
func shareIdentity(origins []*record.Origin) {
	var member record.Identity
	for _, o := range origins {
		if differ(member.MemberID, o.MemberID) {
			return // several members wrote it
		}
		if o.MemberID != "" {
			member = fillIdentity(member, record.Identity{Name: o.Name, MemberID: o.MemberID, ClusterID: o.ClusterID})
		}
	}
	for i, o := range origins {
		o.SetIdentity(fillIdentity(o.Identity, member))
		// The version and the voters can change, so they pass only forward in time.
		if i > 0 && o.Path != origins[i-1].Path {
			o.SetIdentity(fillIdentity(o.Identity, origins[i-1].Identity))
		}
	}
}
