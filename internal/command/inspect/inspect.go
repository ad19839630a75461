// Package inspect says what was made of each file of an input, and what is missing from it.
//
// It converts the input as any command does, and then shows the converter's own inventory. So what it says is what
// a report on the same input would rest on.
package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/catalog"
)

// auditLog is the component of an audit log, which is not told from the API server's own by its service.
const auditLog = "audit"

// Inspection is the whole result. Its JSON form is documented in docs/usage.md.
type Inspection struct {
	Logs    []Log    `json:"logs"`
	Others  []Other  `json:"others"`
	Missing []string `json:"missing"`
	// Instances is the inventory.
	Instances []Instance `json:"instances"`
}

// Log is one program's part of a file.
type Log struct {
	File      string    `json:"file"`
	Cluster   string    `json:"cluster,omitempty"`
	Component string    `json:"component"`
	Instance  string    `json:"instance"`
	Version   string    `json:"version"`
	Start     time.Time `json:"start"`
	End       time.Time `json:"end"`
	Gaps      int       `json:"gaps"`
	Zone      string    `json:"zone"`
	Records   int       `json:"records"`
	Unread    int       `json:"unread"`

	voters  int
	periods []converter.Period
}

// Other is a file that is no log.
type Other struct {
	File    string            `json:"file"`
	Content converter.Content `json:"content"`
}

// Inspector counts each writer's unrecognised warnings, which only signals show.
type Inspector map[writer]int

type writer struct{ file, cluster, service, instance string }

// AddSignals takes signals.
func (in Inspector) AddSignals(_ context.Context, signals []evidence.Signal) error {
	for _, s := range signals {
		if catalog.Signals[s.Kind].Role == catalog.Unread {
			in[writer{s.File, s.Source.Cluster, s.Source.Service, s.Source.Instance}] += s.Count
		}
	}
	return nil
}

// Finish describes the input of a conversion.
func (in Inspector) Finish(summary *converter.Summary) *Inspection {
	result := &Inspection{Logs: []Log{}, Others: []Other{}}
	for _, c := range summary.Coverage {
		result.add(c)
	}
	for i := range result.Logs {
		l := &result.Logs[i]
		l.readPeriods()
		l.Unread = in[writer{l.File, l.Cluster, l.Component, l.Instance}]
	}
	for _, other := range summary.OtherFiles {
		result.Others = append(result.Others, Other(other))
	}
	slices.SortStableFunc(result.Logs, func(a, b Log) int { return strings.Compare(a.File, b.File) })
	slices.SortStableFunc(result.Others, func(a, b Other) int { return strings.Compare(a.File, b.File) })
	result.Instances = instancesOf(summary.Inventory)
	result.Missing = result.missing()
	return result
}

// add folds the runs of one process in one file into one row.
func (r *Inspection) add(c converter.Coverage) {
	next := Log{File: c.File, Cluster: c.Cluster, Component: c.Service, Instance: c.Instance, Version: c.Version, Zone: c.Zone,
		Records: c.Records, voters: c.Voters, periods: slices.Clone(c.Periods)}
	if c.Audit {
		next.Component = auditLog
	}
	for i := len(r.Logs) - 1; i >= 0 && r.Logs[i].File == next.File; i-- {
		l := &r.Logs[i]
		if l.Cluster != next.Cluster || l.Component != next.Component || l.Instance != next.Instance {
			continue
		}
		l.periods = append(l.periods, next.periods...)
		l.Records, l.voters = l.Records+next.Records, max(l.voters, next.voters)
		l.Version = cmp.Or(next.Version, l.Version)
		return
	}
	r.Logs = append(r.Logs, next)
}

func (l *Log) readPeriods() {
	// A period also ends where a starting process says more of who it is.
	const shortestGap = time.Minute
	slices.SortFunc(l.periods, func(a, b converter.Period) int { return a.Start.Compare(b.Start) })
	l.Start, l.End = l.periods[0].Start, l.periods[0].End
	for _, p := range l.periods {
		if p.Start.Sub(l.End) >= shortestGap {
			l.Gaps++
		}
		if p.End.After(l.End) {
			l.End = p.End
		}
	}
}

func (r *Inspection) has(content converter.Content) bool {
	return slices.ContainsFunc(r.Others, func(o Other) bool { return o.Content == content })
}

// missing lists what would make a verdict firmer, the most useful first.
func (r *Inspection) missing() []string {
	missing := []string{}
	unless := func(isThere bool, text string) {
		if !isThere {
			missing = append(missing, text)
		}
	}
	members, present, voters := 0, 0, 0
	for _, i := range r.Instances {
		if i.Component == attr.Etcd && i.ControlPlane {
			members++
		}
		if i.Component == attr.Etcd && i.ControlPlane && !i.Missing {
			present++
		}
	}
	hasLog := map[string]bool{}
	for _, l := range r.Logs {
		hasLog[l.Component] = true
		if l.Component == attr.Etcd {
			voters = max(voters, l.voters)
		}
	}
	unless(hasLog[auditLog], "The audit log, which has quick requests and quick failures too. From Kubernetes 1.31 nothing else shows requests by default.")
	unless(hasLog[attr.APIServer], "The API server's log, for its errors and the steps of slow requests.")
	unless(hasLog[attr.Etcd] || hasLog[attr.Kine], "etcd's log, or kine's, to say why storage was slow. Managed clusters offer neither.")
	unless(present == members || present == 0, fmt.Sprintf("The logs of the other etcd members: there are %d, and the input has %d.", members, present))
	unless(!hasLog[attr.Etcd] || voters > 0, "etcd's start-up lines, which give its version, its name and the number of members.")
	unless(r.has(converter.ContentMetrics) || r.has(converter.ContentHistory), "Prometheus' history, or dumps of /metrics from etcd and the API server, which tell a disk from the network and name a webhook.")
	hasClients := hasLog["kube-scheduler"] || hasLog["kube-controller-manager"]
	unless(hasClients || r.has(converter.ContentStatus), "The pods' status, and the logs of the scheduler and the controller manager, which show restarts and lost leases.")
	return missing
}
