package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/semconv"
)

var length = words.Duration

// judgement is an incident in the making.
type judgement struct {
	*period
	incident Incident
	freezes  freezes
}

// rules is in order of precedence: what explains other symptoms comes before them.
var rules = []func(*judgement) bool{
	(*judgement).webhookRule,
	(*judgement).unavailableRule,
	(*judgement).throttledRule,
	(*judgement).slowSyncRule,
	(*judgement).leaderChangeRule,
	(*judgement).maintenanceRule,
	(*judgement).largeListRule,
	(*judgement).starvedRule,
	(*judgement).queueingRule,
	(*judgement).responseRule,
	(*judgement).slowEtcdRule,
	(*judgement).pathRule,
	(*judgement).storageRule,
	(*judgement).unknownRule,
}

func (p *period) judge() Incident {
	j := &judgement{period: p, freezes: p.releases.freezes()}
	j.incident = Incident{Start: at(p.all.start), End: at(p.all.end), Cluster: p.cluster.name, Requests: p.requests.count,
		EtcdCalls: p.calls.count, Failed: p.failed.count, Worst: cmp.Or(p.requests.longest(), p.calls.longest(), p.all.longest())}
	for _, rule := range rules {
		if rule(j) {
			break
		}
	}
	if p.cluster.filtered {
		j.incident.Confidence = Low
	}
	j.addWorst()
	j.addDamage()
	return j.incident
}

func (j *judgement) conclude(cause Cause, confidence Confidence, culprit, summary string) bool {
	i := &j.incident
	i.Cause, i.Confidence, i.Culprit, i.Summary = cause, confidence, strings.Clone(culprit), summary
	i.Next = cmp.Or(i.Next, causes[cause].next)
	return true
}

func (j *judgement) cite(f *fact, text string) {
	if f == nil {
		j.incident.Evidence = append(j.incident.Evidence, Evidence{Text: text})
	} else {
		j.incident.Evidence = append(j.incident.Evidence, f.evidence(text))
	}
}

func percent(part, whole int64) string {
	return fmt.Sprintf("%d%%", int64(100*float64(part)/float64(max(whole, 1))))
}

// dominant reports whether the requests spent more time on these kinds than on waiting for storage, and a fair part of it all.
func (j *judgement) dominant(kinds ...spent) (int64, bool) {
	var total int64
	for _, kind := range kinds {
		total += j.requestTime[kind]
	}
	return total, total > j.requestTime[onStorage] && total*5 > j.requests.total*2
}

func (j *judgement) webhookRule() bool {
	if !j.isWebhook {
		return false
	}
	name, confidence := j.webhook, High
	if name == "" {
		name, confidence = "an admission webhook", Medium
		j.incident.Next = "The audit log does not name the webhook. apiserver_admission_webhook_admission_duration_seconds does, and so do the Trace blocks at -v=2."
	}
	j.cite(j.requests.worst, fmt.Sprintf("%s of the requests' time was spent waiting for it", percent(j.requestTime[onWebhook], j.requests.total)))
	return j.conclude(Webhook, confidence, j.webhook, fmt.Sprintf("Requests waited for %s, not for etcd.", name))
}

