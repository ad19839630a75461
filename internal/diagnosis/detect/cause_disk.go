package detect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var etcdDisk = detector{
	title:    "Slow etcd disk",
	isInside: true,
	advice: "Check etcd_disk_wal_fsync_duration_seconds, whose p99 should be under 10 ms. " +
		"iostat -x on the host shows how busy the disk is, and iotop what else uses it.",
	detect: func(e *Episode) []*hypothesis {
		return slices.Concat(
			offer(EtcdDisk, e.Where(fact.IsSync), e.blameSyncs),
			offer(EtcdDisk, e.namedFaults(failure.Disk).Where(isEtcds), blameRefusedWrite),
			offer(EtcdDisk, e.slowEtcd(), e.blameCommits))
	},
}

func isEtcds(f *fact.Fact) bool { return f.Service == attr.Etcd }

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
