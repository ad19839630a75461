package detect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/semconv"
)

var etcdMaintenance = detector{
	title:    "etcd maintenance",
	isInside: true,
	detect: func(e *Episode) []*hypothesis {
		return slices.Concat(
			offerBy(func(f *fact.Fact) string { return f.Stall }, EtcdMaintenance, e.Where(fact.IsMaintenance), e.blameMaintenance),
			offer(EtcdMaintenance, e.Where(fact.IsSignal(evidence.MaintenanceFailed)), blameFailedTask))
	},
}

func (e *Episode) blameMaintenance(tasks list) *hypothesis {
	// often is how many times something must happen, over the whole input, to be this cluster's habit.
	const often = 3
	worst, usual := tasks.Worst(), &e.Usual
	stopsTheMember := worst.Stall == semconv.StallDefragmentation
	slow := e.slowWorkAround(tasks)
	if len(slow) == 0 && (!stopsTheMember || worst.Duration() < TooSlow) {
		return nil
	}
	isUsuallyQuick := worst.Stall == semconv.StallCompaction && usual.QuickCompactions > usual.Compactions-usual.QuickCompactions
	if !cameFirst(tasks, slow) || isUsuallyQuick && usual.SlowWithoutMaintenance >= often {
		e.ruleOut(worst, fmt.Sprintf("a %s took %s, but it is a victim: etcd is slow without it too", worst.Stall, length(worst.Duration())))
		return nil
	}
	h := stated(medium, "Requests waited behind etcd's "+worst.Stall+".")
	h.Culprit, h.Explains = strings.TrimSuffix(worst.Stall+" on "+worst.Instance, " on "), e.heldUpByEtcd(tasks)
	h.Advice = e.maintenanceAdvice(worst.Stall)
	if stopsTheMember || usual.Compactions-usual.QuickCompactions >= often {
		h.Confidence = high
	}
	if len(slow) == 0 {
		h.Summary = "The member served nothing during its " + worst.Stall + "."
		h.Cite(worst, fmt.Sprintf("a %s of %s", worst.Stall, length(worst.Duration())))
	} else {
		h.Cite(worst, fmt.Sprintf("a %s of %s began first and covers the slow work", worst.Stall, length(worst.Duration())))
	}
	return h
}

// slowWorkAround returns the runs of etcd's calls that some tasks overlap. Far shorter calls are left out, since they may be there all day.
func (e *Episode) slowWorkAround(tasks list) (slow list) {
	work := e.Where(fact.IsCall)
	if len(work.During(tasks)) == 0 {
		// A task that runs beside the calls can only slow them, and etcd would have logged that.
		witnesses := e.Logs.EtcdWitnesses(tasks.Start(), tasks.End(), false)
		if tasks.Worst().Stall != semconv.StallDefragmentation && slices.Contains(witnesses.Names, tasks.Worst().Member()) {
			return nil
		}
		work = e.Where(fact.Mostly(fact.OnStorage))
	}
	longest := work.During(tasks).Longest()
	for _, run := range work.Where(func(f *fact.Fact) bool { return fact.AtLeast(f.Duration(), fact.Half, longest) }).Runs() {
		if len(run.During(tasks)) > 0 {
			slow = append(slow, run...)
		}
	}
	return slow
}

// cameFirst reports whether tasks began before the slow work and lasted through it, as a cause does.
func cameFirst(tasks, slow list) bool {
	if len(slow) == 0 {
		return true
	}
	// Compacting the index comes just before, and is not in the logged time.
	untimed := min(tasks.Covered()/4, fact.Second)
	shared := min(tasks.End(), slow.End()) - max(tasks.Start(), slow.Start())
	return tasks.Start() <= slow.Start()+untimed && fact.AtLeast(shared, fact.Half, slow.Covered())
}

func (e *Episode) maintenanceAdvice(task string) string {
	switch task {
	case semconv.StallDefragmentation:
		return "A member serves nothing while it is defragmented, so do that at a quiet hour. " + e.defragmentSafely()
	case semconv.StallSnapshot:
		return "Check the size of the database, and why a member fell so far behind that it needed a snapshot."
	}
	// etcd does not start with a flag that it does not know.
	advice := "Find the client that rewrites most, with hindspan top: each write leaves an old value to compact."
	switch minor := e.Inventory.Minor(attr.Etcd); {
	case minor > 5:
		advice += " A smaller --compaction-batch-limit holds up requests for less time."
	case minor == 5:
		advice += " A smaller --experimental-compaction-batch-limit holds up requests for less time."
	}
	return advice
}

func blameFailedTask(failures list) *hypothesis {
	h := stated(high, "A compaction or a defragmentation of etcd's database failed.")
	h.Title, h.Culprit = "etcd maintenance failed", instances(failures)
	h.Advice = "Check the free space of etcd's data folder. Without compaction the database grows until it is full."
	h.UrgentIf(failures.Times() >= repeatedFailures)
	h.CiteLines(failures, "it failed")
	return h
}