func (j *judgement) unavailableRule() bool {
	unreachable, noLeader, election := j.stall(semconv.StallUnreachable), j.stall(semconv.StallNoLeader), j.stall(semconv.StallElection)
	const longElection = 10 * second
	switch {
	case noLeader.covered >= 3*second || election.longest() >= longElection:
		stall := cmp.Or(noLeader.worst, election.worst)
		j.cite(stall, fmt.Sprintf("%s found no leader for %s", stall.member, length(noLeader.covered+election.covered)))
		j.chain("no leader")
		return j.conclude(EtcdUnavailable, High, stall.member, "etcd had no quorum, so nothing could be read or written.")
	case unreachable.count == 0:
		return false
	case j.failed.count == 0 && j.requests.count > 0 && j.requests.worst.start > unreachable.start && j.requests.worst.end+periodGap < unreachable.end:
		j.cite(unreachable.worst, "connections to one etcd address failed throughout, but requests succeeded, so the others were up")
		return false
	// With other members up, a refused connection to one is a symptom or a bystander.
	case election.count > 0, j.calls.count > 0 && j.calls.covered*2 > j.waits.covered && j.failed.count == 0 && j.voters != 1,
		j.waits.count > 0 && unreachable.start > j.waits.start+periodGap && j.stall(semconv.StallSync).count > 0:
		return false
	}
	j.cite(unreachable.worst, fmt.Sprintf("the API server could not connect to etcd for %s (%s)", length(unreachable.end-unreachable.start), unreachable.worst.failure))
	for _, e := range j.cluster.eventsBetween(converter.EventStarted, j.all.start, j.all.end) {
		if e.Service == "etcd" {
			j.incident.Evidence = append(j.incident.Evidence, Evidence{Text: "etcd started at " + e.Time.Format("15:04:05"), File: e.File, Line: e.Line})
		}
	}
	j.chain("etcd unreachable")
	return j.conclude(EtcdUnavailable, High, "etcd", "etcd was down or unreachable. The durations are waits and deadlines, not slow storage.")
}

func (j *judgement) throttledRule() bool {
	who, example := j.members.first().Name, j.calls.worst
	l := j.etcdCycle.lock()
	if whole := j.cluster.cycles[who]; !l.holds && whole != nil && whole.lock().holds && whole.lock().covers(example.end) {
		l = whole.lock() // a short period has too few ends of its own
	}
	if j.calls.count == 0 {
		l, who, example = j.requestCycle.lock(), "the API server or etcd", j.requests.worst
	}
	if !l.holds || j.stall(semconv.StallSync).count > 0 && j.slowCompute == nil && j.stall(semconv.StallSync).covered*2 > j.all.covered {
		return false
	}
	j.cite(example, fmt.Sprintf("%d of %d releases fell in the same third of a 100 ms cycle, the period of a CPU quota", l.inside, l.total))
	j.describeMembers(&j.members)
	return j.conclude(HostStarved, High, who, "The process was being throttled by a CPU limit. Its slow raft steps do not show a slow disk.")
}

func (j *judgement) slowSyncRule() bool {
	syncs, election := j.stall(semconv.StallSync), j.stall(semconv.StallElection)
	defrag := j.stall(semconv.StallDefragmentation)
	if syncs.count == 0 || election.count > 0 && election.start < syncs.start || defrag.count > 0 && defrag.start < syncs.start && defrag.covered > syncs.covered {
		return false
	}
	j.cite(syncs.worst, fmt.Sprintf("%s of the write-ahead log, the longest %s; a healthy one takes under 10 ms", words.Count(syncs.count, "slow sync"), length(syncs.longest())))
	summary := "etcd's disk stalled, and everything waited for it."
	if election.count > 0 {
		summary = "etcd's disk stalled for long enough to cost it its leader. The election is the effect."
		j.cite(election.worst, "then a leader election")
	}
	j.chain("slow sync of " + length(syncs.longest()) + " on " + syncs.worst.member)
	j.describeMembers(&j.syncMembers)
	return j.conclude(EtcdDisk, High, names(&j.syncMembers), summary)
}

func (j *judgement) leaderChangeRule() bool {
	election := j.stall(semconv.StallElection)
	if election.count == 0 {
		if election = j.stall(semconv.StallNoLeader); election.count == 0 {
			return false
		}
	}
	j.cite(election.worst, "a leader election at "+at(election.start).Format("15:04:05.000"))
	trigger, culprit := "", ""
	if late := j.stall(semconv.StallHeartbeat); late.count > 0 && late.start <= election.end {
		culprit, trigger = late.worst.member, fmt.Sprintf("leader %s silent for %s", late.worst.member, length(late.longest()))
		j.cite(late.worst, "the "+trigger+", with no slow sync logged")
	} else if unreachable := j.stall(semconv.StallUnreachable); unreachable.count > 0 {
		trigger = "a member went down"
		j.cite(unreachable.worst, "connections to a member failed")
	}
	j.chain(trigger)
	return j.conclude(EtcdLeaderChange, High, culprit, "etcd lost its leader, and requests waited for a new one.")
}

