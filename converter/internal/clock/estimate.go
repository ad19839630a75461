package clock

import (
	"cmp"
	"slices"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/attr"
)

const (
	maxSkew = 30 * stamp.Second
	// fit is the disagreement that the logs' rounding explains.
	fit = 2 * stamp.Millisecond
	// fewestMatches is the least that can move a log, unless another log has shown the same offset.
	fewestMatches = 3
	// A log is left alone if this share of the matches fits without skew.
	fitsAsItIs = 0.9
	// An API server needs no offset of its own if this share fits a member that was moved for another.
	fitsAsMoved = 0.8
)

// Correction is an offset that was found and applied to one log.
type Correction struct {
	Origin *record.Origin
	// Zone and Skew were added to the log's times. Zone is a multiple of 15 minutes.
	Zone, Skew int64
	Matches    int
}

// Pair names an API server's process and an etcd member's.
type Pair struct{ API, Etcd string }

// Offsets is the outcome of Estimate.
type Offsets struct {
	Corrections []Correction
	// Residual is what must still be added to an etcd member's times to fit an API
	// server whose clock differs from the one that the member was moved to.
	Residual map[Pair]int64
}

// log is the lanes that must share one correction.
type log struct {
	lanes   []*Lane
	anchors []Anchor // in UTC as far as is known, sorted by start
	etcd    bool
	// zoneless is set until matches confirm a zone that was only guessed.
	zoneless bool
	// aligned is set once matches have fixed the log's offset.
	aligned bool
	moved   int64
}

func (l *log) origin() *record.Origin { return l.lanes[0].Origin }

// Estimate finds the offsets between logs and sets each lane's Moved.
//
//  1. Equal audit ids put a zoneless apiserver log on the audit log's clock.
//  2. Each etcd anchor votes, with each API anchor of the same name and nearly the
//     same duration, for the offsets that would put the one inside the other.
//  3. Pairs of logs are aligned in order of support. A zone moves the log that
//     has none, and skew moves etcd.
//  4. A log with too few matches takes an offset that a sibling has shown, if its own matches agree.
func Estimate(lanes []*Lane) Offsets {
	o := Offsets{Residual: map[Pair]int64{}}
	logs := group(lanes)
	o.alignByAuditID(logs)
	ballots := vote(logs)
	for _, b := range ballots {
		if b.strong() {
			o.apply(b, b.offset, b.support)
		}
	}
	for _, b := range ballots {
		o.borrow(b, ballots)
	}
	shareWithinProcesses(logs)
	return o
}

func group(lanes []*Lane) []*log {
	type key struct {
		cluster, process string
		stretch          *Stretch
	}
	byKey := map[key]*log{}
	var logs []*log
	for _, lane := range lanes {
		if !lane.Dated() {
			continue
		}
		k := key{cluster: lane.Origin.Cluster, process: lane.Origin.Process}
		if lane.Stretch != nil && lane.Stretch.Guessed() {
			k.stretch = lane.Stretch
		}
		l := byKey[k]
		if l == nil {
			l = &log{etcd: lane.Origin.Service == attr.Etcd, zoneless: k.stretch != nil}
			byKey[k], logs = l, append(logs, l)
		}
		l.lanes = append(l.lanes, lane)
		lane.prune(anchorLimit(len(lanes)))
		for _, a := range lane.anchors {
			a.Start = lane.UTC(a.Start)
			l.anchors = append(l.anchors, a)
		}
		lane.anchors = nil
	}
	for _, l := range logs {
		slices.SortFunc(l.anchors, func(a, b Anchor) int { return cmp.Compare(a.Start, b.Start) })
	}
	return logs
}

func (o *Offsets) move(l *log, zone, skew int64, matches int) {
	l.moved += zone + skew
	l.zoneless, l.aligned = false, true
	for _, lane := range l.lanes {
		lane.Moved += zone + skew
		lane.Confirmed = true
	}
	if zone != 0 || skew != 0 {
		o.Corrections = append(o.Corrections, Correction{l.origin(), zone, skew, matches})
	}
}

func (o *Offsets) alignByAuditID(logs []*log) {
	type request struct {
		cluster string
		id      uint64
	}
	known := map[request]Anchor{}
	for _, l := range logs {
		for _, a := range l.anchors {
			if !l.zoneless && a.AuditID != 0 {
				known[request{l.origin().Cluster, a.AuditID}] = a
			}
		}
	}
	for _, l := range logs {
		if !l.zoneless || len(known) == 0 {
			continue
		}
		counts, total := map[int64]int{}, 0
		for _, a := range l.anchors {
			if other, ok := known[request{l.origin().Cluster, a.AuditID}]; ok {
				total++
				if zone, ok := stamp.ZoneBetween(other.Start, a.Start, max(a.Duration, other.Duration)); ok {
					counts[zone]++
				}
			}
		}
		for zone, count := range counts {
			if count*2 > total {
				o.move(l, zone, 0, count)
				for i := range l.anchors {
					l.anchors[i].Start += zone
				}
				l.moved = 0 // the votes are cast after this move
			}
		}
	}
}

// apply aligns a pair of logs, given the offset that etcd's times need.
func (o *Offsets) apply(b *ballot, offset int64, matches int) {
	zone, _ := stamp.ZoneBetween(offset, 0, maxSkew)
	if float64(b.supportAt(zone)) >= fitsAsItIs*float64(matches) {
		offset = zone // the times fit as they are
	}
	offset += b.api.moved - b.etcd.moved
	zone, _ = stamp.ZoneBetween(offset, 0, maxSkew)
	skew := offset - zone
	switch {
	case zone == 0, b.etcd.zoneless:
		o.move(b.api, 0, 0, matches)
	case b.api.zoneless:
		o.move(b.api, -zone, 0, matches)
		zone = 0
	default:
		return
	}
	if !b.etcd.aligned {
		o.move(b.etcd, zone, skew, matches)
	} else if float64(b.currentSupport()) < fitsAsMoved*float64(matches) {
		o.Residual[Pair{b.api.origin().Process, b.etcd.origin().Process}] = skew
	}
}

// borrow aligns a weak pair with the offset of a strong pair that shares a log with it.
func (o *Offsets) borrow(weak *ballot, all []*ballot) {
	const tried = 16
	bothKnown := weak.etcd.aligned && !weak.api.zoneless
	if bothKnown || weak.currentSupport() >= weak.support {
		return
	}
	for _, b := range all[:min(len(all), tried)] {
		sharesALog := b.api == weak.api || b.etcd == weak.etcd
		if b.strong() && sharesALog && weak.supportAt(b.offset) >= weak.support {
			o.apply(weak, b.offset, weak.support)
			return
		}
	}
}

// shareWithinProcesses gives a process's other zoneless stretches, such as quiet rotated files, the zone that one of them showed.
func shareWithinProcesses(logs []*log) {
	type process struct{ cluster, name string }
	shown := map[process]*Lane{}
	for _, l := range logs {
		if lane := l.lanes[0]; l.aligned && lane.Stretch != nil {
			shown[process{lane.Origin.Cluster, lane.Origin.Process}] = lane
		}
	}
	for _, l := range logs {
		model := shown[process{l.origin().Cluster, l.origin().Process}]
		if l.zoneless && model != nil && l.lanes[0].Stretch.Offset == model.Stretch.Offset {
			for _, lane := range l.lanes {
				lane.Moved, lane.Confirmed = model.Moved, true
			}
		}
	}
}
