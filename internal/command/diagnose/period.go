package diagnose

import (
	"slices"
	"strings"

	"github.com/hindspan/hindspan/semconv"
)

// group is a count of facts, with their time and the longest of them.
type group struct {
	count int
	total int64
	// start and end bound the facts; covered is the time during which any was under way.
	start, end, covered int64
	worst               *fact
}

// add takes facts in order of start.
func (g *group) add(f *fact) {
	if g.count++; g.count == 1 {
		g.start, g.end, g.worst = f.start, f.start, f
	}
	g.total += f.duration()
	g.covered += max(f.end-max(f.start, g.end), 0)
	g.end = max(g.end, f.end)
	if f.duration() > g.worst.duration() {
		g.worst = f
	}
}

func (g *group) longest() int64 {
	if g.worst == nil {
		return 0
	}
	return g.worst.duration()
}

// period is a run of slow work with no calm in it.
type period struct {
	cluster   *cluster
	isWebhook bool
	webhook   string
	// all bounds the slow work; reach also takes in what is only evidence.
	all   group
	reach int64

	requests, failed, leases group
	requestTime              split
	// waits holds the requests that mostly waited for storage.
	waits, queued, responses, computing group
	hasReadWait                         bool
	releases                            releases
	requestCycle                        cycle
	clients, responseClients            tally

	lists, largeLists group
	listClients       tally
	unpaginated       int
	// inFlight holds the ends of the lists under way, and mostAtOnce their greatest number.
	inFlight   []int64
	mostAtOnce int

	calls, largeRanges group
	etcdTime           split
	// rangeTime is the split of the etcd calls that were ranges over collections.
	rangeTime   split
	slowCompute *fact
	members     tally
	voters      int
	etcdCycle   cycle

	stalls      map[string]*group
	syncMembers tally
	others      group
	// idlePrograms names the other programs that were slow at work with no I/O.
	idlePrograms []string
}

func (p *period) add(f *fact) {
	p.reach = max(p.reach, f.end)
	switch f.kind {
	case requestFact:
		p.addRequest(f)
	case etcdFact, roundFact:
		p.addEtcd(f)
	case stallFact:
		if p.stalls == nil {
			p.stalls = map[string]*group{}
		}
		if p.stalls[f.subject] == nil {
			p.stalls[f.subject] = &group{}
		}
		p.stalls[f.subject].add(f)
		if p.voters = max(p.voters, f.voters); f.subject == semconv.StallSync {
			p.syncMembers.add(f.member, "", f.duration())
		}
		if isMaintenance(f) && f.subject != semconv.StallDefragmentation {
			return // it runs beside the requests, and may go on long after they recover
		}
	case otherProgramFact:
		if p.others.add(f); f.noIO && !slices.Contains(p.idlePrograms, f.member) && len(p.idlePrograms) < mostMembers {
			p.idlePrograms = append(p.idlePrograms, f.member)
		}
		if p.cluster.hasControlPlane {
			return
		}
	}
	p.all.add(f)
}

func (p *period) stall(stallType string) *group {
	if g := p.stalls[stallType]; g != nil {
		return g
	}
	return &group{}
}

// isLarge reports a response that takes real time to read, encode and send.
func isLarge(f *fact) bool {
	const manyObjects, manyBytes = 1000, 5 << 20
	// A count alone does not give the size, but a hundred objects that are slow to send must be big.
	return f.list && (f.count >= manyObjects || f.size >= manyBytes || f.count >= 100 && f.size == 0 && f.time[onResponse] >= 250*millisecond)
}

func (p *period) addRequest(f *fact) {
	p.requests.add(f)
	p.clients.add(f.client, "", f.duration())
	for kind, time := range f.time {
		p.requestTime[kind] += time
	}
	if f.failed {
		p.failed.add(f)
	}
	// The leader election of Kubernetes' own components gives a request 5 seconds, and steps down after 10.
	if f.leaderLease && (f.duration() >= 5*second || f.failed) {
		p.leases.add(f)
	}
	switch f.time.most() {
	case onStorage:
		p.waits.add(f)
		p.hasReadWait = p.hasReadWait || f.read
	case onQueue, beforeHandler:
		p.queued.add(f)
		return // what it asked for cost nothing
	case onResponse:
		p.responses.add(f)
		p.responseClients.add(f.client, "", f.duration())
	case onCompute:
		if f.size < 1<<20 && !f.list {
			p.computing.add(f)
		}
	default:
	}
	p.releases.add(f)
	p.requestCycle.add(f)
	if f.list {
		p.addList(f)
	}
}

func (p *period) addList(f *fact) {
	const mostTracked = 256
	p.lists.add(f)
	if isLarge(f) {
		p.largeLists.add(f)
	}
	if f.unpaginated {
		p.unpaginated++
	}
	p.listClients.add(f.client, "", f.duration())
	p.inFlight = slices.DeleteFunc(p.inFlight, func(end int64) bool { return end <= f.start })
	if len(p.inFlight) < mostTracked {
		p.inFlight = append(p.inFlight, f.end)
	}
	p.mostAtOnce = max(p.mostAtOnce, len(p.inFlight))
}

func (p *period) addEtcd(f *fact) {
	p.voters = max(p.voters, f.voters)
	p.members.add(f.member, "", f.duration())
	for kind, time := range f.time {
		if p.etcdTime[kind] += time; f.list {
			p.rangeTime[kind] += time
		}
	}
	if f.kind == roundFact {
		return
	}
	p.calls.add(f)
	p.etcdCycle.add(f)
	if isLarge(f) {
		p.largeRanges.add(f)
	} else if f.time[onCompute] >= 50*millisecond && (p.slowCompute == nil || f.time[onCompute] > p.slowCompute.time[onCompute]) {
		p.slowCompute = f
	}
}

func (p *period) isIncident() bool {
	unreachable := p.stall(semconv.StallUnreachable)
	return p.requests.count+len(p.members.rows) > 0 || p.others.count > 0 && !p.cluster.hasControlPlane ||
		p.stall(semconv.StallSync).count+p.stall(semconv.StallElection).count+p.stall(semconv.StallNoLeader).count+p.stall(semconv.StallReadIndex).count > 0 ||
		unreachable.end-unreachable.start >= periodGap || p.stall(semconv.StallDefragmentation).longest() >= second
}

func names(t *tally) string {
	const shown = 5
	var all []string
	for _, row := range t.top(shown) {
		all = append(all, row.Name)
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}