func (j *judgement) maintenanceRule() bool {
	slow := &j.calls
	if slow.count == 0 {
		slow = &j.waits
	}
	for _, kind := range []string{semconv.StallDefragmentation, semconv.StallCompaction, semconv.StallSnapshot} {
		work := j.stall(kind)
		if work.count == 0 {
			continue
		}
		// A cause comes first and lasts. Compacting the index, which is not timed, may come just before.
		shared := min(work.end, slow.end) - max(work.start, slow.start)
		leads := slow.count == 0 || work.start <= slow.start+min(work.covered/4, second) && shared*2 >= slow.covered
		c := j.cluster
		usuallyQuick := kind == semconv.StallCompaction && c.quickCompactions*2 > c.compactions && c.calmStalls >= 3
		if !leads || usuallyQuick || slow.count == 0 && j.requests.count > 0 {
			j.cite(work.worst, fmt.Sprintf("a %s took %s, but it is a victim: etcd is slow without it too", kind, length(work.longest())))
			continue
		}
		j.cite(work.worst, fmt.Sprintf("a %s of %s began first and covers the slow work", kind, length(work.longest())))
		confidence := Medium
		if kind == semconv.StallDefragmentation || c.compactions-c.quickCompactions >= 3 {
			confidence = High
		}
		return j.conclude(EtcdMaintenance, confidence, kind+" on "+work.worst.member, "Requests waited behind etcd's "+kind+".")
	}
	return false
}

func (j *judgement) starvedRule() bool {
	who := "the API server's host"
	switch {
	case j.slowCompute != nil && j.etcdTime[onCompute]*5 >= j.calls.total:
		who = j.slowCompute.member
		j.cite(j.slowCompute, "etcd spent "+length(j.slowCompute.time[onCompute])+" in steps that do no I/O")
	case j.computing.count > 0 && j.computing.total*4 >= j.requests.total:
		j.cite(j.computing.worst, "the API server spent "+length(j.computing.worst.time[onCompute])+" in steps that do no I/O")
	case len(j.idlePrograms) >= 2 || len(j.idlePrograms) == 1 && j.calls.count > 0 && j.others.covered*2 > j.calls.covered:
		who = "the host"
		j.cite(j.others.worst, strings.Join(j.idlePrograms, " and ")+" slowed at the same time, in work that does no I/O")
	default:
		return false
	}
	return j.conclude(HostStarved, Medium, who, "Work that needs only a CPU was slow, so the host was short of CPU or memory.")
}

func (j *judgement) queueingRule() bool {
	total, ok := j.dominant(onQueue, beforeHandler)
	// A queue behind requests that are themselves stuck on storage is an effect.
	if !ok || j.queued.count == 0 || j.waits.covered*2 > j.queued.covered {
		return false
	}
	j.cite(j.queued.worst, percent(total, j.requests.total)+" of the requests' time passed before their handlers began")
	if j.requestTime[onQueue]*2 < total {
		return j.conclude(Queueing, Low, j.clients.first().Name, "Requests waited before being served: most likely in priority and fairness, or else in authentication or authorization.")
	}
	return j.conclude(Queueing, High, j.clients.first().Name, "Requests were queued by API priority and fairness.")
}

func (j *judgement) responseRule() bool {
	total, ok := j.dominant(onResponse)
	if !ok || j.responses.count == 0 {
		return false
	}
	j.cite(j.responses.worst, percent(total, j.requests.total)+" of the requests' time went on encoding and sending responses")
	return j.conclude(ResponseWrite, Medium, j.responseClients.first().Name, "Storage answered promptly, but the responses were slow to leave: a slow client or network.")
}

func (j *judgement) unknownRule() bool {
	if j.requests.count == 0 && j.others.count > 0 {
		j.incident.Next = "Add the API server's and etcd's logs for this time."
		return j.conclude(Unknown, Low, j.others.worst.member, "Another program logged slow work, and there is no control-plane log to explain it.")
	}
	return j.conclude(Unknown, Low, "", "The logs do not say where this time went.")
}
