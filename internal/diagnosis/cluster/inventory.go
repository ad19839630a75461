package cluster

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// LongestStart is the most that a healthy start takes.
const LongestStart = int64(evidence.LongestStart)

// Inventory answers questions about the control plane's processes. It leaves out bystanders.
type Inventory struct {
	All []*evidence.Instance
	// Stopped holds those whose logs show a clean stop.
	Stopped   []*evidence.Instance
	byName    map[[2]string]*evidence.Instance
	byService map[string][]*evidence.Instance
	byID      map[string]*evidence.Instance
	changing  map[string][]*evidence.Instance
	// Platform says how the control plane is run.
	Platform evidence.Platform
	// LacksEtcdLog is set if some etcd member is known to exist, and has no log.
	LacksEtcdLog bool
}

func newInventory(cluster string, instances []evidence.Instance) Inventory {
	inv := Inventory{
		byName: map[[2]string]*evidence.Instance{}, byService: map[string][]*evidence.Instance{}, byID: map[string]*evidence.Instance{},
		changing: map[string][]*evidence.Instance{},
	}
	for n := range instances {
		i := &instances[n]
		if i.Cluster != cluster || i.Bystander {
			continue
		}
		inv.All, inv.byService[i.Service] = append(inv.All, i), append(inv.byService[i.Service], i)
		inv.byName[[2]string{i.Service, i.Name}] = i
		if slices.ContainsFunc(i.Runs, func(run evidence.Run) bool { return HasStartPhase(&run) || run.Ending == evidence.EndStopped }) {
			inv.changing[i.Service] = append(inv.changing[i.Service], i)
		}
		if slices.ContainsFunc(i.Runs, func(run evidence.Run) bool { return run.Ending == evidence.EndStopped }) {
			inv.Stopped = append(inv.Stopped, i)
		}
		inv.Platform = cmp.Or(inv.Platform, i.Platform, evidence.Platform(kube.Distribution(i.Service)))
		inv.LacksEtcdLog = inv.LacksEtcdLog || i.Service == attr.Etcd && i.Missing
		for _, id := range i.MemberIDs {
			inv.byID[id] = i
		}
	}
	return inv
}

// Of returns the instances of a service.
func (inv *Inventory) Of(service string) []*evidence.Instance { return inv.byService[service] }

// Changing returns those of a service's instances whose logs show a start or a clean stop.
func (inv *Inventory) Changing(service string) []*evidence.Instance { return inv.changing[service] }

// Writer returns the instance that a fact comes from, or nil.
func (inv *Inventory) Writer(f *fact.Fact) *evidence.Instance {
	return inv.byName[[2]string{f.Service, f.Instance}]
}

// RunsOn reports whether the writer of a fact is known to run on a node.
func (inv *Inventory) RunsOn(f *fact.Fact, node string) bool {
	own := inv.Writer(f)
	return node != "" && (strings.TrimPrefix(f.Instance, f.Service+"-") == node || own != nil && own.Node == node)
}

// Member returns the etcd member with an id, or nil.
func (inv *Inventory) Member(id string) *evidence.Instance { return inv.byID[id] }

// IsLearner reports an etcd member that has no vote.
func (inv *Inventory) IsLearner(id string) bool { return inv.byID[id] != nil && inv.byID[id].Learner }

// Minor returns the minor version that all instances of a service have, or 0.
func (inv *Inventory) Minor(service string) (minor int) {
	for _, i := range inv.Of(service) {
		own := kube.Minor(i.Version)
		if own != 0 && minor != 0 && own != minor {
			return 0
		}
		minor = cmp.Or(own, minor)
	}
	return minor
}

// Phase is where a run is.
type Phase uint8

// The phases. Without evidence, a process is taken to be serving.
const (
	Serving Phase = iota
	Starting
	Stopping
)

// RunAt returns the index of the run that had last begun at a time, or -1. i may be nil.
func RunAt(i *evidence.Instance, t int64) int {
	if i == nil {
		return -1
	}
	n := sort.Search(len(i.Runs), func(n int) bool { return i.Runs[n].Start.UnixNano() > t }) - 1
	// A pod's status has whole seconds, so an exit can have the time of the next start.
	if n > 0 && i.Runs[n-1].End.UnixNano() == t && EndedBadly(&i.Runs[n-1]) {
		return n - 1
	}
	return n
}

