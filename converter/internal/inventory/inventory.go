// Package inventory knows which process wrote each line, and what state that process was in.
//
// It works in three steps. While a file is being read, a [File] follows its writers and
// their programs, and makes an origin for each run of a program that it can tell apart.
// Once all is read, [Builder.Identify] finds the origins that are one instance, names each
// instance, and decides whether it belongs to the control plane. When the clocks have
// been corrected, [Builder.Instances] cuts each instance's life into runs.
//
// The first two steps use only what every conversion reads. Spans are therefore the same
// whether or not a diagnosis is wanted, and no filter can change who is who.
package inventory

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/statuslog"
	"github.com/hindspan/hindspan/evidence"
)

// Sink receives each record, timed on its lane's clock, and the caller's time when its last line came.
type Sink func(lane *clock.Lane, r *record.Record, arrived int64)

// Builder gathers what all files show. It is not safe for concurrent use.
type Builder struct {
	// Location, if not nil, is the zone of all times that have none.
	Location *time.Location
	// Now is the caller's time, or 0. Lines that have no year are taken to be from about then, or else from before NotAfter.
	Now, NotAfter int64
	// MostLogs, if not 0, bounds the origins that are kept of each cluster, for input that has no end.
	MostLogs int
	Sink     Sink

	clusters map[string]*cluster
	// lanes counts the lanes, which are numbered in order.
	lanes int
}

// cluster is the logs of one cluster. Nothing is ever shared between two.
type cluster struct {
	logs []*log
	// instances is the result of the latest Identify. isChanged is set when a log has come or changed since.
	instances []*instance
	isChanged bool
	// listed holds etcd's members by etcdctl member list.
	listed []statuslog.Member
}

func (b *Builder) cluster(name string) *cluster {
	if b.clusters == nil {
		b.clusters = map[string]*cluster{}
	}
	if b.clusters[name] == nil {
		b.clusters[name] = &cluster{}
	}
	return b.clusters[name]
}

// NoteMembers takes some of a list of etcd's members.
func (f *File) NoteMembers(members []statuslog.Member) {
	const most = 64
	c := f.builder.cluster(f.source.Cluster)
	for _, m := range members {
		if len(c.listed) < most && !slices.Contains(c.listed, m) {
			c.listed = append(c.listed, m)
		}
	}
}

func (b *Builder) addLog(origin *record.Origin, place string) *log {
	c := b.cluster(origin.Cluster)
	if b.MostLogs > 0 && len(c.logs) >= b.MostLogs {
		c.forgetOldest()
	}
	l := &log{origin: origin, place: place, cluster: c}
	c.logs, c.isChanged = append(c.logs, l), true
	return l
}

// forgetOldest drops the log that has been silent for longest.
func (c *cluster) forgetOldest() {
	oldest := slices.MinFunc(c.logs, func(a, b *log) int { return cmp.Compare(a.extent().End, b.extent().End) })
	c.logs = slices.DeleteFunc(c.logs, func(l *log) bool { return l == oldest })
}

// Lanes returns all lanes, in the order of their indexes.
func (b *Builder) Lanes() (lanes []*clock.Lane) {
	for _, c := range b.clusters {
		for _, l := range c.logs {
			lanes = append(lanes, l.lanes...)
		}
	}
	slices.SortFunc(lanes, func(a, b *clock.Lane) int { return a.Index - b.Index })
	return lanes
}

// LaneCount is how many lanes there have been.
func (b *Builder) LaneCount() int { return b.lanes }

// Identify tells every origin whose it is. It does nothing for a cluster in which nothing has changed.
func (b *Builder) Identify() {
	for _, c := range b.clusters {
		if !c.isChanged {
			continue
		}
		c.instances, c.isChanged = group(c.logs), false
		name(c.instances)
		markBystanders(c.instances)
		shareIdentities(c.instances)
	}
}

// Instances returns the inventory of all clusters. Call Identify first.
func (b *Builder) Instances() (all []evidence.Instance) {
	for _, name := range slices.Sorted(maps.Keys(b.clusters)) {
		all = append(all, b.InstancesOf(name)...)
	}
	return all
}

// InstancesOf returns the inventory of one cluster.
func (b *Builder) InstancesOf(cluster string) []evidence.Instance {
	if c := b.clusters[cluster]; c != nil {
		return c.describe()
	}
	return nil
}

// ShareZones gives the times that have no zone that of another unit on the same host. Containers are
// left out, since they keep UTC whatever their host does.
func (b *Builder) ShareZones() {
	for _, c := range b.clusters {
		zones := map[string]int64{}
		for _, l := range c.logs {
			if l.hasZone && l.isUnit() {
				zones[l.origin.Node] = l.zone
			}
		}
		for _, l := range c.logs {
			zone, isKnown := zones[l.origin.Node]
			for _, lane := range l.lanes {
				if isKnown && l.isUnit() && lane.Stretch != nil && lane.Stretch.Evidence == clock.Assumed {
					lane.Stretch.Offset, lane.Stretch.Evidence = zone, clock.Beside
				}
			}
		}
	}
}

// Coverage returns a record for each period that one cluster's logs cover so far, the open ones too.
func (b *Builder) Coverage(cluster string) (all []*record.Record) {
	if b.clusters[cluster] == nil {
		return nil
	}
	for _, l := range b.clusters[cluster].logs {
		for _, p := range l.periods() {
			r := record.NewEvent(stamp.Time{Nanos: p.End}, p.End-p.Start, record.Event{Signal: evidence.Covered})
			r.Origin = l.origin
			all = append(all, r)
		}
	}
	return all
}
