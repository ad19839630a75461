package incident

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/detect"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// A healthy cluster complains a great deal while its parts start, stop and wait for each other. Such
// a complaint is excused by its kind, and by where the inventory says that its writer, or the party
// that it complains of, was at the time. A start that gets stuck or ends badly excuses nothing.

// excuse says why a fact may be no sign of trouble.
type excuse uint8

const (
	noExcuse excuse = iota
	// planned is part of a deliberate restart. It counts only if requests suffered meanwhile.
	planned
	// routine never counts.
	routine
)

func (j *judge) excuseFor(f *fact.Fact) excuse {
	switch {
	case fact.IsMaintenance(f) && f.Duration() < kube.SlowCall, f.Failure == failure.NotServing && f.Kind == fact.Refusal:
		return routine
	case fact.IsWork(f), f.Kind == fact.Program, f.Signal == evidence.Crashed:
		return noExcuse
	case j.isAboutRemoval(f):
		return routine
	case fact.IsDamage(f):
		return j.excuseDamage(f)
	case !isUsualAtStartOrStop(f):
		return noExcuse
	}
	return max(j.excuseByOwnPhase(f), j.excuseByOthers(f))
}

// isUsualAtStartOrStop reports what a healthy cluster says while its parts wait for each other.
func isUsualAtStartOrStop(f *fact.Fact) bool {
	switch {
	case f.Fault != failure.Other, f.Signal == evidence.StorageFailed && f.Failure.OutlastsAStart():
		return false
	case f.Kind == fact.Refusal:
		isBusy := f.Status == http.StatusServiceUnavailable || f.Status == http.StatusTooManyRequests
		return isBusy && f.Failure == failure.Other || f.Failure == failure.CacheNotReady
	}
	return f.Row().UsualAtStart || fact.IsLeaderless(f) || fact.IsUnreachable(f) || fact.IsReadTimeout(f)
}

func (j *judge) excuseByOwnPhase(f *fact.Fact) excuse {
	run := j.Inventory.WrittenIn(f)
	switch cluster.PhaseOf(run, f.End) {
	case cluster.Stopping:
		if cluster.PhaseOf(run, f.Start+fact.Second) == cluster.Stopping {
			return routine
		}
	case cluster.Starting:
		return j.excuseStart(f, run)
	case cluster.Serving:
		// A process that has just begun to serve is still filling its caches and finding its peers.
		own := j.Inventory.Writer(f)
		isOwnFault := fact.IsLeaderless(f) || f.Kind == fact.Refusal && f.Failure != failure.CacheNotReady
		if !isOwnFault && (cluster.IsBooting(own, f.End) || cluster.IsRestarting(own, f.End)) {
			return planned
		}
	}
	return noExcuse
}

func (j *judge) excuseStart(f *fact.Fact, run *evidence.Run) excuse {
	switch {
	case run.IsStuck:
		return noExcuse
	case !run.Serving.IsZero():
		return routine
	case f.Signal == evidence.DatabaseLocked, cluster.EndedBadly(run) && !j.diedWaiting(f):
		return noExcuse
	case f.End-run.Start.UnixNano() > cluster.LongestStart:
		return noExcuse
	}
	if run.Ending == evidence.EndUnknown && kube.IsControlPlane(f.Service) && f.Signal != evidence.UnreadWarning {
		j.Unready = cmp.Or(j.Unready, f)
	}
	return routine
}

// excuseByOthers serves a complaint about a process that was itself starting or stopping.
func (j *judge) excuseByOthers(f *fact.Fact) excuse {
	dependency := cluster.DependencyOf(f.Service)
	others := j.Inventory.Changing(dependency)
	switch {
	case f.Signal == evidence.PeerSlow, f.Signal == evidence.PeerLost, f.Signal == evidence.VoteIgnored:
		others = []*evidence.Instance{j.Inventory.Member(f.Subject)}
	case f.Service == attr.Etcd:
		if len(j.History.Transfers.Around(fact.List{f}))+len(j.History.Removals.Around(fact.List{f})) > 0 {
			return planned
		}
		others = j.Inventory.Changing(attr.Etcd)
	}
	// A process that had been at work before cannot be waiting for another's first start.
	run := j.Inventory.WrittenIn(f)
	isNew := run != nil && f.End-run.Start.UnixNano() <= cluster.LongestStart
	if isNew && run.HasStart && f.Signal == evidence.APIUnreachable && len(j.Inventory.Of(dependency)) == 0 {
		return routine
	}
	for _, other := range others {
		isAway := func(t int64) bool { return cluster.IsRestarting(other, t) || cluster.HasStopped(other, t) }
		isLateToBoot := isNew && cluster.IsBooting(other, f.End) && other != j.Inventory.Writer(f)
		if isLateToBoot && !fact.IsLeaderless(f) && f.Kind != fact.Refusal || isAway(f.Start) && isAway(f.End) {
			return planned
		}
	}
	return noExcuse
}

