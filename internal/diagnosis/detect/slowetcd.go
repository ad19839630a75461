package detect

import (
	"fmt"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/series"
)

// showsSlowEtcd tests for etcd's own records of being slow, which do not say why.
var showsSlowEtcd = fact.Either(fact.IsEtcdWork, fact.IsReadTimeout, fact.IsLateBeat, fact.IsSignal(evidence.ReadDelayed, evidence.Backlogged))

var isDelayedRead = fact.IsSignal(evidence.ReadDelayed)

// heldUpByEtcd returns the work that waited through some stalls, and the requests that timed out meanwhile.
func (e *Episode) heldUpByEtcd(stalls list) list {
	near := e.Around(stalls)
	waited := near.Where(fact.Either(fact.MayWaitForStorage, fact.IsReadTimeout, fact.IsLateBeat, isDelayedRead)).HeldUpBy(stalls)
	return waited.With(near.Where(fact.IsTimeout).Between(stalls.Start(), near.End()))
}

// heldUpAround returns the waits for storage that overlap signals, which have no length of their own.
func (e *Episode) heldUpAround(signals list) list {
	return e.During(signals).Where(fact.Either(fact.MayWaitForStorage, fact.IsReadTimeout))
}

// accountsForWaits reports whether etcd's records are long enough, and many enough, to be why some requests waited.
func accountsForWaits(etcd, requests list) bool {
	// With the log of one member of five, and calls that share a record, one call in ten is still seen.
	const fewCallsPerWait = 0.1
	calls, waits := etcd.Where(fact.Either(fact.IsCall, isDelayedRead)), requests.Where(fact.Mostly(fact.OnStorage))
	if len(waits) == 0 {
		// A few brief calls say nothing about requests that were slow elsewhere.
		return fact.AtLeast(calls.Covered(), fact.AThird, requests.Where(fact.MayWaitForStorage).Covered())
	}
	isAsLong := fact.AtLeast(etcd.Longest(), fact.Half, waits.Longest()) && fact.AtLeast(len(calls), fewCallsPerWait, len(waits))
	return isAsLong || fact.AtLeast(calls.Covered(), fact.AThird, waits.Covered())
}

// judgeSlowEtcd begins a hypothesis about a run in which etcd was slow for no reason that it names.
// It returns nil if the run is too slight to be why requests were slow at the time.
func (e *Episode) judgeSlowEtcd(run list) *hypothesis {
	meanwhile := e.requests().During(run)
	if !accountsForWaits(run, meanwhile) {
		return nil
	}
	h := inferred(medium, "")
	h.Explains = meanwhile.Where(fact.MayWaitForStorage)
	e.describeMembers(h, run)
	e.blameMember(h, run)
	calls, traced := run.Where(fact.IsCall), run.Where(func(f *fact.Fact) bool { return f.HasSteps })
	raft, local := traced.TimeOn(fact.OnRaft, fact.OnApply), traced.TimeOn(fact.OnBackend, fact.OnRangeRead)
	switch {
	case len(calls) == 0:
		h.CiteLines(run.Where(fact.Either(fact.IsReadTimeout, isDelayedRead)), "a read had no answer from raft")
		h.UrgentIf(run.Where(isDelayedRead).Covered() >= noQuorum)
		h.UrgentIf(run.Where(fact.IsSignal(evidence.Backlogged)).Lasted() >= persistent)
	case raft+local > 0:
		h.Cite(calls.Worst(), fmt.Sprintf("etcd spent %s of the time on raft, which waits for disk, peers and earlier writes, and %s on a call's own work in the database; the longest call took %s",
			words.Percent(raft, raft+local), words.Percent(local, raft+local), length(calls.Longest())))
	default:
		h.Cite(calls.Worst(), "etcd logged "+words.Count(len(calls), "slow call")+", the longest "+length(calls.Longest()))
	}
	citeFreezes(h, h.Explains)
	return h
}

