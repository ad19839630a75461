package detect

import (
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// These thresholds mean the same to several detectors.
const (
	// repeatedFailures is how often a call must fail to need action. A client's retries hide one or two.
	repeatedFailures = 3
	// ManyRefusals is how many quick failures need action. It is the number of times that client-go retries a refused request.
	ManyRefusals = 10
	// persistent is how long complaints must go on to be more than a reconnection or an election leaves behind.
	persistent = 30 * fact.Second
	// TooSlow is Kubernetes' own objective for a request about one object.
	TooSlow = fact.Second
	// crowd is how many requests must be under way at once to slow each other. A controller has five workers by default.
	crowd = 5
	// leastFlood is in writes a second. It is more than the controller manager's own limit allows, which any cluster must bear.
	leastFlood = 50
	// noQuorum is three of etcd's election time-outs. A cluster that has a quorum has a leader again by then.
	noQuorum = 3 * fact.Second
)

// Both the logs and the history can show these.
const (
	queueingSummary = "Requests were queued or refused by API priority and fairness."
	kmsSummary      = "Requests waited for encryption at rest, not for etcd."
)

func isEtcds(f *fact.Fact) bool { return f.Service == attr.Etcd }

// length words a duration.
var length = words.Duration[int64]

// mostNames is how many culprits are named. Few etcd clusters have more members.
const mostNames = 5

// names lists the few names that took most time.
func names(facts list, name func(*fact.Fact) string) string {
	var found []string
	for _, row := range facts.Tally(name).ByTime() {
		found = append(found, row.Name)
	}
	found = found[:min(len(found), mostNames)]
	slices.Sort(found)
	return strings.Join(found, ", ")
}

// listAll words some names for a sentence that speaks of all of them. Those past mostNames are counted.
func listAll(all []string) string {
	if more := len(all) - mostNames; more > 0 {
		all = append(all[:mostNames:mostNames], words.Number(more)+" more")
	}
	return words.List(all)
}

// instances names the writers of some facts, for a culprit. It is empty if nothing names them.
func instances(facts list) string { return names(facts, fact.ByInstance) }

// members names the etcd members that wrote some facts, for a sentence.
func members(facts list) string { return names(facts, fact.ByMember) }

// peersIn names the members that some signals are about.
func (e *Episode) peersIn(signals list) string {
	return names(signals, func(f *fact.Fact) string { return e.Members.NameOf(f.Subject) })
}

// mainClient returns the client that has half of some requests' time, or "".
func mainClient(requests list) string {
	if first := requests.Tally(fact.ByClient).Heaviest(); fact.AtLeast(first.Total, fact.Half, requests.Total()) {
		return first.Name
	}
	return ""
}

// loneServer returns the API server that had nearly all of some slow requests, while another served its own quickly. It is "" otherwise.
func (e *Episode) loneServer(slow list) string {
	server := slow.Tally(fact.ByInstance).Commonest()
	if server.Name == "" || !fact.AtLeast(int(server.Count), fact.NearlyAll, len(slow)) {
		return ""
	}
	// The others must have served enough to show it, had they been as slow.
	elsewhere := int64(0)
	e.Traffic.Each(slow.Start(), slow.End(), func(name string, s fact.Sent) {
		if name != server.Name && name != "" {
			elsewhere += s.Count
		}
	})
	isAsTelling := func(l *cluster.Log) bool {
		isOther := l.Instance != server.Name && l.Instance != ""
		return isOther && !l.HasAllRequests && l.ShowsRequests()
	}
	meanwhile := e.Logs.Covering(attr.APIServer, slow.Start(), slow.End())
	if elsewhere < server.Count && !slices.ContainsFunc(meanwhile, isAsTelling) {
		return ""
	}
	return server.Name
}

// stillGoing reports complaints that had not stopped when their log ends.
func (e *Episode) stillGoing(complaints list) bool {
	last := complaints[len(complaints)-1]
	return last.End+last.Lingers()+fact.Calm >= e.Logs.EndOf(last)
}

// namedFaults returns the facts whose words name a kind of fault.
func (e *Episode) namedFaults(kind failure.Kind) list {
	return e.faults.Where(func(f *fact.Fact) bool { return f.Fault == kind })
}

// byItsOwnWords begins a hypothesis about facts that name their fault.
func byItsOwnWords(run list, summary string) *hypothesis {
	h := stated(high, summary)
	h.Urgency = arbiter.Urgent
	h.Signs, h.SignName = run.Where(fact.IsLastWord), "crash"
	lines, failures := run.Where(fact.Is(fact.Signal, fact.Stall)), run.Where(fact.HasFailed).Where(fact.Not(fact.Is(fact.Stall)))
	if len(h.Signs) > 0 {
		h.CiteLines(h.Signs, h.Signs[0].Actor()+" exited")
	}
	if lines = lines.Where(fact.Not(fact.IsLastWord)); len(lines) > 0 {
		h.CiteLines(lines, lines[0].Actor()+" reported it")
	}
	h.CiteLines(failures, "a call failed for this reason")
	return h
}
