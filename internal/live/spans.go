package live

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/explain"
)

// message is one cluster's share in a message of traces that has been passed on.
type message struct {
	encoded []byte
	// These bound the starts of its traces.
	firstStart, lastStart int64
	// explained holds the traces that have had their cause spans, which must not get others.
	explained map[pcommon.TraceID]bool
}

// keep stores a message until its traces are settled. Encoded, it takes a quarter of the room.
func (d *Diagnosis) keep(traces ptrace.Traces, encoded []byte) {
	byCluster := map[string]*message{}
	spantree.Each(traces, func(resource pcommon.Map, span ptrace.Span) {
		if !span.ParentSpanID().IsEmpty() {
			return
		}
		name, start := attr.Str(resource, attr.Cluster), int64(span.StartTimestamp())
		m := byCluster[name]
		if m == nil {
			m = &message{encoded: encoded, firstStart: start, explained: map[pcommon.TraceID]bool{}}
			byCluster[name] = m
			d.of(name).messages = append(d.of(name).messages, m)
		}
		m.firstStart, m.lastStart = min(m.firstStart, start), max(m.lastStart, start)
	})
}

// piece is the part of an incident whose spans are being sent.
type piece struct {
	explain.Named
	sample   explain.Sample
	slowTime time.Duration
}

// nextPiece adds a part to the incident's totals. Each part that needs action has a trace of its own.
func (i *Incident) nextPiece(found diagnosis.Incident) *piece {
	i.Requests, i.EtcdCalls, i.Failed = i.Requests+found.Requests, i.EtcdCalls+found.EtcdCalls, i.Failed+found.Failed
	i.Worst, i.HadActionPiece = max(i.Worst, found.Worst), i.HadActionPiece || found.ActionNeeded

	var id pcommon.TraceID
	_, _ = hex.Decode(id[:], []byte(i.ID)) // it was made from one
	p := &piece{Named: explain.Named{Incident: &found, ID: id, TraceID: id}}
	if i.Traces > 0 {
		sum := sha256.Sum256(fmt.Append(nil, i.ID, i.Traces))
		p.TraceID = pcommon.TraceID(sum[:])
	}
	if found.ActionNeeded {
		i.Traces++
	}
	return p
}

// send sends the cause spans and the traces of some of a report's incidents, by their index.
func (c *cluster) send(ctx context.Context, report *diagnosis.Report, incidents map[int]*Incident) error {
	pieces := map[int]*piece{}
	var from, to time.Time
	for n, i := range incidents {
		found := report.Incidents[n]
		pieces[n], from, to = i.nextPiece(found), earliest(cmp.Or(from, found.Start), found.Start), latest(to, found.End)
	}
	for _, m := range c.messages {
		// A stall may have begun before the incident that it is part of.
		if len(pieces) == 0 || m.firstStart > to.UnixNano() || m.lastStart < from.Add(-Settling).UnixNano() {
			continue
		}
		if err := c.sendCauses(ctx, m, report, pieces); err != nil {
			return err
		}
	}
	for _, n := range slices.Sorted(maps.Keys(pieces)) {
		p := pieces[n]
		if c.of.Explained != nil {
			c.of.Explained(c.Name, p.Cause, p.slowTime)
		}
		if !p.ActionNeeded {
			continue
		}
		if err := c.of.Send(ctx, p.sample.Trace(p.Named)); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) sendCauses(ctx context.Context, m *message, report *diagnosis.Report, pieces map[int]*piece) error {
	traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(m.encoded)
	if err != nil {
		return err
	}
	causes := explain.Causes{Into: ptrace.NewTraces()}
	for _, root := range spantree.Build(traces) {
		n, belongs := report.IncidentOf(c.Name, root.TraceID())
		p := pieces[n]
		if !belongs || p == nil || root.Cluster != c.Name || m.explained[root.TraceID()] {
			continue
		}
		m.explained[root.TraceID()] = true
		causes.Add(root, p.Named)
		if p.ActionNeeded {
			p.sample.Offer(root)
		}
		if root.CountsAsSlowTime() {
			p.slowTime += time.Duration(root.Duration())
		}
	}
	if causes.Into.SpanCount() == 0 {
		return nil
	}
	return c.of.Send(ctx, causes.Into)
}