// blameMember names a member only where something sets it apart. One whose calls were slow may just have waited for another.
func (e *Episode) blameMember(h *hypothesis, run list) {
	late, behind := run.Where(fact.IsLateBeat), run.Where(fact.IsSignal(evidence.Backlogged))
	quiet := len(e.Logs.EtcdWitnesses(run.Start(), run.End(), true).Names) - len(h.Members)
	switch {
	case len(late) > 0:
		h.Culprit = instances(late)
		h.Cite(late.Worst(), fmt.Sprintf("the leader %s logged %s, the longest after %s",
			members(late), words.Count(len(late), "late heartbeat"), length(late.Longest())))
	case len(behind) > 0:
		h.Culprit = instances(behind)
		h.CiteLines(behind, members(behind)+" did not keep up with its peers")
	case len(h.Members) == 1 && quiet > 1 && !e.Filtered:
		h.Culprit = instances(run)
	}
}

// describeMembers says which members logged some facts, and whether they are one of several or all.
func (e *Episode) describeMembers(h *hypothesis, facts list) {
	h.Members = facts.Names(fact.ByMember)
	w := e.Logs.EtcdWitnesses(facts.Start(), facts.Start(), true)
	voters := max(w.Voters, facts.Voters())
	quiet := len(slices.DeleteFunc(w.Names, func(name string) bool { return slices.Contains(h.Members, name) }))
	counted := fmt.Sprintf("%s (%s)", words.Count(len(h.Members), "member"), members(facts))
	switch {
	case len(h.Members) == 0:
	case voters == 1:
		h.Scope = "the only member"
	case voters > 0 && len(h.Members) >= voters:
		h.Scope = fmt.Sprintf("all %d members", len(h.Members))
	case quiet > 0 && e.Filtered:
		h.Scope = counted + "; the filters may hide others"
	case quiet > 0:
		h.Scope = fmt.Sprintf("%s, and not the other %d with a log for this time", counted, quiet)
	default:
		h.Scope = counted
	}
}

// raftEvidence is what tells a slow disk from a slow network, in a run in which raft was slow.
type raftEvidence struct {
	late                        list
	syncs, slowDisks, slowLinks cluster.Readings
	// disksWereQuick is set if every member has history or a dump for that time, and none has enough slow syncs.
	disksWereQuick bool
	// local holds the records that waited for their own member, with no peer involved.
	local list
	// loggedSyncs holds the slow syncs around the run, if they came at least once a minute.
	loggedSyncs list
	voters      int
}

func (e *Episode) weighRaft(run list) raftEvidence {
	r := raftEvidence{late: run.Where(fact.IsLateBeat), voters: run.Voters(), local: slowLocally(run)}
	if r.voters == 0 && e.IsLone() {
		r.voters = 1
	}
	e.weighDumps(&r, run)
	r.disksWereQuick = r.disksWereQuick || e.historyClearsDisks(run, r.voters)
	if syncs := e.Between(run.Start()-fact.Minute, run.End()).Where(fact.IsSync); len(syncs) > 1 && run.Lasted() <= int64(len(syncs))*fact.Minute {
		r.loggedSyncs = syncs
	}
	return r
}

// historyClearsDisks reports quick syncs and commits on every member, during a run that was long enough to move their means.
func (e *Episode) historyClearsDisks(run list, voters int) bool {
	when := period.Period{Start: run.Start(), End: run.End()}
	syncs := e.Series.Covering(evidence.MetricSyncTime, when)
	mayHideIt := func(l *series.Line) bool {
		isSlow := func(p evidence.Point) bool { return series.Level(p) >= sickSync }
		return run.Covered() < l.Step || slices.ContainsFunc(l.During(when), isSlow) || e.Series.Beside(l, evidence.MetricCommitTime).During(when).Level() >= 2*sickSync
	}
	return len(syncs) >= max(voters, 1) && !slices.ContainsFunc(syncs, mayHideIt)
}

