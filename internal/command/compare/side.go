// Package compare says what changed between two times or two inputs, as rates over the time that each really covers.
//
// Each side is diagnosed by itself, and the findings are then paired by cause and culprit. Trouble is called gone
// only if the later side has the logs that would have shown it. Otherwise the change is unknown.
package compare

import (
	"context"
	"errors"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/command/top"
	"github.com/hindspan/hindspan/semconv"
)

// mostNames bounds the clients and resources that are told apart. The rest count as otherNames.
const mostNames, otherNames = 4096, "others"

// Side gathers one side of a comparison. Close it when done.
type Side struct {
	*diagnosis.Analyzer
	repeats                        spantree.Repeats
	activities, clients, resources sums
	// logs holds the kinds of log that there are, and periods the times that any of them covers.
	logs    []string
	periods []evidence.Period
	// traffic fills the two tables of all requests.
	traffic          *top.Counter
	latency, senders *top.Table
	// requests counts all requests by verb and resource.
	requests sums
}

// sums adds up a time or a count for each name.
type sums map[string]int64

func (t sums) add(name string, amount int64) {
	_, isKnown := t[name]
	switch {
	case name == "":
	case isKnown:
		t[name] += amount
	case len(t) < mostNames:
		t[strings.Clone(name)] = amount
	default:
		t[otherNames] += amount
	}
}

// NewSide returns an empty Side.
func NewSide(options diagnosis.Options) *Side {
	s := &Side{Analyzer: diagnosis.New(options), activities: sums{}, clients: sums{}, resources: sums{}, requests: sums{}}
	s.latency = &top.Table{Keys: []top.Key{top.Verb, top.Resource}, HasQuantiles: true}
	s.senders = &top.Table{Keys: []top.Key{top.Client}}
	s.traffic = top.NewCounter(s.latency, s.senders)
	return s
}

// AddTraces takes whole traces.
func (s *Side) AddTraces(ctx context.Context, traces ptrace.Traces) error {
	for _, root := range spantree.BuildOriginals(traces) {
		if !root.CountsAsSlowTime() || s.repeats.Add(root) {
			continue
		}
		s.clients.add(root.Client(), root.Duration())
		s.resources.add(root.Str(semconv.K8sResource), root.Duration())
		root.EachSelfTime(func(n *spantree.Node, self int64) { s.activities.add(n.Activity(), self) })
	}
	return s.Analyzer.AddTraces(ctx, traces)
}

// AddSignals takes signals.
func (s *Side) AddSignals(ctx context.Context, signals []evidence.Signal) error {
	for _, signal := range signals {
		log := kindOfLog(signal.Source)
		if signal.Kind == evidence.Counted && log != "" {
			s.countRequests(signal.Calls)
		}
		if signal.Kind != evidence.Covered || log == "" {
			continue
		}
		s.periods = append(s.periods, evidence.Period{Start: signal.Start, End: signal.End})
		if !slices.Contains(s.logs, log) {
			s.logs = append(s.logs, log)
		}
	}
	return errors.Join(s.traffic.AddSignals(ctx, signals), s.Analyzer.AddSignals(ctx, signals))
}

func (s *Side) countRequests(batch *evidence.Calls) {
	counts := make([]int64, len(batch.Requests))
	for i := range batch.Calls {
		counts[batch.Calls[i].Request]++
	}
	for i, count := range counts {
		s.requests.add(kube.KindOfRequest(batch.Requests[i].Verb, batch.Requests[i].Resource), count)
	}
}

// kindOfLog is "" for a log that shows no slow work of the control plane.
func kindOfLog(source evidence.Source) string {
	switch {
	case source.Bystander:
	case source.Audit:
		return "audit"
	case slices.Contains([]string{attr.APIServer, attr.Etcd, attr.Kine}, source.Service):
		return source.Service
	}
	return ""
}
