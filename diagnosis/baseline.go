package diagnosis

import (
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/semconv"
)

// baseline is what the whole input shows of a cluster, against which one episode is judged.
type baseline struct {
	hasControlPlane, hasEtcdLog   bool
	compactions, quickCompactions int
	// slowWithoutMaintenance counts the moments at which etcd was slow with no maintenance under way.
	slowWithoutMaintenance  int
	maintenanceEnd, callEnd int64
	quotas                  quotaHistory
}

// add takes the facts in order of start.
func (b *baseline) add(f *fact) {
	switch {
	case f.signal == evidence.Compacted:
		b.compactions++
		b.quickCompactions++
	case f.kind == signalFact:
		b.hasEtcdLog = b.hasEtcdLog || f.signal == evidence.Covered && f.service == attr.Etcd
	case isMaintenance(f):
		b.addMaintenance(f)
	case isCall(f):
		b.quotas.add(f)
		if f.start > max(b.maintenanceEnd, b.callEnd)+calm {
			b.slowWithoutMaintenance++
		}
		b.callEnd = max(b.callEnd, f.end)
	}
	b.hasControlPlane = b.hasControlPlane || isWork(f) || f.kind == stallFact
}

func (b *baseline) addMaintenance(f *fact) {
	b.maintenanceEnd = max(b.maintenanceEnd, f.end)
	if f.stall == semconv.StallCompaction {
		b.compactions++
		if isRoutineMaintenance(f) {
			b.quickCompactions++
		}
	}
}