// weighDumps asks totals, which have no time. They decide a run only if no other time in the logs could have produced them.
func (e *Episode) weighDumps(r *raftEvidence, run list) {
	const (
		// A disk must have had slow syncs for this much of the run to be its cause. Each one holds up the next few calls too.
		leastShare = 4
		// slowLink is a mean round trip that no network within a region has, and that a few bad probes do not give.
		slowLink = 50 * fact.Millisecond
	)
	running := func(names ...evidence.Metric) cluster.Readings { return e.Metrics.Of(names...).RunningAt(run.Start()) }
	r.syncs = running(evidence.MetricSyncTime)
	// Any disk has a tail. A sick one misses etcd's own limit for the 99th percentile, or has syncs that etcd's slow calls could be.
	slowDisks := running(evidence.MetricSyncTime, evidence.MetricCommitTime).SlowFor(run.Covered() / leastShare).Where(func(disk *cluster.Reading) bool {
		return 100*disk.Slow >= disk.Count || int64(disk.SlowTime) >= disk.Slow*kube.SlowCall
	})
	r.disksWereQuick = r.voters > 0 && len(r.syncs) >= r.voters && len(slowDisks) == 0
	if e.hasRivalSpell(run) {
		return
	}
	isLeaders := func(disk *cluster.Reading) bool { return e.MemberOf(disk) == r.late.Worst().Member() }
	if len(r.late) == 0 || slices.ContainsFunc(slowDisks, isLeaders) { // only the leader's own disk can make it late
		r.slowDisks = slowDisks
	}
	// A member that is short of CPU answers probes late too.
	r.slowLinks = running(evidence.MetricPeerRoundTripTime).SlowFor(0).Where(func(link *cluster.Reading) bool {
		return link.Mean() >= slowLink || r.disksWereQuick && !e.Usual.HadThrottling
	})
}

// hasRivalSpell reports another time at which etcd was about as slow. Many such times are one chronic trouble, of which totals can speak.
func (e *Episode) hasRivalSpell(run list) bool {
	const chronic, negligible = 6, 4
	calls, start, end, rivals := len(run.Where(fact.IsCall)), run.Start(), run.End(), 0
	for _, s := range e.Usual.Spells {
		if rivals == chronic {
			break
		}
		if (s.End < start || s.Start > end) && s.Calls*negligible >= calls {
			rivals++
		}
	}
	return rivals > 0 && rivals < chronic
}

// slowLocally returns the records that show a run's time to have gone on a member's own database, or nil.
func slowLocally(run list) list {
	// Raft's time includes the wait for that database, so a quarter that is seen there is enough.
	const leastShare = 0.25
	isLocal := func(facts list) bool {
		local := facts.TimeOn(fact.OnBackend, fact.OnRangeRead)
		return local > 0 && fact.AtLeast(local, leastShare, local+facts.TimeOn(fact.OnRaft, fact.OnApply))
	}
	if isLocal(run) {
		return run.Where(func(f *fact.Fact) bool { return isLocal(list{f}) })
	}
	// A round of reads has the leader's answer before it waits for the apply. If that answer was quick, so was the network.
	rounds := run.Where(fact.Is(fact.Round))
	waited := rounds.Where(func(f *fact.Fact) bool { return f.Time[fact.OnApply] >= TooSlow })
	if len(waited) > 0 && fact.AtLeast(waited.TimeOn(fact.OnApply), fact.NearlyAll, rounds.Total()) {
		return waited
	}
	return nil
}

// dumpShowsDisk allows for slow links if the leader was late. No link does that, since the leader only hands heartbeats to its transport.
func (r raftEvidence) dumpShowsDisk() bool {
	return len(r.slowDisks) > 0 && (len(r.late) > 0 || len(r.slowLinks) == 0)
}

func (r raftEvidence) showsDisk() bool {
	return r.dumpShowsDisk() || len(r.loggedSyncs) > 0 || !r.disksWereQuick && (r.voters == 1 || len(r.local) > 0)
}

func (r raftEvidence) showsNetwork() bool {
	return len(r.slowDisks) == 0 && len(r.slowLinks) > 0 && len(r.late) == 0 && len(r.syncs) > 0 && len(r.loggedSyncs)+len(r.local) == 0
}
