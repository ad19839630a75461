package story

import (
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/incident"
)

// hoursOfHealth is how long a cluster must be well for a slight incident to be old news.
const hoursOfHealth = 120 * fact.Minute

// excuse takes a finding off the list of what needs action if its only such incident was slight, and is explained or long past.
func excuse(c *cluster.Cluster, f *Finding) {
	pressing := slices.DeleteFunc(slices.Clone(f.All), func(i *incident.Incident) bool { return !i.ActionNeeded })
	for _, i := range pressing {
		switch {
		case !isSlight(i) || stateOf(c, i) != Serving:
		case wasPlanned(c, i): // so the restarts around it are no damage
			i.ActionNeeded, i.Effects = false, slices.DeleteFunc(i.Effects, func(e incident.Effect) bool { return e.Kind == catalog.Restart })
		case len(pressing) == 1 && i.Totals().Damage == 0 && isOldNews(c, i):
			i.ActionNeeded = false
		}
	}
}

// isSlight reports a lone slow call, a lone exit or some brief errors, or one API that was away while its pod started.
func isSlight(i *incident.Incident) bool {
	row, size := i.Cause.Row(), i.Totals()
	switch {
	case row.Outlasts || i.IsUndated || i.End-i.Start > cluster.LongestStart:
		return false
	case fact.IsDamage(i.Last):
		return i.Last.Signal == evidence.Exited && i.Signs.Count == 1
	case i.Cause == catalog.AggregatedAPI:
		return true
	}
	return size.SlowWork() <= 1 && size.Failed <= 1 && i.End-i.Start <= fact.Minute
}

// wasPlanned reports an incident during which etcd's leader handed over, or that began as a process was told to stop.
func wasPlanned(c *cluster.Cluster, i *incident.Incident) bool {
	isStopping := func(instance *evidence.Instance) bool {
		return kube.IsControlPlane(instance.Service) && cluster.HasStopped(instance, i.Start+fact.Calm) && !cluster.HasStopped(instance, i.Start-fact.Minute)
	}
	hasOwnReason := i.Basis != arbiter.Inferred && i.Cause != catalog.EtcdLeaderChange && i.Cause != catalog.EtcdUnavailable
	hasHandover := len(c.History.Transfers.Between(i.Start-fact.Calm, i.End+fact.Calm)) > 0
	return !hasOwnReason && (hasHandover || slices.ContainsFunc(c.Inventory.Stopped, isStopping) || isInRollout(c.Inventory.Of(attr.Etcd), i) || isInRollout(c.Inventory.Of(attr.APIServer), i))
}

// isInRollout serves logs that begin with the restart. It reports an incident at the start of one of several instances that all started in turn.
func isInRollout(instances []*evidence.Instance, i *incident.Incident) bool {
	const fewest, longestRollout = 3, 30 * fact.Minute
	var starts []int64
	for _, instance := range instances {
		at := slices.IndexFunc(instance.Runs, func(run evidence.Run) bool {
			return cluster.HasServed(&run) && max(run.Start.UnixNano()-i.Start, i.Start-run.Start.UnixNano()) <= longestRollout
		})
		hasCrashed := func(run evidence.Run) bool {
			return run.Ending == evidence.EndCrashed && run.End.UnixNano() >= i.Start-cluster.LongestStart
		}
		if at < 0 || slices.ContainsFunc(instance.Runs, hasCrashed) {
			return false
		}
		starts = append(starts, instance.Runs[at].Start.UnixNano())
	}
	slices.Sort(starts)
	isDuringOne := slices.ContainsFunc(starts, func(start int64) bool { return start >= i.Start-fact.Minute && start <= i.End+fact.Minute })
	areTogether := len(slices.CompactFunc(slices.Clone(starts), func(a, b int64) bool { return max(a-b, b-a) < fact.Calm })) < len(starts)
	return len(starts) >= fewest && isDuringOne && !areTogether
}

// isOldNews reports an incident after which its program was started again and served, or hours passed.
func isOldNews(c *cluster.Cluster, i *incident.Incident) bool {
	isLater := func(run evidence.Run) bool { return run.Start.UnixNano() >= i.End && cluster.HasServed(&run) }
	writers := c.Inventory.Of(i.Last.Service)
	if own := c.Inventory.Writer(i.Last); own != nil {
		writers = []*evidence.Instance{own}
	}
	hasRestarted := func(own *evidence.Instance) bool { return slices.ContainsFunc(own.Runs, isLater) }
	return c.End()-i.End >= hoursOfHealth || i.Cause != catalog.AggregatedAPI && i.Sighting == nil && slices.ContainsFunc(writers, hasRestarted)
}
