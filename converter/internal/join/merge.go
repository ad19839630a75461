package join

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// mergeCalls folds stats and warnings into the traces of the same requests. Other
// requests interleave in the log, so only their times and keys can tell.
func mergeCalls(calls []*call) []*call {
	var m matching
	mergeInto(calls, &m, statsRule{})
	mergeInto(calls, &m, warningRule{})
	calls = slices.DeleteFunc(calls, func(c *call) bool { return c.state == merged })
	markReplicas(calls)
	return calls
}

// mergeRule says how one kind of record finds the call that it is a part of.
type mergeRule interface {
	isPart(*call) bool
	isWhole(*call) bool
	// time gives the moment by which records are paired. That of the whole call is never before that of its part.
	time(*call) int64
	cost(part, whole *call, tolerance int64) (float64, bool)
}

func mergeKey(c *call) uint64 {
	if c.Operation == "range" {
		return keyOf(0, c.Record.Origin.Process, c.Key)
	}
	return keyOf(1, c.Record.Origin.Process, c.Operation)
}

func mergeInto(calls []*call, m *matching, rule mergeRule) {
	const nearest = 24
	var wholes timeIndex
	var parts []*call
	for i, c := range calls {
		switch {
		case c.state == merged || c.isStatement():
		case rule.isWhole(c):
			wholes.put(mergeKey(c), rule.time(c), i)
		case rule.isPart(c) && c.state == free:
			parts = append(parts, c)
		}
	}
	wholes.sort()
	m.solve(len(parts), func(i int) {
		part, tolerance := parts[i], 5*stamp.Microsecond
		if part.Record.Coarse {
			tolerance = 2 * stamp.Millisecond
		}
		for _, entry := range wholes.after(mergeKey(part), rule.time(part)-tolerance, nearest) {
			whole := calls[entry.id]
			if entry.time > rule.time(part)+stamp.Second {
				break
			}
			if keysDiffer(whole, part) {
				continue
			}
			if cost, ok := rule.cost(part, whole, tolerance); ok {
				m.offer(entry.id, cost)
			}
		}
	})
	doubtful := m.doubts(never, always)
	for i, part := range parts {
		if p, ok := m.choice(i); ok {
			calls[p.slot].absorb(part, doubtful[i])
		}
	}
}

func keysDiffer(a, b *call) bool {
	bothKnown := a.Key != "" && b.Key != ""
	return bothKnown && (a.Key != b.Key || a.RangeEnd != b.RangeEnd)
}

func (c *call) absorb(part *call, doubtful bool) {
	part.state = merged
	c.Warning = cmp.Or(c.Warning, part.Warning)
	c.Stats = cmp.Or(c.Stats, part.Stats)
	c.arrived = max(c.arrived, part.arrived)
	switch {
	case part.Key == "":
	case c.Key == "":
		c.Key, c.RangeEnd, c.KeyInferred = part.Key, part.RangeEnd, doubtful
	case !doubtful && part.Warning != nil:
		c.KeyInferred = false // a second record agrees
	}
	// A number that was not logged is -1, so the greater is the one that is known.
	c.RequestID = max(c.RequestID, part.RequestID)
	c.Limit = max(c.Limit, part.Limit)
	c.ValueSize = max(c.ValueSize, part.ValueSize)
	c.Count = max(c.Count, part.Count)
	c.Size = max(c.Size, part.Size)
	c.Puts = c.Puts || part.Puts
	c.Deletes = c.Deletes || part.Deletes
	c.Creates = c.Creates || part.Creates
	c.Failed = c.Failed || part.Failed
}

// statsRule: the gRPC handler begins microseconds before the trace and ends just after it.
type statsRule struct{}

func (statsRule) isPart(c *call) bool  { return c.Stats != nil && c.Trace == nil && c.Warning == nil }
func (statsRule) isWhole(c *call) bool { return c.Trace != nil && c.Stats == nil && !c.isReadRound() }
func (statsRule) time(c *call) int64   { return c.Start }

func (statsRule) cost(stats, trace *call, tolerance int64) (float64, bool) {
	const throttled = 250 * stamp.Millisecond // a starved process can stop anywhere for this long
	longer, lead := stats.Duration()-trace.Duration(), trace.Start-stats.Start
	surrounds := 0 <= longer && longer <= stamp.Second && lead <= min(longer+tolerance, throttled)
	otherOperation := trace.RanPut && stats.Deletes && !stats.Puts
	failedWrite := stats.Failed && !trace.ReadOnly // which leaves no trace
	if !surrounds || otherOperation || failedWrite {
		return 0, false
	}
	if stats.Record.Coarse {
		return spread(stamp.Abs(lead), stamp.Millisecond) + spread(longer, 50*stamp.Microsecond) + lineDistance(stats, trace), true
	}
	return 2*spread(lead, 20*stamp.Microsecond) + spread(longer-lead, 200*stamp.Microsecond)/2, true
}

