package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/semconv"
)

func (e *Episode) detectEtcdSpeed() {
	e.offer(catalog.EtcdDisk, e.Where(fact.IsSync), e.blameSyncs)
	e.offer(catalog.EtcdDisk, e.namedFaults(failure.Disk).Where(isEtcds), blameRefusedWrite)
	e.offer(catalog.EtcdDisk, e.slowEtcd(), e.blameCommits)

	e.offer(catalog.EtcdConsensus, e.slowEtcd(), e.blameRaft)

	e.offerBy(catalog.EtcdMaintenance, func(f *fact.Fact) string { return f.Stall }, e.Where(fact.IsMaintenance), e.blameMaintenance)
	e.offer(catalog.EtcdMaintenance, e.Where(fact.IsSignal(evidence.MaintenanceFailed)), blameFailedTask)

	e.offer(catalog.EtcdOverloaded, e.Where(fact.FailedWith(failure.EtcdBusy)), e.blameBacklog)
	e.offer(catalog.EtcdOverloaded, e.Where(fact.MayWaitForStorage).Where(fact.Not(fact.IsList)), e.blameFlood)
}

func (e *Episode) blameSyncs(syncs list) *hypothesis {
	h := stated(high, "etcd's disk stalled, and requests waited for it.")
	h.Culprit, h.Signs, h.SignName, h.Explains = instances(syncs), syncs, "slow sync", e.heldUpByEtcd(syncs)
	if !h.Explains.Has(fact.IsWork) {
		h.Summary = "etcd's disk stalled."
	}
	e.describeMembers(h, syncs)
	h.Cite(syncs.Worst(), fmt.Sprintf("%s of the write-ahead log, the longest %s; a healthy one takes under 10 ms",
		words.Count(len(syncs), "slow sync"), length(syncs.Longest())))
	trigger := syncs[0]
	elections := e.Between(syncs.Start(), syncs.End()+fact.Calm).Where(fact.IsElection)
	if len(elections) > 0 && elections.Start() >= syncs.Start() {
		trigger = syncs.Between(syncs.Start(), elections.Start()).Worst() // a later sync cannot have set it off
		h.Summary = "etcd's disk stalled for long enough to cost it its leader. The election is the effect."
		h.Cite(elections[0], "then a leader election")
	}
	h.Link(trigger.Start, "slow sync of "+length(trigger.Duration())+" on "+trigger.Member())
	e.blameSharedStorage(h)
	return h
}

// blameSharedStorage makes one finding of disks that usually stall together, whichever of them did this time.
func (e *Episode) blameSharedStorage(h *hypothesis) {
	sharing := e.Usual.SharingStorage()
	if len(sharing) == 0 || slices.ContainsFunc(h.Members, func(name string) bool { return !slices.Contains(sharing, name) }) {
		return
	}
	h.Title, h.Culprit = "Slow etcd disks", strings.Join(sharing, ", ")
	h.Summary += " The disks of several members stall at the same moments, which suggests shared storage."
	h.Advice = "Find what these members' disks have in common, such as one host, one storage pool or one backup job, and check its latency at these times."
}

func blameRefusedWrite(run list) *hypothesis {
	h := byItsOwnWords(run, "The disk under etcd refused a read or a write. That is the file system, and not etcd's own quota.")
	h.Title, h.Culprit = "etcd's disk failed or is full", instances(run)
	h.Advice = "Check the free space of etcd's data folder, and the kernel's log for I/O errors. Do not delete anything inside that folder."
	return h
}

// blameCommits needs no slow sync, since etcd logs only those of over a second. It rules out the peer network instead.
func (e *Episode) blameCommits(run list) *hypothesis {
	r := e.weighRaft(run)
	if !r.showsDisk() {
		return nil
	}
	h := e.judgeSlowEtcd(run)
	switch {
	case h == nil:
		return nil
	case r.dumpShowsDisk():
		var slow []string
		for _, disk := range r.slowDisks {
			if member := e.MemberOf(disk); !slices.Contains(slow, member) && len(slow) < mostNames {
				slow = append(slow, member)
			}
		}
		slices.Sort(slow)
		h.Culprit = strings.Join(slow, ", ")
		h.Summary = "Raft was slow, and the metrics show slow syncs on " + h.Culprit + "."
		e.citeReading(h, r.slowDisks[0])
	case len(r.loggedSyncs) > 0:
		h.Culprit = instances(r.loggedSyncs)
		h.Summary = "Raft stayed slow between syncs of over a second, which are the only ones that etcd logs."
		h.Cite(nil, words.Count(len(r.loggedSyncs), "slow sync")+" came during or just before this time")
	case r.voters == 1 && run.Voters() == 0:
		h.Culprit = instances(run)
		h.Summary = "Commit latency on what seems to be a single member: etcd waited for its disk, or for a CPU."
		h.Cite(nil, "no line speaks of a peer, and this cluster has one member by its other logs or by minikube's default")
		doubtDisk(h, run)
	case r.voters == 1:
		h.Culprit = instances(run)
		h.Summary = "Commit latency on a single member: etcd waited for its disk, or less likely for a CPU."
		h.Cite(nil, "the log's own start-up lines show a single member, so no peer network is involved")
		doubtDisk(h, run)
	default:
		h.Culprit = instances(r.local)
		h.Summary = "etcd waited for its own database to apply and commit writes, which involves no peer network."
		if r.local[0].Kind == fact.Round {
			worst := r.local.Worst()
			h.Cite(worst, "the wait was inside that member: reads had the leader's answer quickly, and then waited up to "+
				length(worst.Time[fact.OnApply])+" for earlier writes to be applied")
		}
	}
	e.blameSharedStorage(h)
	return h
}