// WrittenIn returns the run in which a fact was logged, or nil.
func (inv *Inventory) WrittenIn(f *fact.Fact) *evidence.Run {
	i := inv.Writer(f)
	if i == nil || len(i.Runs) == 0 {
		return nil
	}
	return &i.Runs[max(RunAt(i, f.End), 0)]
}

// PhaseOf says where a run was at a time. run may be nil.
func PhaseOf(run *evidence.Run, t int64) Phase {
	switch {
	case run == nil:
		return Serving
	case !run.Stopping.IsZero() && t >= run.Stopping.UnixNano():
		return Stopping
	case run.Serving.IsZero() || t <= run.Serving.UnixNano() && HasStartPhase(run):
		return Starting
	}
	return Serving
}

// HasStartPhase reports whether the log has some of a run's start. Its first lines may be cut off.
func HasStartPhase(run *evidence.Run) bool { return run.HasStart || run.Serving.After(run.Start) }

// EndedBadly reports a run that crashed or was killed.
func EndedBadly(run *evidence.Run) bool {
	return run.Ending == evidence.EndCrashed || run.Ending == evidence.EndKilled
}

// IsRestarting reports whether an instance was in a planned restart at a time: it had stopped
// cleanly, and was serving again no later than a start takes. i may be nil.
func IsRestarting(i *evidence.Instance, t int64) bool {
	last := RunAt(i, t)
	for n := max(last-1, 0); n <= last && n+1 < len(i.Runs); n++ {
		old, next := &i.Runs[n], &i.Runs[n+1]
		stop, back := cmp.Or(old.Stopping, old.End).UnixNano(), next.Serving.UnixNano()
		isPlanned := old.Ending == evidence.EndStopped && !next.Serving.IsZero() && back-stop <= LongestStart
		if isPlanned && stop-fact.Second <= t && t <= back+reconnection {
			return true
		}
	}
	return false
}

// reconnection is how long others may take to notice that a process is back. etcd's prober keeps its last result for 30 s.
const reconnection = 30 * fact.Second

// HasStopped reports whether an instance was asked to stop, no longer ago than a restart takes. i may be nil.
func HasStopped(i *evidence.Instance, t int64) bool {
	n := RunAt(i, t+fact.Second)
	if n < 0 {
		return false
	}
	run := &i.Runs[n]
	since := t - run.Stopping.UnixNano()
	return run.Ending == evidence.EndStopped && !run.Stopping.IsZero() && since >= -fact.Second && since <= LongestStart
}

// IsBooting reports whether an instance was about to serve for the first time since its host started. i may be nil.
func IsBooting(i *evidence.Instance, t int64) bool {
	if i == nil {
		return false
	}
	for n := range i.Runs {
		run := &i.Runs[n]
		untilServing := run.Serving.UnixNano() - t
		if run.Serving.IsZero() || !HasStartPhase(run) || untilServing < -reconnection {
			continue
		}
		followsCrash := n > 0 && EndedBadly(&i.Runs[n-1]) && HasServed(&i.Runs[n-1])
		return untilServing <= LongestStart && !run.IsStuck && !followsCrash
	}
	return false
}

// HasServed reports a run whose log shows it at work. A pod's status shows only a run's end.
func HasServed(run *evidence.Run) bool { return !run.Serving.IsZero() && run.End.After(run.Serving) }

// DependencyOf returns the service without which another cannot start, or "".
func DependencyOf(service string) string {
	switch service {
	case attr.Etcd, attr.Kine, kube.Distribution(service):
		return ""
	case attr.APIServer:
		return attr.Etcd
	}
	return attr.APIServer
}

// MayBeBooting is IsBooting for an instance of which there is only a pod's status. That gives its start, but not when it began to serve.
func MayBeBooting(i *evidence.Instance, t int64) bool {
	if !i.Missing || len(i.Runs) != 1 {
		return false
	}
	sinceStart := t - i.Runs[0].Start.UnixNano()
	return -LongestStart <= sinceStart && sinceStart <= LongestStart
}
