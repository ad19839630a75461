package story

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/detect"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/incident"
)

// State is what the end of the logs shows of some trouble. A greater one is worse news.
type State uint8

// The states. Package diagnosis documents them.
const (
	Serving State = iota
	Unknown
	Trouble
)

func (s State) String() string { return [...]string{"serving", "unknown", "trouble"}[s] }

// AtEnd sums up the findings that need action.
func (s *Story) AtEnd() (state State) {
	for _, f := range s.Findings {
		if f.ActionNeeded {
			state = max(state, f.State)
		}
	}
	return state
}

// statesOf judges a cluster's incidents. One that runs into another of its cause is no more over than that one.
func statesOf(c *cluster.Cluster, incidents []*incident.Incident, states map[*incident.Incident]State) {
	type trouble struct {
		cause   catalog.Cause
		culprit string
	}
	// open holds the later incidents that are not over, the earliest last.
	open := map[trouble][]*incident.Incident{}
	for _, i := range slices.Backward(incidents) {
		states[i] = stateOf(c, i)
		for _, next := range slices.Backward(open[trouble{i.Cause, i.Culprit}]) {
			if next.Start > i.End+fact.Calm {
				break
			}
			states[i] = max(states[i], states[next])
		}
		if states[i] == Serving {
			continue
		}
		for culprit := range strings.SplitSeq(i.Culprit, ", ") {
			open[trouble{i.Cause, culprit}] = append(open[trouble{i.Cause, culprit}], i)
		}
	}
}

func stateOf(c *cluster.Cluster, i *incident.Incident) State {
	switch {
	case i.IsUnresolved || isStartingAgain(c, i):
		return Trouble
	case i.Sighting != nil:
		return stateOfSighting(c, i.Sighting)
	case i.IsUndated || c.Logs.Last == 0:
		return Unknown
	case lastGoodAnswer(c, i) >= i.End+max(fact.Calm, i.LongestPause), lastWitness(c, i) > i.End+max(i.Lingers, i.LongestPause):
		return Serving
	case c.Logs.Last <= i.End+fact.Calm:
		return Trouble
	}
	return Unknown
}

// stateOfSighting needs a later scrape of the same series. One that merely ends is not calm.
func stateOfSighting(c *cluster.Cluster, s *detect.Sighting) (state State) {
	for _, r := range s.Rises {
		switch {
		case r.Line.End() > s.End, r.Line.End() > r.Period.End+2*r.Step:
		case c.End() <= r.Line.End()+2*r.Step:
			state = Trouble
		default:
			state = max(state, Unknown)
		}
	}
	return state
}

// isStartingAgain reports an incident near the end of the logs, after which a part of the control plane was restarted, and has not served since.
func isStartingAgain(c *cluster.Cluster, i *incident.Incident) bool {
	hasServed := func(run evidence.Run) bool { return run.End.UnixNano() > i.End && cluster.HasServed(&run) }
	isLater := func(run evidence.Run) bool { return run.Start.UnixNano() >= i.End }
	return c.Answers.LastQuick < i.End && c.Logs.Last-i.End <= cluster.LongestStart && slices.ContainsFunc(c.Inventory.All, func(part *evidence.Instance) bool {
		isOurs := kube.IsControlPlane(part.Service) || kube.IsHostProgram(part.Service)
		return isOurs && slices.ContainsFunc(part.Runs, isLater) && !slices.ContainsFunc(part.Runs, hasServed)
	})
}

// lastGoodAnswer returns when a request such as the incident harmed was last answered quickly, or 0.
func lastGoodAnswer(c *cluster.Cluster, i *incident.Incident) int64 {
	row := i.Cause.Row()
	switch v := i.Victim; {
	case row.IsClientsOwn || v == nil && fact.IsEtcdWork(i.Last):
		return c.Answers.LastQuick
	case v == nil:
		return 0
	default:
		return c.Answers.LastQuickFor(v.Verb == "get" || v.Verb == "list", cmp.Or(v.Resource, v.Group))
	}
}

// lastWitness returns the end of the logs that would have shown more of the trouble: the one that showed it, and those of etcd and the API servers.
func lastWitness(c *cluster.Cluster, i *incident.Incident) int64 {
	if i.Last.Signal == evidence.APIUnreachable {
		return c.Logs.EndOf(i.Last)
	}
	return max(c.Logs.EndOf(i.Last), c.Logs.LastOfControlPlane)
}
