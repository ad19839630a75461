package diagnose

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/semconv"
)

const (
	// periodGap is the calm that ends a period.
	periodGap = 5 * second
	// mostMembers bounds what is kept for each writer of a log.
	mostMembers = 64
)

// cluster groups one cluster's facts into periods, and knows what is usual there.
type cluster struct {
	name     string
	log      *incidentLog
	etcdLogs []converter.Coverage
	coverage []converter.Coverage
	events   []converter.Event
	// filtered is set when missing spans may only have been filtered out.
	filtered bool

	// Found by survey, over the whole input.
	cycles                        map[string]*cycle
	hasControlPlane               bool
	compactions, quickCompactions int
	// calmStalls counts the moments at which etcd was slow with no maintenance under way.
	calmStalls                 int
	maintenanceEnd, lastMoment int64

	open []*period
}

func newCluster(name string, summary *converter.Summary, filtered bool, log *incidentLog) *cluster {
	c := &cluster{name: strings.Clone(name), log: log, filtered: filtered, cycles: map[string]*cycle{}}
	for _, each := range summary.Coverage {
		if each.Cluster == name {
			if c.coverage = append(c.coverage, each); each.Service == attr.Etcd {
				c.etcdLogs = append(c.etcdLogs, each)
			}
		}
	}
	for _, each := range summary.Events {
		if each.Cluster == name {
			c.events = append(c.events, each)
		}
	}
	return c
}

func isMaintenance(f *fact) bool {
	return f.kind == stallFact && (f.subject == semconv.StallCompaction || f.subject == semconv.StallDefragmentation || f.subject == semconv.StallSnapshot)
}

// survey is the first pass.
func (c *cluster) survey(f *fact) {
	c.hasControlPlane = c.hasControlPlane || f.kind != otherProgramFact
	switch {
	case isMaintenance(f):
		c.maintenanceEnd = max(c.maintenanceEnd, f.end)
		if f.subject == semconv.StallCompaction {
			if c.compactions++; f.duration() < 100*millisecond {
				c.quickCompactions++
			}
		}
	case f.kind == etcdFact:
		if c.cycles[f.member] == nil && len(c.cycles) < mostMembers {
			c.cycles[strings.Clone(f.member)] = &cycle{}
		}
		if cycle := c.cycles[f.member]; cycle != nil {
			cycle.add(f)
		}
		if f.start > c.maintenanceEnd+periodGap && f.start > c.lastMoment+periodGap {
			c.calmStalls++
		}
		c.lastMoment = max(c.lastMoment, f.end)
	}
}

// add is the second pass. Each webhook has periods of its own, since it can be slow while etcd is too.
func (c *cluster) add(f *fact) {
	c.closeBefore(f.start)
	webhook, isWebhook := "", f.kind == requestFact && f.time.most() == onWebhook
	if isWebhook {
		webhook = f.subject
	}
	at := slices.IndexFunc(c.open, func(p *period) bool { return p.isWebhook == isWebhook && p.webhook == webhook })
	switch {
	case isMaintenance(f) && f.duration() < 100*millisecond:
		return
	case at >= 0 && isWebhook && f.start > c.open[at].reach+periodGap:
		c.log.add(c.open[at].judge())
		c.open[at] = &period{cluster: c, isWebhook: true, webhook: webhook}
	case at < 0 && isWebhook && len(c.open) >= mostMembers:
		at = slices.IndexFunc(c.open, func(p *period) bool { return p.isWebhook })
		c.log.add(c.open[at].judge())
		c.open[at] = &period{cluster: c, isWebhook: true, webhook: webhook}
	case at < 0:
		at, c.open = len(c.open), append(c.open, &period{cluster: c, isWebhook: isWebhook, webhook: webhook})
	}
	c.open[at].add(f)
}

// closeBefore judges the periods that nothing from now on can extend.
func (c *cluster) closeBefore(now int64) {
	if at := slices.IndexFunc(c.open, func(p *period) bool { return !p.isWebhook }); at >= 0 {
		main := c.open[at]
		if now <= main.reach+periodGap {
			return // the webhooks' periods wait, since they may turn out to be its victims
		}
		if c.open = slices.Delete(c.open, at, at+1); main.isIncident() {
			c.log.add(c.withVictims(main.judge()))
		}
	}
	c.open = slices.DeleteFunc(c.open, func(p *period) bool {
		over := now > p.reach+periodGap
		if over {
			c.log.add(p.judge())
		}
		return over
	})
}

// withVictims folds into an incident of CPU starvation the webhooks that were
// slow only during it, and no slower than everything else.
func (c *cluster) withVictims(i Incident) Incident {
	c.open = slices.DeleteFunc(c.open, func(p *period) bool {
		victim := i.Cause == HostStarved && p.all.start >= i.Start.UnixNano()-second && p.all.end <= i.End.UnixNano()+second && p.all.longest() <= i.Worst
		if victim {
			i.Requests, i.Failed = i.Requests+p.requests.count, i.Failed+p.failed.count
			i.Evidence = append(i.Evidence, p.all.worst.evidence("calls to the webhook "+p.webhook+" were slow only while everything was"))
		}
		return victim
	})
	return i
}

// witnesses returns the etcd members whose logs cover a period from end to end, and the cluster's size if known.
// Before 3.5 etcd logs a slow read but not a slow write, so those versions count only if withReads.
func (c *cluster) witnesses(start, end int64, withReads bool) (members []string, voters int) {
	for _, log := range c.etcdLogs {
		// The last period that begins by start.
		i, _ := slices.BinarySearchFunc(log.Periods, at(start+1), func(p converter.Period, t time.Time) int { return p.Start.Compare(t) })
		if i == 0 || log.Periods[i-1].End.Before(at(end)) {
			continue
		}
		voters = max(voters, log.Voters)
		minor, err := strconv.Atoi(strings.Split(log.Version+"..", ".")[1])
		if name := cmp.Or(log.Instance, log.File); (withReads || err == nil && minor >= 5) && !slices.Contains(members, name) {
			members = append(members, name)
		}
	}
	return members, voters
}

// eventsBetween returns the events of one kind in a span of time.
func (c *cluster) eventsBetween(kind converter.EventKind, start, end int64) (found []converter.Event) {
	from, _ := slices.BinarySearchFunc(c.events, at(start), func(e converter.Event, t time.Time) int { return e.Time.Compare(t) })
	for _, e := range c.events[from:] {
		if e.Time.After(at(end)) {
			break
		}
		if e.Kind == kind {
			found = append(found, e)
		}
	}
	return found
}

// isRestart reports whether the program that started had been running before.
func (c *cluster) isRestart(e converter.Event) bool {
	return slices.ContainsFunc(c.coverage, func(log converter.Coverage) bool {
		return log.Service == e.Service && !log.Audit && (log.File == e.File || log.Instance != "" && log.Instance == e.Instance) &&
			log.Periods[0].Start.Before(e.Time.Add(-2*time.Second))
	})
}