// lineDistance breaks the ties that millisecond timestamps leave: a request's records are close together.
func lineDistance(a, b *call) float64 {
	return spread(stamp.Abs(int64(a.Record.Line-b.Record.Line)), 2) / 2
}

// warningRule: a read's warning covers the whole read; a write's begins where raft ends. Both come just before the trace.
type warningRule struct{}

func (warningRule) isPart(c *call) bool  { return c.Warning != nil && c.Trace == nil && c.Stats == nil }
func (warningRule) isWhole(c *call) bool { return c.Warning == nil && !c.isReadRound() }
func (warningRule) time(c *call) int64   { return c.End + stamp.Microsecond }

func (warningRule) cost(warning, whole *call, tolerance int64) (float64, bool) {
	covered := whole.Duration()
	if whole.Trace != nil && whole.Operation != "range" {
		if steps := whole.Trace.Etcd.Steps; len(steps) > 0 && isRaftStep(steps[0].Name) {
			covered -= steps[0].Duration
		}
	}
	spare, lag := covered-warning.Duration(), whole.End-warning.End
	inside := spare >= -stamp.Millisecond && warning.Start >= whole.Start-tolerance
	outcomesDiffer := whole.Trace == nil && whole.Failed != warning.Failed
	// Without a key on both sides, the times must leave no room for another entry's apply.
	const roomForAnApply = 25 * stamp.Millisecond
	mayBeAnothers := whole.Trace != nil && whole.Key == "" && spare-lag > roomForAnApply
	if !inside || outcomesDiffer || mayBeAnothers {
		return 0, false
	}
	cost := spread(spare, 50*stamp.Microsecond) + spread(lag-tolerance, 100*stamp.Microsecond)
	if warning.Record.Coarse {
		cost += lineDistance(warning, whole)
	}
	return cost, true
}

func isRaftStep(name string) bool {
	return name == "process raft request" || name == "agreement among raft nodes before linearized reading"
}

// markReplicas finds the warnings of members that only applied a write, for which no request waited.
func markReplicas(calls []*call) {
	served := map[uint64]bool{}
	for _, c := range calls {
		if c.RequestID != 0 && !c.applyOnly() {
			served[c.RequestID] = true
		}
	}
	for _, c := range calls {
		if c.RequestID == 0 || !c.applyOnly() || c.Replica {
			continue
		}
		// The top 16 bits of a request's id are the low 16 of the proposing member's.
		member, err := strconv.ParseUint(c.Record.Origin.MemberID, 16, 64)
		proposedElsewhere := err == nil && uint16(member) != uint16(c.RequestID>>48)
		c.Replica = c.Stripped || served[c.RequestID] || proposedElsewhere
	}
}

// call is one request to the storage behind the API server.
type call struct {
	layout.Span
	layout.StorageCall
	arrived int64
	state   callState
	// awaited is set, within one Settle, if a request that is not yet due could claim it.
	awaited bool
}

// callState is what has become of a call. Only a free one can still get a parent.
type callState uint8

const (
	free callState = iota
	// merged is a record that has become part of another call.
	merged
	// joined is under its request.
	joined
	// linked is a trace of its own, to which requests already point.
	linked
	// explained belongs to a request that makes no trace.
	explained
)

func newCall(r *record.Record, described record.Call, arrived int64) *call {
	c := &call{Span: *layout.Of(r, layout.Request), arrived: arrived}
	c.Storage, c.Call = &c.StorageCall, described
	switch r.Kind {
	case record.KindEtcdTrace:
		c.Kind, c.Trace = layout.Trace, r
	case record.KindEtcdWarning:
		c.Warning = r
	case record.KindEtcdStats:
		c.Stats = r
	}
	return c
}

func (c *call) isReadRound() bool { return c.Operation == kube.ReadRound }

// applyOnly reports a write of which only the last part, after raft, was logged.
func (c *call) applyOnly() bool { return c.Record == c.Warning && !c.ReadOnly }

// isStatement reports a statement of kine's. One call of the API server's may take several, and a write may begin with a read.
func (c *call) isStatement() bool { return c.Record.SQL != nil }

// joinable reports a call that an API request could have waited for.
func (c *call) joinable() bool {
	switch c.Operation {
	case "range", "transaction", "lease_grant":
		return !c.Replica
	}
	return false
}

// shift moves the call, and its record, in time.
func (c *call) shift(offset int64) {
	c.Start += offset
	c.End += offset
	c.Record.Start += offset
	c.Record.Moved += offset
}
