package cluster

import (
	"slices"
	"sort"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// mostRemembered bounds each list of a history. Past it the later events are left out.
const mostRemembered = 4096

// History holds the events that are no trouble, but that say what state the cluster was in. Each list is in order of time.
type History struct {
	// Leaders holds the first line to name each new leader of etcd. Its subject is that member's id.
	Leaders fact.List
	// Sightings holds every line in which a member names the leader.
	Sightings fact.List
	// LastWords holds the errors that are not understood, and after which a run was gone.
	LastWords map[*evidence.Run]*fact.Fact
	// Workloads holds the latest failure of each of some pods, and Operators the latest state of each OpenShift operator.
	Workloads, Operators map[string]*fact.Fact
	// Leases holds the leader leases that were lost and acquired.
	Leases fact.List
	// Transfers holds the deliberate changes of etcd's leader, and Disarms the ends of its alarms.
	Transfers, Disarms fact.List
	// FirstSights holds the controller manager's first passes over its nodes.
	FirstSights fact.List
	// Removals holds the first line in which a peer tells of each member's removal.
	Removals fact.List
	// Kernel holds what the hosts' kernels said of faults.
	Kernel fact.List
	// Absences holds, by member id, the times in which its peers could not connect to it.
	Absences map[string]period.List
	// UsesLearners is set if any member has been one.
	UsesLearners bool
}

func (h *History) add(f *fact.Fact) {
	switch f.Signal {
	case evidence.WorkloadFailed:
		rememberLatest(h.Workloads, f)
	case evidence.KernelWarned:
		// A failing disk gives thousands a minute.
		isRepeat := func(other *fact.Fact) bool {
			return other.Subject == f.Subject && other.Instance == f.Instance && other.Start > f.Start-fact.Calm
		}
		if !h.Kernel[max(len(h.Kernel)-mostMembers, 0):].Has(isRepeat) {
			remember(&h.Kernel, f)
		}
	case evidence.OperatorChanged:
		rememberLatest(h.Operators, f)
	case evidence.LeaderKnown:
		remember(&h.Sightings, f)
		if n := len(h.Leaders); n == 0 || h.Leaders[n-1].Subject != f.Subject {
			remember(&h.Leaders, f)
		}
	case evidence.LeaseLost, evidence.LeaseAcquired:
		remember(&h.Leases, f)
	case evidence.LeadershipTransferred:
		remember(&h.Transfers, f)
	case evidence.PeerLost:
		if h.followsHandover(f) {
			remember(&h.Transfers, h.Leaders[len(h.Leaders)-1])
		}
		h.addAbsence(f)
	case evidence.SpaceFreed, evidence.CorruptionCleared:
		remember(&h.Disarms, f)
	case evidence.NodeFirstSeen:
		if n := len(h.FirstSights); n == 0 || f.Start > h.FirstSights[n-1].Start+fact.Calm {
			remember(&h.FirstSights, f)
		}
	case evidence.Configured:
		// k3s starts a copy of etcd with no peers before each real start, and a member replays old changes as it starts.
		h.Removals = h.Removals.Where(func(removal *fact.Fact) bool {
			return f.Instance != removal.Instance || !strings.Contains(f.Message, removal.Subject)
		})
		h.UsesLearners = h.UsesLearners || !strings.HasSuffix(f.Message, ";")
	case evidence.MemberRemoved:
		if f.Subject != f.MemberID && h.RemovalOf(f.Subject) == nil {
			remember(&h.Removals, f)
		}
	default:
	}
}

// followsHandover serves the logs of the members that only voted. A leader that hands over closes its
// connections just after the election. One that dies does so before it, and one that freezes does not.
func (h *History) followsHandover(lost *fact.Fact) bool {
	n := len(h.Leaders)
	if n == 0 || lost.GaveUp() || lost.Start-h.Leaders[n-1].Start > fact.Second || lost.Subject == h.Leaders[n-1].Subject {
		return false
	}
	wasLeader := n == 1 || h.Leaders[n-2].Subject == lost.Subject
	return wasLeader && len(h.Absences[lost.Subject].From(lost.Start)) == 0
}

// LeaderAt returns the id of etcd's leader at a time, or "".
func (h *History) LeaderAt(t int64) string {
	if n := sort.Search(len(h.Leaders), func(n int) bool { return h.Leaders[n].Start > t }); n > 0 {
		return h.Leaders[n-1].Subject
	}
	return ""
}

// WasDisarmed reports whether an alarm was ended after some lines that show it.
func (h *History) WasDisarmed(by evidence.Kind, lines fact.List) bool {
	return h.Disarms.Has(func(f *fact.Fact) bool { return f.Signal == by && f.Start >= lines[len(lines)-1].Start-fact.Second })
}

func rememberLatest(bySubject map[string]*fact.Fact, f *fact.Fact) {
	if len(bySubject) < mostRemembered || bySubject[f.Subject] != nil {
		bySubject[f.Subject] = f
	}
}

func remember(list *fact.List, f *fact.Fact) {
	if len(*list) < mostRemembered {
		*list = append(*list, f)
	}
}

// RemovalOf returns the line that tells of a member's removal, or nil.
func (h *History) RemovalOf(id string) *fact.Fact {
	if at := slices.IndexFunc(h.Removals, func(f *fact.Fact) bool { return f.Subject == id }); at >= 0 && id != "" {
		return h.Removals[at]
	}
	return nil
}

func (h *History) addAbsence(complaint *fact.Fact) {
	own := h.Absences[complaint.Subject]
	if len(own) < mostRemembered && (own != nil || len(h.Absences) < mostMembers) {
		h.Absences[complaint.Subject] = own.Add(period.Period{Start: complaint.Start, End: complaint.End + fact.Calm + complaint.Lingers()})
	}
}

// Downtime returns the times, among those of the logs, for which an instance is known not to have been running.
func (c *Cluster) Downtime(i *evidence.Instance) (down period.List) {
	for n := range i.Runs {
		run := &i.Runs[n]
		gap := period.Period{Start: max(run.End.UnixNano(), c.Logs.First), End: c.Logs.Last}
		if n+1 < len(i.Runs) {
			gap.End = min(gap.End, i.Runs[n+1].Start.UnixNano())
		}
		if run.Ending == evidence.EndUnknown {
			gap = c.knownPart(gap, i, n+1 < len(i.Runs) && i.Runs[n+1].HasStart)
		}
		if gap.Start < gap.End {
			down = down.Add(gap)
		}
	}
	return down
}

// knownPart takes the time after a run's last line. A process can be silent for long, and a log can be cut, so silence alone shows nothing.
func (c *Cluster) knownPart(silence period.Period, i *evidence.Instance, endsInAStart bool) period.Period {
	for _, id := range i.MemberIDs {
		// Complaints that began while it still logged are about the network.
		for _, absence := range c.History.Absences[id].From(silence.Start) {
			if absence.Start >= silence.Start-fact.Second && absence.Start < silence.End {
				silence.Start = max(silence.Start, absence.Start)
				if !endsInAStart {
					silence.End = min(silence.End, absence.End)
				}
				return silence
			}
		}
	}
	if endsInAStart && silence.End-silence.Start <= LongestStart {
		return silence
	}
	return period.Period{}
}
