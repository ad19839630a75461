package cluster

import (
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/semconv"
)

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