// isAboutRemoval reports what is said by or about an etcd member that its peers have just removed.
func (j *judge) isAboutRemoval(f *fact.Fact) bool {
	if f.Service != attr.Etcd || len(j.History.Removals) == 0 {
		return false
	}
	if removal := j.History.RemovalOf(f.Subject); removal != nil && f.End >= removal.Start-fact.Calm {
		return true
	}
	removal := j.History.RemovalOf(f.MemberID)
	if removal == nil || f.End < removal.Start-fact.Calm {
		return false
	}
	// One that is started again and again is still expected to serve.
	return f.Fault != failure.Membership || f.End <= removal.Start+cluster.LongestStart
}

func (j *judge) excuseDamage(f *fact.Fact) excuse {
	run := j.Inventory.WrittenIn(f)
	isExcused := false
	switch phase := cluster.PhaseOf(run, f.End); f.Signal {
	case evidence.LeaseLost:
		isExcused = phase == cluster.Stopping // it gave the lease up
	case evidence.Fatal:
		isExcused = phase == cluster.Stopping || f.Fault == failure.Other && j.diedWaiting(f)
	case evidence.Exited:
		wasSwitchedOff := run != nil && run.Ending == evidence.EndStopped && run.Reason != ""
		// systemd tells of an exit just after the program's own last line.
		isExcused = wasSwitchedOff || j.diedWaiting(f) || f.Start-j.excusedExit <= fact.Calm
	case evidence.NodeNotReady:
		// The controller manager's first pass finds nodes that have not been Ready yet.
		isExcused = len(j.History.FirstSights.Between(f.Start-cluster.LongestStart, f.Start+fact.Calm)) > 0
	default:
	}
	if !isExcused {
		return noExcuse
	}
	if f.Signal == evidence.Fatal {
		j.excusedExit = f.Start
	}
	return routine
}

// diedWaiting reports a run that ended before what it depends on had first started, and whose successor serves.
func (j *judge) diedWaiting(f *fact.Fact) bool {
	own := j.Inventory.Writer(f)
	n := cluster.RunAt(own, f.End)
	if n < 0 || cluster.HasServed(&own.Runs[n]) {
		return false
	}
	serves := func(run evidence.Run) bool { return !run.Serving.IsZero() }
	if !slices.ContainsFunc(own.Runs[n+1:], serves) {
		return false
	}
	// A kubelet exits again and again until kubeadm has written its configuration.
	if f.Service == "kubelet" && !slices.ContainsFunc(own.Runs[:n], func(run evidence.Run) bool { return cluster.HasServed(&run) }) {
		return true
	}
	end := own.Runs[n].End.UnixNano()
	isBooting := func(other *evidence.Instance) bool {
		return cluster.IsBooting(other, end) || cluster.MayBeBooting(other, end)
	}
	return slices.ContainsFunc(j.Inventory.Of(cluster.DependencyOf(f.Service)), isBooting)
}

// withoutLoneProbes drops the health checks and scrapes of metrics, unless other requests were slow or failed at the time. Nobody's work waits for them.
func withoutLoneProbes(facts fact.List) fact.List {
	if !facts.Has(fact.IsProbe) {
		return facts
	}
	others := facts.Where(fact.Not(fact.IsProbe)).Where(fact.Either(fact.IsRequest, fact.IsSignal(evidence.KMSFailed))).Periods()
	return facts.Where(func(f *fact.Fact) bool {
		next := others.From(f.Start - fact.Calm)
		return !f.IsProbe || len(next) > 0 && next[0].Start <= f.End
	})
}

// withoutHarmless drops the runs of planned facts during which no request suffered.
func withoutHarmless(facts, planned fact.List) fact.List {
	if len(planned) == 0 {
		return facts
	}
	isDropped := map[*fact.Fact]bool{}
	for _, f := range planned {
		isDropped[f] = true
	}
	isKept := func(f *fact.Fact) bool { return !isDropped[f] }
	others := facts.Where(isKept)
	for _, run := range planned.Runs() {
		meanwhile := others.During(run)
		wasBadlySlow := meanwhile.Where(fact.Is(fact.Request, fact.Call)).Longest() >= detect.TooSlow
		failed := meanwhile.Where(fact.IsFailedRequest).Times()
		// What went on for longer than a start takes was no restart.
		if wasBadlySlow || failed >= detect.ManyRefusals || run.Lasted() > cluster.LongestStart {
			for _, f := range run {
				isDropped[f] = false
			}
		}
	}
	return facts.Where(isKept)
}

