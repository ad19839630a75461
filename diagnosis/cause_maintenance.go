package diagnosis

import (
	"fmt"
	"strings"

	"github.com/hindspan/hindspan/semconv"
)

// CauseEtcdMaintenance is a compaction, a defragmentation or a snapshot. The culprit is the task and the member.
const CauseEtcdMaintenance Cause = "etcd-maintenance"

const (
	// routineMaintenance is the length up to which a task can hold up nothing that is logged.
	routineMaintenance = 100 * millisecond
	// aPattern is how often something must happen to be no coincidence.
	aPattern = 3
)

var maintenanceTypes = []string{semconv.StallDefragmentation, semconv.StallCompaction, semconv.StallSnapshot}

var isMaintenance = isStall(maintenanceTypes...)

func isRoutineMaintenance(f *fact) bool { return isMaintenance(f) && f.duration() < routineMaintenance }

var etcdMaintenance = detector{
	cause:  CauseEtcdMaintenance,
	title:  "etcd maintenance",
	advice: "Check the database's size and the rate of writes. Defragment one member at a time, at a quiet hour; for compaction, see --compaction-batch-limit.",
	detect: func(e *episode) (offered []*hypothesis) {
		for _, task := range maintenanceTypes {
			offered = append(offered, forEach(e.where(isStall(task)).runs(), e.blameMaintenance)...)
		}
		return offered
	},
}

func (e *episode) blameMaintenance(tasks facts) *hypothesis {
	worst, usual := tasks.worst(), &e.cluster.usual
	stopsTheMember := worst.stall == semconv.StallDefragmentation
	slow := e.slowWorkAround(tasks)
	mattersByItself := stopsTheMember && worst.duration() >= tooSlow
	if len(slow) == 0 && !mattersByItself {
		return nil
	}
	isUsuallyQuick := worst.stall == semconv.StallCompaction && usual.quickCompactions*2 > usual.compactions
	if !leads(tasks, slow) || isUsuallyQuick && usual.slowWithoutMaintenance >= aPattern {
		e.ruleOut(worst, fmt.Sprintf("a %s took %s, but it is a victim: etcd is slow without it too", worst.stall, length(worst.duration())))
		return nil
	}
	h := &hypothesis{basis: stated, confidence: ConfidenceMedium, culprit: strings.TrimSuffix(worst.stall+" on "+culprits(facts{worst}), " on "),
		shownBy: tasks, explains: e.heldUpByEtcd(tasks), summary: "Requests waited behind etcd's " + worst.stall + "."}
	if stopsTheMember || usual.compactions-usual.quickCompactions >= aPattern {
		h.confidence = ConfidenceHigh
	}
	h.cite(worst, fmt.Sprintf("a %s of %s began first and covers the slow work", worst.stall, length(worst.duration())))
	return h
}

// slowWorkAround returns the runs of etcd's calls that some tasks overlap, or without such
// calls those of the waits for storage. Far shorter ones are left out, since they may be there all day.
func (e *episode) slowWorkAround(tasks facts) (slow facts) {
	work := e.where(isCall)
	if len(work.during(tasks)) == 0 {
		work = e.where(mostly(onStorage))
	}
	longest := work.during(tasks).longest()
	for _, run := range work.where(func(f *fact) bool { return atLeast(f.duration(), half, longest) }).runs() {
		if len(run.during(tasks)) > 0 {
			slow = append(slow, run...)
		}
	}
	return slow
}

// leads reports whether tasks came first and lasted, as a cause does. Compacting the index, which is not timed, may come just before.
func leads(tasks, slow facts) bool {
	if len(slow) == 0 {
		return true
	}
	untimed := min(tasks.covered()/4, second)
	shared := min(tasks.end(), slow.end()) - max(tasks.start(), slow.start())
	return tasks.start() <= slow.start()+untimed && atLeast(shared, half, slow.covered())
}