// doubtDisk lowers the confidence where a healthy disk would have been as slow.
func doubtDisk(h *hypothesis, run list) {
	if run.Covered() < TooSlow {
		h.Confidence = low
	}
	// Each write raises etcd's revision by one.
	revised := run.Where(func(f *fact.Fact) bool { return f.Kind == fact.Call && f.Amount > 0 })
	if len(revised) == 0 || revised.Lasted() < fact.Second {
		return
	}
	writes := revised.Greatest(func(f *fact.Fact) int64 { return f.Amount }).Amount - revised[0].Amount
	if rate := writes * fact.Second / revised.Lasted(); rate >= leastFlood {
		h.Confidence = low
		h.Cite(nil, fmt.Sprintf("etcd took %d writes a second meanwhile, so a flood of them may be the cause; the audit log would show whose", rate))
	}
}

func (e *Episode) blameRaft(run list) *hypothesis {
	r := e.weighRaft(run)
	if r.showsDisk() || r.showsNetwork() {
		return nil
	}
	h := e.judgeSlowEtcd(run)
	switch {
	case h == nil:
	case r.disksWereQuick:
		h.Summary, h.RulesOut = "etcd was slow, but its metrics show too few slow fsyncs to explain that.", []catalog.Cause{catalog.EtcdDisk}
		h.Advice = "Check the CPU of etcd's hosts, and the size of what is read and written."
		if len(r.syncs) > 0 { // history is cited later, for every incident alike
			e.citeReading(h, r.syncs[0])
		}
	case len(r.late) > 0:
		h.Summary = "The leader was late with its heartbeats, so every member waited for it. Its disk or its CPU held it up."
		h.Advice = "Check the leader's disk and its CPU. etcd_disk_wal_fsync_duration_seconds tells them apart. " +
			"If etcdctl endpoint health --cluster shows every member healthy, etcdctl move-leader gives relief meanwhile."
	default:
		h.Summary = "Raft was slow. These logs cannot tell a slow disk from a slow network between members."
	}
	return h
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
	isUsuallyQuick := worst.Stall == semconv.StallCompaction && usual.QuickCompactions > usual.SlowCompactions
	if !cameFirst(tasks, slow) || isUsuallyQuick && usual.SlowWithoutMaintenance >= often {
		e.ruleOut(worst, fmt.Sprintf("a %s took %s, but it is a victim: etcd is slow without it too", worst.Stall, length(worst.Duration())))
		return nil
	}
	h := stated(medium, "Requests waited behind etcd's "+worst.Stall+".")
	h.Culprit, h.Explains = strings.TrimSuffix(worst.Stall+" on "+worst.Instance, " on "), e.heldUpByEtcd(tasks)
	h.Advice = e.maintenanceAdvice(worst.Stall)
	if stopsTheMember || usual.SlowCompactions >= often {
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

func (e *Episode) blameBacklog(refusals list) *hypothesis {
	h := stated(high, "etcd refused writes, because more than 5,000 were waiting to be applied.")
	h.Urgency, h.Client = arbiter.Urgent, cmp.Or(e.Traffic.Riser(refusals, cluster.Writes).Client, e.Traffic.Riser(refusals, cluster.Any).Client)
	h.Culprit = h.Client
	h.Explains = e.During(refusals).Where(fact.MayWaitForStorage)
	if h.Culprit != "" {
		h.Advice = floodAdvice(h.Culprit)
	}
	h.Link(refusals.Start(), "etcd refused writes")
	h.CiteLines(refusals, "a call was reported as refused")
	return h
}

func floodAdvice(client string) string {
	return "Find out why the client writes so often; hindspan top shows which objects." + howToCap(client)
}

// blameFlood takes slow storage for the doing of a client that had begun to write far more than everybody else together.
func (e *Episode) blameFlood(slow list) *hypothesis {
	if !e.Traffic.KnowsBefore(slow.Start()) {
		return nil
	}
	writes := e.Traffic.ByClient(slow.Start(), slow.End(), cluster.Writes)
	most := writes.Commonest()
	if most.Count < leastFlood*(slow.Lasted()/fact.Second+1) || !fact.AtLeast(most.Count, fact.Most, writes.Count) {
		return nil
	}
	rise := e.Traffic.Riser(slow, cluster.Writes)
	if rise.Client != most.Name {
		return nil
	}
	h := measured(medium, "A flood of writes from "+rise.Client+" slowed storage.")
	h.Culprit, h.Client, h.HasOwnReason, h.Advice = rise.Client, rise.Client, true, floodAdvice(rise.Client)
	h.Cite(slow.Worst(), fmt.Sprintf("%s sent %s of all writes in this time, up from %.1f to %.1f a second",
		rise.Client, words.Percent(most.Count, writes.Count), rise.Before, rise.After))
	return h
}