// factsOfRuns returns the restarts and the stuck starts that lie in the time that is judged, in order.
func factsOfRuns(c *cluster.Cluster) (found fact.List) {
	for _, i := range c.Inventory.All {
		quickStops := 0
		for n, run := range i.Runs {
			add := func(kind evidence.Kind, at int64) *fact.Fact {
				f := &fact.Fact{Kind: fact.Signal, Signal: kind, Start: at, End: at, Times: 1}
				f.Cluster, f.Service, f.Instance, f.File, f.Line = c.Name, i.Service, i.Name, run.StartFile, run.StartLine
				if c.Logs.First-fact.Calm <= at && at <= c.Logs.Last {
					found = append(found, f)
				}
				return f
			}
			if n > 0 && run.HasStart && (cluster.HasServed(&i.Runs[n-1]) || !cluster.IsBooting(i, run.Start.UnixNano())) {
				add(catalog.Restarted, run.Start.UnixNano()).Released = cmp.Or(run.Serving, run.Start).UnixNano()
			}
			if quickStops++; !wasStoppedSoon(i, &run) {
				quickStops = 0
			} else if quickStops >= fewestQuickStops {
				stop := add(catalog.StoppedAgain, run.Stopping.UnixNano())
				stop.File, stop.Line = run.EndFile, run.EndLine
			}
			if run.IsStuck {
				add(catalog.Stuck, run.Start.UnixNano()+cluster.LongestStart)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *fact.Fact) int { return cmp.Compare(a.Start, b.Start) })
	return found
}

// fewestQuickStops is more than an upgrade or a change of flags brings about.
const fewestQuickStops = 3

func wasStoppedSoon(i *evidence.Instance, run *evidence.Run) bool {
	isVital := i.Service == attr.Etcd || i.Service == attr.APIServer
	return isVital && run.HasStart && !run.Serving.IsZero() && !run.Stopping.IsZero() && run.Stopping.Sub(run.Start) <= 2*evidence.LongestStart
}

// upgrades words each service's first and last version, if those differ.
func (c *Judged) upgrades() (all []string) {
	for _, service := range []string{attr.Etcd, attr.APIServer, "kube-controller-manager", "kube-scheduler", "k3s", "rke2"} {
		var from, to string
		for _, i := range c.Inventory.Of(service) {
			runs := slices.DeleteFunc(slices.Clone(i.Runs), func(run evidence.Run) bool { return run.Version == "" })
			if last := len(runs) - 1; last > 0 && runs[0].Version != runs[last].Version {
				from, to = runs[0].Version, runs[last].Version
			}
		}
		if from != "" {
			all = append(all, service+" went from version "+from+" to "+to)
		}
	}
	return all
}

// Routine words the starts, planned restarts and changes of membership in the time that was judged.
func (c *Judged) Routine() (all []string) {
	isJudged := func(t time.Time) bool { return c.Logs.First-fact.Calm <= t.UnixNano() && t.UnixNano() <= c.Logs.Last }
	var started, restarted, learners []string
	for _, i := range c.Inventory.All {
		actor := fact.Actor(i.Service, i.Name)
		for n := range i.Runs {
			switch run := &i.Runs[n]; {
			case !isJudged(run.Start) || run.Serving.IsZero() || !cluster.HasStartPhase(run):
			case n > 0 && i.Runs[n-1].Ending == evidence.EndStopped && i.Runs[n-1].Reason == "":
				restarted = append(restarted, actor)
			case n == 0 || !cluster.HasServed(&i.Runs[n-1]):
				started = append(started, actor)
			}
		}
		if i.Learner {
			learners = append(learners, cmp.Or(i.Name, attr.Etcd))
		}
	}
	say := func(names []string, what string) {
		const shown = 3
		switch names = slices.Compact(names); {
		case len(names) > shown:
			all = append(all, fmt.Sprintf("%d processes %s", len(names), what))
		case len(names) > 0:
			all = append(all, words.List(names)+" "+what)
		}
	}
	all = c.upgrades()
	say(started, "started")
	say(restarted, "restarted cleanly")
	say(learners, "joined etcd as a learner")
	say(c.History.Removals.Names(func(f *fact.Fact) string { return c.Members.NameOf(f.Subject) }), "left etcd")
	if len(c.History.Transfers) > 0 {
		all = append(all, "etcd's leader handed over on purpose")
	}
	return all
}
