// Package inspect says what was made of each file of an input, and what is missing from it.
//
// It converts the input as any command does, and then shows the converter's own inventory. So what it says is what
// a report on the same input would rest on.
package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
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

// Inspector counts what only signals show. The zero value is ready to use.
type Inspector struct{ unread map[writer]int }

type writer struct{ file, cluster, service, instance string }

// AddSignals takes signals.
func (in *Inspector) AddSignals(_ context.Context, signals []evidence.Signal) error {
	if in.unread == nil {
		in.unread = map[writer]int{}
	}
	for _, s := range signals {
		if s.Kind == evidence.UnreadAlarm || s.Kind == evidence.UnreadError || s.Kind == evidence.UnreadWarning {
			in.unread[writer{s.File, s.Source.Cluster, s.Source.Service, s.Source.Instance}] += s.Count
		}
	}
	return nil
}

// Finish describes the input of a conversion.
func (in *Inspector) Finish(summary *converter.Summary) *Inspection {
	result := &Inspection{Logs: []Log{}, Others: []Other{}}
	for _, c := range summary.Coverage {
		result.add(c)
	}
	for i := range result.Logs {
		l := &result.Logs[i]
		l.readPeriods()
		l.Unread = in.unread[writer{l.File, l.Cluster, l.Component, l.Instance}]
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
