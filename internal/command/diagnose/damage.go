package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/semconv"
)

// aftermath is how long after an incident a lost lease or a restart is put down to it.
const aftermath = 60 * second

// chain records what set an incident off, if anything followed from it.
func (j *judgement) chain(first string) {
	var links []string
	for _, e := range j.cluster.eventsBetween(converter.EventMemberAdded, j.all.start-aftermath, j.all.end) {
		links = []string{"a member was added"}
		j.incident.Evidence = append(j.incident.Evidence, Evidence{Text: "a member was added at " + e.Time.Format("15:04:05"), File: e.File, Line: e.Line})
		j.incident.Next = "A new member counts towards the quorum before it has started. Add members as learners, and promote them once they have caught up."
		break
	}
	if first != "" {
		links = append(links, first)
	}
	if j.stall(semconv.StallElection).count > 0 {
		links = append(links, "leader election")
	}
	if j.failed.count > 0 || j.stall(semconv.StallReadIndex).count > 0 {
		links = append(links, "time-outs")
	}
	if len(links) > 1 {
		j.incident.Chain = links
	}
}

// outcome words how a request ended. A deadline says how long the client waited, not how slow the work was.
func outcome(f *fact) string {
	if !f.failed {
		return "took " + length(f.duration())
	}
	if failure.GaveUp(f.failure) {
		return "gave up after " + length(f.duration())
	}
	return "failed after " + length(f.duration())
}

func (j *judgement) addWorst() {
	f := cmp.Or(j.requests.worst, j.calls.worst, j.others.worst)
	if f == nil {
		return
	}
	text := "the worst: " + f.name + " " + outcome(f)
	if f.client != "" {
		text += ", from " + f.client
	}
	j.cite(f, text)
}

func (j *judgement) addDamage() {
	i := &j.incident
	if f := j.failed.worst; f != nil {
		i.Damage = append(i.Damage, fmt.Sprintf("%s failed; the longest %s (%s)", words.Count(j.failed.count, "request"), outcome(f), cmp.Or(f.failure, "too many requests")))
	}
	if f := j.leases.worst; f != nil {
		i.Damage = append(i.Damage, fmt.Sprintf("%s failed or took long enough to lose a leader election; one from %s %s",
			words.Count(j.leases.count, "lease renewal"), f.client, outcome(f)))
	}
	const mostEvents = 6
	for _, kind := range []converter.EventKind{converter.EventLeaseLost, converter.EventStarted} {
		var told []string
		for _, e := range j.cluster.eventsBetween(kind, j.all.start, j.all.end+aftermath) {
			who, what := e.Service, "lost its lease"
			if kind == converter.EventStarted {
				what = "restarted"
			}
			if kind == converter.EventStarted && !j.cluster.isRestart(e) || slices.Contains(told, who+e.Instance) || len(told) == mostEvents {
				continue
			}
			told = append(told, who+e.Instance)
			i.Damage = append(i.Damage, fmt.Sprintf("%s %s at %s (%s:%d)", strings.TrimSpace(who+" "+e.Instance), what, e.Time.Format("15:04:05"), e.File, e.Line))
		}
	}
	// Kubernetes aims to answer single-object requests within a second.
	const manyRequests = 20
	i.serious = len(i.Damage) > 0 || i.Worst >= second || i.Requests >= manyRequests || i.Cause == EtcdLeaderChange || i.Cause == EtcdUnavailable
}
