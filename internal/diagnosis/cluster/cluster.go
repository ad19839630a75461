// Package cluster holds what is known of one cluster as a whole, against which each episode is judged.
//
// Some of it comes from the converter: the inventory of processes, and the dumps of metrics. The
// rest comes from a first pass over all facts, before any is judged: what the logs cover, what
// is usual in this cluster, and who led etcd when. Only the traffic is kept as the second pass
// goes, since it is too large to keep whole.
package cluster

import (
	"net/http"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/semconv"
)

// Cluster is all that a detector knows beyond its episode.
type Cluster struct {
	Name string
	// Filtered is set if a span that is missing may only have been filtered out.
	Filtered  bool
	Inventory Inventory
	Metrics   Metrics
	// Creations counts the objects that were made, over the whole input.
	Creations *Creations

	Logs     Logs
	Members  Members
	Usual    Usual
	History  History
	Throttle Throttle

	Traffic Traffic
}

// New returns a cluster that has seen no facts.
func New(name string, instances []evidence.Instance, readings []evidence.Signal) *Cluster {
	c := &Cluster{Name: name, Inventory: newInventory(name, instances), Metrics: newMetrics(readings), Creations: &Creations{}}
	for _, i := range c.Inventory.Of(attr.Etcd) {
		c.Members.addInstance(i)
	}
	return c
}

// Survey takes each fact of the first pass, in order of start.
func (c *Cluster) Survey(f *fact.Fact) {
	if f.Bystander {
		return
	}
	c.Logs.add(f)
	c.Usual.add(f)
	if f.Service == attr.Etcd {
		c.Members.add(f)
	}
	if f.Kind == fact.Call {
		c.Throttle.add(f)
	}
	if f.Kind == fact.Signal {
		c.History.add(f)
	}
}

// EndSurvey ends the first pass.
func (c *Cluster) EndSurvey() {
	c.Logs.finish()
	c.Members.addGauges(c.Metrics)
	c.Throttle.finish()
}

// Creations counts the objects that clients made, less those that they deleted. The zero value is ready to use.
type Creations struct {
	// BySender has names of the form "client resource".
	BySender bounded.Tally
	// Last is when the latest was made.
	Last int64
}

// Add takes a batch of requests, in any order.
func (c *Creations) Add(batch *evidence.Calls) {
	made := make([]int64, len(batch.Requests))
	for i := range batch.Calls {
		call := &batch.Calls[i]
		r := &batch.Requests[call.Request]
		switch {
		case r.Subresource != "":
		case r.Status == http.StatusCreated && !kube.IsReview(r.Resource):
			made[call.Request]++
			c.Last = max(c.Last, call.End)
		case r.Status == http.StatusOK && r.Verb == "delete":
			made[call.Request]--
		}
	}
	for i, count := range made {
		if r := &batch.Requests[i]; count != 0 {
			c.BySender.Add(r.Client+" "+r.Resource, count, 0)
		}
	}
}

// Usual is what the whole input shows of a cluster's habits.
type Usual struct {
	// HasSlowWork is set if an API server or its storage logged any, or a stall.
	HasSlowWork                   bool
	Compactions, QuickCompactions int
	// SlowWithoutMaintenance counts the times at which etcd was slow with no maintenance under way.
	SlowWithoutMaintenance int

	maintenanceEnd, callEnd int64
	// syncs counts the slow fsyncs, and jointSyncs those that overlapped another member's.
	syncs, jointSyncs int
	lastSync          *fact.Fact
	isLastSyncJoint   bool
	stallTogether     []string
}

func (u *Usual) add(f *fact.Fact) {
	switch {
	case f.Signal == evidence.Compacted:
		u.Compactions++
		u.QuickCompactions++
	case fact.IsMaintenance(f):
		u.maintenanceEnd = max(u.maintenanceEnd, f.End)
		if f.Stall == semconv.StallCompaction {
			u.Compactions++
		}
	case fact.IsSync(f):
		u.addSync(f)
	case f.Kind == fact.Call:
		if f.Start > max(u.maintenanceEnd, u.callEnd)+fact.Calm {
			u.SlowWithoutMaintenance++
		}
		u.callEnd = max(u.callEnd, f.End)
	}
	u.HasSlowWork = u.HasSlowWork || fact.IsWork(f) || f.Kind == fact.Stall
}

func (u *Usual) addSync(sync *fact.Fact) {
	last := u.lastSync
	isJoint := last != nil && last.Instance != sync.Instance && sync.Start <= last.End
	u.syncs++
	if isJoint {
		u.jointSyncs++
		if !u.isLastSyncJoint {
			u.jointSyncs++
		}
		u.isLastSyncJoint = true
		u.stallTogether = slices.Compact(slices.Sorted(slices.Values(append(u.stallTogether, last.Instance, sync.Instance))))
	}
	if last == nil || sync.End > last.End {
		u.lastSync, u.isLastSyncJoint = sync, isJoint
	}
}

// SharingStorage returns the members whose disks usually stall at the same moment. Separate disks do not.
func (u *Usual) SharingStorage() []string {
	if !fact.AtLeast(u.jointSyncs, fact.Half, u.syncs) {
		return nil
	}
	return u.stallTogether
}
