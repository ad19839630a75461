package diagnosis

import (
	"cmp"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/semconv"
)

// baseline is what the whole input shows of a cluster, against which one episode is judged.
type baseline struct {
	hasControlPlane, hasEtcdLog, hasKine bool
	// showsRequests is set if a log would have shown a slow request.
	showsRequests bool
	// showsStorage is set if one would have shown a slow call to etcd. kine's silence shows nothing.
	showsStorage bool
	// first and last bound the time that the logs cover.
	first, last                   int64
	members                       members
	compactions, quickCompactions int
	// slowWithoutMaintenance counts the moments at which etcd was slow with no maintenance under way.
	slowWithoutMaintenance  int
	maintenanceEnd, callEnd int64
	quotas                  quotaHistory
}

// add takes the facts in order of start.
func (b *baseline) add(f *fact) {
	if f.service == attr.Etcd {
		b.members.add(f)
	}
	b.showsStorage = b.showsStorage || f.service == attr.Etcd
	b.hasKine = b.hasKine || f.service == attr.Kine
	b.showsRequests = b.showsRequests || isRequest(f) || f.signal == evidence.Served
	switch {
	case f.signal == evidence.Compacted:
		b.compactions++
		b.quickCompactions++
	case f.signal == evidence.Covered:
		b.addCoverage(f)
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

func (b *baseline) addCoverage(f *fact) {
	const firstWithoutBlocks = 31
	printsBlocks := f.service == attr.APIServer && f.minorVersion > 0 && f.minorVersion < firstWithoutBlocks
	b.showsRequests = b.showsRequests || printsBlocks || f.audit
	b.hasEtcdLog = b.hasEtcdLog || f.service == attr.Etcd
	b.first, b.last = cmp.Or(b.first, f.start), max(b.last, f.end)
}

// isLogged reports whether a time lies among the logs'. With no log at all, any does.
func (b *baseline) isLogged(t int64) bool {
	// A log that begins with a restart begins after the exit, by as long as the kubelet backs off.
	const longestBackOff = 5 * minute
	return b.first == 0 || t >= b.first-longestBackOff && t <= b.last+longestBackOff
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
